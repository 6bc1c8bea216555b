import { isRetryable, type Position, placeOf, reasonOf } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { ignore } from '../base/waiting.ts'

const INTERVAL = 10_000

/** Deletes what is no longer needed from internal topics, now and then, in one request for all tasks of a process. */
export class Trimmer {
  private readonly wanted = new Map<string, Position>()
  private cancel: (() => void) | undefined

  constructor(private readonly env: Env) {
    env.signal.addEventListener('abort', () => this.cancel?.())
  }

  trim({ topic, partition, offset }: Position): void {
    if (this.env.signal.aborted) return
    this.wanted.set(placeOf({ topic, partition }), { topic, partition, offset })
    this.cancel ??= this.env.clock.timer(INTERVAL, () => this.flush().catch(ignore))
  }

  /** Forgets what is waiting, since a deployment may have made those topics anew. */
  forget(): void {
    this.wanted.clear()
  }

  /** A failure only costs disk, so it is a warning. */
  async flush(): Promise<void> {
    const { log, report, signal } = this.env
    const positions = [...this.wanted.values()]
    this.cancel?.()
    this.cancel = undefined
    this.wanted.clear()
    if (positions.length === 0) return
    await log.trim(positions).catch((error) => {
      if (!isRetryable(error) && !signal.aborted)
        report.warn('MR_TRIM', `Internal topics cannot be trimmed: ${reasonOf(error)}`, 'trim')
    })
  }
}
