import { type Link, type LogRecord, sourcesOf } from '@millrace/core'
import { type InputCheckpoint, type Mark, type Root, timeOf } from '../commit/checkpoint.ts'
import type { StartingPoint } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import type { Channel } from '../flow/flow.ts'
import type { Outputs } from '../output/outputs.ts'
import { type Envelope, openEnvelope } from './envelope.ts'
import type { Gate, Inlet } from './inlet.ts'
import { Reader, type ReaderHooks } from './reader.ts'

/** The stable offsets of source partitions at one moment. */
export type Ends = (topic: string, partition: number) => number

interface Sender extends Channel {
  mark: Mark | undefined
  /** Its mark was written before this task was taken over. */
  dated: boolean
}

const reaches = (roots: readonly Root[] | undefined, ends: Ends) =>
  roots?.every(([topic, partition, offset]) => offset >= ends(topic, partition)) ?? false

/** Whether a user's source feeds it. */
export const followsSource = (link: Link): boolean => sourcesOf(link.from.node).some(({ kind }) => kind === 'source')

/** One partition of an internal topic, and how far each of its senders has come. */
export class LinkInlet implements Inlet {
  readonly entries: readonly [Link]
  readonly reader: Reader
  /**
   * No offsets tell whether a user's source has more. So where one feeds this topic, an idle mark from before the
   * takeover holds only from this time, by when a sender that was stopped too has marked again. Else it is Infinity.
   */
  doubtedUntil: number
  /** A sender has said that it is idle, and that has not been checked yet. */
  private heardIdle = true
  /** Where the partition ended at the takeover. */
  private readonly oldEnd: number
  private pruned = false
  private readonly senders: Sender[] = []
  private front: { readonly raw: LogRecord; readonly envelope: Envelope } | undefined

  constructor(
    context: TaskContext,
    start: StartingPoint,
    link: Link,
    private readonly gate: Gate,
    private readonly outputs: Outputs,
    hooks: ReaderHooks,
  ) {
    this.entries = [link]
    this.reader = new Reader(context, start, hooks)
    this.oldEnd = start.stable
    const { clock, settings } = context.app.host
    this.doubtedUntil = followsSource(link) ? clock.now() + settings.sessionTimeout : Infinity
    for (let index = 0; index < link.senders; index++) {
      if (link.placement || index === start.partition) this.sender(index)
    }
    start.marks?.forEach((mark, index) => {
      if (mark) this.hear(this.sender(index), mark)
    })
  }

  get unverified(): boolean {
    return this.heardIdle || (!this.pruned && this.reader.position >= this.oldEnd)
  }

  /** Lets the idle marks from before the takeover hold. */
  believe(): void {
    this.heardIdle ||= this.doubtedUntil < Infinity
    this.doubtedUntil = Infinity
  }

  /** The source partitions that idle senders name. */
  idleRoots(): Root[] {
    return this.senders.flatMap(({ mark }) => (mark?.idle ? (mark.roots ?? []) : []))
  }

  /** An idle mark holds only while the offsets that it names are still the ends. Says whether anything changed. */
  verify(ends: Ends): boolean {
    let changed = this.prune()
    this.senders.forEach((sender) => {
      if (!sender.mark?.idle) return
      const idle = reaches(sender.mark.roots, ends)
      if (idle && sender.dated && this.doubtedUntil < Infinity) return
      changed ||= idle !== sender.idle
      sender.idle = idle
      if (!idle) sender.mark = { ...sender.mark, idle }
    })
    this.heardIdle = false
    return changed
  }

  /** Whether all that follows from the input before `ends` has been taken from here. */
  covers(ends: Ends): boolean {
    return this.senders.every(({ mark }) => reaches(mark?.roots, ends))
  }

  /** The least progress of any sender, idle or not. */
  leastProgress(): number {
    return this.senders.reduce((least, { progress }) => Math.min(least, progress), Infinity)
  }

  greatestProgress(): number {
    return this.senders.reduce((greatest, { progress }) => Math.max(greatest, progress), -Infinity)
  }

  /** What every sender's last mark names, or undefined if one names nothing. */
  roots(): Root[] | undefined {
    const lists = this.senders.filter(Boolean).map(({ mark }) => mark?.roots)
    return lists.includes(undefined) ? undefined : lists.flatMap((roots) => roots ?? [])
  }

  peek(): number | undefined {
    if (!this.front) {
      const raw = this.reader.peek()
      if (!raw) return undefined
      this.front = { raw, envelope: openEnvelope(raw, this.reader) }
    }
    return this.front.envelope.record?.timestamp ?? -Infinity
  }

  take(last: number): number {
    const { raw, envelope } = this.front!
    const slot = last + 1
    const sender = this.sender(envelope.sender)
    if (envelope.record) {
      if (sender.mark?.idle) this.hear(sender, { ...sender.mark, idle: false })
      this.gate.add(envelope.record, { slot, clock: envelope.clock, raw: undefined })
      this.outputs.tally.read++
    } else {
      this.hear(sender, envelope.mark)
      sender.dated = raw.offset < this.oldEnd
      this.gate.moved(slot)
    }
    this.reader.skip(raw)
    this.front = undefined
    return slot
  }

  save(): InputCheckpoint {
    const { topic, partition, id, position: offset } = this.reader
    return { topic, partition, id, offset, marks: Array.from(this.senders, (sender) => sender?.mark ?? null) }
  }

  private hear(sender: Sender, mark: Mark): void {
    const rises = timeOf(mark.progress) >= sender.progress
    if (rises) sender.progress = timeOf(mark.progress)
    sender.mark = rises ? mark : { ...mark, progress: sender.progress }
    sender.floor = mark.floor === undefined ? Infinity : timeOf(mark.floor)
    sender.idle = false
    this.heardIdle ||= mark.idle
  }

  /** An edit may leave fewer senders. Once all that the others wrote has been read, they hold time back no more. */
  private prune(): boolean {
    if (this.pruned || this.reader.position < this.oldEnd) return false
    this.pruned = true
    const gone = this.senders.splice(this.entries[0].senders).filter(Boolean)
    for (const sender of gone) this.gate.channels.splice(this.gate.channels.indexOf(sender), 1)
    return gone.length > 0
  }

  /** A sender beyond the plan's has a partition that this process has not yet heard of. */
  private sender(index: number): Sender {
    let sender = this.senders[index]
    if (!sender) {
      sender = { progress: -Infinity, idle: false, floor: Infinity, mark: undefined, dated: true }
      this.senders[index] = sender
      this.gate.channels.push(sender)
    }
    return sender
  }
}
