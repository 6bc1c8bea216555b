import { isRetryable } from './errors.ts'
import { type Clock, sleep } from './ports/clock.ts'

/** The pause after this many failures in a row. It doubles from 100 ms to 10 s. */
export const backoff = (failures: number): number => Math.min(100 * 2 ** (failures - 1), 10_000)

export interface RetryOptions {
  readonly clock: Clock
  readonly signal?: AbortSignal | undefined
  /** After this many milliseconds, the next failure is final. */
  readonly limit?: number | undefined
  /** Whether to try again. By default, for an error that says `retryable`. */
  readonly retries?: ((error: unknown, failures: number) => boolean) | undefined
  /** By default `backoff`. */
  readonly pause?: ((failures: number, error: unknown) => number) | undefined
  /** Called before each pause. */
  readonly retrying?: ((error: unknown, delayMs: number) => void) | undefined
}

/** Calls `work` until it succeeds, or fails in a way that is final. Attempts count from 1. */
export async function retry<T>(work: (attempt: number) => Promise<T>, options: RetryOptions): Promise<T> {
  const { clock, signal, limit = Infinity, retries = isRetryable, pause = backoff } = options
  const deadline = clock.now() + limit
  for (let attempt = 1; ; attempt++) {
    signal?.throwIfAborted()
    try {
      return await work(attempt)
    } catch (error) {
      // `limit` also bounds what is left when the wall clock has been set back.
      const left = Math.min(limit, deadline - clock.now())
      if (signal?.aborted || left <= 0 || !retries(error, attempt)) throw error
      const delayMs = Math.min(pause(attempt, error), left)
      options.retrying?.(error, delayMs)
      await sleep(clock, delayMs, signal)
    }
  }
}
