// Finds out from an input's records how its producers place keys.
import {
  hasCode,
  hashOf,
  type Log,
  type LogRecord,
  PARTITIONERS,
  type Partitioner,
  partitionsIn,
  recordsBetween,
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

/** Records from the end of a few partitions, and with `oldest` from their start too. */
async function sampleOf(log: Log, topic: TopicShape, oldest: boolean) {
  const places = partitionsIn(topic)
  const bounds = await log.bounds(places)
  const starts = places
    .map((place, index) => ({ place, ...bounds[index]! }))
    .filter(({ start, stable }) => start < stable)
    .slice(0, SAMPLED_PARTITIONS)
    .flatMap(({ place, start, stable }) =>
      [...new Set([...(oldest ? [start] : []), Math.max(start, stable - TAIL)])].map((offset) => ({
        ...place,
        offset,
      })),
    )
  const samples = await Promise.all(starts.map(async (from) => ({ ...from, ...(await log.fetch(from, SAMPLE)) })))
  return samples.flatMap(({ partition, records }) => records.map((record) => ({ partition, record })))
}

type Sample = Awaited<ReturnType<typeof sampleOf>>

/** Those of the sample that the partitioner places elsewhere, under each of these numbers of partitions. */
const straysOf = (sample: Sample, partitioner: Partitioner, counts: readonly number[]): Sample =>
  sample.filter(({ record, partition }) => !counts.some((count) => isPlaced(record, partition, count, partitioner)))

/**
 * The first partitioner that explains a sample of the topic's oldest and newest keys, or null. With `earlier`, a key may
 * also have been placed when the topic had that many partitions. Tasks go on checking every key as they read it.
 */
export async function findPartitioner(
  log: Log,
  topic: TopicShape,
  earlier = topic.partitions,
): Promise<Partitioner | null> {
  const sample = await sampleOf(log, topic, true)
  return PARTITIONERS.find((each) => straysOf(sample, each, [topic.partitions, earlier]).length === 0) ?? null
}

/**
 * The first partitioner that explains every key of a table's topic, or null. A row that lay in an unexpected partition
 * would be missed by the lookups of other tasks until its own had come to it, so a sample is not enough.
 */
export async function findTablePartitioner(log: Log, topic: TopicShape): Promise<Partitioner | null> {
  let fitting: readonly Partitioner[] = PARTITIONERS
  for (const place of partitionsIn(topic)) {
    for (let isRead = false; !isRead; ) {
      const { start, stable } = (await log.bounds([place]))[0]!
      try {
        for await (const records of recordsBetween(log, { ...place, offset: start }, stable)) {
          fitting = fitting.filter((each) =>
            records.every((record) => isPlaced(record, place.partition, topic.partitions, each)),
          )
          if (fitting.length === 0) return null
        }
        isRead = true
      } catch (error) {
        // Retention has moved the partition's start meanwhile.
        if (!hasCode(error, 'MR_OFFSET_RANGE')) throw error
      }
    }
  }
  return fitting[0]!
}

/** The partitioner of the newest keys of a topic that has just grown. Some of them may date from before an earlier growth. */
export async function findPartitionerAfterGrowth(log: Log, topic: TopicShape, before: number) {
  const sample = await sampleOf(log, topic, false)
  const strays = PARTITIONERS.map((each) => straysOf(sample, each, [topic.partitions, before]))
  const smaller = Array.from({ length: before - 1 }, (_, index) => index + 1)
  return (
    PARTITIONERS.find((_, at) => strays[at]!.length === 0) ??
    PARTITIONERS.find((each, at) => smaller.some((count) => straysOf(strays[at]!, each, [count]).length === 0)) ??
    null
  )
}
