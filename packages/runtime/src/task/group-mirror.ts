import { type Clock, type GroupOffset, type GroupPositions, placeOf } from '@millrace/core'
import type { Progress } from '../checkpoint/format.ts'
import { OUR_OFFSETS } from '../input/starting-points.ts'

const INTERVAL = 1000
/** Beside this many records, the offsets add little to a commit. */
const BUSY_COMMIT = 2000

interface Mirrored {
  readonly progress?: Progress | undefined
  readonly group?: string | undefined
  readonly read?: number | undefined
}

/**
 * Copies positions to consumer groups, for lag tools. The checkpoints are what counts, and a group costs each commit
 * two more requests, so under light traffic the copy is made once a second.
 */
export class GroupMirror {
  private readonly waiting = new Map<string, Map<string, GroupOffset>>()
  private cancelInterval: (() => void) | undefined

  /** `due` is called when offsets have waited long enough. */
  constructor(
    private readonly clock: Clock,
    signal: AbortSignal,
    private readonly due: () => void,
  ) {
    signal.addEventListener('abort', () => this.cancelInterval?.())
  }

  get isDue(): boolean {
    return this.waiting.size > 0 && !this.cancelInterval
  }

  /** What to commit together with `commits`. */
  offsetsFor(commits: readonly Mirrored[], urgent: boolean): GroupPositions[] {
    let read = 0
    for (const { progress, group, read: count = 0 } of commits) {
      if (!progress || group === undefined) continue
      const offsets = this.waiting.get(group) ?? new Map<string, GroupOffset>()
      for (const { topic, partition, offset } of progress.inputs)
        offsets.set(placeOf({ topic, partition }), { topic, partition, offset, metadata: OUR_OFFSETS })
      if (offsets.size > 0) this.waiting.set(group, offsets)
      read += count
    }
    if (this.waiting.size === 0 || (this.cancelInterval && !urgent && read < BUSY_COMMIT)) return []
    const offsets = Array.from(this.waiting, ([group, positions]) => ({ group, positions: [...positions.values()] }))
    this.waiting.clear()
    this.cancelInterval?.()
    this.cancelInterval = this.clock.timer(INTERVAL, () => {
      this.cancelInterval = undefined
      this.due()
    })
    return offsets
  }
}
