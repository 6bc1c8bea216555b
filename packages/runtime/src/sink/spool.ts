import { LogRecord, type Payload } from '@millrace/core'
import type { ScratchFile } from '../base/scratch.ts'
import { ChunkedBytes, viewOf } from './chunked-bytes.ts'

/** The payload's size, the note's own, a number for the origin's partition, and its offset. A letter may follow. */
const NOTE = 20
/** Up to this size, copying by words costs less than making the Buffer that a native copy needs. */
const SHORT = 512
const LINE_FEED = 10
const NOTHING = Buffer.alloc(0)

export interface Spooled {
  readonly payload: Buffer
  /** What a dead letter would be made of, if one may be wanted. */
  readonly letter: Buffer
  readonly source: number
  readonly offset: number
}

/** What waits in a window for one record. A stored record stands for its value and a line feed. */
export type Waiting = Payload | LogRecord

export function sizeOf(waiting: Waiting): number {
  if (waiting instanceof LogRecord) return waiting.valueEnd - waiting.valueStart + 1
  return typeof waiting === 'string' ? Buffer.byteLength(waiting) : waiting.length
}

/** The records of a fetched batch share their bytes. */
let lastRead = { bytes: NOTHING as Buffer, view: viewOf(NOTHING) }

function copyLine({ bytes, valueStart, valueEnd }: LogRecord, { open, view }: ChunkedBytes, start: number): void {
  let at = start
  let from = valueStart
  open[start + valueEnd - valueStart] = LINE_FEED
  if (valueEnd - from > SHORT) return void bytes.copy(open, at, from, valueEnd)
  if (lastRead.bytes !== bytes) lastRead = { bytes, view: viewOf(bytes) }
  const source = lastRead.view
  for (; from + 4 <= valueEnd; from += 4, at += 4) view.setInt32(at, source.getInt32(from, true), true)
  while (from < valueEnd) open[at++] = bytes[from++]!
}

/** The records of one bucket, as bytes. Payloads lie end to end, so that a file can be made of them as they are. */
export class Spool {
  count = 0
  /** Of payloads alone. */
  bytes = 0
  private readonly data = new ChunkedBytes()
  private readonly notes = new ChunkedBytes()

  get memory(): number {
    return this.data.memory + this.notes.memory
  }

  add(payload: Waiting, size: number, letter: Buffer | undefined, source: number, offset: number): void {
    const { data, notes } = this
    const start = data.reserve(size)
    if (payload instanceof LogRecord) copyLine(payload, data, start)
    else if (typeof payload === 'string') data.open.write(payload, start, size)
    else data.open.set(payload, start)
    const length = NOTE + (letter?.length ?? 0)
    const at = notes.reserve(length)
    notes.view.setUint32(at, size, true)
    notes.view.setUint32(at + 4, length, true)
    notes.view.setUint32(at + 8, source, true)
    notes.view.setFloat64(at + 12, offset, true)
    if (letter) notes.open.set(letter, at + NOTE)
    this.count++
    this.bytes += size
  }

  spill(file: ScratchFile): void {
    this.data.spill(file)
    this.notes.spill(file)
  }

  concatenated(): Iterable<Buffer> {
    return this.data.read()
  }

  payloads(): Iterable<Buffer> {
    return this.walk((payload) => payload)
  }

  entries(): Generator<Spooled> {
    return this.walk((payload, notes, at) => ({
      payload,
      letter: notes.subarray(at + NOTE, at + notes.readUInt32LE(at + 4)),
      source: notes.readUInt32LE(at + 8),
      offset: notes.readDoubleLE(at + 12),
    }))
  }

  private *walk<T>(make: (payload: Buffer, notes: Buffer, at: number) => T): Generator<T> {
    const chunks = this.data.read()
    let chunk: Buffer = NOTHING
    let end = 0
    for (const notes of this.notes.read()) {
      const view = viewOf(notes)
      for (let at = 0; at < notes.length; at += view.getUint32(at + 4, true)) {
        const size = view.getUint32(at, true)
        if (end + size > chunk.length) [chunk, end] = [chunks.next().value, 0]
        end += size
        yield make(chunk.subarray(end - size, end), notes, at)
      }
    }
  }
}
