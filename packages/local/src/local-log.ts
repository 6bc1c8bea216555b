import { resolve } from 'node:path'
import {
  type Bounds,
  badOption,
  type Clock,
  checkCount,
  checkKeys,
  type Fetched,
  type FetchOptions,
  type GroupOffset,
  type Log,
  type Logger,
  type Member,
  type Membership,
  MillraceError,
  type Outbox,
  type Position,
  silentLogger,
  systemClock,
  type TopicInfo,
  type TopicPartition,
  type TopicSpec,
  type Writer,
} from '@millrace/core'
import { Changes } from './changes.ts'
import { keepClean } from './cleaner.ts'
import { waitingFetch } from './fetch.ts'
import { Heartbeats } from './heartbeats.ts'
import { closedError, LogFolder } from './log-folder.ts'
import { type GroupContext, LocalMembership } from './membership.ts'
import { LocalOutbox } from './outbox.ts'
import { findTopic, Partition } from './partition.ts'
import type { Tables } from './tables.ts'
import { configureTopic, createTopics, deleteTopics, describeTopic, growTopic } from './topics.ts'
import { WriteQueue } from './write-queue.ts'
import { LocalWriter, type WriterContext } from './writer.ts'

export interface LocalLogOptions {
  readonly clock?: Clock | undefined
  /** Told when retention or compaction fails. */
  readonly logger?: Logger | undefined
  /** How long a commit waits for others to share its sync, unless a topic that it writes says. By default 0. */
  readonly 'flush.ms'?: number | undefined
  /** How many waiting records end that wait. By default no number does. */
  readonly 'flush.messages'?: number | undefined
}

/** Opens the embedded log in `dir`, and creates it if need be. Any number of processes on one machine may share it. */
export async function openLocalLog(dir: string, options: LocalLogOptions = {}): Promise<Log> {
  if (typeof dir !== 'string' || dir === '') throw badOption('The embedded log: the folder', 'a path', dir)
  checkKeys('The embedded log', options, ['clock', 'logger', 'flush.ms', 'flush.messages'])
  const { clock = systemClock, logger = silentLogger, 'flush.ms': ms = 0, 'flush.messages': messages } = options
  const flush = {
    flushMs: checkCount('The embedded log: flush.ms', ms, 0),
    flushMessages: messages === undefined ? Infinity : checkCount('The embedded log: flush.messages', messages),
  }
  const folder = await LogFolder.open(resolve(dir))
  const changes = new Changes(folder.path, clock)
  const queue = new WriteQueue(folder, clock, changes.notify)
  return new LocalLog({ folder, changes, queue, clock, flush, heartbeats: new Heartbeats(folder.path, clock) }, logger)
}

class LocalLog implements Log {
  readonly id: string
  readonly description: string
  private readonly folder: LogFolder
  private readonly queue: WriteQueue
  private readonly writers = new Map<string, LocalWriter>()
  private readonly memberships: Membership[] = []
  private readonly stop = new AbortController()

  constructor(
    private readonly context: WriterContext & GroupContext,
    private readonly logger: Logger,
  ) {
    this.folder = context.folder
    this.queue = context.queue
    this.id = this.folder.tables.id
    this.description = `the embedded log in ${this.folder.path}`
  }

  async listTopics(): Promise<string[]> {
    return this.folder.read(({ topics }) => [...topics.getKeys()])
  }

  async describeTopics(names: readonly string[]): Promise<Map<string, TopicInfo>> {
    const rows = this.folder.read(({ topics }) => names.map((name) => [name, findTopic(topics, name)] as const))
    return new Map(rows.flatMap(([name, row]) => (row ? [[name, describeTopic(name, row)]] : [])))
  }

  async createTopics(topics: readonly TopicSpec[]): Promise<void> {
    await this.queue.run(createTopics(topics))
  }

  async growTopic(name: string, partitions: number): Promise<void> {
    await this.queue.run(growTopic(name, partitions))
  }

  async configureTopic(name: string, config: Readonly<Record<string, string>>): Promise<void> {
    await this.queue.run(configureTopic(name, config))
  }

  async deleteTopics(names: readonly string[]): Promise<void> {
    await this.queue.run(deleteTopics(names))
  }

  async bounds(partitions: readonly TopicPartition[]): Promise<Bounds[]> {
    return this.folder.read((tables) => partitions.map((place) => new Partition(tables, place).bounds))
  }

  async ends(partitions: readonly TopicPartition[]): Promise<number[]> {
    return (await this.bounds(partitions)).map(({ end }) => end)
  }

  /** No transaction is ever open here. */
  recentEnds(partitions: readonly TopicPartition[]): Promise<number[]> {
    return this.ends(partitions)
  }

  /** With one copy, which is synced before anyone reads it, there are no epochs and nothing is truncated. */
  async diverges(positions: readonly Position[]): Promise<undefined[]> {
    return positions.map(() => undefined)
  }

  async offsetAt(partition: TopicPartition, timestamp: number): Promise<number> {
    return this.folder.read((tables) => new Partition(tables, partition).offsetAt(timestamp))
  }

  fetch(from: Position, options: FetchOptions): Promise<Fetched> {
    return waitingFetch(from, options, this.context)
  }

  async trim(positions: readonly Position[]): Promise<void> {
    await this.queue.run((tables) => {
      for (const position of positions) {
        const partition = new Partition(tables, position)
        if (position.offset > partition.row.start) partition.checkRange(position.offset)
      }
      return () => {
        for (const position of positions) new Partition(tables, position).trim(position.offset)
      }
    })
  }

  outbox(): Outbox {
    return new LocalOutbox()
  }

  async claim(transactionalId: string): Promise<Writer> {
    const writer = new LocalWriter(transactionalId, this.context)
    // A process that only reads leaves the log as it is.
    if (this.writers.size === 0) void keepClean(this.context, this.logger, this.stop.signal)
    this.writers.set(transactionalId, writer)
    await this.queue.run(writer.claim)
    return writer
  }

  async groupOffsets(group: string): Promise<GroupOffset[]> {
    const rows = this.folder.read((tables) => offsetRows(tables, group))
    return rows.map(({ key: [, topic, partition], value }) => ({ topic, partition, ...value }))
  }

  async groupMembers(group: string): Promise<string[]> {
    return this.folder.read((tables) => this.liveMembers(tables, group))
  }

  async deleteGroup(group: string): Promise<void> {
    await this.queue.run((tables) => {
      if (this.liveMembers(tables, group).length > 0) {
        throw new MillraceError('MR_GROUP_ACTIVE', `The group "${group}" has live members. Stop them first.`)
      }
      // Its row stays, so that a member that was only frozen never sees a generation twice.
      return () => {
        for (const { key } of offsetRows(tables, group)) tables.offsets.removeSync(key)
      }
    })
  }

  join(group: string, member: Member): Membership {
    if (this.folder.closed) throw closedError()
    const membership = new LocalMembership(group, member, this.context)
    this.memberships.push(membership)
    return membership
  }

  async close(): Promise<void> {
    this.stop.abort()
    for (const membership of this.memberships.splice(0)) void membership.leave()
    for (const { release } of this.writers.values()) this.queue.run(release).catch(() => {})
    this.queue.flush()
    const closing = this.folder.close()
    this.context.changes.close()
    await closing
  }

  private liveMembers({ groups }: Tables, group: string): string[] {
    const members = groups.get(group)?.seats ?? []
    return members
      .filter((each) => this.context.heartbeats.isAlive(each))
      .map(({ instanceId }) => instanceId)
      .sort()
  }
}

/** Topic names are ASCII, so they all sort before the end. */
const offsetRows = ({ offsets }: Tables, group: string) => [
  ...offsets.getRange({ start: [group], end: [group, '\x7f'] }),
]
