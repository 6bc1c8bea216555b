// Finds out from an input's records how its producers place keys.
import {
  hashOf,
  type Log,
  type LogRecord,
  PARTITIONERS,
  type Partitioner,
  type Position,
  partitionsIn,
  type TopicShape,
} from '@millrace/core'

const SAMPLED_PARTITIONS = 6
const SAMPLE = { maxBytes: 16 * 1024, waitMs: 500 }
/** The last records of a partition are sampled from this many offsets before its end. */
const TAIL = 40
const SCAN = { maxBytes: 1024 * 1024, waitMs: 500 }

const isPlaced = (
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

/** For each of the partitions that a topic had `before`, the offset of the first unread key that was placed after it grew. */
export async function findCuts(
  log: Log,
  topic: TopicShape,
  before: number,
  readTo: (partition: number) => number,
): Promise<number[]> {
  const partitioner = await findPartitioner(log, topic, before)
  const places = partitionsIn({ name: topic.name, partitions: before })
  const bounds = await log.bounds(places)
  async function cutOf(from: Position, end: number): Promise<number> {
    for (let { offset } = from; partitioner && before > 1 && offset < end; ) {
      const { records, next } = await log.fetch({ ...from, offset }, SCAN)
      const moved = records.find((record) => !isPlaced(record, from.partition, before, partitioner))
      if (moved) return moved.offset
      offset = next
    }
    return end
  }
  const cuts: number[] = []
  for (const [partition, { start, stable }] of bounds.entries())
    cuts.push(await cutOf({ ...places[partition]!, offset: Math.max(start, readTo(partition)) }, stable))
  return cuts
}
