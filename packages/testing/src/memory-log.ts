import {
  type Bounds,
  type Fetched,
  type FetchOptions,
  type GroupOffset,
  type Log,
  type Member,
  type Membership,
  MillraceError,
  type Outbox,
  type Position,
  type TopicInfo,
  type TopicPartition,
  type TopicSpec,
  truncatedError,
  type Writer,
} from '@millrace/core'
import type { MemoryCluster } from './memory-log-cluster.ts'
import { MemoryLink } from './memory-log-link.ts'
import type { MemoryPartition } from './memory-log-partition.ts'
import { type CommitHook, MemoryOutbox, MemoryWriter } from './memory-log-writer.ts'

export interface ConnectOptions {
  /** What `groupMembers` shows. By default the member's instance id. */
  readonly clientId?: string | undefined
  /** Takes the place of the cluster's hook for this connection's commits. */
  readonly hook?: CommitHook | undefined
}

/** One process's connection to a `MemoryCluster`. */
export class MemoryLog implements Log {
  readonly id: string
  readonly description = 'the in-memory log'
  private readonly link = new MemoryLink()

  constructor(
    private readonly cluster: MemoryCluster,
    private readonly options: ConnectOptions,
  ) {
    this.id = cluster.id
  }

  /** Makes every call fail as retryable, and lets this connection's sessions run out. */
  sever(): void {
    this.link.change('severed')
  }

  /** Makes every call wait, and lets this connection's sessions run out. */
  freeze(): void {
    this.link.change('frozen')
  }

  /** Undoes `sever` or `freeze`. Members whose sessions ran out join again. */
  resume(): void {
    this.link.change('up')
  }

  async listTopics(): Promise<string[]> {
    await this.link.cross()
    return [...this.cluster.topics.keys()].sort()
  }

  async describeTopics(names: readonly string[]): Promise<Map<string, TopicInfo>> {
    await this.link.cross()
    const { cluster } = this
    return new Map(names.filter((name) => cluster.topics.has(name)).map((name) => [name, cluster.describe(name)]))
  }

  async createTopics(topics: readonly TopicSpec[]): Promise<void> {
    await this.link.cross()
    for (const topic of topics) this.cluster.createTopic(topic)
  }

  async growTopic(name: string, partitions: number): Promise<void> {
    await this.link.cross()
    this.cluster.growTopic(name, partitions)
  }

  async configureTopic(name: string, config: Readonly<Record<string, string>>): Promise<void> {
    await this.link.cross()
    const topic = this.cluster.topic(name)
    topic.config = { ...topic.config, ...config }
  }

  async deleteTopics(names: readonly string[]): Promise<void> {
    await this.link.cross()
    for (const name of names) this.cluster.deleteTopic(name)
  }

  async bounds(partitions: readonly TopicPartition[]): Promise<Bounds[]> {
    await this.link.cross()
    return partitions.map((partition) => this.cluster.partition(partition).bounds)
  }

  async ends(partitions: readonly TopicPartition[]): Promise<number[]> {
    return (await this.bounds(partitions)).map(({ end }) => end)
  }

  async recentEnds(partitions: readonly TopicPartition[]): Promise<number[]> {
    return (await this.bounds(partitions)).map(({ stable }) => stable)
  }

  async diverges(positions: readonly Position[]): Promise<(number | undefined)[]> {
    await this.link.cross()
    return positions.map((position) => this.cluster.partition(position).diverges(position))
  }

  async offsetAt(partition: TopicPartition, timestamp: number): Promise<number> {
    await this.link.cross()
    return this.cluster.partition(partition).offsetAt(timestamp)
  }

  async fetch(from: Position, { maxBytes, waitMs, signal }: FetchOptions): Promise<Fetched> {
    await this.link.cross()
    const partition = this.continuing(from)
    if (waitMs > 0 && !signal?.aborted && partition.bounds.stable <= from.offset) {
      await this.movement(partition, from, waitMs, signal)
      if (!signal?.aborted && this.link.state !== 'closed') await this.link.cross()
    }
    if (signal?.aborted || this.link.state === 'closed') {
      return { records: [], next: from.offset, epoch: from.epoch, stable: partition.bounds.stable }
    }
    return { epoch: from.epoch, ...this.continuing(from).read(from.offset, maxBytes) }
  }

  async trim(positions: readonly Position[]): Promise<void> {
    await this.link.cross()
    for (const position of positions) {
      const partition = this.cluster.partition(position)
      if (position.offset > partition.bounds.start) this.holding(position).trim(position.offset)
    }
  }

  outbox(): Outbox {
    return new MemoryOutbox()
  }

  async claim(transactionalId: string): Promise<Writer> {
    await this.link.cross()
    const writer = new MemoryWriter(transactionalId, this.cluster, this.link, this.options.hook)
    this.cluster.writers.get(transactionalId)?.fence('another writer claimed its id')
    this.cluster.writers.set(transactionalId, writer)
    return writer
  }

  async groupOffsets(group: string): Promise<GroupOffset[]> {
    await this.link.cross()
    return [...(this.cluster.groups.get(group)?.offsets.values() ?? [])]
  }

  async groupMembers(group: string): Promise<string[]> {
    await this.link.cross()
    return [...(this.cluster.groups.get(group)?.members.values() ?? [])].map(({ clientId }) => clientId)
  }

  async deleteGroup(name: string): Promise<void> {
    await this.link.cross()
    const group = this.cluster.groups.get(name)
    if (group?.members.size) {
      throw new MillraceError('MR_GROUP_ACTIVE', `The group "${name}" has live members. Stop them first.`)
    }
    group?.offsets.clear()
  }

  join(group: string, member: Member): Membership {
    return this.cluster.group(group).join(member, this.link, this.options.clientId ?? member.instanceId)
  }

  async close(): Promise<void> {
    this.link.change('closed')
  }

  private continuing(from: Position): MemoryPartition {
    const at = this.cluster.partition(from).diverges(from)
    if (at !== undefined) throw truncatedError(from, at)
    return this.holding(from)
  }

  private holding(position: Position): MemoryPartition {
    const partition = this.cluster.partition(position)
    const { start, end } = partition.bounds
    if (position.offset >= start && position.offset <= end) return partition
    throw new MillraceError('MR_OFFSET_RANGE', `The partition holds offsets ${start} to ${end}.`, { origin: position })
  }

  private movement(partition: MemoryPartition, from: Position, waitMs: number, signal?: AbortSignal): Promise<void> {
    const { cluster, link } = this
    return new Promise((resolve) => {
      const finish = () => {
        cancel()
        partition.waiters.delete(check)
        link.watchers.delete(check)
        signal?.removeEventListener('abort', finish)
        resolve()
      }
      const check = () => {
        const cut = link.state === 'severed' || link.state === 'closed'
        const { stable, end } = partition.bounds
        if (cut || stable > from.offset || end < from.offset || !cluster.topics.has(from.topic)) finish()
      }
      const cancel = cluster.clock.timer(waitMs, finish)
      partition.waiters.add(check)
      link.watchers.add(check)
      signal?.addEventListener('abort', finish)
      check()
    })
  }
}
