// Apache's connector converts each value to its column's type. It also rounds values and drops the fields that have no
// column, which happens here only if the config asks for it.
import { CalendarDate, DAY, Decimal, MillraceError, parseJson, show, stringifyJson, TimeOfDay } from '@millrace/core'
import { hasFields, setField } from '@millrace/formats'
import { childrenOf, type Field, JSON_DOC, primitiveOf, schemaOf, type TableMetadata } from '@millrace/iceberg'
import { doubleText, parseDouble, parseWhole } from '../java/numbers.ts'

type Fields = Record<string, unknown>

/** What it cannot convert exactly it leaves as it is, for the sink to refuse. */
type Convert = (value: unknown) => unknown

export interface Matching {
  readonly ignoresCase: boolean
  /** What becomes of a field that has no column. The sink refuses a record with one that is kept as it is. */
  readonly unknown: 'add' | 'keep' | 'drop'
  /** Whether a number or a time that is finer than its column is rounded. */
  readonly rounds: boolean
  /** The fields whose whole numbers have been seen with a fraction, as in `5.0`. */
  readonly fractional: ReadonlySet<string>
}

interface Mapped {
  readonly 'field-id'?: number
  readonly names: readonly string[]
  readonly fields?: readonly Mapped[]
}

const BASE64 = /^(?:[\w+/]{4})*(?:[\w+/]{2}(?:==)?|[\w+/]{3}=?)?$/
const isWhole = (value: unknown): value is number => Number.isSafeInteger(value)
const ofText = (parse: (text: string) => unknown) => (value: unknown) =>
  typeof value === 'string' ? (parse(value) ?? value) : value
const [FINER_DIGITS, FINER_ZEROS] = [/(?<=\.\d{6})\d+/, /(?<=\.\d{6})0+(?!\d)/]

function asText(value: unknown): unknown {
  if (typeof value === 'number') return isWhole(value) ? String(value) : doubleText(value)
  if (typeof value === 'boolean' || typeof value === 'bigint' || value instanceof Decimal) return String(value)
  return Array.isArray(value) || value instanceof Map || hasFields(value) ? stringifyJson(value) : value
}

function primitiveConverter({ type }: Field, { rounds }: Matching): Convert | undefined {
  const { kind } = primitiveOf(type)!
  const toMicroseconds = (text: string) => text.replace(rounds ? FINER_DIGITS : FINER_ZEROS, '')
  switch (kind) {
    case 'boolean':
      return ofText((text) => (/^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined))
    case 'int':
    case 'long':
      return ofText((text) => parseWhole(text, 64))
    case 'float':
    case 'double':
      return (given) => {
        const value = ofText(parseDouble)(given)
        const isNumber = typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal
        const rounded = rounds && isNumber && (kind === 'float' ? Math.fround(Number(value)) : Number(value))
        return Number.isFinite(rounded) ? rounded : value
      }
    case 'string':
      return asText
    case 'binary':
    case 'fixed':
      return ofText((text) => (BASE64.test(text) ? Buffer.from(text, 'base64') : undefined))
    case 'date':
      return (value) => {
        const days = rounds && value instanceof Date ? Math.floor(value.getTime() / DAY) : value
        return isWhole(days) && Math.abs(days) <= 1e8 ? new CalendarDate(days) : value
      }
    case 'time':
      return (value) =>
        isWhole(value) && value >= 0 && value < DAY ? new TimeOfDay(value * 1000) : ofText(toMicroseconds)(value)
    case 'timestamp':
    case 'timestamptz': {
      // A column with no zone takes the reading of the clock, whatever the offset.
      const plain = (text: string) =>
        kind === 'timestamp' ? text.replace(/(?<=:\d\d(?:\.\d+)?)[+-][\d:]+$/, '') : text
      return (value) => (isWhole(value) ? new Date(value) : ofText((text) => toMicroseconds(plain(text)))(value))
    }
    default:
      return undefined
  }
}

/** Connect infers a long from a whole number, where millrace would infer a double. */
function withLongs(value: unknown, name: string, matching: Matching): unknown {
  if (isWhole(value)) return matching.fractional.has(name) ? value : BigInt(value)
  if (Array.isArray(value)) {
    const hasFractions = value.some((item) => typeof item === 'number' && !isWhole(item))
    return hasFractions ? value : value.map((item) => withLongs(item, name, matching))
  }
  if (!hasFields(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withLongs(item, key, matching)]))
}

function converter(field: Field, mapping: readonly Mapped[], matching: Matching): Convert {
  const { type } = field
  if (field.doc === JSON_DOC) return (value) => value
  if (typeof type === 'string') return primitiveConverter(field, matching) ?? ((value) => value)
  const inner = mapping.find((each) => each['field-id'] === field.id)?.fields ?? []
  if (type.type === 'struct') {
    const convert = structConverter(type.fields, inner, matching)
    return (value) => {
      const fields = value instanceof Map ? Object.fromEntries(value) : value
      return hasFields(fields) ? convert(fields) : value
    }
  }
  const [first, second] = childrenOf(type).map((child) => converter(child, inner, matching)) as [Convert, Convert]
  if (type.type === 'list') return (value) => (Array.isArray(value) ? value.map(first) : value)
  return (value) => {
    const entries = value instanceof Map ? [...value] : hasFields(value) ? Object.entries(value) : undefined
    if (!entries) return value
    const converted = new Map(entries.map(([key, item]) => [first(key), second(item)]))
    return converted.size === entries.length ? converted : value
  }
}

/** Two fields can stand for one column, by an alias or in another case. Only one of them may have a value. */
function fill(row: Fields, column: string, value: unknown): void {
  const earlier = Object.hasOwn(row, column) ? (row[column] ?? null) : null
  if (earlier === null) setField(row, column, value)
  else if ((value ?? earlier) !== earlier) {
    const summary = `Two fields of the value stand for the column ${show(column)}. Drop one with ReplaceField.`
    throw new MillraceError('MR_VALUE', summary, { summary })
  }
}

function structConverter(fields: readonly Field[], mapping: readonly Mapped[], matching: Matching) {
  const folded = (name: string) => (matching.ignoresCase ? name.toLowerCase() : name)
  const columns = new Map<string, readonly [string, Convert]>()
  for (const field of fields) {
    const column = [field.name, converter(field, mapping, matching)] as const
    const aliases = mapping.find((each) => each['field-id'] === field.id)?.names ?? []
    // A column's own name comes before another column's alias.
    for (const name of aliases) if (!columns.has(folded(name))) columns.set(folded(name), column)
    columns.set(folded(field.name), column)
  }
  return (value: Fields): Fields => {
    const row: Fields = {}
    for (const key in value) {
      const column = columns.get(folded(key))
      if (column) fill(row, column[0], column[1](value[key]))
      else if (matching.unknown === 'add') setField(row, key, withLongs(value[key], key, matching))
      else if (matching.unknown === 'keep') setField(row, key, value[key])
    }
    return row
  }
}

/** Gives what makes a row of a value, for a table or for one that is yet to be created. */
export function conforming(metadata: TableMetadata | undefined, matching: Matching): (value: Fields) => Fields {
  if (!metadata) return structConverter([], [], { ...matching, unknown: 'add' })
  const mapping = parseJson(metadata.properties?.['schema.name-mapping.default'] ?? '[]') as Mapped[]
  return structConverter(schemaOf(metadata)!.fields, mapping, matching)
}
