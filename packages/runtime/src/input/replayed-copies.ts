// `millrace replay` writes a dead letter's record to its partition a second time, for a reader that failed on the first.
// A reader that has both of them still before it, as in a rebuild, treats them alike. It takes only the first.
import type { Headers, LogRecord, Position, TopicInfo } from '@millrace/core'
import type { InputCheckpoint } from '../checkpoint/format.ts'

const COPY_HEADER = 'millrace.replay.of'

/** A record keeps its headers on its way into other topics, so this one names the very partition. */
const prefixOf = (topicId: string, partition: number) => `${topicId}/${partition}/`

export const copyHeader = ({ id }: TopicInfo, { partition, offset }: Position): Headers[number] => [
  COPY_HEADER,
  Buffer.from(prefixOf(id, partition) + offset),
]

/** The backlog of a reader that starts at `offset`. In a compacted topic, a copy may have taken its original's place. */
export function backlogOf(topic: TopicInfo, saved: InputCheckpoint | undefined, offset: number, stable: number) {
  if (!topic.id || !topic.config || topic.config['cleanup.policy']?.includes('compact')) return undefined
  if (saved?.backlog && saved.offset === offset && offset < saved.backlog[1]) return saved.backlog
  return offset < stable ? ([offset, stable] as const) : undefined
}

/** The offset of the record that this one is a copy of, if both lie in the reader's backlog. Otherwise -1. */
export function originalOf(record: LogRecord, { id, partition, backlog }: InputCheckpoint): number {
  if (!backlog || record.offset >= backlog[1] || record.headers.length === 0) return -1
  const named = record.headers.findLast(([name]) => name === COPY_HEADER)?.[1]?.toString()
  const prefix = prefixOf(id, partition)
  const offset = named?.startsWith(prefix) ? Number(named.slice(prefix.length)) : -1
  return offset >= backlog[0] && offset < record.offset ? offset : -1
}
