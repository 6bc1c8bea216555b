// Creates the topics that an app writes, and checks those of its own that exist already.
import {
  type Layout,
  MillraceError,
  names,
  type Plan,
  type TopicInfo,
  type TopicSpec,
  topicConfig,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import { type AppTopics, ownTopicsOf } from './app-topics.ts'
import { deadLetterTopics, topicSinks } from './plan-topics.ts'

const MIB = 1024 * 1024
/** Room for the largest record of an ordinary topic and its envelope, and for a checkpoint of many uploads. */
const ROOMY = { 'max.message.bytes': String(8 * MIB) }
const KEPT = { ...ROOMY, 'cleanup.policy': 'delete', 'retention.ms': '-1', 'retention.bytes': '-1' }
const COMPACTED = { ...ROOMY, 'cleanup.policy': 'compact' }
const SEGMENTS = { 'segment.bytes': String(64 * MIB) }

type Settings = Record<string, string>

function internal(plan: Plan, name: string, partitions: number, config: Settings, tuning: Settings): TopicSpec {
  const { replicationFactor = 'durable', config: own } = plan.settings.internalTopics ?? {}
  return {
    name,
    partitions,
    replicationFactor,
    tuning,
    config: { ...config, ...topicConfig('topology: internalTopics.config', own) },
  }
}

/** What must exist before anything can be checked. A start reads all of the checkpoints, so they are compacted soon. */
export const bookkeeping = (plan: Plan): TopicSpec[] => [
  internal(plan, names.checkpoints(plan.name), 1, COMPACTED, {
    'segment.bytes': String(8 * MIB),
    'min.cleanable.dirty.ratio': '0.1',
  }),
  internal(plan, names.control(plan.name), 1, { ...KEPT, 'retention.ms': '3600000' }, { 'segment.ms': '3600000' }),
]

export const deadLetterSpec = (name: string): TopicSpec => ({
  name,
  partitions: 1,
  replicationFactor: 'durable',
  config: KEPT,
})

function wantedBy(layout: Layout): TopicSpec[] {
  const { plan } = layout
  const outputs = topicSinks(plan).map(({ node, sink }) => ({
    name: sink.topic,
    partitions: sink.partitions ?? layout.parallelismOf(node),
    replicationFactor: sink.replicationFactor,
    config: sink.config,
  }))
  const changelogs = plan.nodes.flatMap((node) => {
    const name = node.kind === 'state' && layout.changelogOf(node)
    return name ? [internal(plan, name, layout.parallelismOf(node), COMPACTED, SEGMENTS)] : []
  })
  const all: TopicSpec[] = [
    ...outputs,
    ...deadLetterTopics(plan).map(deadLetterSpec),
    ...layout.internalTopics.map(({ topic, partitions }) => internal(plan, topic, partitions, KEPT, SEGMENTS)),
    ...changelogs,
  ]
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index)
}

/** Refuses one of the app's own topics, made by someone else or changed since, whose settings would lose what it holds. */
export function checkSettings({ name, config: wanted = {} }: TopicSpec, found: TopicInfo | undefined): void {
  const keys = ['cleanup.policy', ...(wanted['cleanup.policy'] === 'delete' ? ['retention.ms', 'retention.bytes'] : [])]
  const keepsAll = ['retention.ms', 'retention.bytes'].every((key) => found?.config?.[key] === '-1')
  const isHarmless = (key: string, value: string) =>
    value === wanted[key] || value === '-1' || (keepsAll && wanted[key] === 'compact' && value.includes('compact'))
  const wrong = keys.flatMap((key) => {
    const value = found?.config?.[key]
    return value === undefined || isHarmless(key, value) ? [] : [{ key, value }]
  })
  if (wrong.length === 0) return
  const has = wrong.map(({ key, value }) => `${key}=${value}`).join(' and ')
  const needs = wrong.map(({ key }) => `${key}=${wanted[key]}`).join()
  throw new MillraceError(
    'MR_TOPIC_CONFIG',
    `the internal topic "${name}" has ${has}, under which it would lose records that the app still needs. Set ${needs} on it, as with kafka-configs --alter --topic ${name} --add-config ${needs}.`,
  )
}

export function checkOwnTopics({ layout, topics }: AppTopics): void {
  const own = new Set(ownTopicsOf(layout))
  for (const spec of wantedBy(layout)) if (own.has(spec.name)) checkSettings(spec, topics.get(spec.name))
}

/** Creates and grows the topics that the app writes. With `configure`, it applies the settings that sinks name. */
export async function provision(
  { log, report }: Env,
  { layout, topics }: AppTopics,
  configure: boolean,
): Promise<Map<string, TopicInfo>> {
  const wanted = wantedBy(layout)
  const own = new Set(ownTopicsOf(layout))
  const missing = wanted.filter(({ name }) => !topics.has(name))
  const changed = missing.map(({ name }) => name)
  if (missing.length > 0) await log.createTopics(missing)
  for (const { name, partitions } of wanted) {
    if (!own.has(name) || (topics.get(name)?.partitions ?? Infinity) >= partitions!) continue
    await log.growTopic(name, partitions!)
    changed.push(name)
  }
  for (const { sink } of configure ? topicSinks(layout.plan) : []) {
    // Settings that may not be read may well not be changed either.
    const present = topics.get(sink.topic)?.config
    if (!present || Object.entries(sink.config).every(([name, value]) => present[name] === value)) continue
    await log.configureTopic(sink.topic, sink.config)
    changed.push(sink.topic)
  }
  const used = new Set(
    [
      ...wanted,
      ...[...layout.stages.flatMap(({ entries }) => entries), ...layout.globals].flatMap(layout.topicsOf),
    ].map(({ name }) => name),
  )
  const all = new Map(
    [...topics, ...(changed.length > 0 ? await log.describeTopics(changed) : [])].filter(([name]) => used.has(name)),
  )
  const vanished = wanted.find(({ name }) => !all.has(name))
  if (vanished)
    throw new MillraceError('MR_TOPIC_MISSING', `the topic "${vanished.name}" vanished after it was created.`, {
      retryable: true,
    })
  for (const topic of all.values()) warnOfRisks(report, topic)
  return all
}

export function warnOfRisks(report: Env['report'], { name, risks }: TopicInfo): void {
  for (const risk of risks) report.warn('MR_DURABILITY', risk, risk.replaceAll(name, ''))
}
