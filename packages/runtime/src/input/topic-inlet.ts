import type { LogRecord, NodeOf } from '@millrace/core'
import { type InputCheckpoint, savedTime, timeOf } from '../commit/checkpoint.ts'
import type { StartingPoint } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import type { Channel } from '../flow/flow.ts'
import type { Outputs } from '../output/outputs.ts'
import { type Decoded, Decoder, Unreadable } from './decoder.ts'
import type { Gate, Inlet } from './inlet.ts'
import { Reader, type ReaderHooks } from './reader.ts'

interface Consumer {
  readonly decoder: Decoder
  readonly gate: Gate
  readonly channel: Channel
  readonly start: number
  /** What it makes of the record in front, or undefined if that is before its start. */
  decoded: Decoded | undefined
}

/** One partition of a user's topic, for every stream and table over it. */
export class TopicInlet implements Inlet {
  readonly reader: Reader
  /** When it last gave a record. */
  activeAt: number
  private readonly consumers: readonly Consumer[]
  private front: LogRecord | undefined
  private frontTime = -Infinity
  private now = 0

  constructor(
    context: TaskContext,
    start: StartingPoint,
    readonly entries: readonly NodeOf<'topics'>[],
    gateOf: (entry: NodeOf<'topics'>) => Gate,
    private readonly outputs: Outputs,
    hooks: ReaderHooks,
  ) {
    this.consumers = entries.map((node, index) => {
      const channel = { progress: timeOf(start.clocks?.[index]), idle: false, floor: Infinity }
      gateOf(node).channels.push(channel)
      const decoder = new Decoder(node, start)
      return { decoder, gate: gateOf(node), channel, start: start.starts?.[index] ?? 0, decoded: undefined }
    })
    const prepare = async (records: readonly LogRecord[]) => {
      for (const { decoder } of this.consumers) await decoder.load(records)
    }
    this.reader = new Reader(context, start, { ...hooks, prepare })
    // A takeover ends no idleness. An owner that was fenced while idle has nothing to commit, so it never finds out, and
    // would not undo a mark that said otherwise.
    this.activeAt = start.idle && this.caughtUp ? -Infinity : context.app.host.clock.now()
  }

  get channels(): Channel[] {
    return this.consumers.map(({ channel }) => channel)
  }

  get caughtUp(): boolean {
    return !this.reader.behind
  }

  peek(now: number): number | undefined {
    if (this.front) return this.frontTime
    const raw = this.reader.peek()
    if (!raw) return undefined
    this.front = raw
    this.frontTime = -Infinity
    this.now = now
    for (const consumer of this.consumers) {
      const decoded = raw.offset < consumer.start ? undefined : consumer.decoder.decode(raw, now)
      consumer.decoded = decoded
      if (!decoded || decoded instanceof Unreadable || !consumer.decoder.tellsTime(decoded)) continue
      this.frontTime = decoded.timestamp
    }
    return this.frontTime
  }

  take(last: number): number {
    const raw = this.front!
    const slot = last + 1
    for (const { decoder, decoded, gate, channel } of this.consumers) {
      if (decoded === undefined) continue
      if (decoded === null) this.outputs.count('tombstones', slot)
      else if (decoded instanceof Unreadable)
        this.outputs.unreadable(decoder.node, this.reader, raw, slot, decoded.error)
      else {
        if (decoded.timestamp > channel.progress && decoder.tellsTime(decoded)) {
          channel.progress = decoded.timestamp
          gate.moved(slot)
        }
        gate.add(decoded, { slot, clock: channel.progress, raw })
      }
    }
    this.reader.skip(raw)
    this.front = undefined
    this.activeAt = this.now
    this.outputs.tally.read++
    return slot
  }

  save(): InputCheckpoint {
    const { topic, partition, id, position: offset } = this.reader
    const clocks = this.consumers.map(({ channel }) => savedTime(channel.progress))
    const starts = this.consumers.map(({ start }) => start)
    const waiting = starts.some((start) => start > offset) ? starts : undefined
    return { topic, partition, id, offset, clocks, starts: waiting, idle: this.channels[0]!.idle || undefined }
  }
}
