import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { brotliCompressSync } from 'node:zlib'
import type { KafkaServer } from '../servers/kafka.ts'
import { until } from '../servers/process.ts'
import type { SqlServer } from '../servers/sql-server.ts'
import { capture } from './capture.ts'
import { type Recording, recordingPath } from './recording.ts'
import { rowsOf, type Source, tablesOf } from './source.ts'

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter'

/** The ways in which people set up a connector, by topic prefix. */
const VARIANTS = {
  stock: {},
  flat: { transforms: 'unwrap', 'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState' },
  bare: {
    'key.converter': JSON_CONVERTER,
    'key.converter.schemas.enable': false,
    'value.converter.schemas.enable': false,
  },
  strings: {
    'decimal.handling.mode': 'string',
    'interval.handling.mode': 'string',
    'time.precision.mode': 'isostring',
    'hstore.handling.mode': 'map',
  },
}

/** Stores what real connectors publish of the source's changes, and the rows that it ends with. */
export async function record(source: Source, server: SqlServer, kafka: KafkaServer): Promise<void> {
  const url = await server.createDatabase()
  for (const sql of [...source.schema, ...source.rows]) await server.query(sql, url)
  await server.query('CREATE TABLE last_word (id int PRIMARY KEY); INSERT INTO last_word VALUES (0)', url)
  const { strings, ...ofAll } = VARIANTS
  const variants = source.name === 'postgresql' ? VARIANTS : ofAll
  const worker = await capture(source, url, kafka.bootstrap, variants)
  try {
    for (const sql of [...source.changes, 'INSERT INTO last_word VALUES (1)']) await server.query(sql, url)
    const { last_word, ...tables } = await tablesOf(source, server, url)
    const schema = source.name === 'postgresql' ? 'public' : new URL(url).pathname.slice(1)
    const topics = (names: string[]) =>
      Object.keys(variants).flatMap((prefix) => names.map((name) => `${prefix}.${schema}.${name}`))
    const ends = topics(['last_word'])
    await until(async () => (await kafka.javaConsume(ends)).length === 2 * ends.length, { interval: 2000 })
    const events = (await kafka.javaConsume(topics(Object.keys(tables)))).map(({ offset, ...event }) => event)
    const recording = { tables, rows: await rowsOf(source, server, url, tables), events } as Recording
    mkdirSync(dirname(recordingPath(source.name)), { recursive: true })
    writeFileSync(recordingPath(source.name), brotliCompressSync(JSON.stringify(recording)))
  } finally {
    await worker.stop()
  }
}
