import { TimeOfDay } from '@millrace/core'
import { decimalFromBytes, unscaledFromBytes } from '../avro/decimal-bytes.ts'
import { ByteReader } from '../rows/byte-reader.ts'
import { Leaf } from './leaf.ts'
import type { SchemaElement, SchemaNode } from './schema.ts'

type Shred = (reader: ByteReader, repetition: number) => void

interface Place {
  readonly path: readonly SchemaElement[]
  readonly definition: number
  readonly repetition: number
}

/** Takes rows apart into columns. A row is in Avro's encoding, with each list in one block. */
export class Shredder {
  readonly leaves: Leaf[] = []
  private readonly parts: readonly Shred[]
  private readonly reader = new ByteReader()

  constructor(nodes: readonly SchemaNode[]) {
    this.parts = nodes.map((node) => shredder(node, { path: [], definition: 0, repetition: 0 }, this.leaves))
  }

  /** What follows the row's last column is not read. */
  add(row: Buffer): void {
    const { reader, parts } = this
    reader.buffer = row
    reader.position = 0
    for (let i = 0; i < parts.length; i++) parts[i]!(reader, 0)
  }
}

function shredder(node: SchemaNode, parent: Place, leaves: Leaf[]): Shred {
  const { element, children } = node
  const place = {
    path: [...parent.path, element],
    definition: parent.definition + (element.repetition_type === 'REQUIRED' ? 0 : 1),
    repetition: parent.repetition + (element.repetition_type === 'REPEATED' ? 1 : 0),
  }
  const first = leaves.length
  const parts = children.map((child) => shredder(child, place, leaves))
  let present: Shred = (reader, repetition) => {
    for (const part of parts) part(reader, repetition)
  }
  if (children.length === 0) {
    leaves.push(new Leaf(place.path, place.definition, place.repetition))
    present = valueCopier(node, leaves.at(-1)!)
  }
  const own = leaves.slice(first)
  const absent: Shred = (_, repetition) => {
    for (const leaf of own) leaf.level(parent.definition, repetition)
  }
  if (node.type?.kind === 'null') return absent
  if (node.flagged) return (reader, repetition) => (reader.byte() === 0 ? absent : present)(reader, repetition)
  if (element.repetition_type !== 'REPEATED') return present
  return (reader, repetition) => {
    const count = reader.int()
    if (count === 0) return absent(reader, repetition)
    for (let i = 0; i < count; i++) present(reader, i === 0 ? repetition : place.repetition)
    reader.byte()
  }
}

function addInteger(leaf: Leaf, value: number | bigint, repetition: number): void {
  const at = leaf.add(leaf.width, repetition)
  const { view } = leaf
  if (leaf.width === 4) view.setInt32(at, Number(value), true)
  else if (typeof value === 'bigint') view.setBigInt64(at, value, true)
  else {
    view.setUint32(at, value >>> 0, true)
    view.setInt32(at + 4, Math.floor(value / 2 ** 32), true)
  }
}

function addText(leaf: Leaf, value: { toString(): string }, repetition: number): void {
  const text = Buffer.from(value.toString())
  leaf.copy(text, 0, text.length, repetition)
}

function decimalCopier(leaf: Leaf, scale: number): Shred {
  const { width, element } = leaf
  if (width === 0) return (reader, repetition) => addText(leaf, decimalFromBytes(reader.bytes(), scale), repetition)
  if (!element.type_length)
    return (reader, repetition) => addInteger(leaf, unscaledFromBytes(reader.bytes()), repetition)
  return (reader, repetition) => {
    const bytes = reader.bytes()
    const end = leaf.add(width, repetition) + width
    leaf.data.fill(bytes[0]! & 0x80 ? 0xff : 0, end - width, end).set(bytes, end - bytes.length)
  }
}

function valueCopier({ type, element }: SchemaNode, leaf: Leaf): Shred {
  if (type?.kind === 'decimal') return decimalCopier(leaf, type.scale)
  if (type?.kind === 'time' && element.type === 'BYTE_ARRAY') {
    const step = type.unit === 'ms' ? 1000 : 1
    return (reader, repetition) => addText(leaf, new TimeOfDay(reader.int() * step), repetition)
  }
  if (element.type === 'INT32' || element.type === 'INT64') {
    return (reader, repetition) => addInteger(leaf, reader.long(), repetition)
  }
  const width = element.type_length ? 0 : leaf.width
  return (reader, repetition) => {
    const size = width || reader.int()
    leaf.copy(reader.buffer, reader.position, size, repetition)
    reader.position += size
  }
}
