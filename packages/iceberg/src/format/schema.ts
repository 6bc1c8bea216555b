// A table's schema, as the Iceberg specification writes it in JSON.

export interface Field {
  readonly id: number
  readonly name: string
  readonly required: boolean
  readonly type: Type
  readonly doc?: string | undefined
}

export interface Struct {
  readonly type: 'struct'
  readonly fields: readonly Field[]
}

interface List {
  readonly type: 'list'
  readonly 'element-id': number
  readonly 'element-required': boolean
  readonly element: Type
}

interface MapType {
  readonly type: 'map'
  readonly 'key-id': number
  readonly key: Type
  readonly 'value-id': number
  readonly 'value-required': boolean
  readonly value: Type
}

export type Nested = Struct | List | MapType

/** A primitive type is its name, such as `long` or `decimal(9, 2)`. */
export type Type = string | Nested

export interface Schema extends Struct {
  readonly 'schema-id': number
  readonly 'identifier-field-ids'?: readonly number[] | undefined
}

const PLAIN = [
  'boolean',
  'int',
  'long',
  'float',
  'double',
  'date',
  'time',
  'timestamp',
  'timestamptz',
  'string',
  'uuid',
  'binary',
] as const

export type Primitive =
  | { readonly kind: (typeof PLAIN)[number] }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'fixed'; readonly size: number }

/** Undefined for a type that format version 2 does not have. */
export function primitiveOf(type: Type): Primitive | undefined {
  if (typeof type !== 'string') return undefined
  const kind = PLAIN.find((name) => name === type)
  if (kind) return { kind }
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(type) ?? []
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) }
  const [, size] = /^fixed\[\s*(\d+)\s*\]$/.exec(type) ?? []
  return size ? { kind: 'fixed', size: Number(size) } : undefined
}

/** The fields of a struct, a list's element, or a map's key and value. */
export function childrenOf(type: Nested): readonly Field[] {
  if (type.type === 'struct') return type.fields
  if (type.type === 'list') {
    return [{ id: type['element-id'], name: 'element', required: type['element-required'], type: type.element }]
  }
  return [
    { id: type['key-id'], name: 'key', required: true, type: type.key },
    { id: type['value-id'], name: 'value', required: type['value-required'], type: type.value },
  ]
}

/** The reverse of `childrenOf`. */
export function withChildren<T extends Nested>(type: T, fields: readonly Field[]): T {
  if (type.type === 'struct') return { ...type, fields }
  const { id, required, type: inner } = fields.at(-1)!
  if (type.type === 'list') return { ...type, 'element-id': id, 'element-required': required, element: inner }
  const key = fields[0]!
  return { ...type, 'key-id': key.id, key: key.type, 'value-id': id, 'value-required': required, value: inner }
}

/** A field anywhere in a schema. */
export interface Placed extends Field {
  /** Its name and those of its parents, with dots. */
  readonly path: string
  /** It is inside a list or a map. */
  readonly repeated: boolean
}

/** Every field, each before those inside it. */
export function fieldsIn(type: Type, prefix = '', repeated = false): Placed[] {
  if (typeof type === 'string') return []
  const repeats = repeated || type.type !== 'struct'
  return childrenOf(type).flatMap((field) => [
    { ...field, path: prefix + field.name, repeated: repeats },
    ...fieldsIn(field.type, `${prefix}${field.name}.`, repeats),
  ])
}

export const lastIdOf = (struct: Struct): number => fieldsIn(struct).reduce((most, { id }) => Math.max(most, id), 0)
