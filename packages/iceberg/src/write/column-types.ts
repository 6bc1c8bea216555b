// Between the column types of millrace and the types of Iceberg.
import type { Column, ColumnType, ScalarType, Slot } from '@millrace/formats'
import type { Field, Primitive, Type } from '../format/schema.ts'

/** The comment of a string column, or of a list or map of strings, that is written as JSON. */
export const JSON_DOC = 'JSON'

/** The id of a field that is not in a table yet. */
export const NEW = -1

export const MOST_DIGITS = 38

const SCALARS = {
  boolean: { kind: 'boolean' },
  int: { kind: 'int32' },
  long: { kind: 'int64' },
  float: { kind: 'float' },
  double: { kind: 'double' },
  date: { kind: 'date' },
  time: { kind: 'time', unit: 'us' },
  timestamp: { kind: 'timestamp', unit: 'us', local: true },
  timestamptz: { kind: 'timestamp', unit: 'us' },
  string: { kind: 'text' },
  uuid: { kind: 'uuid' },
  fixed: { kind: 'bytes' },
  binary: { kind: 'bytes' },
} as const

/** What a column of this type takes. */
export const scalarOf = (type: Primitive): ScalarType => (type.kind === 'decimal' ? type : SCALARS[type.kind])

/** A list's element, or a map's value. */
export const innerOf = (type: ColumnType | undefined): Slot | undefined =>
  type?.kind === 'list' ? type.element : type?.kind === 'map' ? type.value : undefined

/** How new columns are made. */
export interface ColumnRules {
  /** They are optional, whatever the schema says. */
  readonly allOptional: boolean
  readonly time: 'text' | 'native'
}

const NAMES: Partial<Record<ColumnType['kind'], string>> = {
  int32: 'int',
  int64: 'long',
  bytes: 'binary',
  text: 'string',
  json: 'string',
  numeric: 'string',
  // Each of the common readers loses rows under some filter on a `uuid`. They all agree on text.
  uuid: 'string',
}

/** Undefined for what has held no value: Iceberg has no type for null, and Parquet no struct without fields. */
export function typeFor(type: ColumnType, rules: ColumnRules): Type | undefined {
  if (type.kind === 'null') return undefined
  if (type.kind === 'time' && rules.time === 'text') return 'string'
  if (type.kind === 'timestamp') return type.local ? 'timestamp' : 'timestamptz'
  if (type.kind === 'decimal')
    return type.precision > MOST_DIGITS ? 'string' : `decimal(${type.precision}, ${type.scale})`
  if (type.kind === 'record') {
    const fields = newFields([], type.fields, rules)
    return fields.length > 0 ? { type: 'struct', fields } : undefined
  }
  const slot = innerOf(type)
  if (!slot) return NAMES[type.kind] ?? type.kind
  const inner = typeFor(slot.type, rules)
  const required = !slot.nullable && !rules.allOptional
  if (!inner) return undefined
  if (type.kind === 'list') return { type: 'list', 'element-id': NEW, 'element-required': required, element: inner }
  return { type: 'map', 'key-id': NEW, key: 'string', 'value-id': NEW, 'value-required': required, value: inner }
}

const holdsJson = (type: ColumnType): boolean =>
  innerOf(type) ? holdsJson(innerOf(type)!.type) : type.kind === 'json' || type.kind === 'numeric'

/** Fields for the columns that `existing` lacks. Most readers ignore case, so no two names differ only in that. */
export function newFields(existing: readonly Field[], columns: readonly Column[], rules: ColumnRules): Field[] {
  const taken = new Set(existing.map(({ name }) => name.toLowerCase()))
  return columns.flatMap((column) => {
    const { name, nullable } = column
    const type = name === '' || taken.has(name.toLowerCase()) ? undefined : typeFor(column.type, rules)
    if (!type) return []
    taken.add(name.toLowerCase())
    return {
      id: NEW,
      name,
      required: !nullable && !rules.allOptional,
      type,
      ...(holdsJson(column.type) && { doc: JSON_DOC }),
    }
  })
}
