import { keyId, type Link, NO_HEADERS, type Placement, partitionFor, type TopicInfo } from '@millrace/core'
import { type Mark, type Root, savedTime } from '../commit/checkpoint.ts'
import type { TaskContext } from '../context.ts'
import type { Flow, Reject, Track } from '../flow/flow.ts'
import { nullKey } from '../flow/stateful.ts'
import { sealMark, sealRecord } from '../input/envelope.ts'
import { followsSource } from '../input/link-inlet.ts'
import { leadsToLookup } from '../input/lookup-guard.ts'
import { tagger } from '../input/schema-tags.ts'
import type { Outputs } from './outputs.ts'
import { checkSize } from './topic-encoder.ts'

/** Every sender marks every partition, so a wide link marks less often: about this many marks a second in all. */
const MARKS_PER_SECOND = 4000

/** The partition that holds the state of `key`. */
export function partitionOf({ keysOf, partitions }: Placement, key: unknown): number {
  if (keysOf) return partitionFor(keysOf.serde.encode(key, { topic: keysOf.topic, part: 'key' }), partitions)
  return partitionFor(typeof key === 'string' ? key : keyId(key), partitions)
}

/** Sends one task's records, and marks of its progress, into an internal topic. */
export class LinkWriter {
  /** A sink has no use for progress. */
  readonly marks: boolean
  private readonly topic: TopicInfo
  private readonly reject: Reject
  private readonly tagged: ReturnType<typeof tagger> | undefined
  private readonly namesRoots: boolean
  private readonly markInterval: number
  /**
   * A takeover ends the idleness of a user's source. So an owner that may have been fenced unawares says the same again
   * at this interval, and finds out. Else it is Infinity.
   */
  private readonly repeatInterval: number
  private track: Track | undefined
  private progress = -Infinity
  private lastMark: string | undefined
  private markedAt = -Infinity

  constructor(
    private readonly context: TaskContext,
    readonly link: Link,
    private readonly outputs: Outputs,
    private readonly roots: () => Root[] | undefined,
  ) {
    this.marks = link.to.kind !== 'sink'
    this.topic = context.topics.get(link.topic)!
    this.reject = outputs.rejecter(link.to)
    this.tagged = link.to.kind === 'sink' ? tagger(link.to) : undefined
    this.namesRoots = leadsToLookup(context.layout, link.to, link.input)
    const interval = (link.senders * (link.placement ? link.partitions : 1) * 1000) / MARKS_PER_SECOND
    const { commitInterval, sessionTimeout } = context.app.host.settings
    this.markInterval = interval > commitInterval ? interval : 0
    this.repeatInterval = followsSource(link) ? Math.max(sessionTimeout * 3, commitInterval) : Infinity
  }

  write({ records, traces, track }: Flow): void {
    const { link, topic } = this
    const { outbox } = this.outputs
    const sender = this.context.spec.partition
    const now = this.context.app.host.clock.now()
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!
      try {
        if (link.placement && record.key === null) throw nullKey(link.to.kind === 'state' ? link.to.name : link.topic)
        const partition = link.placement ? partitionOf(link.placement, record.key) : sender
        const headers = this.tagged?.(record) ?? record.headers
        const envelope = sealRecord(sender, record, traces[index]!.clock)
        checkSize(topic, null, envelope, headers)
        outbox.append(topic.name, partition, null, envelope, now, headers)
      } catch (error) {
        this.reject(record, traces[index]!, error)
      }
    }
    this.track = track
    this.progress = Math.max(this.progress, track.at.at(-1)!)
  }

  /** When a mark is due, or Infinity if the last one still says it all. */
  due(now: number): number {
    if (!this.marks || !this.track) return Infinity
    return Math.min(this.markedAt, now) + (this.changed() ? this.markInterval : this.repeatInterval)
  }

  /** With `urgent`, a new mark that could wait counts too. */
  isDue(now: number, urgent: boolean): boolean {
    return this.due(now) <= now || (urgent && this.marks && this.track !== undefined && this.changed())
  }

  /** Before a flush relies on the last mark: see `repeatInterval`. */
  doubt(): void {
    if (this.repeatInterval < Infinity) this.lastMark = undefined
  }

  /** Called as a commit is sealed, so that the mark follows all the records that it speaks for. */
  writeMark(now: number, urgent: boolean): void {
    if (!this.isDue(now, urgent)) return
    const { link } = this
    const sender = this.context.spec.partition
    const mark = this.mark()
    const envelope = sealMark(sender, mark)
    for (let partition = 0; partition < link.partitions; partition++) {
      if (link.placement || partition === sender)
        this.outputs.outbox.append(link.topic, partition, null, envelope, now, NO_HEADERS)
    }
    this.lastMark = JSON.stringify(mark)
    this.markedAt = now
  }

  private changed(): boolean {
    return JSON.stringify(this.mark()) !== this.lastMark
  }

  private mark(): Mark {
    const { idle, floor } = this.track!
    const roots = idle || this.namesRoots ? this.roots() : undefined
    const rests = idle && roots !== undefined
    return {
      progress: savedTime(this.progress),
      idle: rests,
      floor: rests && floor < Infinity ? savedTime(floor) : undefined,
      roots,
    }
  }
}
