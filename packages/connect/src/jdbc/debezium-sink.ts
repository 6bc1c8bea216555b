import { MillraceError, type SinkRecord } from '@millrace/core'
import { fieldOf, hasFields } from '@millrace/formats'
import { jdbc, parseTableName } from '@millrace/jdbc'
import { type Settings, words } from '../config/settings.ts'
import type { Connector } from '../connector.ts'
import type { ConnectRecord } from '../data/record.ts'
import type { Data } from '../data/schema.ts'
import { SinkInput } from '../sink-input.ts'
import { unwrapper } from '../transforms/extract-new-record-state.ts'
import { readDebeziumConnection, withoutCatalog } from './connection.ts'
import { columnShaper, readKeys, readTableOptions, TABLE_SINK_NAMES } from './table-sink.ts'

const VARIABLE = /\$\{(?:topic|source\.([^}]*))\}/g

export const DEBEZIUM_SINK_NAMES = {
  ...TABLE_SINK_NAMES,
  table: 'collection.name.format',
  pkMode: 'primary.key.mode',
  pkFields: 'primary.key.fields',
  autoCreate: 'schema.evolution',
  autoEvolve: 'schema.evolution',
  fields: 'field.include.list',
  timezone: 'use.time.zone',
}

/** Gives a table's name, in which the topic's dots are underscores. */
function readTableNames(settings: Settings) {
  const key = settings.either('collection.name.format', 'table.name.format')
  const format = settings.text(key) ?? `\${topic}`
  const naming = 'io.debezium.connector.jdbc.naming'
  const help = ' Name tables with collection.name.format and a router, and columns with ReplaceField.'
  const strategies = { DefaultCollectionNamingStrategy: 'io.debezium.sink.naming', DefaultTableNamingStrategy: naming }
  settings.className('collection.naming.strategy', strategies, help)
  settings.className('table.naming.strategy', strategies, help)
  settings.className('column.naming.strategy', { DefaultColumnNamingStrategy: naming }, help)
  const nameOf = (topic: string, envelope: Data | undefined) =>
    format.replace(VARIABLE, (variable, field: string | undefined) => {
      if (field === undefined) return topic.replaceAll('.', '_')
      const source = hasFields(envelope?.value) ? envelope.value.source : undefined
      const text = hasFields(source) ? fieldOf(source, field) : undefined
      if (typeof text === 'string') return text
      throw new MillraceError(
        'MR_VALUE',
        `the record is not a change event that has ${variable}, which names its table.`,
      )
    })
  return {
    key,
    nameOf,
    byTopic: format.includes(`\${topic}`),
    bySource: format.includes('${source.'),
  }
}

/** Gives whether a topic's field is written. An item is `field` or `topic:field`. */
function readFieldFilter(settings: Settings): ((topic: string, field: string) => boolean) | undefined {
  const [included, excluded] = [settings.list('field.include.list'), settings.list('field.exclude.list')]
  if (included.length > 0 && excluded.length > 0) {
    settings.problem('field.exclude.list', 'it cannot be given together with field.include.list.')
  }
  const listed = new Set([...included, ...excluded].map((item) => item.replace(/\s*:\s*/, ':')))
  if (listed.size === 0) return undefined
  return (topic, field) => (listed.has(field) || listed.has(`${topic}:${field}`)) === included.length > 0
}

/** A table that follows deletes is a mirror, which a truncate must not leave wrong in silence. */
export const mindsTruncates = (settings: Settings): boolean =>
  settings.flag('truncate.enabled', settings.flag('delete.enabled', false))

/** Debezium's own JDBC sink, which takes change events as they are, and flat records too. */
export const debeziumJdbcSink: Connector = (settings, framework) => {
  const input = new SinkInput(settings, framework)
  const { url, options, foldsNames } = readDebeziumConnection(settings)
  const named = (name: string) => (foldsNames ? name.toLowerCase() : name)
  const keys = readKeys(settings, DEBEZIUM_SINK_NAMES, named)
  const names = readTableNames(settings)
  const tableFor = (topic: string, envelope?: Data) => withoutCatalog(named(names.nameOf(topic, envelope)))
  const onlyTopic = names.bySource ? undefined : names.byTopic ? input.onlyTopic : ''
  const fixed =
    onlyTopic === undefined
      ? undefined
      : settings.attempt(names.key, () => parseTableName('the table', tableFor(onlyTopic)))
  const isWritten = readFieldFilter(settings)
  const evolves = settings.choice('schema.evolution', ['none', 'basic'], 'none') === 'basic'
  const own = readTableOptions(settings, input, DEBEZIUM_SINK_NAMES)
  settings.ignore(
    words(`use.reduction.buffer flush.max.retries flush.retry.delay.ms dialect.postgres.postgis.schema
      dialect.sqlserver.identity.insert`),
  )

  const deletes = {
    event: keys.deleteEnabled ? 'null' : 'drop',
    keepsTombstone: keys.deleteEnabled && !names.bySource,
  } as const
  const unwrap = unwrapper({ deletes, fields: [], takesBare: true, refusesTruncates: mindsTruncates(settings) })
  const shapeKey = columnShaper(true, foldsNames ? named : undefined)
  const shapers = new Map<string, typeof shapeKey>()
  function shaperFor(topic: string) {
    if (!isWritten) return shapeKey
    const column = (field: string) =>
      isWritten(topic, field) || keys.pkFields.includes(named(field)) ? named(field) : undefined
    if (!shapers.has(topic)) shapers.set(topic, columnShaper(true, column))
    return shapers.get(topic)!
  }

  function finish(given: ConnectRecord): ConnectRecord | null {
    // A delete that a transform has made a null still has its envelope to name its table by.
    const record = given.envelope && keys.deleteEnabled ? given : unwrap(given)
    if (!record) return null
    return { ...record, key: shapeKey(record.key), value: shaperFor(record.topic)(record.value) }
  }

  return (app, through) => {
    const rows = input.read(app, { keys: keys.pkMode === 'record_key' || through !== undefined, bare: false, finish })
    const table = fixed ?? ((record: SinkRecord) => tableFor(input.topicOf(record), input.recordOf(record)?.envelope))
    const { onError } = framework
    input
      .through(rows, through)
      .to(jdbc(url, { ...options, ...keys, ...own, table, autoCreate: evolves, autoEvolve: evolves, onError }))
  }
}
