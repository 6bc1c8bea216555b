import { randomUUID } from 'node:crypto'
import { badOption, checkCount, checkTopic, type TopicInfo, type TopicSpec } from '@millrace/core'
import { findTopic, Partition, topicRow } from './partition.ts'
import type { TopicRow } from './tables.ts'
import type { Write } from './write-queue.ts'

const MOST_PARTITIONS = 10_000
/** What Kafka's framing takes of `max.message.bytes`, so that a record which fits here fits there. */
const BATCH_OVERHEAD = 100
const DEFAULT_CONFIG = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'delete.retention.ms': '86400000',
  'min.compaction.lag.ms': '0',
  'min.cleanable.dirty.ratio': '0.5',
  'max.message.bytes': '1048588',
}
const WHOLE = [/^\d{1,19}$/, 'a whole number'] as const
const LIMIT = [/^(?:-1|\d{1,19})$/, 'a whole number, or -1 for no limit'] as const
/** The settings that have an effect here. Kafka's others are kept as they are. */
const SETTINGS = new Map<string, readonly [RegExp, string]>([
  ['cleanup.policy', [/^(?:delete|compact)(?:, ?(?:delete|compact))?$/, "'delete', 'compact' or 'compact,delete'"]],
  ['retention.ms', LIMIT],
  ['retention.bytes', LIMIT],
  ['delete.retention.ms', WHOLE],
  ['min.compaction.lag.ms', WHOLE],
  ['min.cleanable.dirty.ratio', [/^(?:0?\.\d+|0|1|1\.0+)$/, 'a number from 0 to 1']],
  ['max.message.bytes', [/^[1-9]\d{2,9}$/, 'a whole number of at least 100']],
  ['flush.ms', WHOLE],
  ['flush.messages', WHOLE],
])

/** A setting in force, as a number. */
export const setting = ({ config }: TopicRow, name: keyof typeof DEFAULT_CONFIG): number =>
  Number(config[name] ?? DEFAULT_CONFIG[name])

export const hasPolicy = ({ config }: TopicRow, policy: 'delete' | 'compact'): boolean =>
  (config['cleanup.policy'] ?? DEFAULT_CONFIG['cleanup.policy']).includes(policy)

export const describeTopic = (name: string, row: TopicRow): TopicInfo => ({
  name,
  id: row.id,
  partitions: row.partitions,
  config: { ...DEFAULT_CONFIG, ...row.config },
  maxRecordBytes: setting(row, 'max.message.bytes') - BATCH_OVERHEAD,
  risks: [],
})

export function createTopics(specs: readonly TopicSpec[]): Write<void> {
  const topics = specs.map(({ name, partitions = 1, config, tuning = {} }) => {
    const accepted = Object.entries(tuning).filter(([setting, value]) => SETTINGS.get(setting)?.[0].test(value) ?? true)
    return { name, partitions, config: { ...Object.fromEntries(accepted), ...config } }
  })
  for (const { name, partitions, config } of topics) {
    checkTopic('A topic name', name)
    checkPartitions(name, partitions)
    checkConfig(name, config)
  }
  return (tables) => () => {
    for (const { name, partitions, config } of topics) {
      if (tables.topics.doesExist(name)) continue
      tables.topics.putSync(name, { id: randomUUID(), number: tables.takeNumbers(1), partitions, config })
    }
  }
}

export function growTopic(name: string, partitions: number): Write<void> {
  checkPartitions(name, partitions)
  return changeTopic(name, (row) => ({ ...row, partitions: Math.max(row.partitions, partitions) }))
}

export function configureTopic(name: string, config: TopicRow['config']): Write<void> {
  checkConfig(name, config)
  return changeTopic(name, (row) => ({ ...row, config: { ...row.config, ...config } }))
}

export const deleteTopics =
  (names: readonly string[]): Write<void> =>
  (tables) =>
  () => {
    for (const topic of names) {
      const row = findTopic(tables.topics, topic)
      if (!row) continue
      for (let partition = 0; partition < row.partitions; partition++) {
        new Partition(tables, { topic, partition }, row).delete()
      }
      tables.topics.removeSync(topic)
    }
    for (const key of [...tables.offsets.getKeys()]) if (names.includes(key[1])) tables.offsets.removeSync(key)
  }

function changeTopic(name: string, change: (row: TopicRow) => TopicRow): Write<void> {
  return (tables) => {
    const row = topicRow(tables, name)
    return () => void tables.topics.putSync(name, change(row))
  }
}

function checkPartitions(topic: string, partitions: number): void {
  const where = `The topic "${topic}": partitions`
  if (checkCount(where, partitions) > MOST_PARTITIONS) throw badOption(where, `at most ${MOST_PARTITIONS}`, partitions)
}

function checkConfig(topic: string, config: TopicRow['config']): void {
  for (const [name, value] of Object.entries(config)) {
    const [form, expected] = SETTINGS.get(name) ?? []
    if (form && !form.test(value)) throw badOption(`The topic "${topic}": ${name}`, expected!, value)
  }
}
