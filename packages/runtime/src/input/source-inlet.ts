import { decodeValue, encodeValue, NO_HEADERS, type NodeOf, parseTimestamp, type SourceRecord } from '@millrace/core'
import { type SourceCheckpoint, savedTime, timeOf } from '../commit/checkpoint.ts'
import type { TaskContext } from '../context.ts'
import type { Channel, Reject } from '../flow/flow.ts'
import type { Outputs } from '../output/outputs.ts'
import { checkNotFuture } from './decoder.ts'
import type { Gate, Inlet } from './inlet.ts'
import { SourcePump } from './source-pump.ts'

const MAX_FUTURE = 24 * 60 * 60 * 1000

/** A user's source. Each of its batches is taken whole, because its position stands only at the end. */
export class SourceInlet implements Inlet {
  readonly entries: readonly [NodeOf<'source'>]
  readonly channels: readonly [Channel]
  readonly pump: SourcePump
  activeAt: number
  /** Its position has moved since the last `save`. */
  unsaved = false
  private position: string | undefined
  private offset: number
  private readonly reject: Reject

  constructor(
    private readonly context: TaskContext,
    node: NodeOf<'source'>,
    saved: SourceCheckpoint | undefined,
    private readonly gate: Gate,
    private readonly outputs: Outputs,
    ring: () => void,
  ) {
    this.entries = [node]
    this.channels = [{ progress: timeOf(saved?.clock), idle: false, floor: Infinity }]
    gate.channels.push(...this.channels)
    this.position = saved?.position
    this.offset = saved?.offset ?? 0
    const [position] = this.position === undefined ? [] : (decodeValue(Buffer.from(this.position)) as unknown[])
    this.pump = new SourcePump(context, node.source, position, ring)
    this.activeAt = context.app.host.clock.now()
    this.reject = outputs.rejecter(node)
  }

  get caughtUp(): boolean {
    return this.pump.caughtUp && !this.pump.batch?.records.length
  }

  /** Whether it may still have records from this time or before. */
  mayPrecede(time: number): boolean {
    return !this.caughtUp && this.channels[0].progress <= time
  }

  peek(): number | undefined {
    return this.pump.batch && -Infinity
  }

  take(last: number): number {
    const { records, position } = this.pump.batch!
    const now = this.context.app.host.clock.now()
    records.forEach((record, index) => {
      this.add(record, last + 1 + index, now)
    })
    const encoded = encodeValue([position]) as string
    this.unsaved ||= records.length > 0 || encoded !== this.position
    this.position = encoded
    this.pump.taken()
    if (records.length > 0) this.activeAt = now
    this.outputs.tally.read += records.length
    return last + records.length
  }

  save(): SourceCheckpoint {
    const { position, offset } = this
    this.unsaved = false
    return { name: this.entries[0].source.name, position, offset, clock: savedTime(this.channels[0].progress) }
  }

  private add(given: SourceRecord<unknown, unknown>, slot: number, now: number): void {
    const [channel] = this.channels
    const { key = null, value = null, headers = NO_HEADERS } = given
    const origin = { topic: this.entries[0].source.name, partition: 0, offset: this.offset++ }
    const record = { key, value, timestamp: now, headers, origin }
    try {
      record.timestamp = checkNotFuture(parseTimestamp(given.timestamp ?? now), now, MAX_FUTURE)
    } catch (error) {
      this.reject(record, { slot, clock: channel.progress, raw: undefined }, error)
      return
    }
    if (record.timestamp > channel.progress) {
      channel.progress = record.timestamp
      this.gate.moved(slot)
    }
    this.gate.add(record, { slot, clock: channel.progress, raw: undefined })
  }
}
