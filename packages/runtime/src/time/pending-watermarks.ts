import type { UpstreamTime } from './upstream.ts'
import type { EventTime } from './watermark.ts'

const MOST_PENDING = 64

/** The watermarks that a reader of an internal topic has been told of, each of which holds from some offset on. */
export class PendingWatermarks {
  /** The least watermark of any upstream task, as of the last one taken. */
  least = -Infinity
  /** The offset that the last one was taken at. */
  takenAt = -Infinity
  #pending: { readonly offset: number; time: UpstreamTime }[] = []

  /** Where the next one holds from, or Infinity. */
  get nextOffset(): number {
    return this.#pending[0]?.offset ?? Infinity
  }

  /** Where the last one holds from, or -Infinity. */
  get lastOffset(): number {
    return this.#pending.at(-1)?.offset ?? -Infinity
  }

  get mayTurnIdle(): boolean {
    return this.#pending.some(({ time }) => time.idle)
  }

  /** The latest that holds at `offset` and has not been taken, or -Infinity. */
  at(offset: number): number {
    return this.#pending.findLast((each) => each.offset <= offset)?.time.watermark ?? -Infinity
  }

  /** Says whether it tells anything that `taken`, or one that is pending, does not. */
  add(offset: number, time: UpstreamTime, taken: EventTime): boolean {
    const last = this.#pending.at(-1)
    // An upstream task has woken, so an earlier word that all were idle must not be acted on.
    if (!time.idle) for (const each of this.#pending) if (each.time.idle) each.time = { ...each.time, idle: false }
    const known = last?.time ?? { ...taken, least: this.least }
    const same =
      known.watermark === time.watermark &&
      known.idle === time.idle &&
      known.hold === time.hold &&
      known.least === time.least
    if (same && !(time.idle && last && last.offset < offset)) return false
    while (this.lastOffset >= offset) this.#pending.pop()
    if (this.#pending.length >= MOST_PENDING) this.#pending = this.#pending.filter((_, index) => index % 2 === 0)
    this.#pending.push({ offset, time })
    return true
  }

  /** The latest that holds at `offset`, where there is one. */
  takeUpTo(offset: number): UpstreamTime {
    let { time } = this.#pending.shift()!
    while (this.nextOffset <= offset) time = this.#pending.shift()!.time
    this.least = time.least
    this.takenAt = offset
    // A later one is pending only because more has been written.
    return time.idle && this.#pending.length > 0 ? { ...time, idle: false } : time
  }
}
