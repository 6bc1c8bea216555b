import {
  type AnyRecord,
  type Arrival,
  type Bucket,
  type LogRecord,
  MillraceError,
  type Origin,
  placeOf,
  type Rolling,
  RollingDriver,
  rolling,
  type SinkBatch,
  type TopicPartition,
  type WindowBounds,
} from '@millrace/core'
import type { Scratch, ScratchFile } from '../base/scratch.ts'
import type { Letter } from '../output/dead-letters.ts'
import { unpackLetter, unpackRecord } from './packing.ts'
import { Spool, type Spooled, type Waiting } from './spool.ts'

/** Each open bucket costs some heap here, and an entry in the checkpoint while it is pending. */
const MOST_BUCKETS = 10_000
const BUCKET_OVERHEAD = 800

/** A record that is ready to enter the window. */
export interface SinkArrival extends Arrival {
  readonly name: string
  readonly span: WindowBounds | undefined
  readonly payload: Waiting
  readonly letter: Buffer | undefined
  /** Its offset in the topic that the sink reads. */
  readonly offset: number
}

/** A writer may use the same Buffer for its next record, so an arrival that has to wait needs a copy. */
export const withOwnPayload = (arrival: SinkArrival): SinkArrival =>
  Buffer.isBuffer(arrival.payload) ? { ...arrival, payload: Buffer.from(arrival.payload) } : arrival

interface OpenBucket {
  readonly bucket: Bucket
  readonly spool: Spool
  readonly firstOffset: number
  lastOffset: number
}

export type RejectSpooled = (origin: Origin, letter: Letter | undefined, error: unknown) => Promise<void>

/** A sink's rolling window, whose records wait as bytes, in memory or on disk. It serves for one roll. */
export class RollingWindow extends RollingDriver<SinkArrival, OpenBucket> {
  memory = 0
  /** The least timestamp and the size of the input records that it spans, which the input's retention goes by. */
  readonly input = { oldest: Infinity, bytes: 0 }
  /** The partitions that its records come from. There are several only behind an internal topic. */
  private readonly sources: TopicPartition[] = []
  private readonly sourceNumbers = new Map<string, number>()
  private lastSource = -1
  private file: ScratchFile | undefined

  /** Without a policy no trigger fires, as suits records that are delivered for a second time. */
  constructor(
    private readonly scratch: Scratch | undefined,
    policy: Rolling = rolling(),
  ) {
    super(policy, {
      open: ({ span, name, offset }) => ({
        bucket: { ...span, name },
        spool: new Spool(),
        firstOffset: offset,
        lastOffset: offset,
      }),
      put: (open, arrival) => this.put(open, arrival),
    })
  }

  /** An input record has been through it. */
  spans({ timestamp, keyStart, keyEnd, valueStart, valueEnd }: LogRecord): void {
    const { input } = this
    if (timestamp >= 0 && timestamp < input.oldest) input.oldest = timestamp
    input.bytes += keyEnd - keyStart + valueEnd - valueStart
  }

  /** Spills to disk if need be. False if it still does not fit in `bytes`, and must roll. */
  fits(bytes: number): boolean {
    const overhead = this.buckets.size * BUCKET_OVERHEAD
    if (this.buckets.size >= MOST_BUCKETS) return false
    if (this.memory <= Math.max(bytes - overhead, overhead)) return true
    if (!this.scratch) return false
    try {
      this.file ??= this.scratch()
      for (const { spool } of this.buckets.values()) spool.spill(this.file)
    } catch {
      return false
    }
    this.memory = 0
    return true
  }

  /** `encoded` says that the writer has its own `encode`. */
  batches(from: TopicPartition, trigger: string, encoded: boolean, reject: RejectSpooled): SinkBatch[] {
    const originOf = ({ source, offset }: Spooled): Origin => ({ ...this.sources[source]!, offset })
    return [...this.buckets.values()].map(({ bucket, spool, firstOffset, lastOffset }) => {
      let records: AnyRecord[] | undefined
      let cursor = { index: 0, entries: spool.entries() }
      function* each() {
        if (encoded) throw new MillraceError('MR_SINK', 'a writer that has encode reads its batches with encoded().')
        for (const entry of spool.entries()) yield unpackRecord(entry.payload, originOf(entry))
      }
      return {
        bucket,
        trigger,
        count: spool.count,
        bytes: spool.bytes,
        topic: from.topic,
        partition: from.partition,
        firstOffset,
        lastOffset,
        get records() {
          records ??= [...each()]
          return records
        },
        each,
        encoded: () => spool.payloads(),
        concatenated: () => spool.concatenated(),
        async reject(index, error) {
          if (!(index >= 0 && index < spool.count)) throw new RangeError(`The batch has no record ${index}.`)
          if (index < cursor.index) cursor = { index: 0, entries: spool.entries() }
          for (; cursor.index < index; cursor.index++) cursor.entries.next()
          const entry: Spooled = cursor.entries.next().value
          cursor.index++
          await reject(originOf(entry), entry.letter.length > 0 ? unpackLetter(entry.letter) : undefined, error)
        },
      }
    })
  }

  close(): void {
    this.file?.close()
    this.file = undefined
  }

  private put(open: OpenBucket, { payload, bytes, letter, offset, record: { origin } }: SinkArrival): void {
    const before = open.spool.memory
    open.spool.add(payload, bytes, letter, this.numberOf(origin), origin.offset)
    open.lastOffset = offset
    this.memory += open.spool.memory - before
  }

  private numberOf({ topic, partition }: Origin): number {
    const last = this.sources[this.lastSource]
    if (last?.topic === topic && last.partition === partition) return this.lastSource
    const key = placeOf({ topic, partition })
    this.lastSource = this.sourceNumbers.get(key) ?? this.sources.push({ topic, partition }) - 1
    this.sourceNumbers.set(key, this.lastSource)
    return this.lastSource
  }
}
