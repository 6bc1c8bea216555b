import { type Headers, MillraceError, type Outbox, type Payload, type TopicPartition } from '@millrace/core'
import { PartitionMap } from './protocol/partitions.ts'
import { Batch } from './records/batch.ts'

/** About the most that one request carries. It is far below the 100 MB that brokers take by default. */
export const LOAD_BYTES = 8 << 20

export interface PartitionBatches extends TopicPartition {
  readonly batches: Batch[]
}

/** The largest batch to make for each topic: the `batchSize` option, or less where the topic is known to refuse that. */
export class BatchLimits {
  readonly #topics = new Map<string, number>()
  /** The mean size of each partition's last batches. The next one starts with that room, and seldom has to grow. */
  readonly lastSizes = new PartitionMap<number>()

  constructor(private readonly batchSize: number) {}

  of(topic: string): number {
    return Math.min(this.batchSize, this.#topics.get(topic) ?? Infinity)
  }

  set(topic: string, bytes: number): void {
    this.#topics.set(topic, bytes)
  }
}

/** Encodes each record straight into the batch that will carry it. */
export class KafkaOutbox implements Outbox {
  count = 0
  bytes = 0
  readonly partitions: PartitionBatches[] = []
  readonly #places = new PartitionMap<PartitionBatches>()
  #last: PartitionBatches | undefined

  constructor(private readonly limits: BatchLimits) {}

  append(
    topic: string,
    partition: number,
    key: Payload | null,
    value: Payload | null,
    timestamp: number,
    headers: Headers,
  ): void {
    const time = Math.floor(timestamp)
    if (!Number.isSafeInteger(time)) {
      throw new MillraceError('MR_TIMESTAMP', `A record for "${topic}" has the timestamp ${timestamp}.`)
    }
    const batches = this.#batchesOf(topic, partition)
    let batch = batches[batches.length - 1]!
    let before = batch.size
    if (!batch.add(key, value, time, headers)) {
      batch = new Batch(this.limits.of(topic), Math.min(before + 1024, this.limits.of(topic)))
      before = 0
      batch.add(key, value, time, headers)
      batches.push(batch)
    }
    this.bytes += batch.size - before
    this.count++
  }

  #batchesOf(topic: string, partition: number): Batch[] {
    const last = this.#last
    if (last?.partition === partition && last.topic === topic) return last.batches
    this.#last = this.#places.get(topic, partition) ?? this.#begin(topic, partition)
    return this.#last.batches
  }

  #begin(topic: string, partition: number): PartitionBatches {
    const limit = this.limits.of(topic)
    const room = 128 + Math.ceil(1.125 * (this.limits.lastSizes.get(topic, partition) ?? 0))
    const place = { topic, partition, batches: [new Batch(limit, Math.min(room, limit))] }
    this.#places.set(topic, partition, place)
    this.partitions.push(place)
    return place
  }
}

/**
 * Joins outboxes into loads of about `LOAD_BYTES`, in each of which a partition has as few batches as can be. Outboxes
 * are taken only as they are needed, so a commit of any size holds one load at a time.
 */
export function* loadsOf(outboxes: Iterable<Outbox>, limits: BatchLimits): Generator<PartitionBatches[]> {
  let places = new PartitionMap<PartitionBatches>()
  let bytes = 0
  const load = () =>
    Array.from(places.values(), ({ topic, partition, batches }) => {
      const usual = batches.reduce((sum, { size }) => sum + size, 0) / batches.length
      limits.lastSizes.set(topic, partition, usual)
      return { topic, partition, batches: Batch.merge(batches, limits.of(topic)) }
    })
  for (const outbox of outboxes) {
    for (const { topic, partition, batches } of (outbox as KafkaOutbox).partitions) {
      const place = places.get(topic, partition)
      if (place) for (const batch of batches) place.batches.push(batch)
      else places.set(topic, partition, { topic, partition, batches: [...batches] })
    }
    bytes += outbox.bytes
    if (bytes < LOAD_BYTES) continue
    yield load()
    places = new PartitionMap()
    bytes = 0
  }
  if (bytes > 0) yield load()
}
