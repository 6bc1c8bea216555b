// Imported, because the global is a getter that every use would call.
import { Buffer } from 'node:buffer'
import type { Headers, LogRecord, Payload } from '@millrace/core'
import { crc32c } from '@node-rs/crc32'
import { writeInt64 } from '../protocol/wire.ts'
import type { Codec } from './compression.ts'
import { At, Flag, MAGIC } from './layout.ts'
import { Cursor, readRecords } from './read-records.ts'

/** Who writes a batch, and its place among that writer's records for the partition. */
export interface Stamp {
  readonly producerId: number
  readonly epoch: number
  readonly sequence: number
}

/** What `Buffer.write` calls, after checks that cost almost as much again. */
type Latin1Writable = Buffer & { latin1Write(text: string, at: number, length: number): number }

/** Up to this length, a loop copies faster than a call into Node. */
const SHORT = 24

/** How much longer a record can get in another batch: its time, its offset and its length are varints. */
const MOST_GROWTH = 12
/** The difference of two times that are further apart might not be exact. */
const FURTHEST_MS = 2 ** 51

/** A record batch that is being filled, already in Kafka's layout. */
export class Batch {
  count = 0
  /** In bytes, header included. */
  size: number = At.records
  #bytes: Buffer
  #baseTimestamp = 0
  #maxTimestamp = 0
  /** Where the last frozen headers lie. Every row of a window has the same ones, which are copied from there. */
  #known: { readonly headers: Headers; readonly start: number; readonly end: number } | undefined

  constructor(
    private readonly limit: number,
    capacity = 1024,
  ) {
    this.#bytes = Buffer.allocUnsafe(Math.max(capacity, At.records))
  }

  /** Gives false, and adds nothing, if the batch would pass its limit. The first record always fits. */
  add(key: Payload | null, value: Payload | null, timestamp: number, headers: Headers): boolean {
    if (this.count === 0) this.#baseTimestamp = this.#maxTimestamp = timestamp
    const delta = timestamp - this.#baseTimestamp
    const keySize = sizeOf(key)
    const valueSize = sizeOf(value)
    let length = 1 + varintSize(delta) + varintSize(this.count) + fieldSize(keySize) + fieldSize(valueSize)
    const known = this.#known?.headers === headers ? this.#known : undefined
    length += headers.length === 0 ? 1 : known ? known.end - known.start : headersSize(headers)
    const end = this.size + varintSize(length) + length
    if (this.count > 0 && (end > this.limit || Math.abs(delta) > FURTHEST_MS)) return false
    if (end > this.#bytes.length) this.#grow(end)

    const bytes = this.#bytes
    let at = putVarint(bytes, this.size, length)
    bytes[at++] = 0
    at = putVarint(bytes, at, delta)
    at = putVarint(bytes, at, this.count)
    at = putField(bytes, at, key, keySize)
    at = putField(bytes, at, value, valueSize)
    if (known) bytes.copyWithin(at, known.start, known.end)
    else {
      if (headers.length > 0 && Object.isFrozen(headers)) this.#known = { headers, start: at, end }
      putHeaders(bytes, at, headers)
    }
    if (timestamp > this.#maxTimestamp) this.#maxTimestamp = timestamp
    this.size = end
    this.count++
    return true
  }

  /** The same records, with each run of batches that fits in `limit` bytes made into one. Those given stay as they are. */
  static merge(batches: readonly Batch[], limit: number): Batch[] {
    const runs: Array<{ readonly parts: Batch[]; size: number }> = []
    for (const batch of batches) {
      const size = batch.size - At.records + batch.count * MOST_GROWTH
      const run = runs.at(-1)
      if (
        run &&
        run.size + size <= limit &&
        Math.abs(batch.#baseTimestamp - run.parts[0]!.#baseTimestamp) <= FURTHEST_MS
      ) {
        run.parts.push(batch)
        run.size += size
      } else runs.push({ parts: [batch], size: At.records + size })
    }
    return runs.map(({ parts, size }) => {
      if (parts.length === 1) return parts[0]!
      const merged = new Batch(limit, size)
      for (const part of parts) merged.#append(part)
      return merged
    })
  }

  /** Adds the records of another batch, which stays as it is. */
  #append(other: Batch): void {
    if (this.count === 0) this.#baseTimestamp = this.#maxTimestamp = other.#baseTimestamp
    const shift = other.#baseTimestamp - this.#baseTimestamp
    const bytes = this.#bytes
    const cursor = new Cursor(other.#bytes, At.records, other.size)
    while (cursor.at < other.size) {
      const length = cursor.varint()
      const end = cursor.at++ + length
      const delta = cursor.varint() + shift
      cursor.varint()
      let at = putVarint(bytes, this.size, 1 + varintSize(delta) + varintSize(this.count) + end - cursor.at)
      bytes[at++] = 0
      at = putVarint(bytes, putVarint(bytes, at, delta), this.count++)
      this.size = at + other.#bytes.copy(bytes, at, cursor.at, end)
      cursor.at = end
    }
    this.#maxTimestamp = Math.max(this.#maxTimestamp, other.#maxTimestamp)
  }

  /** The batch as it is sent. One that compression would not shrink stays plain, so it never outgrows a limit. */
  seal({ producerId, epoch, sequence }: Stamp, compression?: { number: number; codec: Codec }): Buffer {
    let bytes = this.#bytes.subarray(0, this.size)
    let attributes: number = Flag.transactional
    const packed = compression?.codec.compress(bytes.subarray(At.records))
    if (packed && At.records + packed.length < this.size) {
      bytes = Buffer.concat([bytes.subarray(0, At.records), packed])
      attributes |= compression!.number
    }
    writeInt64(bytes, 0, At.baseOffset)
    bytes.writeInt32BE(bytes.length - At.leaderEpoch, At.length)
    bytes.writeInt32BE(-1, At.leaderEpoch)
    bytes[At.magic] = MAGIC
    bytes.writeInt16BE(attributes, At.attributes)
    bytes.writeInt32BE(this.count - 1, At.lastOffsetDelta)
    writeInt64(bytes, this.#baseTimestamp, At.baseTimestamp)
    writeInt64(bytes, this.#maxTimestamp, At.maxTimestamp)
    writeInt64(bytes, producerId, At.producerId)
    bytes.writeInt16BE(epoch, At.epoch)
    bytes.writeInt32BE(sequence, At.sequence)
    bytes.writeInt32BE(this.count, At.count)
    bytes.writeUInt32BE(crc32c(bytes.subarray(At.attributes)), At.crc)
    return bytes
  }

  /** The same records in batches of at most `limit` bytes. */
  split(limit: number): Batch[] {
    const records: LogRecord[] = []
    const header = { baseOffset: 0, lastOffset: this.count - 1, baseTimestamp: this.#baseTimestamp, count: this.count }
    readRecords(this.#bytes, At.records, this.size, { ...header, appendTime: undefined }, 0, records)
    const parts = [new Batch(limit)]
    for (const { key, value, timestamp, headers } of records) {
      while (!parts.at(-1)!.add(key, value, timestamp, headers)) parts.push(new Batch(limit))
    }
    return parts
  }

  #grow(needed: number): void {
    const bytes = Buffer.allocUnsafe(Math.max(needed, Math.min(this.#bytes.length * 2, this.limit)))
    this.#bytes.copy(bytes, 0, 0, this.size)
    this.#bytes = bytes
  }
}

function sizeOf(payload: Payload | null): number {
  if (typeof payload !== 'string') return payload === null ? -1 : payload.length
  if (payload.length > SHORT) return Buffer.byteLength(payload)
  let bits = 0
  for (let index = 0; index < payload.length; index++) bits |= payload.charCodeAt(index)
  return bits < 0x80 ? payload.length : Buffer.byteLength(payload)
}

const fieldSize = (size: number): number => (size < 0 ? 1 : varintSize(size) + size)

const headersSize = (headers: Headers): number =>
  headers.reduce(
    (size, [name, value]) => size + fieldSize(sizeOf(name)) + fieldSize(sizeOf(value)),
    varintSize(headers.length),
  )

const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value)

function varintSize(value: number): number {
  if (value >= 0 && value < 8192) return value < 64 ? 1 : 2
  const coded = zigzag(value)
  let size = 1
  for (let bound = 128; coded >= bound; bound *= 128) size++
  return size
}

function putVarint(bytes: Buffer, start: number, value: number): number {
  let at = start
  let rest = zigzag(value)
  for (; rest > 0x7fffffff; rest = Math.floor(rest / 128)) bytes[at++] = (rest % 128) | 128
  for (; rest > 127; rest >>= 7) bytes[at++] = (rest & 127) | 128
  bytes[at] = rest
  return at + 1
}

function putHeaders(bytes: Buffer, start: number, headers: Headers): void {
  let at = putVarint(bytes, start, headers.length)
  for (let index = 0; index < headers.length; index++) {
    const [name, content] = headers[index]!
    at = putField(bytes, at, name, sizeOf(name))
    at = putField(bytes, at, content, sizeOf(content))
  }
}

function putField(bytes: Buffer, start: number, payload: Payload | null, size: number): number {
  const at = putVarint(bytes, start, size)
  if (payload === null) return at
  if (typeof payload !== 'string') bytes.set(payload, at)
  // Text with as many bytes as characters is ASCII.
  else if (size !== payload.length) bytes.write(payload, at, size, 'utf8')
  else if (size > SHORT) (bytes as Latin1Writable).latin1Write(payload, at, size)
  else for (let index = 0; index < size; index++) bytes[at + index] = payload.charCodeAt(index)
  return at + size
}
