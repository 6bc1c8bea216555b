import type { Env } from '../base/env.ts'
import { describeError } from '../base/report.ts'
import { abortable, ignore, within } from '../base/waiting.ts'
import { seconds } from './health.ts'

/** An answer is shared for this long. */
const FRESH = 500

/** A question that is asked only on demand, one at a time, and whose last answer stands while there is no newer one. */
export class CachedRequest<T> {
  last: { readonly answer: T; readonly at: number } | undefined
  /** Why the last try gave no answer in time, and since when none has. */
  fault: { readonly cause: string; readonly since: number } | undefined
  private asking: Promise<void> | undefined
  private endedAt = -Infinity
  private isStale = false

  constructor(
    private readonly env: Env,
    private readonly timeout: number,
    private readonly ask: () => Promise<T>,
  ) {}

  /** The next `refresh` asks again, however fresh the answer is. */
  forget(): void {
    this.isStale = true
  }

  /** Never rejects, and takes no longer than its timeout. While there is a fault, only the caller who asks anew waits. */
  async refresh(): Promise<void> {
    const { clock, retryClock, signal } = this.env
    if (this.asking && this.fault) return
    if (this.asking && this.isStale) await within(retryClock, this.timeout, this.asking)
    const isFresh = !this.isStale && Math.abs(retryClock.now() - this.endedAt) < FRESH
    if (signal.aborted || (isFresh && !this.asking)) return
    const began = clock.now()
    const failed = (cause: string) => {
      if (!signal.aborted) this.fault = { cause, since: this.fault?.since ?? began }
    }
    const once = async () => {
      this.isStale = false
      this.last = { answer: await abortable(this.ask(), signal), at: clock.now() }
      this.fault = undefined
    }
    this.asking ??= once()
      .catch((error) => failed(describeError(error).message))
      .finally(() => {
        this.asking = undefined
        this.endedAt = retryClock.now()
      })
    const answered = await within(retryClock, this.timeout, this.asking).catch(ignore)
    if (!answered) failed(this.fault?.cause ?? `There was no answer within ${seconds(this.timeout)}.`)
  }
}
