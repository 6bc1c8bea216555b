// Bounds what one batch may turn into. All that follows from an input record is committed together, so it must fit in memory.
import { MillraceError, type Origin } from '@millrace/core'

/** About what a small record takes on the heap, with the copies that the next operators make of it. */
const RECORD_BYTES = 512
const LEAST_RECORDS = 131_072
const LEAST_BYTES = 64 * 1024 * 1024

export class FanOut {
  /** The most records on one edge, and the most encoded bytes, that one batch may give. */
  readonly records: number
  readonly bytes: number

  constructor(memory: number) {
    this.records = Math.max(LEAST_RECORDS, Math.floor(memory / RECORD_BYTES))
    this.bytes = Math.max(LEAST_BYTES, memory / 2)
  }

  /** For a batch of several inputs, the task answers this by taking them one at a time. */
  exceeded(unit: 'records' | 'bytes', origin?: Origin): MillraceError {
    const reason = `this record turns into more than ${this[unit]} ${unit}, and all that follows from one record must fit in memory. Raise the \`memory\` option, or split it earlier.`
    return new MillraceError('MR_FAN_OUT', reason, { origin, summary: reason })
  }

  /** How many inputs the next batch should take, after `size` inputs gave this many records and bytes. */
  fitting(size: number, records: number, bytes: number): number {
    const share = Math.max(records / (this.records / 4), bytes / (this.bytes / 16))
    return Math.max(1, Math.floor(size / share))
  }
}
