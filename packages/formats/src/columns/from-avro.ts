import { MillraceError } from '@millrace/core'
import { defaultOf } from '../avro/defaults.ts'
import { parseAvroSchema } from '../avro/parse.ts'
import { type AvroNode, isDecimal, isNull, MAX_PRECISION } from '../avro/schema.ts'
import { type Column, type ColumnType, MAX_COLUMNS, MAX_NESTING, type Slot, tooManyColumns } from './column.ts'

/** A decimal column, checked. */
export function decimalType(precision: number, scale: number): ColumnType {
  if (isDecimal(precision, scale)) return { kind: 'decimal', precision, scale }
  const rule = `a precision of 1 to ${MAX_PRECISION} and a scale of 0 up to the precision`
  throw new MillraceError('MR_SCHEMA', `A decimal needs ${rule}, got decimal(${precision},${scale}).`)
}

/** The column type of an Avro schema. A union of several types, or a record inside itself, is JSON. */
export function slotOfAvro(schema: unknown): Slot {
  // Named types can be used again and again, so a small schema may stand for a vast one.
  let budget = MAX_COLUMNS * 4

  function slotOf(node: AvroNode, parents: AvroNode[]): Slot {
    if (budget-- === 0) throw tooManyColumns('The schema')
    const branches = node.type === 'union' ? node.branches : [node]
    const present = branches.filter((branch) => !isNull(branch))
    const type: ColumnType =
      present.length === 1 ? typeOf(present[0]!, parents) : { kind: present[0] ? 'json' : 'null' }
    return { type, nullable: present.length < branches.length }
  }

  function typeOf(node: AvroNode, parents: AvroNode[]): ColumnType {
    if (node.type === 'scalar') return node.column
    if (node.type === 'enum') return { kind: 'text' }
    if (node.type === 'union' || parents.includes(node) || parents.length > MAX_NESTING) return { kind: 'json' }
    const path = [...parents, node]
    if (node.type !== 'record') {
      const slot = slotOf(node.of, path)
      return node.type === 'array' ? { kind: 'list', element: slot } : { kind: 'map', value: slot }
    }
    const fields = node.fields.map((field): Column => {
      const column = { name: field.name, ...slotOf(field.node, path) }
      const fallback = defaultOf(field)
      return fallback === undefined || fallback === null ? column : { ...column, default: fallback }
    })
    return { kind: 'record', fields }
  }

  return slotOf(parseAvroSchema(schema), [])
}
