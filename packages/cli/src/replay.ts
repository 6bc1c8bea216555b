import {
  type Headers,
  type Log,
  type LogRecord,
  MillraceError,
  NO_HEADERS,
  names,
  type Origin,
  type Outbox,
  type Position,
  partitionFor,
  partitionsIn,
  type TopicInfo,
} from '@millrace/core'

const VERSION = 1

/** How far a dead-letter topic has been replayed. A group's offsets would expire, so it is a record of its own. */
interface Progress {
  readonly version: number
  readonly topicId: string
  readonly offsets: Record<number, number>
}

/** The headers that name a letter's origin, and the prefixes of all that were added with them: ours, then Connect's. */
const ENVELOPES = [
  { origin: 'millrace.origin.', added: ['millrace.origin.', 'millrace.error.'] },
  { origin: '__connect.errors.', added: ['__connect.errors.'] },
]

export interface ReplayOptions {
  /** Send every letter here, whatever its origin. */
  readonly to?: string | undefined
  readonly dryRun?: boolean | undefined
}

async function* batches(log: Log, from: Position, end: number) {
  for (let offset = from.offset; offset < end; ) {
    const { records, next } = await log.fetch({ ...from, offset }, { maxBytes: 1 << 20, waitMs: 500 })
    if (next === offset) continue
    offset = Math.min(next, end)
    yield { records: records.filter((record) => record.offset < end), next: offset }
  }
}

async function readProgress(log: Log, progressTopic: string, letters: TopicInfo): Promise<Progress> {
  const fresh = { version: VERSION, topicId: letters.id, offsets: {} }
  if (!(await log.describeTopics([progressTopic])).has(progressTopic)) return fresh
  const partition = { topic: progressTopic, partition: 0 }
  const { start, end } = (await log.bounds([partition]))[0]!
  let last: LogRecord | undefined
  for await (const { records } of batches(log, { ...partition, offset: start }, end)) last = records.at(-1) ?? last
  if (!last) return fresh
  const progress: Progress = JSON.parse(String(last.value))
  if (progress?.version !== VERSION) {
    throw new MillraceError(
      'MR_FORMAT_VERSION',
      `${progressTopic} holds replay progress of format ${progress?.version}, and this release reads ${VERSION}. Upgrade millrace.`,
    )
  }
  return progress.topicId === letters.id ? progress : fresh
}

function unwrap(headers: Headers): { topic?: string; partition?: number; headers: Headers } {
  const last = (name: string) => headers.findLast(([key]) => key === name)?.[1]?.toString()
  for (const { origin, added } of ENVELOPES) {
    const topic = last(`${origin}topic`)
    if (topic === undefined) continue
    const own = headers.filter(([name]) => !added.some((prefix) => name.startsWith(prefix)))
    return { topic, partition: Number(last(`${origin}partition`)), headers: own }
  }
  return { headers }
}

/**
 * Sends the letters that are in `topic` now back to where they came from, and counts them by destination. Each batch
 * is committed together with the progress, so a second run, a crash or a rival sends none twice.
 */
export async function replay(log: Log, topic: string, { to, dryRun }: ReplayOptions): Promise<Map<string, number>> {
  const known = new Map<string, TopicInfo>()
  async function describe(name: string, advice: string, origin?: Origin): Promise<TopicInfo> {
    const info = (await log.describeTopics([name])).get(name)
    if (!info) throw new MillraceError('MR_TOPIC_MISSING', `there is no topic "${name}". ${advice}`, { origin })
    known.set(name, info)
    return info
  }
  const letters = await describe(topic, 'Name the topic that was given to deadLetter().')
  const sent = new Map<string, number>()

  async function forward(record: LogRecord, origin: Origin, outbox: Outbox): Promise<void> {
    const letter = unwrap(record.headers)
    const name = to ?? letter.topic
    if (name === undefined || name === topic) {
      const fault = name ? 'it would be sent to its own topic' : 'its headers name no origin'
      throw new MillraceError('MR_REPLAY', `${fault}. Choose a topic with --to.`, { origin })
    }
    const target = known.get(name) ?? (await describe(name, 'Create it, or choose another with --to.', origin))
    const { key, value } = record
    const size = letter.headers.reduce((sum, [name, bytes]) => sum + Buffer.byteLength(name) + (bytes?.length ?? 0), 0)
    if (size + (key?.length ?? 0) + (value?.length ?? 0) > target.maxRecordBytes) {
      throw new MillraceError('MR_REPLAY', `it is too large for "${name}". Raise its max.message.bytes.`, { origin })
    }
    const home = name === letter.topic && Number.isInteger(letter.partition) ? letter.partition! : -1
    const hashed = key ? partitionFor(key, target.partitions) : origin.partition % target.partitions
    const partition = home >= 0 && home < target.partitions ? home : hashed
    outbox.append(name, partition, key, value, record.timestamp, letter.headers)
    sent.set(name, (sent.get(name) ?? 0) + 1)
  }

  const progressTopic = names.replayed(topic)
  if (!dryRun) await log.createTopics([{ name: progressTopic, partitions: 1, config: { 'cleanup.policy': 'compact' } }])
  const writer = dryRun ? undefined : await log.claim(progressTopic)
  const progress = await readProgress(log, progressTopic, letters)

  // The ends are noted first: a letter that fails again comes back, and waits for the next replay.
  const bounds = await log.bounds(partitionsIn(letters))
  for (const [partition, { start, stable }] of bounds.entries()) {
    const offset = Math.max(start, progress.offsets[partition] ?? 0)
    for await (const { records, next } of batches(log, { topic, partition, offset }, stable)) {
      if (records.length === 0) continue
      const outbox = log.outbox()
      for (const record of records) await forward(record, { topic, partition, offset: record.offset }, outbox)
      progress.offsets[partition] = next
      outbox.append(progressTopic, 0, topic, JSON.stringify(progress), Date.now(), NO_HEADERS)
      await writer?.commit({ outboxes: [outbox] })
    }
  }
  return sent
}
