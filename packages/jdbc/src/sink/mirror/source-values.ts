// Brings a decoded value of the source into the form that its column in the mirror takes.
import { CalendarDate, Instant, TimeOfDay } from '@millrace/core'
import { type FieldSchema, isInterval } from '@millrace/formats'
import type { SqlColumn, SqlType } from '../../database/table.ts'
import { toBoolean, toText } from '../../values/casts.ts'
import { attempt, JsonText } from '../../values/setting.ts'
import { extendedWkb, intervalText, isGeometry } from '../../values/store-other.ts'

const JSON_NAME = 'io.debezium.data.Json'
const BITS_NAME = 'io.debezium.data.Bits'
const LOCAL_TIMESTAMP =
  /^(io\.debezium\.time\.(Micro|Nano|Iso)?|org\.apache\.kafka\.connect\.data\.|millrace\.Local\w*)Timestamp$/

/** As `decimal.handling.mode=string` writes them. */
const NOT_FINITE = new Map<unknown, number>([
  ['NAN', Number.NaN],
  ['POSITIVE_INFINITY', Infinity],
  ['NEGATIVE_INFINITY', -Infinity],
])

/** The count that Debezium sent, for a table that was made by a sink which knew no better. */
function countOf(value: unknown, name: string): unknown {
  if (value instanceof CalendarDate) return value.epochDays
  const isSpan = value instanceof TimeOfDay || (isInterval(value) && !name.endsWith('.Interval'))
  const microseconds =
    value instanceof Instant ? value.epochMicroseconds : isSpan ? BigInt(value.microseconds) : undefined
  if (microseconds === undefined || /\.(Zoned|Iso)/.test(name)) return undefined
  return name.includes('.Micro') ? microseconds : name.includes('.Nano') ? microseconds * 1000n : microseconds / 1000n
}

function toInteger(value: unknown, name: string, { max }: Extract<SqlType, { kind: 'integer' }>): unknown {
  if (name === BITS_NAME) return BigInt(`0b${value}`)
  // By default Debezium sends a BIGINT UNSIGNED as the signed number that has the same bits.
  const isWrapped =
    max === 2n ** 64n - 1n && (typeof value === 'bigint' || Number.isInteger(value)) && Number(value) < 0
  return isWrapped ? BigInt.asUintN(64, BigInt(value as number)) : name ? countOf(value, name) : undefined
}

function bitsAsBytes(bits: string): Buffer {
  const hex = BigInt(`0b${bits}`).toString(16)
  return Buffer.from(hex.padStart(Math.ceil(bits.length / 8) * 2, '0'), 'hex').reverse()
}

/** Undefined for a value that needs no change. `schema` is Debezium's for it, if that is known. */
function adapted(value: unknown, schema: FieldSchema | undefined, type: SqlType, column: SqlColumn): unknown {
  const name = schema?.name ?? ''
  if (Array.isArray(value)) {
    if (type.kind === 'array') return value.map((item) => adapt(item, schema?.items, type.element, column))
    return schema?.items?.name === JSON_NAME ? new JsonText(`[${value.map(String)}]`) : undefined
  }
  if (type.kind === 'integer') return toInteger(value, name, type)
  // Without its offset, no time zone will move it.
  if (value instanceof Instant) return LOCAL_TIMESTAMP.test(name) ? String(value).slice(0, -1) : undefined
  switch (type.kind) {
    case 'boolean':
      return toBoolean(value)
    case 'decimal':
      return NOT_FINITE.get(value)
    case 'json':
      return name === JSON_NAME ? new JsonText(value as string) : undefined
    case 'bytes':
      return isGeometry(value) ? extendedWkb(value) : name === BITS_NAME ? bitsAsBytes(value as string) : undefined
    case 'text':
      if (typeof value !== 'string') return isInterval(value) ? intervalText(value) : toText(value)
      return type.padded && /^(bpchar|char\b)/.test(column.cast ?? column.declared)
        ? value.replace(/ +$/, '')
        : undefined
    case 'other':
      if (type.name === 'hstore' && name === JSON_NAME) return attempt(() => JSON.parse(value as string))
      // Debezium gives the limit of such a column, and not the length of the value.
      if (name === BITS_NAME && column.declared.startsWith('bit varying('))
        return (value as string).replace(/^0+(?=.)/, '')
      if (type.name === 'interval' && value instanceof TimeOfDay) return String(value)
      // Under include.unknown.datatypes, the bytes are the value's text.
      return Buffer.isBuffer(value) ? value.toString() : undefined
    default:
      return undefined
  }
}

export const adapt = (value: unknown, schema: FieldSchema | undefined, type: SqlType, column: SqlColumn): unknown =>
  value === null ? null : (adapted(value, schema, type, column) ?? value)
