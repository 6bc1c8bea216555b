import { reasonOf, type SinkPeer, type SinkTask } from '@millrace/core'
import type { KeyNames } from './keys/key-names.ts'
import type { Settings } from './settings.ts'
import { stateOf, updateState } from './stored.ts'
import type { ObjectStore } from './stores/port.ts'

const LONGEST_PAUSE = 30_000

/**
 * Writes the marker of each finished time folder. A task's state lists the folders that it wrote to, and whichever
 * task sees that all have passed one marks it, so a partition that has gone quiet need not act.
 */
export class Markers {
  /** Markers that this task wrote, for as long as some state still lists their folders. */
  private written = new Set<string>()
  /** Since when each partition has been seen caught up, at one clock. */
  private readonly quiet = new Map<string, { clock: number; since: number }>()
  private cancel = () => {}
  private closed = false

  constructor(
    private readonly options: NonNullable<Settings['marker']>,
    private readonly names: KeyNames,
    private readonly store: ObjectStore,
    private readonly task: SinkTask,
  ) {}

  /** Notes a folder that the coming commit writes to. */
  add(folder: string, end: number): void {
    const { unmarked = [] } = stateOf(this.task)
    if (!unmarked.some(([other]) => other === folder))
      updateState(this.task, { unmarked: [...unmarked, [folder, end]] })
  }

  async markFinished(): Promise<void> {
    const { task } = this
    const peers = await task.peers()
    const greatest = peers.reduce((clock, peer) => Math.max(clock, peer.clock, peer.watermark), -Infinity)
    const watermark = peers.reduce((clock, peer) => Math.min(clock, this.passedBy(peer)), greatest)
    const listed = new Map(peers.flatMap((peer) => stateOf(peer).unmarked ?? []))
    const written = new Set([...this.written].filter((folder) => listed.has(folder)))
    this.written = written
    let heldBack = false
    for (const [folder, end] of listed) {
      const due = end + task.window.grace
      if (due > watermark) heldBack ||= due <= greatest
      else if (!written.has(folder)) {
        await this.store.mark(this.names.inside(folder, this.options.name), task.signal)
        written.add(folder)
      }
    }
    const { unmarked = [] } = stateOf(task)
    const left = unmarked.filter(([folder]) => !written.has(folder))
    if (left.length < unmarked.length) updateState(task, { unmarked: left })
    if (heldBack) this.lookAgain()
  }

  close(): void {
    this.closed = true
    this.cancel()
  }

  /** The event time up to which this partition has nothing more to show. */
  private passedBy({ topic, partition, clock, watermark, pending, caughtUp }: SinkPeer): number {
    const id = `${topic}/${partition}`
    if (pending || !caughtUp) {
      this.quiet.delete(id)
      return pending ? -Infinity : watermark
    }
    const now = this.task.clock.now()
    if (this.quiet.get(id)?.clock !== clock) this.quiet.set(id, { clock, since: now })
    return now - this.quiet.get(id)!.since >= this.options.idleTimeout ? Infinity : watermark
  }

  private lookAgain(): void {
    this.cancel()
    const { clock, signal, logger, sink } = this.task
    if (this.closed || signal.aborted) return
    this.cancel = clock.timer(Math.min(this.options.idleTimeout, LONGEST_PAUSE), () => {
      if (signal.aborted) return
      this.markFinished().catch((error) => {
        if (!this.closed && !signal.aborted) logger.warn({ sink }, `A marker is delayed. ${reasonOf(error)}`)
        this.lookAgain()
      })
    })
  }
}
