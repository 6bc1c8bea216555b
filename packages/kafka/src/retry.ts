import { hasCode, MillraceError, reasonOf, retry } from '@millrace/core'
import { UNREACHABLE } from './network/failures.ts'
import type { Settings } from './options.ts'
import { BUSY } from './protocol/error-codes.ts'

/** Whether the request that failed so may be sent again. */
export const isRetriable = (error: unknown): error is MillraceError =>
  hasCode(error, BUSY) || hasCode(error, UNREACHABLE)

/** The first pause is short, because the commonest cause, a transaction's markers, is over in a few milliseconds. */
const FIRST_PAUSE_MS = 2
const LONGEST_PAUSE_MS = 250
/** A process that was frozen past its deadline still tries this often. */
const LEAST_TRIES = 3

/**
 * Tries `work` again while a leader or coordinator moves. The timeout counts from the first failure, since a try may
 * be a long poll.
 */
export function retryRequest<T>(
  work: (attempt: number) => Promise<T>,
  { clock, logger }: Settings,
  closed: AbortSignal,
  timeoutMs: number,
): Promise<T> {
  let deadline: number | undefined
  return retry(work, {
    clock,
    signal: closed,
    retries(error, failures) {
      deadline ??= clock.now() + timeoutMs
      return isRetriable(error) && (failures < LEAST_TRIES || clock.now() < deadline)
    },
    pause: (failures) =>
      Math.round(Math.min(FIRST_PAUSE_MS * 1.5 ** (failures - 1), LONGEST_PAUSE_MS) * (0.8 + Math.random() * 0.4)),
    retrying: (error) => logger.debug({ code: (error as MillraceError).code }, reasonOf(error)),
  })
}

/** Like `Promise.all`, but leaves nothing running, and of several failures prefers one that is final. */
export async function allDone<T>(work: ReadonlyArray<Promise<T>>): Promise<T[]> {
  const results = await Promise.allSettled(work)
  const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
  if (errors.length > 0) throw errors.find((error) => !isRetriable(error)) ?? errors[0]
  return results.map((result) => (result as PromiseFulfilledResult<T>).value)
}

/** An error for something that is not so yet, and is worth asking again. */
export const notYet = (reason: string): MillraceError => new MillraceError(BUSY, reason, { retryable: true })
