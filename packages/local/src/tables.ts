import { randomUUID } from 'node:crypto'
import { MillraceError } from '@millrace/core'
import type { Database, RootDatabase } from 'lmdb'

const FORMAT = 1

export interface TopicRow {
  readonly id: string
  /** Stands for the topic in other tables' keys. No later topic gets the same. */
  readonly number: number
  readonly partitions: number
  readonly config: Readonly<Record<string, string>>
}

export type PartitionKey = [topicNumber: number, partition: number]

export interface PartitionRow {
  readonly start: number
  readonly end: number
  readonly bytes: number
  /** Compaction has seen every record before this offset. */
  readonly cleanTo: number
  /** The size of the batches from `cleanTo` on. */
  readonly dirtyBytes: number
  /** The least `tombstonesSince` of its batches. */
  readonly tombstonesSince?: number | undefined
}

export interface BatchRow {
  /** What the offsets in the body count from. */
  readonly base: number
  readonly body: number
  readonly bytes: number
  readonly crc: number
  readonly maxTimestamp: number
  readonly writtenAt: number
  /** When compaction first kept the tombstones that it holds. */
  readonly tombstonesSince?: number | undefined
}

export interface MemberRow {
  readonly instanceId: string
  /** Tells a member from an earlier or later one with its instance id. */
  readonly token: string
  readonly sessionTimeoutMs: number
  readonly pid: number
  /** Where `pid` has its meaning. */
  readonly pidSpace: string
  /** The generation that `data` was given for. */
  readonly generation: number
  readonly data: string
  /** What the leader gave it in that generation. */
  readonly assignment?: string | undefined
}

export interface GroupRow {
  readonly generation: number
  /** The members, under the name that format 1 stores them by. The first is the leader. */
  readonly seats: readonly MemberRow[]
}

/** Everything that the log stores. Rows are JSON, and `docs/stored-formats.md` describes them. */
export interface Tables {
  readonly id: string
  readonly topics: Database<TopicRow, string>
  readonly partitions: Database<PartitionRow, PartitionKey>
  /** By the offset after the batch. */
  readonly batches: Database<BatchRow, [...PartitionKey, end: number]>
  readonly bodies: Database<Buffer, number>
  /** Bodies written ahead of a large commit, which no batch names yet. */
  readonly staged: Database<{ readonly writer: string; readonly at: number }, number>
  /** The token of the writer that holds each transactional id. */
  readonly writers: Database<string, string>
  readonly offsets: Database<{ offset: number; metadata: string }, [group: string, topic: string, partition: number]>
  readonly groups: Database<GroupRow, string>
  /** Takes `count` numbers that were never taken before, and gives the first. */
  takeNumbers(count: number): number
}

/** Opens the tables, and creates them in a new log. Called in a write transaction. */
export function openTables(root: RootDatabase, folder: string): Tables {
  const table = (name: string, encoding: 'json' | 'binary' = 'json') => root.openDB<never, never>({ name, encoding })
  const meta: Database = table('meta')
  if (!meta.doesExist('header')) meta.putSync('header', { format: FORMAT, id: randomUUID() })
  const { format, id } = meta.get('header')
  if (format !== FORMAT) {
    const reason = `The embedded log in ${folder} has format ${format}, and this version of millrace reads format ${FORMAT}. Upgrade millrace.`
    throw new MillraceError('MR_FORMAT_VERSION', reason)
  }
  return {
    id,
    topics: table('topics'),
    partitions: table('partitions'),
    batches: table('batches'),
    bodies: table('bodies', 'binary'),
    staged: table('staged'),
    writers: table('writers'),
    offsets: table('offsets'),
    groups: table('groups'),
    takeNumbers(count) {
      const first: number = meta.get('next') ?? 1
      meta.putSync('next', first + count)
      return first
    },
  }
}
