import {
  type AnyRecord,
  type InternalTopic,
  keyId,
  type Placement,
  partitionFor,
  type TopicInfo,
  valueEncoder,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import type { RecordBatch, Reject, Timeline, Trace } from '../base/record-batch.ts'
import type { Outputs } from '../output/outputs.ts'
import { nullKey } from '../output/rejections.ts'
import { checkSize } from '../output/topic-encoder.ts'
import { sealRecord } from './envelope.ts'
import { headersBefore } from './schema-tags.ts'

/** The partition that holds the state of `key`. */
export function partitionOf({ keysOf, partitions, partitioner }: Placement, key: unknown): number {
  const bytes =
    keysOf?.serde.encode(key, { topic: keysOf.topic, part: 'key' }) ?? (typeof key === 'string' ? key : keyId(key))
  return partitionFor(bytes, partitions, partitioner)
}

/** Sends one task's records into an internal topic. */
export class InternalWriter {
  /** Event time on its edge during the last batch. */
  timeline: Timeline | undefined
  private readonly topic: TopicInfo
  private readonly reject: Reject
  private readonly encode = valueEncoder()
  private readonly tagged: ReturnType<typeof headersBefore> | undefined

  constructor(
    private readonly env: Env,
    readonly internal: InternalTopic,
    private readonly partition: number,
    private readonly outputs: Outputs,
  ) {
    this.topic = outputs.topics.info(internal.topic)
    this.reject = outputs.rejecter(internal.to)
    this.tagged = internal.to.kind === 'sink' ? headersBefore(internal.to) : undefined
  }

  write({ records, traces, timeline }: RecordBatch): void {
    const now = this.env.clock.now()
    for (let index = 0; index < records.length; index++) {
      try {
        this.append(records[index]!, traces[index]!, now)
      } catch (error) {
        this.reject(records[index]!, traces[index]!, error)
      }
    }
    this.timeline = timeline
  }

  append(record: AnyRecord, { streamTime, schemas }: Trace, now: number): void {
    const partition = this.partitionFor(record)
    const headers = this.tagged?.(record, schemas) ?? record.headers
    const envelope = sealRecord(record, streamTime, this.encode)
    checkSize(this.topic, null, envelope, headers)
    this.outputs.outbox.append(this.topic.name, partition, null, envelope, now, headers)
  }

  private partitionFor({ key, origin }: AnyRecord): number {
    const { placement, partitions, to, input } = this.internal
    if (placement && key !== null) return partitionOf(placement, key)
    if (placement && to.kind === 'state' && !to.takesNullKeys?.includes(input)) throw nullKey(to.name)
    const spread = to.kind === 'state' && to.repartitions ? Math.max(0, origin.offset) : 0
    return (this.partition + spread) % partitions
  }
}
