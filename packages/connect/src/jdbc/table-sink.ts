// What Confluent's and Debezium's JDBC sinks share: their key settings, and the way from a record to a row.
import type { SinkRecord } from '@millrace/core'
import { hasFields } from '@millrace/formats'
import { type JdbcOptions, parseTableName } from '@millrace/jdbc'
import type { Settings } from '../config/settings.ts'
import type { OptionNames } from '../config/wording.ts'
import { type Data, DECIMAL, type Field, perSchema, sourceOf, struct } from '../data/schema.ts'
import type { SinkInput } from '../sink-input.ts'
import { fieldsOf } from '../transforms/transform.ts'
import { CONNECTION_NAMES } from './connection.ts'

/** The names that both sinks have for their options. */
export const TABLE_SINK_NAMES = {
  ...CONNECTION_NAMES,
  insertMode: 'insert.mode',
  deleteEnabled: 'delete.enabled',
  batchSize: 'batch.size',
  onError: 'errors.tolerance',
  roundTimes: 'millrace.round.times',
  mixedTypes: 'millrace.mixed.types',
  offsetsTable: 'millrace.offsets.table',
  'debezium.waitTimeout': 'millrace.debezium.wait.timeout.ms',
  'debezium.schemaless': 'millrace.debezium.schemaless=true',
  'debezium.timePrecisionMode': 'millrace.debezium.time.precision.mode',
  'debezium.decimalHandlingMode': 'millrace.debezium.decimal.handling.mode',
  'map()': 'a transform',
} satisfies OptionNames

/** `names` are the keys for the mode and the fields, and `column` gives a field's column. */
export function readKeys(
  settings: Settings,
  names: { pkMode: string; pkFields: string },
  column: (field: string) => string,
) {
  const insertMode = settings.choice('insert.mode', ['insert', 'upsert', 'update'], 'insert')
  const pkMode = settings.choice(names.pkMode, ['none', 'kafka', 'record_key', 'record_value'], 'none')
  const fields = settings.list(names.pkFields).map(column)
  const deleteEnabled = settings.flag('delete.enabled', false)
  if (pkMode === 'none' && insertMode !== 'insert') {
    const reason = `insert.mode=${insertMode} needs a key to find each row. Set record_key, record_value or kafka.`
    settings.problem(names.pkMode, reason)
  }
  if (pkMode === 'none' && fields.length > 0) {
    settings.warn(names.pkFields, `it has no effect while ${names.pkMode} is none.`)
  }
  if (pkMode === 'kafka' && fields.length > 0 && fields.length !== 3) {
    settings.mustBe(names.pkFields, `three names (topic, partition, offset) or none, with ${names.pkMode}=kafka`)
  }
  if (new Set(fields).size < fields.length) settings.mustBe(names.pkFields, 'a list of different names')
  if (deleteEnabled && pkMode !== 'record_key')
    settings.problem('delete.enabled', `it needs ${names.pkMode}=record_key.`)
  return { insertMode, pkMode, pkFields: pkMode === 'none' ? [] : fields, deleteEnabled } satisfies JdbcOptions
}

/** Connect's sink makes a decimal column with no precision unless it is told one. */
function unbounded(field: Field): Field {
  const isVast =
    field.name === DECIMAL && Number(field.parameters?.scale) > 30 && !field.parameters?.['connect.decimal.precision']
  return isVast ? { ...field, parameters: { scale: '-1' }, default: undefined } : field
}

/** Gives a field's column, or undefined for a field that is left out. */
export type ColumnNamer = (field: string) => string | undefined

/** Fills in defaults and names the columns. */
export function columnShaper(fill: boolean, column: ColumnNamer | undefined): (data: Data) => Data {
  const renamed = <T>(entries: [string, T][]) =>
    entries.flatMap(([field, item]) => {
      const name = column ? column(field) : field
      return name === undefined ? [] : [[name, item] as const]
    })
  const schemaOf = perSchema((schema) => {
    const fields = renamed(schema.fields!.map((field) => [field.field, unbounded(field)]))
    return struct(
      fields.map(([field, own]) => ({ ...own, field })),
      { name: schema.name },
    )
  })
  return (data) => {
    if (!hasFields(data.value) || (!data.schema && !column)) return data
    const fields = fieldsOf(data, fill)
    const value = column ? Object.fromEntries(renamed(Object.entries(fields))) : fields
    return { schema: data.schema && schemaOf(data.schema), value }
  }
}

/** The options for rows that are Debezium's changes. Any other record is written as a plain row. */
function readMirror(settings: Settings, input: SinkInput): JdbcOptions['debezium'] {
  const own = settings.under('millrace.debezium')
  const choice = <T extends string>(key: string, values: readonly T[]) =>
    own.text(key) ? own.choice(key, values) : undefined
  return {
    flattened: 'auto',
    envelope: (record) => input.recordOf(record)?.envelope?.value,
    placeholder: own.text('placeholder'),
    waitTimeout: own.integer('wait.timeout.ms', 0),
    schemaless: own.flag('schemaless', false),
    timePrecisionMode: choice('time.precision.mode', ['adaptive', 'adaptive_time_microseconds', 'connect']),
    decimalHandlingMode: choice('decimal.handling.mode', ['precise', 'string']),
  }
}

/** Reads millrace's own keys, and gives the options with which a table takes what it takes under Connect. */
export function readTableOptions(settings: Settings, input: SinkInput, optionNames: OptionNames): JdbcOptions {
  return {
    name: 'jdbc',
    optionNames,
    casts: true,
    roundTimes: settings.flag(TABLE_SINK_NAMES.roundTimes, false),
    mixedTypes: settings.text(TABLE_SINK_NAMES.mixedTypes)
      ? settings.choice(TABLE_SINK_NAMES.mixedTypes, ['json'])
      : undefined,
    offsetsTable: settings.parsed(TABLE_SINK_NAMES.offsetsTable, (name) => parseTableName('it', name)),
    debezium: readMirror(settings, input),
    batchSize: settings.integer('batch.size', 0) || undefined,
    schema: (record: SinkRecord) => sourceOf(input.schemaOf(record, 'value')),
    keySchema: (record: SinkRecord) => sourceOf(input.schemaOf(record, 'key')),
  }
}
