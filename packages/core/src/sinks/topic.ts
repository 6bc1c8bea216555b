import { MillraceError } from '../errors.ts'
import { checkOnError, type OnError } from '../on-error.ts'
import { badOption, checkChoice, checkCount, checkFunction, checkKeys, checkName, checkTopic } from '../options.ts'
import type { Serde } from '../ports/serde.ts'
import type { Sink, SinkRecord, TopicSink } from '../ports/sink.ts'
import { json, text } from '../serdes/index.ts'
import { sinkName } from './sink-name.ts'

/** Kafka's topic settings, by their own names or the broker's: `flush.ms` or `log.flush.interval.ms`. */
export type TopicConfig = Readonly<Record<string, string | number | boolean>>

export interface TopicOptions<V, K> {
  /** By default `text()`. */
  readonly key?: Serde<K> | undefined
  /** By default `json()`. */
  readonly value?: Serde<V> | undefined
  /** For a topic that must be created. By default as many as the stream has. */
  readonly partitions?: number | undefined
  /** Gives each record's partition, from 0 to `partitions - 1`. By default keys are placed as Kafka's Java client places them. */
  readonly partitioner?: ((value: V, record: SinkRecord<V, K | null>, partitions: number) => number) | undefined
  /** For a topic that must be created. By default the broker's. */
  readonly replicationFactor?: number | undefined
  /** Applied at each start, also to a topic that exists. */
  readonly config?: TopicConfig | undefined
  /** What each record is stamped with: its event time (the default), or the time of writing. */
  readonly timestamp?: 'event' | 'now' | undefined
  /** For a record that cannot be encoded or is too large. */
  readonly onError?: OnError | undefined
  readonly name?: string | undefined
}

const BROKER_NAMES = new Map([
  ['log.flush.interval.ms', 'flush.ms'],
  ['log.flush.interval.messages', 'flush.messages'],
  ['log.segment.bytes', 'segment.bytes'],
  ['log.roll.ms', 'segment.ms'],
  ['log.retention.ms', 'retention.ms'],
  ['log.retention.bytes', 'retention.bytes'],
  ['log.cleanup.policy', 'cleanup.policy'],
  ['message.max.bytes', 'max.message.bytes'],
])

/** Settings as text, under their topic names. */
export function topicConfig(where: string, config: TopicConfig = {}): Record<string, string> {
  if (typeof config !== 'object' || config === null) throw badOption(where, 'an object of topic settings', config)
  const entries = Object.entries(config).map(([name, value]) => {
    if (name.startsWith('log.') && !BROKER_NAMES.has(name)) {
      throw new MillraceError(
        'MR_OPTION',
        `${where}: "${name}" is a setting of the broker that a topic cannot have. Set it on the broker.`,
      )
    }
    if (!['string', 'number', 'boolean'].includes(typeof value))
      throw badOption(`${where}: ${name}`, 'text or a number', value)
    return [BROKER_NAMES.get(name) ?? name, String(value)]
  })
  return Object.fromEntries(entries)
}

export const isSchema = (value: unknown): boolean => '~standard' in Object(value)

export function checkSerde(where: string, serde: unknown, method: 'encode' | 'decode'): Serde<unknown> {
  // A zod schema has methods named decode and encode, and would pass for a serde.
  if (isSchema(serde)) {
    throw new MillraceError('MR_OPTION', `${where} must be a serde, and this is a schema. Write json(schema).`)
  }
  if (typeof serde === 'object' && typeof (serde as Serde<unknown> | null)?.[method] === 'function')
    return serde as Serde<unknown>
  throw badOption(where, `a serde, such as json(schema), text(), bytes() or an object with ${method}`, serde)
}

/**
 * A topic as a sink. It is created if it is missing, and a null value is a tombstone. With a function in place of the
 * name, each record goes to the topic that the function gives for it.
 *
 * @example orders.to(topic('clean-orders', { config: { 'retention.ms': -1 } }))
 * @example orders.to(topic((order) => `orders-${order.country}`))
 */
export function topic<V = unknown, K = string>(
  name: string | ((value: V, record: SinkRecord<V, K | null>) => string),
  options: TopicOptions<V, K> = {},
): Sink<V | null, K | null> {
  checkKeys('topic', options, [
    'key',
    'value',
    'partitions',
    'partitioner',
    'replicationFactor',
    'config',
    'timestamp',
    'onError',
    'name',
  ])
  const { partitions, partitioner, replicationFactor } = options
  const isRouted = typeof name === 'function'
  return Object.freeze({
    kind: 'topic',
    topic: isRouted ? '' : checkTopic('topic: the name', name),
    route: isRouted ? (name as TopicSink['route']) : undefined,
    partitioner: (partitioner === undefined
      ? undefined
      : checkFunction('topic: partitioner', partitioner)) as TopicSink['partitioner'],
    name: checkName('topic: name', options.name ?? sinkName('topic', isRouted ? 'by-record' : name)),
    key: checkSerde('topic: key', options.key ?? text(), 'encode'),
    value: checkSerde('topic: value', options.value ?? json(), 'encode'),
    partitions: partitions === undefined ? undefined : checkCount('topic: partitions', partitions),
    replicationFactor:
      replicationFactor === undefined ? undefined : checkCount('topic: replicationFactor', replicationFactor),
    config: topicConfig('topic: config', options.config),
    timestamp: checkChoice('topic: timestamp', options.timestamp ?? 'event', ['event', 'now'] as const),
    onError: checkOnError('topic', options.onError),
  })
}
