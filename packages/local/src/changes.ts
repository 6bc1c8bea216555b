import { type FSWatcher, watch } from 'node:fs'
import { join } from 'node:path'
import type { Clock } from '@millrace/core'
import { NOTIFY_FILE } from './log-folder.ts'

/** For a file system that keeps quiet about changes, and for a writer that died between its commit and its notification. */
const POLL_MS = 2000
const UNWATCHED_POLL_MS = 200

/** Tells listeners that the log may have changed, in this process or another. */
export class Changes {
  private readonly listeners = new Set<() => void>()
  private readonly watcher: FSWatcher | undefined
  private cancelPoll: (() => void) | undefined

  constructor(
    folder: string,
    private readonly clock: Clock,
  ) {
    try {
      this.watcher = watch(join(folder, NOTIFY_FILE), { persistent: false }, this.notify).on('error', () => {})
    } catch {
      // The system is out of watches, which leaves polling.
    }
  }

  /** The result stops the listening. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener)
    this.poll()
    return () => {
      this.listeners.delete(listener)
      if (this.listeners.size > 0) return
      this.cancelPoll?.()
      this.cancelPoll = undefined
    }
  }

  readonly notify = (): void => {
    for (const listener of [...this.listeners]) listener()
  }

  close(): void {
    this.watcher?.close()
    this.notify()
  }

  private poll(): void {
    this.cancelPoll ??= this.clock.timer(this.watcher ? POLL_MS : UNWATCHED_POLL_MS, () => {
      this.cancelPoll = undefined
      this.poll()
      this.notify()
    })
  }
}
