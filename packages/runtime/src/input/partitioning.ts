// Finds out from an input's records how its producers place keys.
import {
  hashOf,
  type Log,
  type LogRecord,
  PARTITIONERS,
  type Partitioner,
  partitionsIn,
  type TopicShape,
} from '@millrace/core'

const SAMPLED_PARTITIONS = 6
const SAMPLE = { maxBytes: 16 * 1024, waitMs: 500 }
/** The last records of a partition are sampled from this many offsets before its end. */
const TAIL = 40

export const isPlaced = (
  { bytes, keyStart, keyEnd }: LogRecord,
  partition: number,
  partitions: number,
  partitioner: Partitioner,
) => keyStart < 0 || hashOf(bytes, keyStart, keyEnd, partitioner) % partitions === partition

/**
 * The first partitioner that explains a sample of the topic's oldest and newest keys, or null. With `earlier`, a key may
 * also have been placed when the topic had that many partitions. Tasks go on checking every key as they read it.
 */
export async function findPartitioner(
  log: Log,
  topic: TopicShape,
  earlier = topic.partitions,
): Promise<Partitioner | null> {
  const places = partitionsIn(topic)
  const bounds = await log.bounds(places)
  const starts = places
    .map((place, index) => ({ place, ...bounds[index]! }))
    .filter(({ start, stable }) => start < stable)
    .slice(0, SAMPLED_PARTITIONS)
    .flatMap(({ place, start, stable }) =>
      [...new Set([start, Math.max(start, stable - TAIL)])].map((offset) => ({ ...place, offset })),
    )
  const samples = await Promise.all(starts.map(async (from) => ({ ...from, ...(await log.fetch(from, SAMPLE)) })))
  const explains = (partitioner: Partitioner) =>
    samples.every(({ partition, records }) =>
      records.every((record) =>
        [topic.partitions, earlier].some((count) => isPlaced(record, partition, count, partitioner)),
      ),
    )
  return PARTITIONERS.find(explains) ?? null
}
