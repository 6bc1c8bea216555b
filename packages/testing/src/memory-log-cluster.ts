import {
  type Clock,
  type GroupOffset,
  MillraceError,
  type Position,
  placeOf,
  type TopicInfo,
  type TopicPartition,
  type TopicSpec,
} from '@millrace/core'
import { type ConnectOptions, MemoryLog } from './memory-log.ts'
import { MemoryGroup } from './memory-log-group.ts'
import { MemoryPartition } from './memory-log-partition.ts'
import type { CommitHook, MemoryWriter } from './memory-log-writer.ts'

export interface MemoryClusterOptions {
  readonly clock: Clock
  readonly id?: string | undefined
  /** How long a transaction may stay open. By default a minute. */
  readonly transactionTimeoutMs?: number | undefined
  /** For topics created without a count. By default 1. */
  readonly partitions?: number | undefined
  /** Awaited between the steps of every commit. */
  readonly hook?: CommitHook | undefined
}

interface Topic {
  readonly id: string
  readonly partitions: MemoryPartition[]
  config: Readonly<Record<string, string>>
}

const DEFAULT_CONFIG = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'delete.retention.ms': '86400000',
  'max.message.bytes': '1048588',
}
/** What Kafka's framing takes of `max.message.bytes`, at most. */
const BATCH_OVERHEAD = 100

/** A Kafka cluster in memory. It runs on its clock and on microtasks alone, so a run over it can be replayed exactly. */
export class MemoryCluster {
  readonly clock: Clock
  readonly id: string
  readonly transactionTimeoutMs: number
  hook: CommitHook | undefined
  readonly topics = new Map<string, Topic>()
  readonly groups = new Map<string, MemoryGroup>()
  /** The writer that holds each transactional id. */
  readonly writers = new Map<string, MemoryWriter>()
  private readonly defaultPartitions: number
  private topicsCreated = 0

  constructor(options: MemoryClusterOptions) {
    this.clock = options.clock
    this.id = options.id ?? 'memory'
    this.transactionTimeoutMs = options.transactionTimeoutMs ?? 60_000
    this.defaultPartitions = options.partitions ?? 1
    this.hook = options.hook
  }

  /** One process's connection. */
  connect(options: ConnectOptions = {}): MemoryLog {
    return new MemoryLog(this, options)
  }

  /** Runs the log cleaner over every compacted topic. Nothing is compacted otherwise. */
  compact(): void {
    for (const { config, partitions } of this.topics.values()) {
      if (!config['cleanup.policy']?.includes('compact')) continue
      for (const partition of partitions) partition.compact(this.clock.now() - Number(config['delete.retention.ms']))
    }
  }

  /**
   * Gives a partition a new leader epoch, as an election does. With an `offset` below its end, the partition also
   * loses everything from there on, as in an unclean election.
   */
  truncate(partition: TopicPartition, offset = Infinity): void {
    this.partition(partition).truncate(offset)
  }

  /** Moves a group's offsets as another tool would: outside any transaction, and with no metadata unless given. */
  setGroupOffsets(group: string, positions: readonly (Position | GroupOffset)[]): void {
    for (const position of positions) {
      const { topic, partition, offset } = position
      const metadata = 'metadata' in position ? position.metadata : ''
      this.group(group).offsets.set(placeOf(position), { topic, partition, offset, metadata })
    }
  }

  group(name: string): MemoryGroup {
    const group = this.groups.get(name) ?? new MemoryGroup(name, this.clock)
    this.groups.set(name, group)
    return group
  }

  createTopic({ name, partitions = this.defaultPartitions, config, tuning }: TopicSpec): void {
    if (this.topics.has(name)) return
    const id = `${this.id}-${++this.topicsCreated}`
    this.topics.set(name, { id, partitions: [], config: { ...DEFAULT_CONFIG, ...tuning, ...config } })
    this.growTopic(name, partitions)
  }

  growTopic(name: string, count: number): void {
    const { partitions } = this.topic(name)
    while (partitions.length < count) partitions.push(new MemoryPartition())
  }

  deleteTopic(name: string): void {
    const partitions = this.topics.get(name)?.partitions ?? []
    this.topics.delete(name)
    for (const { offsets } of this.groups.values()) {
      for (const [key, { topic }] of offsets) if (topic === name) offsets.delete(key)
    }
    for (const partition of partitions) partition.wake()
  }

  describe(name: string): TopicInfo {
    const { id, partitions, config } = this.topic(name)
    const maxRecordBytes = Number(config['max.message.bytes']) - BATCH_OVERHEAD
    return { name, id, partitions: partitions.length, config, maxRecordBytes, risks: [] }
  }

  topic(name: string): Topic {
    const topic = this.topics.get(name)
    if (topic) return topic
    throw new MillraceError('MR_TOPIC_MISSING', `The topic "${name}" does not exist. Create it first.`)
  }

  partition({ topic, partition }: TopicPartition): MemoryPartition {
    const found = this.topic(topic).partitions[partition]
    if (found) return found
    throw new MillraceError('MR_TOPIC_MISSING', `The topic "${topic}" has no partition ${partition}.`)
  }
}
