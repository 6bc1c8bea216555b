// Reads Avro values. avsc reads and resolves records, arrays and primitives; the functions here stand between its
// types, to give values their shapes, to name the field that fails, and to hold damaged input to the limits.
import { Decimal, MAX_JSON_DEPTH, parseJson } from '@millrace/core'
import { setField } from '../columns/column.ts'
import { tooDeep, Unreadable } from '../misfit.ts'
import { type Codec, codecOf, standIn } from './avsc.ts'
import { givesNamedValues, namerOf, settled } from './branches.ts'
import { defaultOf } from './defaults.ts'
import { logicalReader } from './logical.ts'
import { avscName } from './names.ts'
import { matchingBranch } from './resolution.ts'
import type { AvroEnum, AvroField, AvroNode, AvroRecord, AvroScalar } from './schema.ts'
import { Input, storedType } from './taps.ts'

/** Nulls and empty records take no bytes, so a few corrupt bytes could claim any number of them. */
export const MAX_EMPTY_ITEMS = 1_000_000

type Read = (input: Input) => unknown
type Memo = Map<AvroNode, Map<AvroNode, Read>>

/**
 * Reads the whole of `bytes` from `start` as one value of `writer`'s type, resolved to `reader`'s by Avro's rules.
 * Bytes that are not such a value throw an error whose message completes "because ...".
 */
export function datumReader(writer: AvroNode, reader = writer, trusted = false) {
  const read = readerOf(writer, reader, new Map())
  return (bytes: Buffer, start: number): unknown => {
    const input = new Input(bytes, start)
    input.itemsLeft = trusted ? Number.POSITIVE_INFINITY : bytes.length + MAX_EMPTY_ITEMS
    const value = read(input)
    const left = bytes.length - input.position
    if (left !== 0) throw new RangeError(left < 0 ? 'it ends too soon' : `${left} bytes follow it`)
    return value
  }
}

/** Reads the next value of an input that holds several. */
export const nextDatumReader = (node: AvroNode): Read => readerOf(node, node, new Map())

/** A part of the writer's schema that cannot be resolved fails only the values that use it. */
const failing =
  (reason: string): Read =>
  () => {
    throw new RangeError(reason)
  }

function readerOf(writer: AvroNode, wanted: AvroNode, memo: Memo): Read {
  if (writer.type === 'union') {
    const reads = writer.branches.map((branch) => readerOf(branch, wanted, memo))
    const unknown = failing('a union has no such branch')
    return (input) => (reads[input.readInt()] ?? unknown)(input)
  }
  const reader = matchingBranch(writer, wanted)
  if (!reader) return failing(`it has ${writer.name} where the schema to read it by has ${wanted.name}`)
  const read = branchReader(writer, reader, memo)
  const name = wanted.type === 'union' ? namerOf(wanted, reader) : undefined
  return name ? (input) => name(read(input)) : read
}

function branchReader(writer: Exclude<AvroNode, { type: 'union' }>, reader: AvroNode, memo: Memo): Read {
  if (writer.type === 'scalar') return scalarReader(writer, reader as AvroScalar)
  if (writer.type === 'enum') return enumReader(writer, reader as AvroEnum)
  if (writer.type !== 'record') {
    const { of } = reader as typeof writer
    const read = blockReader(writer.type, readerOf(writer.of, of, memo))
    return givesNamedValues(of) ? (input) => settled(read(input) as object) : read
  }
  const known = memo.get(writer) ?? new Map<AvroNode, Read>()
  memo.set(writer, known)
  if (!known.has(reader)) {
    // A record may contain itself, and finds this in its place while it is being compiled.
    known.set(reader, (input) => read(input))
    const read = recordReader(writer, reader as AvroRecord, memo)
    known.set(reader, read)
  }
  return known.get(reader)!
}

function storedReader(writer: AvroScalar, reader: AvroScalar): Read {
  if (writer.base === 'long' && reader.base === 'long') return (input) => input.exactLong()
  const resolver = storedType(reader).createResolver(storedType(writer))
  return resolver._read.bind(resolver)
}

function scalarReader(writer: AvroScalar, reader: AvroScalar): Read {
  const read = storedReader(writer, reader)
  const { kind } = reader.column
  if (kind === 'json') return (input) => parseJson(input.readString())
  if (kind === 'numeric' && reader.base === 'string') return (input) => numeralOf(input.readString())
  // Where both name the same kind of value, only the writer knows the unit or the scale of what it stored.
  const meaning = logicalReader(writer.column.kind === kind ? writer : reader)
  return meaning ? (input) => meaning(read(input)) : read
}

const numeralOf = (text: string) => (/\d/.test(text) ? new Decimal(text) : Number(text))

/** avsc would refuse the whole enum for one symbol that the reader lacks. */
function enumReader(writer: AvroEnum, reader: AvroEnum): Read {
  const symbols = writer.symbols.map((symbol) => (reader.symbols.includes(symbol) ? symbol : reader.default))
  return (input) => {
    const index = input.readInt()
    const symbol = symbols[index]
    if (symbol === undefined) throw new RangeError(`${reader.name} has no symbol ${writer.symbols[index] ?? index}`)
    return symbol
  }
}

/** The tap of one array, from which avsc takes the size of each block. */
class Blocks {
  index = 0

  constructor(
    readonly input: Input,
    readonly map: Record<string, unknown> | undefined,
  ) {}

  readLong(): number {
    const count = Number(this.input.exactLong())
    this.input.itemsLeft -= Math.abs(count)
    if (this.input.itemsLeft < 0) throw new RangeError('it claims more items than it can hold')
    return count
  }

  skipLong(): void {
    this.input.exactLong()
  }
}

/** A map is stored as an array of entries, and is read as one, because avsc's map loses the key `__proto__`. */
function blockReader(type: 'array' | 'map', read: Read): Read {
  function _read(blocks: Blocks): unknown {
    const { input, map } = blocks
    const key = map ? input.readString() : blocks.index++
    try {
      return map ? setField(map, key as string, read(input)) : read(input)
    } catch (error) {
      throw Unreadable.inside(key, error)
    }
  }
  const array = codecOf<Blocks>({ type: 'array', items: standIn({ _read }) })
  return (input) => {
    const blocks = new Blocks(input, type === 'map' ? {} : undefined)
    input.depth++
    const items = array._read(blocks)
    input.depth--
    return blocks.map ?? items
  }
}

function fieldReader(name: string, read: Read): Read {
  return (input) => {
    try {
      return read(input)
    } catch (error) {
      throw Unreadable.inside(name, error)
    }
  }
}

/** avsc's type for a record whose fields have these types. What it reads is a plain object. */
function recordType(fields: readonly object[]): Codec<Input> {
  const type = codecOf<Input>({ type: 'record', fields })
  const made = type as unknown as { recordConstructor: { prototype: object } }
  made.recordConstructor.prototype = Object.prototype
  return type
}

/** The writer's record as it is. A field that the reader drops is read all the same, so that the limits hold. */
function writtenType({ fields }: AvroRecord, memo: Memo): Codec<Input> {
  return recordType(
    fields.map(({ name, node }) => {
      const read = fieldReader(name, readerOf(node, node, memo))
      return { name: avscName(name), type: standIn({ node, _read: read, _skip: read }) }
    }),
  )
}

/** One of the reader's fields, for avsc's resolver. Only an alias that leaves no doubt is passed on. */
function wantedField(field: AvroField, writer: AvroRecord, reader: AvroRecord, memo: Memo) {
  const has = ({ fields }: AvroRecord, name: string) => fields.some((it) => it.name === name)
  const alias = has(writer, field.name) ? undefined : field.aliases?.find((it) => has(writer, it) && !has(reader, it))
  const type = standIn({
    createResolver: ({ node }: AvroField) => ({ _read: fieldReader(field.name, readerOf(node, field.node, memo)) }),
    // avsc copies a default each time it uses it, and encodes it once for a writer that is never called.
    _copy: () => defaultOf(field),
    toBuffer: () => '',
  })
  const found = alias !== undefined || has(writer, field.name)
  const aliases = alias === undefined ? [] : [avscName(alias)]
  return { name: avscName(field.name), aliases, type, default: found ? undefined : field.default, found }
}

function recordReader(writer: AvroRecord, reader: AvroRecord, memo: Memo): Read {
  let resolver: Pick<Codec<Input>, '_read'> = writtenType(writer, memo)
  if (reader !== writer) {
    const fields = reader.fields.map((field) => wantedField(field, writer, reader, memo))
    const needed = reader.fields.find((field, at) => !fields[at]!.found && field.default === undefined)
    if (needed) return failing(`it has no field ${needed.name}, for which the schema to read it by has no default`)
    resolver = recordType(fields).createResolver(resolver as Codec<Input>)
  }
  const read = resolver._read
  const names = reader.fields.map(({ name }) => name)
  const isCoded = names.some((name) => avscName(name) !== name)
  const hasNamed = reader.fields.some(({ node }) => givesNamedValues(node))
  return (input) => {
    if (input.depth++ > MAX_JSON_DEPTH) throw tooDeep()
    let fields = read(input) as object
    input.depth--
    if (isCoded) fields = Object.fromEntries(Object.values(fields).map((item, at) => [names[at], item]))
    return hasNamed ? settled(fields) : fields
  }
}
