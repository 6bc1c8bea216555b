import type { SinkRecord } from '@millrace/core'
import { jdbc, parseTableName } from '@millrace/jdbc'
import { words } from '../config/settings.ts'
import type { Connector } from '../connector.ts'
import type { ConnectRecord } from '../data/record.ts'
import { refuseNulls, SinkInput } from '../sink-input.ts'
import { fillsNulls } from '../transforms/transform.ts'
import { readConnection, withoutCatalog } from './connection.ts'
import { columnShaper, readKeys, readTableOptions, TABLE_SINK_NAMES } from './table-sink.ts'

const TOPIC = `\${topic}`

export const JDBC_SINK_NAMES = {
  ...TABLE_SINK_NAMES,
  table: 'table.name.format',
  pkMode: 'pk.mode',
  pkFields: 'pk.fields',
  autoCreate: 'auto.create',
  autoEvolve: 'auto.evolve',
  fields: 'fields.whitelist',
  valueColumn: 'string.output.value.column.name',
}

/** Confluent's JDBC sink. */
export const jdbcSink: Connector = (settings, framework) => {
  const input = new SinkInput(settings, framework)
  const { url, options, foldsNames } = readConnection(settings)
  const named = (name: string) => (foldsNames ? name.toLowerCase() : name)
  const keys = readKeys(settings, JDBC_SINK_NAMES, named)
  const format = settings.text('table.name.format') ?? TOPIC
  const tableFor = (topic: string) => withoutCatalog(named(format.replaceAll(TOPIC, topic)))
  const onlyTopic = format.includes(TOPIC) ? input.onlyTopic : ''
  const fixed =
    onlyTopic === undefined
      ? undefined
      : settings.attempt('table.name.format', () => parseTableName('the table', tableFor(onlyTopic)))
  const shape = columnShaper(fillsNulls(settings), foldsNames ? named : undefined)
  const own = {
    ...readTableOptions(settings, input, JDBC_SINK_NAMES),
    autoCreate: settings.flag('auto.create', false),
    autoEvolve: settings.flag('auto.evolve', false),
    fields: [...new Set(settings.list('fields.whitelist').map(named))],
    valueColumn: settings.text('string.output.value.column.name') ?? 'record_value',
  }
  settings.ignore(
    words('max.retries retry.backoff.ms date.timezone timestamp.precision.mode table.types trim.sensitive.log'),
  )
  settings.refuse('timestamp.fields.list', 'Use the TimestampConverter transform.')

  return (app, through) => {
    const finish = (record: ConnectRecord) => ({
      ...record,
      key: shape(record.key),
      value: shape(record.value),
    })
    const readsKeys = keys.pkMode === 'record_key' || through !== undefined
    let stream = input.read(app, { keys: readsKeys, bare: framework.value.schemaless && !foldsNames, finish })
    stream = input.through(stream, through)
    if (!keys.deleteEnabled) {
      stream = stream.tap(refuseNulls('Set delete.enabled, or drop it with Filter and RecordIsTombstone.'))
    }
    const table = fixed ?? ((record: SinkRecord) => tableFor(input.topicOf(record)))
    stream.to(jdbc(url, { ...options, ...keys, ...own, table, onError: framework.onError }))
  }
}
