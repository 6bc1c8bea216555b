// Sends dead letters back to a topic.
import {
  type Log,
  type LogRecord,
  MillraceError,
  type Origin,
  type Outbox,
  partitionFor,
  partitionsIn,
  recordsBetween,
  type TopicInfo,
} from '@millrace/core'
import { isFor, openLetters, readLetterHeaders, replayedHeaders } from './dead-letter-topic.ts'

export interface ReplayOptions {
  /** Send every letter here, whatever its origin. */
  readonly to?: string | undefined
  readonly dryRun?: boolean | undefined
}

/**
 * Sends the letters that are in `topic` now back to where they came from, and counts them by destination. Each batch
 * is committed together with the progress, so a second run, a crash or a rival sends none twice.
 */
export async function replay(log: Log, topic: string, { to, dryRun }: ReplayOptions): Promise<Map<string, number>> {
  const { letters, replayed, commit } = await openLetters(log, topic, dryRun)
  const known = new Map<string, TopicInfo>()
  async function describe(name: string, origin: Origin): Promise<TopicInfo> {
    const info = (await log.describeTopics([name])).get(name)
    const advice = 'Create it, or choose another with --to.'
    if (!info) throw new MillraceError('MR_TOPIC_MISSING', `there is no topic "${name}". ${advice}`, { origin })
    known.set(name, info)
    return info
  }
  const sent = new Map<string, number>()

  async function forward(record: LogRecord, origin: Origin, outbox: Outbox): Promise<void> {
    const mark = readLetterHeaders(record)
    const isDelivered = Object.entries(replayed.sinks).some(
      ([sink, own]) =>
        isFor(sink, own, mark) && record.offset < (own.partitions[origin.partition]?.inputs[0]?.offset ?? 0),
    )
    if (isDelivered) return
    const name = to ?? mark.origin?.topic
    if (name === undefined || name === topic) {
      const fault = name ? 'it would be sent to its own topic' : 'its headers name no origin'
      throw new MillraceError('MR_REPLAY', `${fault}. Choose a topic with --to.`, { origin })
    }
    const target = known.get(name) ?? (await describe(name, origin))
    const { key, value } = record
    const goesHome = name === mark.origin?.topic
    const headers = goesHome ? replayedHeaders(mark) : mark.headers
    const size = headers.reduce((sum, [name, bytes]) => sum + Buffer.byteLength(name) + (bytes?.length ?? 0), 0)
    if (size + (key?.length ?? 0) + (value?.length ?? 0) > target.maxRecordBytes) {
      throw new MillraceError('MR_REPLAY', `it is too large for "${name}". Raise its max.message.bytes.`, { origin })
    }
    const home = goesHome && Number.isInteger(mark.origin!.partition) ? mark.origin!.partition : -1
    const hashed = key ? partitionFor(key, target.partitions) : origin.partition % target.partitions
    const partition = home >= 0 && home < target.partitions ? home : hashed
    outbox.append(name, partition, key, value, record.timestamp, headers)
    sent.set(name, (sent.get(name) ?? 0) + 1)
  }

  // The ends are noted first: a letter that fails again comes back, and waits for the next replay.
  const bounds = await log.bounds(partitionsIn(letters))
  for (const [partition, { start, stable }] of bounds.entries()) {
    const offset = Math.max(start, replayed.offsets[partition] ?? 0)
    for await (const records of recordsBetween(log, { topic, partition, offset }, stable)) {
      const outbox = log.outbox()
      for (const record of records) await forward(record, { topic, partition, offset: record.offset }, outbox)
      replayed.offsets[partition] = records.at(-1)!.offset + 1
      await commit([outbox])
    }
  }
  return sent
}
