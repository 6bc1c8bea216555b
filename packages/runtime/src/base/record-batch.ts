// A batch goes through the operators one operator at a time, which is fast, and must give what one record at a time
// would. So its input records are numbered in slots from 1, and all that follows from one keeps its slot. Slot 0 is
// the moment before the batch, and the slot after the last is its end. What timers emit while time moves up to slot
// `s` has slot `s - 0.5`.
import type { AnyRecord, LogRecord } from '@millrace/core'

/** Names the registry's schemas that a record's key and value were read with. */
export interface SchemaTags {
  readonly key: Buffer | undefined
  readonly value: Buffer | undefined
}

/** What travels beside a record, out of the user's sight. */
export interface Trace {
  readonly slot: number
  /** The stream time of its source partition when it was read. */
  readonly streamTime: number
  /** The bytes that it came from, while a dead letter can still be made of them. */
  readonly raw: LogRecord | undefined
  readonly schemas: SchemaTags | undefined
}

/** The trace of a record that has no bytes and no schema of its own. */
export const traceAt = (slot: number, streamTime = -Infinity): Trace => ({
  slot,
  streamTime,
  raw: undefined,
  schemas: undefined,
})

/** Event time on one edge of the plan, during one batch. */
export interface Timeline {
  /** The watermark by slot. It may dip, as when an idle partition wakes, so an operator keeps the greatest that it has seen. */
  readonly at: readonly number[]
  /** All that feeds the edge is caught up and quiet. */
  readonly idle: boolean
  /** The least timestamp that open windows upstream can still emit, or Infinity. */
  readonly hold: number
}

/** One batch on one edge, in the order of its slots. */
export interface RecordBatch {
  readonly records: AnyRecord[]
  readonly traces: Trace[]
  readonly timeline: Timeline
}

export const emptyBatch = (timeline: Timeline): RecordBatch => ({ records: [], traces: [], timeline })

export interface Interleaved extends Pick<RecordBatch, 'records' | 'traces'> {
  /** Which batch each record is from, or undefined if all are from the first. */
  readonly inputs: readonly number[] | undefined
}

/** The records of several batches by slot. Within a slot `first` leads, and the others follow in order. */
export function interleave(batches: readonly RecordBatch[], first = 0): Interleaved {
  if (batches.every((batch, index) => index === 0 || batch.records.length === 0)) {
    return { records: batches[0]!.records, traces: batches[0]!.traces, inputs: undefined }
  }
  const merged = { records: [] as AnyRecord[], traces: [] as Trace[], inputs: [] as number[] }
  const next = batches.map(() => 0)
  const slotOf = (input: number) => batches[input]!.traces[next[input]!]?.slot ?? Infinity
  for (;;) {
    let input = first
    for (let other = 0; other < batches.length; other++) if (slotOf(other) < slotOf(input)) input = other
    if (slotOf(input) === Infinity) return merged
    const index = next[input]!++
    merged.records.push(batches[input]!.records[index]!)
    merged.traces.push(batches[input]!.traces[index]!)
    merged.inputs.push(input)
  }
}

/** A copy of `record` with another key or value. Only a windowed record has a `window`. */
export function withParts({ timestamp, headers, origin, window }: AnyRecord, key: unknown, value: unknown): AnyRecord {
  return window ? { key, value, timestamp, headers, origin, window } : { key, value, timestamp, headers, origin }
}

/** Hands a record to `onError`. It throws if that is `'fail'`. */
export type Reject = (record: AnyRecord, trace: Trace, error: unknown) => void
