import type { TopicPartition } from '@millrace/core'
import type { TaskContext } from '../context.ts'
import { abortable } from '../waiting.ts'
import type { Inputs } from './inputs.ts'

/**
 * Decides which of a task's inputs are idle. Taking one for idle lets event time pass it, so before records are
 * processed on that ground the log is asked, after they were fetched, whether it has stayed quiet.
 */
export class Idleness {
  private readonly after: number
  private checkedAt = -1

  constructor(
    private readonly context: TaskContext,
    private readonly inputs: Inputs,
  ) {
    const timeouts = context.app.plan.nodes.map((node) => (node.kind === 'state' && node.idleTimeout) || Infinity)
    this.after = Math.min(context.app.host.settings.idleAfter, ...timeouts)
  }

  /** The log must be asked before anything more can be settled. */
  get unsure(): boolean {
    return this.inputs.links.some((link) => link.unverified) || this.inputs.lanes.some(({ guard }) => guard?.wantsEnds)
  }

  /** When the next input that is caught up will have been quiet for long enough. */
  due(): number {
    const waiting = this.own().filter((inlet) => inlet.caughtUp && !inlet.channels[0]!.idle)
    const doubts = this.inputs.links.map((link) => link.doubtedUntil)
    return Math.min(...waiting.map((inlet) => inlet.activeAt + this.after), ...doubts)
  }

  /**
   * Says whether any input's idleness changed. The next batch must be taken at once. With `timingOut`, that batch may
   * close windows by `idleTimeout`, so the log is asked though nothing was fetched.
   */
  async update(timingOut: boolean): Promise<boolean> {
    const { clock } = this.context.app.host
    let changed = false
    if (timingOut) this.checkedAt = -1
    for (const link of this.inputs.links) if (clock.now() >= link.doubtedUntil) link.believe()
    // What arrives meanwhile is newer than the answer. That ends, because no fetch is begun until the next batch.
    while (this.unsure || this.fetched() !== this.checkedAt) changed = (await this.ask()) || changed
    const now = clock.now()
    for (const inlet of this.own()) {
      inlet.activeAt = Math.min(inlet.activeAt, now)
      const idle = inlet.caughtUp && now >= inlet.activeAt + this.after
      for (const channel of inlet.channels) {
        changed ||= channel.idle !== idle
        channel.idle = idle
      }
    }
    return changed
  }

  private own() {
    return [...this.inputs.topics, ...this.inputs.sources]
  }

  private fetched(): number {
    return this.inputs.readers.reduce((sum, reader) => sum + reader.fetched, 0)
  }

  private async ask(): Promise<boolean> {
    const { app, signal } = this.context
    const { links, readers, lanes } = this.inputs
    const guards = lanes.flatMap(({ guard, reader }) => (guard?.wantsEnds ? [{ guard, upTo: reader!.fetched }] : []))
    // Those with records in hand too: their fetch may be older than the others', and run out within this batch.
    // A lone input is asked about only after a takeover, which takes time, and before `idleTimeout` acts.
    const rivals = readers.length > 1 || this.checkedAt === -1 ? readers : []
    const roots = links.flatMap((link) => link.idleRoots()).map(([topic, partition]) => ({ topic, partition }))
    const keyOf = ({ topic, partition }: TopicPartition) => `${topic}/${partition}`
    const asked = new Map(
      [...rivals, ...roots, ...guards.flatMap(({ guard }) => guard.roots)]
        .filter(({ topic, partition }) => partition < (this.context.topics.get(topic)?.partitions ?? 0))
        .map(({ topic, partition }) => [keyOf({ topic, partition }), { topic, partition }]),
    )
    this.checkedAt = this.fetched()
    const bounds = asked.size === 0 ? [] : await abortable(app.host.log.bounds([...asked.values()]), signal)
    const stable = new Map([...asked.keys()].map((key, index) => [key, bounds[index]!.stable]))
    const ends = (topic: string, partition: number) => stable.get(keyOf({ topic, partition })) ?? 0
    for (const reader of rivals) reader.stable = Math.max(reader.stable, ends(reader.topic, reader.partition))
    for (const { guard, upTo } of guards) guard.note(ends, upTo)
    return links.map((link) => link.verify(ends)).includes(true)
  }
}
