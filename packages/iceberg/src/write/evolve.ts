// The schema that a table needs for a record. Version 2 promotes only int to long, float to double, and a decimal's digits.
import { Decimal, MillraceError } from '@millrace/core'
import { type Column, type ColumnType, fieldOf, fits, hasFields, type ScalarType, type Slot } from '@millrace/formats'
import { type Change, sameTable, schemaOf, type TableMetadata } from '../format/metadata.ts'
import {
  childrenOf,
  type Field,
  fieldsIn,
  lastIdOf,
  type Nested,
  primitiveOf,
  type Schema,
  type Type,
  withChildren,
} from '../format/schema.ts'
import { type ColumnRules, innerOf, MOST_DIGITS, NEW, newFields, scalarOf } from './column-types.ts'

/** A table's metadata keeps every schema that it has had, so names that are data would soon make it huge. */
const MOST_INFERRED_COLUMNS = 1000

/** Gives each new field an id after `lastId`, outer ones first. */
export function numbered<T extends Nested>(root: T, lastId: number): T {
  let id = lastId
  function visit<N extends Nested>(type: N): N {
    const fields = childrenOf(type).map((field) => (field.id === NEW ? { ...field, id: ++id } : field))
    const inside = (field: Field) => (typeof field.type === 'string' ? field : { ...field, type: visit(field.type) })
    return withChildren(type, fields.map(inside))
  }
  return visit(root)
}

function promotedTo(type: string, wanted: ColumnType): string {
  if (type === 'int' && wanted.kind === 'int64') return 'long'
  if (type === 'float' && wanted.kind === 'double') return 'double'
  const own = primitiveOf(type)
  if (own?.kind !== 'decimal' || wanted.kind !== 'decimal') return type
  const precision = Math.min(MOST_DIGITS, wanted.precision - wanted.scale + own.scale)
  return precision > own.precision ? `decimal(${precision}, ${own.scale})` : type
}

interface Growth {
  /** The columns come from a schema, which may also promote a field and make it optional. */
  readonly declared: boolean
  /** A schema that allows further fields says nothing by leaving one out. */
  readonly open: boolean
  readonly rules: ColumnRules
  /** The ids of the fields that identify a row, which must stay required. */
  readonly identifiers: readonly number[]
}

function grownField(field: Field, slot: Slot | undefined, growth: Growth): Field {
  const isIdentifier = [field, ...fieldsIn(field.type)].some(({ id }) => growth.identifiers.includes(id))
  const mayLack = growth.declared && !isIdentifier && (slot ? slot.nullable : !growth.open)
  const type = slot ? grown(field.type, slot.type, growth) : field.type
  return { ...field, required: field.required && !mayLack, type }
}

function grown(type: Type, column: ColumnType, growth: Growth): Type {
  if (typeof type === 'string') return growth.declared ? promotedTo(type, column) : type
  if (type.type !== 'struct') {
    const fields = childrenOf(type)
    // Values do not tell an object that is a map from one that is a struct.
    const slots = column.kind === 'record' && type.type === 'map' ? column.fields : [innerOf(column) ?? []].flat()
    const inner = slots.reduce<Field>((field, slot) => grownField(field, slot, growth), fields.at(-1)!)
    return withChildren(type, fields.with(-1, inner))
  }
  if (column.kind !== 'record') return type
  const columns = new Map(column.fields.map((each) => [each.name.toLowerCase(), each]))
  const kept = type.fields.map((field) => grownField(field, columns.get(field.name.toLowerCase()), growth))
  // Earlier rows have no value for a new column.
  const added = newFields(kept, column.fields, growth.rules).map((field) => ({ ...field, required: false }))
  return { ...type, fields: [...kept, ...added] }
}

/** The least promotion of each number's column that holds it. */
function promotedFor(type: Type, value: unknown): Type {
  if (value === null || value === undefined) return type
  if (typeof type === 'string') {
    const own = primitiveOf(type)
    if (!own || fits(scalarOf(own))(value)) return type
    const wider: ScalarType =
      own.kind === 'decimal' ? { ...own, precision: MOST_DIGITS } : { kind: type === 'int' ? 'int64' : 'double' }
    if (!fits(wider)(value)) return type
    if (wider.kind !== 'decimal') return promotedTo(type, wider)
    const digits = String(Decimal.from(value as number).unscaledAt(wider.scale)).replace('-', '').length
    return promotedTo(type, { ...wider, precision: digits <= 18 ? 18 : MOST_DIGITS })
  }
  const fields = childrenOf(type)
  if (type.type === 'struct') {
    if (!hasFields(value)) return type
    const promoted = (field: Field) => ({ ...field, type: promotedFor(field.type, fieldOf(value, field.name)) })
    return withChildren(type, fields.map(promoted))
  }
  const items = value instanceof Map || value instanceof Set ? [...value.values()] : Object.values(value)
  const inner = fields.at(-1)!
  return withChildren(type, fields.with(-1, { ...inner, type: items.reduce(promotedFor, inner.type) }))
}

export function checkWidth(table: string, schema: Nested): void {
  if (fieldsIn(schema).filter(({ type }) => typeof type === 'string').length <= MOST_INFERRED_COLUMNS) return
  const summary = `The record would give its table more than ${MOST_INFERRED_COLUMNS} columns.`
  const help = `Put fields whose names are data into a Map, or give ${table} its columns by a schema.`
  throw new MillraceError('MR_LIMIT', `${summary} ${help}`, { summary })
}

/** What a record asks of its table: the columns of its schema, or those of its `values`. */
export type Needs =
  | { readonly columns: readonly Column[]; readonly open: boolean }
  | { readonly columns: readonly Column[]; readonly values: Record<string, unknown> }

/** The table's next schema, or undefined if no allowed change would help. */
export function evolved(metadata: TableMetadata, needs: Needs, rules: ColumnRules): Schema | undefined {
  const schema = schemaOf(metadata)!
  const declared = 'open' in needs
  const growth = {
    declared,
    open: declared && needs.open,
    rules,
    identifiers: schema['identifier-field-ids'] ?? [],
  }
  let next = grown(schema, { kind: 'record', fields: needs.columns }, growth)
  if (!declared) next = promotedFor(next, needs.values)
  if (JSON.stringify(next) === JSON.stringify(schema)) return undefined
  const id = Math.max(...metadata.schemas.map((each) => each['schema-id'])) + 1
  return { ...numbered(next as Schema, metadata['last-column-id']), 'schema-id': id }
}

export const schemaChange = (metadata: TableMetadata, schema: Schema): Change => ({
  requirements: [
    sameTable(metadata),
    { type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },
    { type: 'assert-last-assigned-field-id', 'last-assigned-field-id': metadata['last-column-id'] },
  ],
  updates: [
    { action: 'add-schema', schema, 'last-column-id': Math.max(metadata['last-column-id'], lastIdOf(schema)) },
    { action: 'set-current-schema', 'schema-id': -1 },
  ],
})
