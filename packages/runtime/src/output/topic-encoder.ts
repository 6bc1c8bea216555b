import {
  type AnyRecord,
  formatDuration,
  type Headers,
  headersToWrite,
  JsonWriter,
  json,
  MillraceError,
  type Outbox,
  type Payload,
  partitionFor,
  type SerdeContext,
  show,
  type TopicInfo,
  type TopicSink,
  type WindowBounds,
} from '@millrace/core'
import type { OutputTopics } from './output-topics.ts'

/** As an outbox does, it must copy what it is given. */
export type Appender = Pick<Outbox, 'append'>

const HOUR = 3_600_000
const WINDOW_HEADERS = ['millrace.window.start', 'millrace.window.end'] as const
/** At most what Kafka's framing adds to one header. */
const HEADER_OVERHEAD = 10

const sizeOf = (payload: Payload | null) => (payload === null ? 0 : Buffer.byteLength(payload))

/** Refuses one record here, before the log refuses the whole commit. */
export function checkSize(topic: TopicInfo, key: Payload | null, value: Payload | null, headers: Headers): void {
  // A character takes at most three bytes, so most records pass without being measured.
  let units = (key?.length ?? 0) + (value?.length ?? 0)
  for (let at = 0; at < headers.length; at++) units += headers[at]![0].length + (headers[at]![1]?.length ?? 0)
  if (units * 3 + headers.length * HEADER_OVERHEAD <= topic.maxRecordBytes) return
  let size = sizeOf(key) + sizeOf(value)
  for (const [name, bytes] of headers) size += sizeOf(name) + sizeOf(bytes) + HEADER_OVERHEAD
  if (size <= topic.maxRecordBytes) return
  const summary = `the record takes ${size} bytes, and one in "${topic.name}" holds ${topic.maxRecordBytes}. Raise the topic's max.message.bytes, or make it smaller.`
  throw new MillraceError('MR_RECORD_TOO_LARGE', summary, { summary })
}

/** How far from the wall clock a topic lets timestamps be, and how long it keeps records. */
export function timeLimits({ config = {} }: TopicInfo): { before: number; after: number; kept: number } {
  const stamped = config['message.timestamp.type'] !== 'LogAppendTime'
  const limit = (name: string) => (stamped && Number(config[name]) >= 0 ? Number(config[name]) : Infinity)
  return {
    before: limit('message.timestamp.before.max.ms'),
    after: limit('message.timestamp.after.max.ms'),
    kept: config['cleanup.policy']?.includes('delete') ? limit('retention.ms') : Infinity,
  }
}

/** Encodes, checks and places a sink's records for one topic. */
export class TopicEncoder {
  /** A record of this age would be deleted soon after it is written. */
  private readonly tooOld: number
  private readonly keyContext: SerdeContext
  private readonly valueContext: SerdeContext
  private readonly limits: ReturnType<typeof timeLimits>
  private readonly writer: JsonWriter | undefined
  private last: WindowBounds & { readonly bounds: Headers } = { start: NaN, end: NaN, bounds: [] }

  constructor(
    private readonly sink: TopicSink,
    private readonly topic: TopicInfo,
    private readonly topics: OutputTopics,
    private readonly ownPartition: number,
  ) {
    this.keyContext = { topic: topic.name, part: 'key' }
    this.valueContext = { topic: topic.name, part: 'value' }
    this.writer = sink.value === json() ? new JsonWriter() : undefined
    this.limits = timeLimits(topic)
    this.tooOld = this.limits.kept - Math.min(this.limits.kept / 10, HOUR)
  }

  write(record: AnyRecord, to: Appender, now: number): void {
    const { sink, topic } = this
    const key = record.key === null || record.key === undefined ? null : sink.key.encode(record.key, this.keyContext)
    const value =
      record.value === null
        ? null
        : (this.writer?.write(record.value) ?? sink.value.encode(record.value as object, this.valueContext))
    let headers = record.window ? this.withWindow(record) : record.headers
    headers = headersToWrite(headers, sink.key, record.key, this.keyContext)
    headers = headersToWrite(headers, sink.value, record.value, this.valueContext)
    const timestamp = this.timestampOf(record, now)
    checkSize(topic, key, value, headers)
    if (key === null && topic.config?.['cleanup.policy']?.includes('compact')) {
      const summary = `"${topic.name}" is compacted, so it takes no null key. Give one with keyBy.`
      throw new MillraceError('MR_NULL_KEY', summary, { summary })
    }
    to.append(topic.name, this.partitionOf(record, key), key, value, timestamp, headers)
  }

  private partitionOf(record: AnyRecord, key: Payload | null): number {
    const { name, partitions } = this.topic
    const { partitioner } = this.sink
    if (!partitioner) return key === null ? this.ownPartition % partitions : partitionFor(key, partitions)
    const chosen = partitioner(record.value, record, partitions)
    if (typeof chosen === 'number' && Number.isInteger(chosen) && chosen >= 0 && chosen < partitions) return chosen
    const summary = `the partitioner of "${name}" must return a whole number from 0 to ${partitions - 1}`
    throw new MillraceError('MR_CALLBACK', `${summary}, got ${show(chosen)}.`, { summary })
  }

  /** A record that is further ahead than the topic allows gets the present time, as it would from a plain producer. */
  private timestampOf(record: AnyRecord, now: number): number {
    const { sink, limits } = this
    // Kafka has no time before 1970.
    const timestamp = Math.max(0, record.timestamp)
    if (sink.timestamp === 'now' || timestamp - now > limits.after) return now
    if (now - timestamp > limits.before) {
      const summary = `"${this.topic.name}" takes timestamps up to ${formatDuration(limits.before)} before the wall clock. Give the sink timestamp: 'now', or raise the topic's message.timestamp.before.max.ms.`
      throw new MillraceError('MR_TIMESTAMP', `${summary} This one is ${new Date(timestamp).toISOString()}.`, {
        summary,
      })
    }
    if (now - timestamp > this.tooOld) this.topics.admitOld(sink, this.topic.name, limits.kept)
    return timestamp
  }

  /** Windows close for many keys at a time, so the last one's headers are kept. */
  private withWindow({ headers, window }: AnyRecord): Headers {
    const [start, end] = WINDOW_HEADERS
    if (window!.start !== this.last.start || window!.end !== this.last.end) {
      const bounds = [
        [start, Buffer.from(String(window!.start))],
        [end, Buffer.from(String(window!.end))],
      ] as const
      this.last = { start: window!.start, end: window!.end, bounds: Object.freeze(bounds) }
    }
    const { bounds } = this.last
    return headers.length === 0 ? bounds : [...headers.filter(([name]) => name !== start && name !== end), ...bounds]
  }
}
