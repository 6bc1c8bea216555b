import {
  type AnyRecord,
  formatDuration,
  type Headers,
  isDelete,
  isJsonObjectLine,
  json,
  type LogRecord,
  loadParts,
  MillraceError,
  type NodeOf,
  type Origin,
  type Plan,
  parseEventTime,
  partReader,
  reasonOf,
  type TopicPartition,
  topicRow,
  usesEventTime,
} from '@millrace/core'

/** A record that could not be decoded or dated. */
export class Unreadable {
  constructor(readonly error: MillraceError) {}
}

/** Null is a tombstone that the stream does not take. */
export type Decoded = AnyRecord | Unreadable | null

/** A record whose value is known to be a JSON object, and is parsed only if someone asks for it. */
export class Unparsed implements AnyRecord {
  readonly timestamp: number
  readonly headers: Headers
  private parsed: unknown

  constructor(
    readonly key: unknown,
    readonly origin: Origin,
    private readonly raw: LogRecord,
  ) {
    this.timestamp = raw.timestamp
    this.headers = raw.headers
  }

  get value(): unknown {
    this.parsed ??= json().decode(this.raw.value!, { topic: this.origin.topic, part: 'value' })
    return this.parsed
  }
}

export function checkNotFuture(timestamp: number, now: number, maxFuture: number): number {
  if (timestamp <= now + maxFuture) return timestamp
  const when = Math.abs(timestamp) <= 8.64e15 ? new Date(timestamp).toISOString() : timestamp
  const summary = `the timestamp is more than ${formatDuration(maxFuture)} ahead of the wall clock. Check its unit, or raise maxFuture.`
  throw new MillraceError('MR_TIMESTAMP', `${summary} It is ${when}.`, { summary })
}

/** Turns the stored records of one partition into those of one stream or table. */
export class Decoder {
  private readonly readKey
  private readonly readValue
  /** Where nothing uses event time, any timestamp will do, and so will none. */
  private readonly isTimed: boolean

  constructor(
    plan: Plan,
    readonly node: NodeOf<'topics'>,
    private readonly from: TopicPartition,
  ) {
    this.isTimed = usesEventTime(plan, node)
    this.readKey = partReader(node.key, { topic: from.topic, part: 'key' })
    this.readValue = partReader(node.value, { topic: from.topic, part: 'value' })
  }

  /** Fetches what the serdes need for these records, such as schemas. */
  async load(records: readonly LogRecord[]): Promise<void> {
    for (const part of ['key', 'value'] as const) {
      await loadParts(this.node[part], records, { topic: this.from.topic, part })
    }
  }

  decode(raw: LogRecord, now: number): Decoded {
    const { node } = this
    if (raw.valueStart < 0 && !node.tombstones) return null
    let code: 'MR_DECODE' | 'MR_TIMESTAMP' = 'MR_DECODE'
    try {
      const key = this.readKey(raw)
      // A serde that merges can decode a row only together with the stored one, which its table sees to.
      const merges = node.rows && node.value.merge && !node.timestamp
      const value = merges ? raw.value : this.readValue(raw)
      if (value === null && !node.tombstones) return null
      const origin = { topic: this.from.topic, partition: this.from.partition, offset: raw.offset }
      const record = { key, value, timestamp: raw.timestamp, headers: raw.headers, origin }
      code = 'MR_TIMESTAMP'
      if (node.timestamp && value !== null) record.timestamp = parseEventTime(node.timestamp(value, record))
      else if (raw.timestamp === -1 && !this.isTimed) record.timestamp = now
      else if (raw.timestamp === -1 && value !== null) {
        const summary = 'the record has no timestamp. Give the stream a `timestamp` function.'
        throw new MillraceError(code, summary, { summary })
      }
      if (this.isTimed) checkNotFuture(record.timestamp, now, node.maxFuture)
      if (node.rows) record.value = this.rowOf(raw, record)
      return record
    } catch (cause) {
      return new Unreadable(
        cause instanceof MillraceError ? cause : new MillraceError(code, reasonOf(cause), { cause }),
      )
    }
  }

  /** As `decode`, for a reader that will copy the value's bytes. Whatever might fail is left to `decode`. */
  check(raw: LogRecord, now: number): Decoded {
    const { node, from } = this
    const dated = !node.timestamp && raw.timestamp !== -1 && raw.timestamp <= now + node.maxFuture
    if (!dated || node.value !== json() || !isJsonObjectLine(raw.bytes, raw.valueStart, raw.valueEnd)) {
      return this.decode(raw, now)
    }
    try {
      const key = this.readKey(raw)
      return new Unparsed(key, { topic: from.topic, partition: from.partition, offset: raw.offset }, raw)
    } catch {
      return this.decode(raw, now)
    }
  }

  /** A tombstone has no value to take event time from, and the log's own time may be years from it. */
  tellsTime(record: AnyRecord): boolean {
    const { timestamp, rows } = this.node
    return !timestamp || (rows ? !isDelete(record.value as Buffer) : record.value !== null)
  }

  private rowOf(raw: LogRecord, { value, timestamp }: AnyRecord): Buffer {
    const { topic, partition } = this.from
    const { value: serde } = this.node
    const place = { timestamp, writtenAt: raw.timestamp, partition, offset: raw.offset }
    if (raw.valueStart < 0 || (value === null && !serde.merge)) return topicRow(place, null)
    if (!serde.selfContained) return topicRow(place, raw.bytes, raw.valueStart, raw.valueEnd)
    return topicRow(place, serde.selfContained(raw.value!, { topic, part: 'value', headers: raw.headers }))
  }
}
