import {
  type AnyRecord,
  briefJsonBytes,
  formatDuration,
  type Headers,
  headersToWrite,
  json,
  MillraceError,
  type Outbox,
  type Payload,
  partitionFor,
  type SerdeContext,
  type TopicInfo,
  type TopicSink,
  type WindowBounds,
} from '@millrace/core'
import type { Report } from '../report.ts'

/** As an outbox does, it must copy what it is given. */
export type Appender = Pick<Outbox, 'append'>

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
  throw new MillraceError(
    'MR_RECORD_TOO_LARGE',
    `the record takes ${size} bytes, and one in "${topic.name}" holds ${topic.maxRecordBytes}. Raise the topic's max.message.bytes, or make it smaller.`,
  )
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

/** Encodes, checks and places the records of one topic sink. */
export class TopicEncoder {
  private readonly keyContext: SerdeContext
  private readonly valueContext: SerdeContext
  private readonly limits: ReturnType<typeof timeLimits>
  private last: WindowBounds & { readonly bounds: Headers } = { start: NaN, end: NaN, bounds: [] }

  constructor(
    private readonly sink: TopicSink,
    private readonly topic: TopicInfo,
    private readonly sender: number,
    private readonly report: Report,
  ) {
    this.keyContext = { topic: topic.name, part: 'key' }
    this.valueContext = { topic: topic.name, part: 'value' }
    this.limits = timeLimits(topic)
  }

  write(record: AnyRecord, to: Appender, now: number): void {
    const { sink, topic, limits } = this
    const key = record.key === null || record.key === undefined ? null : sink.key.encode(record.key, this.keyContext)
    const value = record.value === null ? null : this.encodeValue(record.value)
    let headers = record.window ? this.withWindow(record) : record.headers
    headers = headersToWrite(headers, sink.key, record.key, this.keyContext)
    headers = headersToWrite(headers, sink.value, record.value, this.valueContext)
    // Kafka has no time before 1970.
    const timestamp = Math.max(0, record.timestamp)
    checkSize(topic, key, value, headers)
    if (timestamp - now > limits.after || now - timestamp > limits.before) throw this.outOfBounds(timestamp, now)
    if (now - timestamp > limits.kept) this.warnOfRetention()
    if (key === null && topic.config?.['cleanup.policy']?.includes('compact')) {
      throw new MillraceError(
        'MR_NULL_KEY',
        `"${topic.name}" is compacted, so it takes no null key. Give one with keyBy.`,
      )
    }
    const partition = key === null ? this.sender % topic.partitions : partitionFor(key, topic.partitions)
    to.append(topic.name, partition, key, value, timestamp, headers)
  }

  private encodeValue(value: unknown): Payload {
    const serde = this.sink.value
    return (serde === json() && briefJsonBytes(value)) || serde.encode(value as object, this.valueContext)
  }

  private outOfBounds(timestamp: number, now: number): MillraceError {
    const side = timestamp > now ? 'after' : 'before'
    return new MillraceError(
      'MR_TIMESTAMP',
      `"${this.topic.name}" takes timestamps up to ${formatDuration(this.limits[side])} ${side} the wall clock, got ${new Date(timestamp).toISOString()}. Raise its message.timestamp.${side}.max.ms.`,
    )
  }

  private warnOfRetention(): void {
    this.report.warn(
      'MR_RETENTION',
      `"${this.topic.name}" keeps records for ${formatDuration(this.limits.kept)} by their timestamps, and some written to it are already older, so they may be deleted within minutes. Give the sink config: { 'retention.ms': -1 }.`,
    )
    this.limits.kept = Infinity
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
