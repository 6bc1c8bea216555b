import type { ProcessorContext, Store, Timers } from '../ports/processor.ts'
import { ORDINAL_LENGTH, ordinal, readOrdinal } from './store-keys.ts'

interface Marks {
  /** The greatest `end` that has closed. */
  closed: number
  /** The longest grace that a timer was set with, and when the last such timer fires. */
  grace: number
  until: number
}

export interface DeadlineOptions {
  readonly grace: number
  /** Closing emits records. If not, it only clears state away. */
  readonly emits: boolean
  /** Called in order of `end`, then `key`. It may be called for something that has gone. */
  close(key: string, end: number): void
}

/**
 * Closes things when event time reaches their `end`, the first instant that cannot touch them, plus grace.
 * Grace may differ from the last deployment's: what has closed stays closed, and what is open closes once.
 */
export class Deadlines {
  readonly #context: ProcessorContext
  readonly #grace: number
  readonly #timers: Timers
  readonly #store: Store<Marks>
  #loaded: Marks | undefined

  constructor(context: ProcessorContext, { grace, emits, close }: DeadlineOptions) {
    this.#context = context
    this.#grace = grace
    this.#store = context.store('deadlines')
    this.#timers = context.timers('close', {
      clock: 'event',
      housekeeping: !emits,
      fire: (timer, at) => {
        const end = readOrdinal(timer)
        const key = timer.slice(ORDINAL_LENGTH)
        if (end + grace > at) return this.set(key, end)
        if (end > this.#marks.closed) this.#mark({ ...this.#marks, closed: end })
        close(key, end)
      },
    })
  }

  /** For the record in hand, whatever ends at or before this has closed. */
  get closedUpTo(): number {
    return Math.max(this.#context.streamTime - this.#grace, this.#marks.closed)
  }

  /** Whatever ends after this may still close once event time has reached `watermark`. */
  openAfter(watermark: number): number {
    const { grace, until } = this.#marks
    return watermark - (watermark < until ? Math.max(grace, this.#grace) : this.#grace)
  }

  set(key: string, end: number): void {
    const grace = this.#grace
    const marks = this.#marks
    this.#timers.set(ordinal(end) + key, end + grace)
    const longerPending = grace < marks.grace && this.#context.watermark < marks.until
    if (!longerPending && (grace !== marks.grace || end + grace > marks.until)) {
      this.#mark({ closed: marks.closed, grace, until: Math.max(marks.until, end + grace) })
    }
  }

  delete(key: string, end: number): void {
    this.#timers.delete(ordinal(end) + key, end + this.#grace)
  }

  get #marks(): Marks {
    this.#loaded ??= this.#store.get('') ?? { closed: -Infinity, grace: 0, until: -Infinity }
    return this.#loaded
  }

  #mark(marks: Marks): void {
    this.#loaded = marks
    this.#store.set('', marks)
  }
}
