// What an operator has asked of a connector. It is kept in the log, so it holds in every process and after a restart.
import { randomUUID } from 'node:crypto'
import { type Log, MillraceError, NO_HEADERS, names, type Plan, recordsBetween } from '@millrace/core'

const VERSION = 1

export interface TargetState {
  readonly state: 'running' | 'paused' | 'stopped'
  /** The last restart that was asked for. A process restarts the connector when the id changes. */
  readonly restart?: { readonly id: string; readonly onlyFailed: boolean } | undefined
}

export const RUNNING: TargetState = { state: 'running' }

/** Its ending marks it as the app's own, so that no `topics.regex` reads it. */
const topicOf = (plan: Plan) => `${plan.name}-target-control`

/** The topic exists only once something has been asked, and compaction keeps it at a few records. */
export async function readTargetState(log: Log, plan: Plan): Promise<TargetState> {
  const place = { topic: topicOf(plan), partition: 0 }
  if (!(await log.describeTopics([place.topic])).has(place.topic)) return RUNNING
  const { start, stable } = (await log.bounds([place]))[0]!
  let last: Buffer | null | undefined
  for await (const records of recordsBetween(log, { ...place, offset: start }, stable))
    last = records.at(-1)!.value ?? last
  if (!last) return RUNNING
  const { version, state, restart } = JSON.parse(String(last))
  if (version === VERSION) return { state, restart }
  throw new MillraceError(
    'MR_FORMAT_VERSION',
    `${place.topic} holds a connector's state of format ${version}, and this release reads ${VERSION}. Upgrade millrace.`,
  )
}

/** Resolves once the change can be read back, which on Kafka is a moment after its commit. */
export async function changeTargetState(log: Log, plan: Plan, change: Partial<TargetState>): Promise<TargetState> {
  const topic = topicOf(plan)
  const config = { 'cleanup.policy': 'compact' }
  await log.createTopics([{ name: topic, partitions: 1, replicationFactor: 'durable', config }])
  const writer = await log.claim(names.transaction(plan, 'target-state'))
  const target = { ...(await readTargetState(log, plan)), ...change }
  const outbox = log.outbox()
  outbox.append(topic, 0, 'target', JSON.stringify({ version: VERSION, ...target }), Date.now(), NO_HEADERS)
  const [written] = await writer.commit({ outboxes: [outbox] })
  const last = { topic, partition: 0, offset: written!.offset - 1 }
  for (let stable = 0; stable <= last.offset; ) ({ stable } = await log.fetch(last, { maxBytes: 1, waitMs: 500 }))
  return target
}

export const newRestart = (onlyFailed: boolean): TargetState['restart'] => ({ id: randomUUID(), onlyFailed })
