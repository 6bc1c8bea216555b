import { alternativesOf, type JsonSchema } from '../json-schema/link.ts'
import {
  type Column,
  type ColumnType,
  MAX_COLUMNS,
  MAX_NESTING,
  type Slot,
  tooManyColumns,
  VALUE_COLUMN,
} from './column.ts'
import type { DeclaredColumns } from './declared.ts'
import { decimalType } from './from-avro.ts'

const FORMATS: Record<string, ColumnType> = {
  'date-time': { kind: 'timestamp', unit: 'us' },
  date: { kind: 'date' },
  time: { kind: 'time', unit: 'us' },
  uuid: { kind: 'uuid' },
}

const isLoose = (node: JsonSchema) =>
  Boolean(node.additionalProperties || node.patternProperties || node.oneOf || node.anyOf)

const isUntyped = (node: JsonSchema) =>
  alternativesOf(node).some((option) => !(option.type || option.enum || option.scale !== undefined))

/**
 * The columns of a linked JSON Schema. Top-level fields that it does not pin down are left to inference. `isWritten`
 * says that it was written as JSON Schema, and does not describe a validator's output: then a value may have fields
 * that it does not name, and a `time` has an offset.
 */
export function rootOfJsonSchema(document: JsonSchema, isWritten: boolean): DeclaredColumns {
  // Definitions can be used again and again, so a small schema may stand for a vast one.
  let budget = MAX_COLUMNS * 4

  function slotOf(node: JsonSchema, parents: JsonSchema[]): Slot {
    if (budget-- === 0) throw tooManyColumns('The schema')
    const all = alternativesOf(node)
    const present = all.filter(({ type }) => type !== 'null')
    const types = present.map((option) => typeOf(option, parents))
    const distinct = new Set(types.map((type) => JSON.stringify(type)))
    let type: ColumnType = distinct.size > 1 ? { kind: 'json' } : (types[0] ?? { kind: 'null' })
    if (distinct.size > 1 && present.every((option) => option.type === 'string')) type = { kind: 'text' }
    return { type, nullable: present.length < all.length || type.kind === 'json' }
  }

  function fieldsOf(node: JsonSchema, parents: JsonSchema[]): Column[] {
    return Object.entries(node.properties ?? {}).map(([name, field]) => {
      const { type, nullable } = slotOf(field, parents)
      return { name, type, nullable: nullable || !node.required?.includes?.(name) }
    })
  }

  function typeOf(node: JsonSchema, parents: JsonSchema[]): ColumnType {
    if (node.scale !== undefined) return decimalType(node.precision ?? 38, node.scale)
    const inside = (child: JsonSchema) => slotOf(child, [...parents, node])
    if (parents.includes(node) || parents.length >= MAX_NESTING) return { kind: 'json' }
    const { format = '', minimum = -Infinity, maximum = Infinity, items, properties, additionalProperties } = node
    switch (node.type) {
      case 'boolean':
        return { kind: 'boolean' }
      case 'integer':
        return { kind: minimum >= -(2 ** 31) && maximum < 2 ** 31 ? 'int32' : 'int64' }
      case 'number':
        return { kind: 'double' }
      case 'string':
        return Object.hasOwn(FORMATS, format) && !(isWritten && format === 'time') ? FORMATS[format]! : { kind: 'text' }
      case 'array':
        if (typeof items !== 'object' || Array.isArray(items) || node.prefixItems) return { kind: 'json' }
        return { kind: 'list', element: inside(items) }
      case 'object':
        if (properties && !isLoose(node)) return { kind: 'record', fields: fieldsOf(node, [...parents, node]) }
        if (properties || node.patternProperties || typeof additionalProperties !== 'object') return { kind: 'json' }
        return { kind: 'map', value: inside(additionalProperties) }
      default:
        return { kind: node.enum?.every((value) => typeof value === 'string') ? 'text' : 'json' }
    }
  }

  const [root, ...others] = alternativesOf(document).filter(({ type }) => type !== 'null')
  if (root?.type === 'object' && others.length === 0) {
    const all = fieldsOf(root, [root])
    const columns = all.filter(({ name, type }) => type.kind !== 'null' && !isUntyped(root.properties![name]!))
    const takesOthers = isLoose(root) || (isWritten && root.additionalProperties !== false)
    return { columns, open: columns.length < all.length || !root.properties || takesOthers, wrapped: false }
  }
  const slot = slotOf(document, [])
  if (slot.type.kind === 'json' || slot.type.kind === 'null') return { columns: [], open: true, wrapped: false }
  return { columns: [{ name: VALUE_COLUMN, ...slot }], open: false, wrapped: true }
}
