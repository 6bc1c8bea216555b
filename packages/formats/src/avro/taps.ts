// What avsc's types read from and write to. Its own tap rounds longs past 2^53, replaces bytes that are not UTF-8,
// believes any length and cannot grow, so these take its place.
import { isUtf8 } from 'node:buffer'
import { ByteReader } from '../rows/byte-reader.ts'
import type { ByteWriter } from '../rows/byte-writer.ts'
import { type Codec, codecOf } from './avsc.ts'
import type { AvroScalar } from './schema.ts'

export class Input extends ByteReader {
  depth = 0
  /** How many more items of arrays and maps are believed. */
  itemsLeft = 0

  /** Checks that so many bytes remain. */
  private expect(size: number): number {
    if (size >= 0 && size <= this.buffer.length - this.position) return size
    throw new RangeError('it ends too soon')
  }

  readBoolean(): boolean {
    const byte = this.expect(1) && this.byte()
    if (byte > 1) throw new RangeError(`${byte} does not fit the type boolean`)
    return byte === 1
  }

  readInt(): number {
    const value = this.exactLong()
    if (typeof value === 'number' && (value | 0) === value) return value
    throw new RangeError(`${value} does not fit the type int`)
  }

  exactLong(): number | bigint {
    const value = this.long()
    this.expect(0)
    return value
  }

  /** avsc calls this for a long that is promoted. */
  readLong(): number {
    const value = this.exactLong()
    if (typeof value === 'number') return value
    throw new RangeError(`${value} does not fit the type double`)
  }

  readFloat(): number {
    return this.expect(4) && this.float()
  }

  readDouble(): number {
    return this.expect(8) && this.double()
  }

  /** A copy: a view would pin the whole fetched batch. */
  readFixed(size: number): Buffer {
    this.position += this.expect(size)
    return Buffer.from(this.buffer.subarray(this.position - size, this.position))
  }

  readBytes(): Buffer {
    return this.readFixed(this.int())
  }

  readString(): string {
    const size = this.expect(this.int())
    const start = this.position
    this.position += size
    const text = this.buffer.toString(undefined, start, this.position)
    if (!text.includes('\ufffd') || isUtf8(this.buffer.subarray(start, this.position))) return text
    throw new RangeError('a string is not UTF-8')
  }
}

export class Output {
  depth = 0
  /** What each union has decided for the objects of this value. */
  choices: Map<object, unknown> | undefined

  constructor(readonly bytes: ByteWriter) {}

  writeBoolean(value: boolean): void {
    this.bytes.byte(value ? 1 : 0)
  }

  writeInt(value: number): void {
    this.bytes.long(value)
  }

  writeFloat(value: number): void {
    this.bytes.float(value)
  }

  writeDouble(value: number): void {
    this.bytes.double(value)
  }

  writeFixed(value: Buffer): void {
    this.bytes.raw(value)
  }

  writeBytes(value: Buffer): void {
    this.bytes.bytes(value)
  }

  writeString(value: string): void {
    this.bytes.text(value)
  }
}

type Stored = Codec<Input | Output>

const primitives = new Map<string, Stored>()

/** avsc's type for what a scalar stores. Its `long` is not exact, so it serves only to promote one. */
export function storedType({ base, size }: AvroScalar): Stored {
  if (base === 'fixed') return codecOf({ type: base, size })
  return primitives.get(base) ?? primitives.set(base, codecOf(base)).get(base)!
}
