import { isDecimal } from '../avro/schema.ts'
import { messageOfSource } from '../protobuf/parse.ts'
import { type ProtobufSource, type ProtoField, type ProtoType, SCALARS } from '../protobuf/schema.ts'
import { meaningOf, VALUE } from '../protobuf/well-known.ts'
import { type Column, type ColumnType, MAX_COLUMNS, MAX_NESTING, type Slot, tooManyColumns } from './column.ts'

/** The column type of a Protobuf message. An enum is text, and a message inside itself is JSON. */
export function slotOfProtobuf(schema: unknown): Slot {
  // Messages can be used again and again, so a small schema may stand for a vast one.
  let budget = MAX_COLUMNS * 4

  function typeOf(type: ProtoType, params: ProtoField['params'], parents: readonly ProtoType[]): ColumnType {
    if (budget-- === 0) throw tooManyColumns('The schema')
    if (type.kind !== 'message') return type.kind === 'enum' ? { kind: 'text' } : SCALARS[type.name]
    const column = meaningOf(type, schema as ProtobufSource)?.column
    const [precision, scale] = [Number(params.precision), Number(params.scale ?? 0)]
    if (column?.kind === 'numeric' && isDecimal(precision, scale)) return { kind: 'decimal', precision, scale }
    if (column) return column
    if (parents.includes(type) || parents.length >= MAX_NESTING / 2) return { kind: 'json' }
    return { kind: 'record', fields: type.fields.map((field) => columnOf(field, [...parents, type])) }
  }

  function columnOf({ name, type, label, params }: ProtoField, parents: readonly ProtoType[]): Column {
    const item = { type: typeOf(type, params, parents), nullable: type.name === VALUE }
    if (label === 'repeated') return { name, type: { kind: 'list', element: item }, nullable: false }
    if (label === 'map') return { name, type: { kind: 'map', value: item }, nullable: false }
    return { name, type: item.type, nullable: label === 'optional' }
  }

  return { type: typeOf(messageOfSource(schema), {}, []), nullable: false }
}
