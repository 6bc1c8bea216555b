// An event with no schema has a count for a date and base64 for a decimal. Its table's columns say which is which.
import { Decimal, type MillraceError, show } from '@millrace/core'
import { type FieldSchema, hasFields, SourceField } from '@millrace/formats'
import type { SqlType } from '../../database/table.ts'
import { attempt } from '../../values/setting.ts'
import type { Target } from '../column-writer.ts'
import type { SinkSettings } from '../options.ts'
import { refusal, valueFree } from '../refusal.ts'
import type { RowShape } from '../row.ts'
import { isMysql } from './facts.ts'

export const SET_SCHEMAS = 'set value.converter.schemas.enable=true on the Debezium connector.'

/** Debezium's type of a value, or the option that would settle which of two it is. Undefined leaves it as it is. */
type Reading = FieldSchema | 'timePrecisionMode' | 'decimalHandlingMode' | 'unknown' | undefined

const DAY_MILLISECONDS = 86_400_000
/** The year 10000 in milliseconds, and 1978 in microseconds. */
const LAST_MILLISECONDS = 2.534e14

const named = (name: string, parameters?: Record<string, string>): FieldSchema => ({
  name: `io.debezium.${name}`,
  parameters,
})
const isCount = (value: unknown) => typeof value === 'number' || typeof value === 'bigint'

export function noTypes({ tableId }: RowShape, exists: boolean, { word }: SinkSettings): MillraceError {
  const table = `the table ${show(tableId)} ${exists ? 'took its own from such events' : 'does not exist'}`
  const reason = `The change event has no schema that would give its types, and ${table}.`
  const asItIs = `If the source has no decimals, dates, times or bytes, set ${word('debezium.schemaless')}.`
  return valueFree(`${reason} Create the table with the source's types, or ${SET_SCHEMAS} ${asItIs}`, 'MR_SQL_TABLE')
}

/** Debezium counts microseconds for a column that has them, unless its `time.precision.mode` is `connect`. */
function unitOf(
  type: SqlType & { digits: number },
  count: number,
  mode: string | undefined,
  isOfMysql: boolean,
): Reading {
  const [coarse, fine] = type.kind === 'time' ? ['Time', 'MicroTime'] : ['Timestamp', 'MicroTimestamp']
  const mayBeFine = type.digits > 3 || (type.kind === 'time' && (isOfMysql || mode === 'adaptive_time_microseconds'))
  const size = Math.abs(count)
  const isInfiniteMilliseconds = size > 9.223372e15 && size < 9.223373e15
  const isTooLarge = size > (type.kind === 'time' ? DAY_MILLISECONDS : LAST_MILLISECONDS) && !isInfiniteMilliseconds
  if (isTooLarge && (mode !== 'connect' || type.kind !== 'time')) return named(`time.${fine}`)
  if (!mayBeFine || mode === 'connect' || size === 0 || isInfiniteMilliseconds) return named(`time.${coarse}`)
  return mode ? named(`time.${fine}`) : 'timePrecisionMode'
}

/** Digits that Debezium prints have the column's scale, so with a scale they have a point, which base64 has not. */
function decimalOf(type: Extract<SqlType, { kind: 'decimal' }>, text: string, mode: string | undefined): Reading {
  const isBase64 = text.length % 4 === 0 && /^[A-Za-z\d+/]+=*$/.test(text)
  if (!isBase64 || mode === 'string') return undefined
  const mayBeDigits = !type.scale && /^\d+$/.test(text)
  if (type.precision === undefined) return mayBeDigits && !mode ? 'decimalHandlingMode' : 'unknown'
  if (mayBeDigits && !mode) return 'decimalHandlingMode'
  return { name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: String(type.scale ?? 0) } }
}

function readingOf(type: SqlType, value: unknown, { shape, column }: Target, settings: SinkSettings): Reading {
  const { timePrecisionMode, decimalHandlingMode } = settings.debezium!
  const isText = typeof value === 'string'
  if (hasFields(value) && typeof value.wkb === 'string') {
    const fields = Object.keys(value).map((field) => ({ field, type: field === 'wkb' ? 'bytes' : 'double' }))
    return { type: 'struct', fields }
  }
  if (hasFields(value) && 'scale' in value && typeof value.value === 'string' && type.kind !== 'json')
    return named('data.VariableScaleDecimal')
  switch (type.kind) {
    case 'date':
      return isCount(value) ? named('time.Date') : isText ? named('time.IsoDate') : undefined
    case 'time':
    case 'timestamp':
      if (isCount(value)) return unitOf(type, Number(value), timePrecisionMode, isMysql(shape.change!.connector))
      if (!isText || !value.endsWith('Z')) return undefined
      return named(type.kind === 'time' ? 'time.IsoTime' : type.zoned ? 'time.ZonedTimestamp' : 'time.IsoTimestamp')
    case 'decimal':
      return isText ? decimalOf(type, value, decimalHandlingMode) : undefined
    case 'number':
      return isText ? decimalOf({ kind: 'decimal' }, value, decimalHandlingMode) : undefined
    case 'integer':
      if (isText && type.bits) return named('data.Bits')
      return isText ? decimalOf({ kind: 'decimal', precision: 20 }, value, decimalHandlingMode) : undefined
    case 'float':
      if (isText) return { type: 'double' }
      // Java prints a 32-bit float with at most nine digits.
      return type.bits === 32 && Number(Number(value).toPrecision(9)) === value ? { type: 'float' } : undefined
    case 'json':
      return isText ? named('data.Json') : undefined
    case 'bytes':
      // Under binary.handling.mode=hex the text is valid base64 too.
      return isText && /^[\da-f]{16,}$/.test(value) ? 'unknown' : undefined
    case 'text':
      return isText || typeof value === 'boolean' ? undefined : 'unknown'
    case 'other':
      if (type.name === 'interval' && isCount(value)) return named('time.MicroDuration')
      if (type.name === 'interval' && isText) return named('time.Interval')
      if (type.name === 'hstore' && isText) return named('data.Json')
      if (!isText || (type.name !== 'bit' && type.name !== 'varbit')) return undefined
      return named('data.Bits', { length: /\d+/.exec(column.declared)?.[0] ?? '0' })
    default:
      return undefined
  }
}

/** Compiles the reading of a value by its column. It gives the value with the type that it was found to have. */
export function schemalessReader(
  target: Target,
  settings: SinkSettings,
): (value: unknown) => [value: unknown, schema: FieldSchema | undefined] {
  const { field, column } = target
  const decoders = new Map<string, SourceField>()

  function read(type: SqlType, value: unknown): [unknown, FieldSchema | undefined] {
    if (value === null || value instanceof Decimal) return [value, undefined]
    if (type.kind === 'array' && Array.isArray(value)) {
      const items = value.map((item) => read(type.element, item))
      return [items.map(([item]) => item), { type: 'array', items: items.find(([, schema]) => schema)?.[1] }]
    }
    const reading = readingOf(type, value, target, settings)
    if (reading === undefined) return [value, undefined]
    if (typeof reading === 'string') {
      const fault = `${field!.where} has no schema, and the column ${show(column.name)} (${column.declared}) does not settle what it means`
      const option = reading === 'unknown' ? '' : `give ${settings.word(`debezium.${reading}`)}, or `
      throw refusal(fault, value, `To mirror it, ${option}${SET_SCHEMAS}`)
    }
    const id = reading.name ?? JSON.stringify(reading)
    if (!decoders.has(id)) decoders.set(id, new SourceField(reading))
    // What is not of that type either gets the column's own message.
    const decoded = attempt(() => decoders.get(id)!.decode(value, 'value', true))
    return decoded === undefined ? [value, undefined] : [decoded, reading]
  }

  return (value) => read(column.type, value)
}
