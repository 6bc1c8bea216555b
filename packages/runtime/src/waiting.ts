import { setMaxListeners } from 'node:events'
import { type Clock, isRetryable, sleep } from '@millrace/core'

/** Wakes one loop. A ring while the loop is at work ends its next wait at once. */
export class Bell {
  private rung = false
  private answer: (() => void) | undefined

  readonly ring = (): void => {
    this.rung = true
    this.answer?.()
  }

  /** Waits for a ring, or until the wall clock reads `at`. */
  async until(clock: Clock, at: number): Promise<void> {
    const ms = at - clock.now()
    if (ms <= 0) await clock.yield()
    else if (!this.rung) {
      const cancel = ms === Infinity ? undefined : clock.timer(ms, this.ring)
      await new Promise<void>((resolve) => {
        this.answer = resolve
      })
      this.answer = undefined
      cancel?.()
    }
    this.rung = false
  }
}

/** Something that happens now and then. Unlike a race with a long-lived promise, a wait that has ended keeps no memory. */
export class Occasion {
  private readonly waiting = new Set<() => void>()

  happen(): void {
    for (const wake of this.waiting) wake()
  }

  /** The result of `work`, or undefined if this happens first. */
  before<T>(work: Promise<T> | undefined): Promise<{ readonly answer: T } | undefined> {
    return new Promise((resolve, reject) => {
      const end = (result?: { readonly answer: T }) => {
        this.waiting.delete(end)
        resolve(result)
      }
      this.waiting.add(end)
      work?.then(
        (answer) => end({ answer }),
        (error) => {
          this.waiting.delete(end)
          reject(error)
        },
      )
    })
  }
}

export interface Deferred<T = void> {
  readonly promise: Promise<T>
  resolve(value: T): void
  reject(error: unknown): void
}

/** A promise to settle from outside. Nobody has to await it. */
export function deferred<T = void>(): Deferred<T> {
  let settle!: Omit<Deferred<T>, 'promise'>
  const promise = new Promise<T>((resolve, reject) => {
    settle = { resolve, reject }
  })
  promise.catch(ignore)
  return { promise, ...settle }
}

export function ignore(): void {}

/** A controller that any number may listen to, and that aborts with `parent`. */
export function controller(parent?: AbortSignal): AbortController {
  const child = new AbortController()
  setMaxListeners(0, child.signal)
  const follow = () => child.abort(parent?.reason)
  if (parent?.aborted) follow()
  else if (parent) {
    parent.addEventListener('abort', follow)
    child.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow))
  }
  return child
}

/** Stops waiting for `work` once `signal` aborts, and then never gives its result. */
export async function abortable<T>(work: PromiseLike<T> | T, signal: AbortSignal): Promise<T> {
  let abort = ignore
  try {
    const result = await new Promise<T>((resolve, reject) => {
      abort = () => reject(signal.reason)
      Promise.resolve(work).then(resolve, reject)
      if (signal.aborted) abort()
      else signal.addEventListener('abort', abort)
    })
    signal.throwIfAborted()
    return result
  } finally {
    signal.removeEventListener('abort', abort)
  }
}

/** Whether `work` resolved within `ms`. */
export function within(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const cancel = clock.timer(ms, () => resolve(false))
    work.finally(cancel).then(() => resolve(true), reject)
  })
}

/** Lets callers share one call, though never one that began before they asked. */
export function coalesce<T>(call: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve()
  let next: Promise<T> | undefined
  return () => {
    if (next) return next
    next = last.then(() => {
      next = undefined
      return call()
    })
    last = next.catch(ignore)
    return next
  }
}

/** The pause after this many failures in a row. */
export const backoff = (failures: number): number => Math.min(100 * 2 ** (failures - 1), 10_000)

export interface Persistence {
  readonly clock: Clock
  readonly signal?: AbortSignal
  /** After this long, the next failure is final. */
  readonly limit?: number
  retrying?(error: unknown, delayMs: number): void
}

/** Tries `work` again after each passing failure. */
export async function persist<T>(work: () => Promise<T>, how: Persistence): Promise<T> {
  const { clock, signal, limit = Infinity } = how
  const deadline = clock.now() + limit
  for (let failures = 1; ; failures++) {
    signal?.throwIfAborted()
    try {
      return await work()
    } catch (error) {
      const delayMs = Math.min(backoff(failures), limit, deadline - clock.now())
      if (signal?.aborted || !isRetryable(error) || delayMs <= 0) throw error
      how.retrying?.(error, delayMs)
      await sleep(clock, delayMs, signal)
    }
  }
}
