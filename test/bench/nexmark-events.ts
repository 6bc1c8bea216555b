import { type Log, NO_HEADERS, partitionFor } from '@millrace/core'
import { viewsOver } from '../../examples/nexmark/answers.ts'
import { generate } from '../../examples/nexmark/events.ts'
import { temporaryFolder } from '../servers/process.ts'
import { MINUTE } from './orders.ts'

export const PARTITIONS = 4
const DAY = 24 * 60 * MINUTE
const COMMIT_BYTES = 32 << 20
/** No generated event has such an id. */
const UNUSED_ID = 1e9

/** Nexmark's events, written to the log. */
export interface Events {
  /** What the topics' names begin with. */
  readonly prefix: string
  /** The SQL that comes before a query of them. */
  readonly views: string
  /** Each partition ends with an event of this time, which closes its windows and is no part of any answer. */
  readonly closing: number
  /** How many records each topic has, and the offset after the last one of each partition. */
  readonly topics: Map<string, { readonly records: number; readonly ends: number[] }>
}

/** With `withBids` false, the bids are left out. */
export async function loadEvents(log: Log, name: string, count: number, withBids: boolean): Promise<Events> {
  const generated = generate(count)
  const closing = Math.ceil((generated.bid.at(-1)!.timestamp + MINUTE) / DAY) * DAY
  const events = withBids ? generated : { ...generated, bid: generated.bid.slice(0, 1) }
  const writer = await log.claim(name)
  const topics: Events['topics'] = new Map()
  for (const [kind, records] of Object.entries(events)) {
    const topic = `${name}-${kind}`
    await log.createTopics([{ name: topic, partitions: PARTITIONS }])
    const ends = Array<number>(PARTITIONS).fill(0)
    let outbox = log.outbox()
    async function commit() {
      for (const end of await writer.commit({ outboxes: [outbox] })) ends[end.partition] = end.offset
      outbox = log.outbox()
    }
    const append = (key: string, value: unknown, timestamp: number) =>
      outbox.append(topic, partitionFor(key, PARTITIONS), key, JSON.stringify(value), timestamp, NO_HEADERS)
    for (const { key, value, timestamp } of records) {
      if (outbox.bytes > COMMIT_BYTES) await commit()
      append(key, value, timestamp)
    }
    const like = records[0]!.value
    for (let id = UNUSED_ID, closed = new Set(); typeof like === 'object' && closed.size < PARTITIONS; id++) {
      closed.add(partitionFor(String(id), PARTITIONS))
      const links = {
        person: {},
        auction: { seller: id, category: 0, expires: closing + DAY },
        bid: { auction: id, bidder: id },
      }
      append(String(id), { ...like, ...links[kind as keyof typeof links], id, dateTime: closing }, closing)
    }
    await commit()
    topics.set(topic, { records: records.length, ends })
  }
  return { prefix: `${name}-`, views: viewsOver(events, temporaryFolder('nexmark')), closing, topics }
}
