import { type Headers, LogRecord, NO_HEADERS } from '@millrace/core'

/** What a batch's header says about its records. */
export interface BatchHeader {
  readonly baseOffset: number
  readonly lastOffset: number
  readonly baseTimestamp: number
  /** The time of every record, on a topic where the broker sets it. */
  readonly appendTime: number | undefined
  readonly count: number
}

/** Reads the fields of records. */
export class Cursor {
  constructor(
    readonly bytes: Buffer,
    public at: number,
    public end: number,
  ) {}

  /** A zigzag varint of up to 64 bits, exact up to 2^53. */
  varint(): number {
    const { bytes } = this
    let byte = bytes[this.at++]!
    const negative = byte & 1
    let value = (byte & 127) >> 1
    for (let scale = 64; byte > 127 && scale < 2 ** 64; scale *= 128) {
      byte = bytes[this.at++]!
      value += (byte & 127) * scale
    }
    if (byte > 127 || this.at > this.end) throw new RangeError('a number runs past its end')
    return negative ? -value - 1 : value
  }

  /** Passes bytes that follow their size, and gives where they began; -1 for null. */
  field(): number {
    const size = this.varint()
    if (size === -1) return -1
    if (size < 0 || size > this.end - this.at) throw new RangeError(`a field has a size of ${size}`)
    this.at += size
    return this.at - size
  }

  headers(count: number): Headers {
    if (count < 0) throw new RangeError(`a record has ${count} headers`)
    const headers: Array<[string, Buffer | null]> = []
    while (headers.length < count) {
      const nameStart = this.field()
      if (nameStart < 0) throw new RangeError('a header has no name')
      const name = this.bytes.toString('utf8', nameStart, this.at)
      const start = this.field()
      headers.push([name, start < 0 ? null : this.bytes.subarray(start, this.at)])
    }
    return headers
  }
}

/** Adds the records between `start` and `end`, from the offset `least` on, to `into`. Throws a RangeError on damage. */
export function readRecords(
  bytes: Buffer,
  start: number,
  end: number,
  { baseOffset, lastOffset, baseTimestamp, appendTime, count }: BatchHeader,
  least: number,
  into: LogRecord[],
): void {
  const cursor = new Cursor(bytes, start, end)
  let previous = baseOffset - 1
  for (let index = 0; index < count; index++) {
    cursor.end = end
    const length = cursor.varint()
    if (length < 0 || length > end - cursor.at) throw new RangeError(`a record has a size of ${length}`)
    // One byte of attributes comes first, which nothing uses.
    cursor.end = cursor.at++ + length
    const timestamp = baseTimestamp + cursor.varint()
    const offset = baseOffset + cursor.varint()
    if (offset <= previous || offset > lastOffset) throw new RangeError(`a record has the offset ${offset}`)
    previous = offset
    const keyStart = cursor.field()
    const keyEnd = keyStart < 0 ? -1 : cursor.at
    const valueStart = cursor.field()
    const valueEnd = valueStart < 0 ? -1 : cursor.at
    const headerCount = cursor.varint()
    const headers = headerCount === 0 ? NO_HEADERS : cursor.headers(headerCount)
    if (cursor.at !== cursor.end) throw new RangeError('a record is longer than its fields')
    if (offset >= least) {
      into.push(new LogRecord(offset, appendTime ?? timestamp, bytes, keyStart, keyEnd, valueStart, valueEnd, headers))
    }
  }
  if (count < 0 || cursor.at !== end) throw new RangeError(`it does not hold exactly ${count} records`)
}

/** A run of whole records. */
export interface Span {
  readonly start: number
  readonly end: number
  readonly count: number
  /** How many records lay before it that were not wanted. */
  readonly skipped: number
}

/** Finds the records from the offset `least` on that fit in `room` bytes, without decoding them. One always fits. */
export function spanRecords(bytes: Buffer, from: number, baseOffset: number, least: number, room: number): Span {
  const cursor = new Cursor(bytes, from, bytes.length)
  const span = { start: from, end: from, count: 0, skipped: 0 }
  while (span.end < bytes.length) {
    cursor.at = span.end
    const length = cursor.varint()
    if (length < 0 || length > bytes.length - cursor.at) throw new RangeError(`a record has a size of ${length}`)
    const end = cursor.at + length
    if (span.count > 0 && end - span.start > room) break
    span.end = end
    if (span.count > 0) span.count++
    else {
      cursor.at++
      cursor.varint()
      if (baseOffset + cursor.varint() >= least) span.count++
      else {
        span.start = end
        span.skipped++
      }
    }
  }
  return span
}
