// protobufjs decodes the bytes. The reader here refuses what it would alter, and a failure is traced to its field.
import { isUtf8 } from 'node:buffer'
import { hasCode, MillraceError, reasonOf } from '@millrace/core'
import type { Long, Reader } from 'protobufjs'
import { tooDeep, Unreadable } from '../misfit.ts'
import { protobufjs } from './library.ts'
import type { ProtoMessage } from './schema.ts'

/** How deep messages may nest, in Google's own libraries too. */
export const MAX_MESSAGE_DEPTH = 100
/** An empty message takes two bytes, and is read with every field that its type has. */
export const MAX_FIELDS = 5_000_000

/** One of the library's messages. Its prototype has each field's default. */
export type Decoded = Record<string, unknown> & { readonly $unknowns?: readonly Buffer[] }

let fieldsLeft = 0
const counted = new WeakSet<ProtoMessage>()

/** Gives each type a constructor that counts its fields against the limit. */
function countFields(root: ProtoMessage): void {
  const messages = new Set([root])
  for (const message of messages) {
    if (counted.has(message)) continue
    counted.add(message)
    const cost = message.fields.length + 1
    message.codec.ctor = function Counted() {
      fieldsLeft -= cost
      if (fieldsLeft >= 0) return
      throw new MillraceError('MR_LIMIT', `The record's messages have more than ${MAX_FIELDS} fields. Split it.`)
    } as never
    for (const { type } of message.fields) if (type.kind === 'message') messages.add(type)
  }
}

function defineReader() {
  const { BufferReader } = protobufjs()
  return class ExactReader extends BufferReader {
    override discardUnknown = false

    override string(): string {
      const size = this.size()
      const start = this.pos
      this.skip(size)
      const text = (this.buf as Buffer).toString(undefined, start, this.pos)
      if (!text.includes('\ufffd') || isUtf8(this.buf.subarray(start, this.pos))) return text
      throw new RangeError('a string is not UTF-8')
    }

    override stringVerify(): string {
      return this.string()
    }

    override int32(): number {
      return this.narrow(true) | 0
    }

    override uint32(): number {
      return this.narrow(false)
    }

    /** The library keeps the low 32 bits of a number that has more. */
    private narrow(signed: boolean): number {
      const start = this.pos
      const value = super.uint32()
      if (this.pos - start < 5) return value
      this.pos = start
      const { low, high } = this.int64() as Long
      if (high === (signed ? low >> 31 : 0)) return value
      throw new RangeError('a number has more than 32 bits')
    }
  }
}

let ExactReader: ReturnType<typeof defineReader> | undefined

export function readerOf(bytes: Buffer, start = 0): Reader {
  ExactReader ??= defineReader()
  const reader = new ExactReader(bytes)
  reader.pos = start
  return reader
}

/** Decodes all of `bytes` from `start`. What does not fit throws an `Unreadable` with its path. */
export function decoderOf(message: ProtoMessage): (bytes: Buffer, start: number) => Decoded {
  countFields(message)
  return (bytes, start) => {
    try {
      return decode(message, bytes, start)
    } catch (error) {
      if (hasCode(error, 'MR_LIMIT')) throw error
      if (reasonOf(error) === 'max depth exceeded') throw tooDeep(MAX_MESSAGE_DEPTH)
      const reason = reasonOf(error).replace(/^index out of range.*/, 'it ends too soon')
      const failure = new Unreadable(reason.replace(/^missing required '(.*)'$/, 'its required field $1 is missing'))
      failure.path.push(...pathOfFailure(message, bytes.subarray(start)))
      throw failure
    }
  }
}

function decode({ codec }: ProtoMessage, bytes: Buffer, start: number): Decoded {
  fieldsLeft = MAX_FIELDS
  return codec.decode(readerOf(bytes, start)) as unknown as Decoded
}

/** The first field that cannot be read, and so on inside it. It is empty where the fault is the message's own. */
function pathOfFailure(root: ProtoMessage, bytes: Buffer): PropertyKey[] {
  const path: PropertyKey[] = []
  const reader = readerOf(bytes)

  function walk({ fields, codec }: ProtoMessage, end: number): void {
    const byNumber = new Map(fields.map((field) => [field.number, field]))
    const counts = new Map<number, number>()
    while (reader.pos < end) {
      reader.len = end
      const tag = reader.tag()
      const field = byNumber.get(tag >>> 3)
      const depth = path.length
      const count = counts.get(tag >>> 3) ?? 0
      counts.set(tag >>> 3, count + 1)
      if (field) path.push(field.name)
      const isSized = (tag & 7) === 2 && field && field.label !== 'map'
      if (isSized && field.type.kind === 'message') {
        if (field.label === 'repeated') path.push(count)
        const size = reader.size()
        if (reader.pos + size > end) throw new RangeError()
        walk(field.type, reader.pos + size)
      } else if (isSized && field.type.name === 'string') reader.string()
      else if ((tag & 7) === 0 && field?.type.name === 'int32') reader.int32()
      else if ((tag & 7) === 0 && /^(uint|sint)32$/.test(field?.type.name ?? '')) reader.uint32()
      else reader.skipType(tag & 7)
      path.length = depth
    }
    if (codec.fieldsArray.some(({ required, id }) => required && !counts.has(id))) throw new RangeError()
  }

  try {
    walk(root, bytes.length)
    return []
  } catch {
    return path
  }
}
