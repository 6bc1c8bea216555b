// Cases for Debezium's own transforms, on events that a real connector sent.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { eventsOf, readRecording } from '../../../test/cdc/recording.ts'
import { DEBEZIUM_VERSION } from '../../../test/servers/debezium.ts'
import { installOnce, runProcess } from '../../../test/servers/process.ts'
import { JSON_CONVERTER } from './kafka-cases.ts'

/** The jars that the transforms need beside Kafka's. */
export async function debeziumClasspath(): Promise<string> {
  const folder = await installOnce(`debezium-smt-${DEBEZIUM_VERSION}`, async (path) => {
    mkdirSync(path)
    for (const name of ['core', 'api', 'common', 'openlineage-api']) {
      const artifact = `-Dartifact=io.debezium:debezium-${name}:${DEBEZIUM_VERSION}`
      await runProcess('mvn', ['-q', '-B', 'dependency:copy', artifact, `-DoutputDirectory=${path}`], { cwd: path })
    }
  })
  return join(folder, '*')
}

const kindOf = ({ topic, value }) => `${topic} ${/"op":"(\w)"/.exec(value ?? '')?.[1]}`

/** One event of each operation, and a tombstone, from a table with a key and from one without. */
const EVENTS = [
  ...new Map(
    (['postgresql', 'mysql'] as const)
      .map(readRecording)
      .flatMap((recording) => ['orders', 'audit'].flatMap((table) => eventsOf(recording, 'stock', table)))
      .map((event) => [kindOf(event), event]),
  ).values(),
]

const casesOf = (type: string, variants: object[]) =>
  variants.flatMap((keys) =>
    EVENTS.map(({ topic, key, value, timestamp }) => ({
      config: {
        'key.converter': JSON_CONVERTER,
        'value.converter': JSON_CONVERTER,
        transforms: 't',
        'transforms.t.type': `io.debezium.transforms.${type}`,
        ...Object.fromEntries(Object.entries(keys).map(([name, text]) => [`transforms.t.${name}`, text])),
      },
      output: { 'value.converter': JSON_CONVERTER },
      ...{ topic, partition: 0, offset: 0, timestamp, key, value, headers: [] },
    })),
  )

const MODES = ['drop', 'tombstone', 'delete-to-tombstone', 'rewrite', 'rewrite-with-tombstone']
const SHARDS = { 'topic.regex': 'stock\\.(\\w+)\\.(orders|audit)', 'topic.replacement': '1-all.$2' }

export const DEBEZIUM_CASES = {
  ExtractNewRecordState: casesOf('ExtractNewRecordState', [
    {},
    ...MODES.map((mode) => ({
      'delete.tombstone.handling.mode': mode,
      'add.fields': 'op, table:origin,source.ts_ms,ts_ms,lsn,snapshot,total_order,transaction.id,nothing',
      'add.headers': 'op,source.table,db:database',
    })),
    { 'add.fields': 'op', 'add.fields.prefix': '', 'add.headers': 'op', 'add.headers.prefix': 'cdc.' },
  ]),
  ByLogicalTableRouter: casesOf('ByLogicalTableRouter', [
    SHARDS,
    { ...SHARDS, 'topic.regex': 'stock\\.public\\.(\\w)(.*)', 'key.enforce.uniqueness': 'false' },
    { ...SHARDS, 'key.field.name': 'shard', 'key.field.regex': 'stock\\.(public)\\..*', 'key.field.replacement': '$1' },
    ...['avro', 'avro_unicode'].map((mode) => ({ ...SHARDS, 'schema.name.adjustment.mode': mode })),
  ]),
}
