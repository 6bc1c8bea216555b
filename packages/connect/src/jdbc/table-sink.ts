// What Confluent's and Debezium's JDBC sinks share: their key settings, and the way from a record to a row.
import type { SinkRecord } from '@millrace/core'
import { hasFields } from '@millrace/formats'
import type { JdbcOptions } from '@millrace/jdbc'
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

/** The change event that a row came from, with the same column names as the row. */
export function shapedEnvelope(envelope: Data | undefined, shape: (data: Data) => Data): Data | undefined {
  if (!envelope || !hasFields(envelope.value)) return envelope
  const image = (value: unknown) => shape({ schema: undefined, value }).value
  const { before, after } = envelope.value
  return { schema: undefined, value: { ...envelope.value, before: image(before), after: image(after) } }
}

/** The options that both sinks set alike. */
export function readTableOptions(settings: Settings, input: SinkInput): JdbcOptions {
  return {
    name: 'jdbc',
    batchSize: settings.integer('batch.size', 0) || undefined,
    schema: (record: SinkRecord) => sourceOf(input.schemaOf(record, 'value')),
    keySchema: (record: SinkRecord) => sourceOf(input.schemaOf(record, 'key')),
  }
}
