import { type Bounds, hasCode, type Log, type LogRecord, type TopicPartition } from '@millrace/core'

const FETCH = { maxBytes: 16 * 1024, waitMs: 500 }
const MOST_FETCHES = 20

/** The first thing that `pick` finds in a page of records near the start of a partition, or undefined. */
export async function firstFound<T>(
  log: Log,
  { topic, partition }: TopicPartition,
  { start, stable }: Bounds,
  pick: (records: readonly LogRecord[]) => Promise<T | undefined>,
): Promise<T | undefined> {
  try {
    for (let offset = start, fetches = 0; offset < stable && fetches < MOST_FETCHES; fetches++) {
      const { records, next } = await log.fetch({ topic, partition, offset }, FETCH)
      const found = await pick(records)
      if (found !== undefined) return found
      offset = next
    }
  } catch (error) {
    // Its start has been deleted meanwhile.
    if (!hasCode(error, 'MR_OFFSET_RANGE')) throw error
  }
  return undefined
}
