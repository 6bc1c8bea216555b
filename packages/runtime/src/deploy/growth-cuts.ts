import { type Log, type Position, partitionsIn, type TopicShape } from '@millrace/core'
import { findPartitioner, isPlaced } from '../input/partitioning.ts'

const SCAN = { maxBytes: 1024 * 1024, waitMs: 500 }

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
