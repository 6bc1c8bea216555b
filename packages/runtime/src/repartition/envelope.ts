// A record of an internal topic is a list in the internal codec, whose first item says which layout follows. Headers
// travel as the record's own, and its own timestamp is the time of writing.
import {
  type AnyRecord,
  decodeValue,
  encodeValue,
  finishedRow,
  type LogRecord,
  MillraceError,
  type Payload,
  reasonOf,
  type TopicPartition,
} from '@millrace/core'

/** Format 1 had the upstream partition as its second item, and watermarks between the records. */
const FORMAT_1_RECORD = 1
const FORMAT_1_WATERMARK = 2
const RECORD = 3

type Items = [
  layout: number,
  topic: string,
  partition: number,
  offset: number,
  timestamp: number,
  streamTimeAhead: number | null,
  key: unknown,
  value: unknown,
  windowStart?: number,
  windowEnd?: number,
]

export interface Envelope {
  readonly record: AnyRecord
  /** That of its source partition when it was read. */
  readonly streamTime: number
}

/** With an `encode` from `valueEncoder`, the caller must copy the result at once. */
export function sealRecord(
  { key, value, timestamp, origin, window }: AnyRecord,
  streamTime: number,
  encode = encodeValue,
): Payload {
  const ahead = streamTime === -Infinity ? null : streamTime - timestamp
  const items: Items = [RECORD, origin.topic, origin.partition, origin.offset, timestamp, ahead, key, value]
  if (window) items.push(window.start, window.end)
  try {
    return encode(items)
  } catch (error) {
    // Alone, the part that is at fault is named by its own path.
    encodeValue(value)
    encodeValue(key)
    throw error
  }
}

/** Undefined for an entry that holds no record. `ofRows` says that the topic carries the changes of a table. */
export function openEnvelope(raw: LogRecord, from: TopicPartition, ofRows = false): Envelope | undefined {
  let items: Items
  try {
    items = decodeValue(raw.bytes, raw.valueStart, raw.valueEnd) as Items
  } catch (cause) {
    throw unreadable(cause instanceof MillraceError ? cause.code : 'MR_DECODE', reasonOf(cause), raw, from)
  }
  if (items?.[0] === FORMAT_1_WATERMARK) return undefined
  if (items?.[0] === FORMAT_1_RECORD) {
    items.splice(1, 1)
    if (ofRows && items[7] !== null) items[7] = finishedRow(items[7], items[4])
  } else if (items?.[0] !== RECORD) {
    throw unreadable('MR_FORMAT_VERSION', 'this internal record has a newer format. Upgrade millrace.', raw, from)
  }
  const origin = { topic: items[1], partition: items[2], offset: items[3] }
  const timestamp = items[4]
  const { headers } = raw
  const record =
    items.length > 8
      ? { key: items[6], value: items[7], timestamp, headers, origin, window: { start: items[8]!, end: items[9]! } }
      : { key: items[6], value: items[7], timestamp, headers, origin }
  return { record, streamTime: items[5] === null ? -Infinity : timestamp + items[5] }
}

const unreadable = (
  code: MillraceError['code'],
  reason: string,
  { offset }: LogRecord,
  { topic, partition }: TopicPartition,
) => new MillraceError(code, reason, { origin: { topic, partition, offset } })
