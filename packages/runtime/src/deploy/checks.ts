// What a start checks outside the app's own topics.
import { isRetryable, type Layout, type Log, MillraceError, names, type Plan, sleep, systemClock } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { describeError } from '../base/report.ts'
import { CheckpointStore } from '../checkpoint/store.ts'
import { positionOf } from '../input/source-input.ts'
import { topicSinks } from './plan-topics.ts'

const POLL = 250

/** Names a wrong address, bucket or table at once. */
export async function checkSurroundings(env: Env): Promise<void> {
  const checks = env.plan.nodes.map((node) =>
    node.kind === 'sink' && node.sink.kind !== 'topic' ? node.sink : node.kind === 'source' ? node.source : undefined,
  )
  await Promise.all([checkAdoptedGroup(env), ...checks.map((each) => checkOutside(env, () => each?.check?.()))])
}

/**
 * A server that is away refuses a lone start, since its address may be wrong. It does not keep a process from joining a
 * running app, whose other stages need that process: the tasks concerned wait for the server, as the others' do.
 */
async function checkOutside({ plan, log, report }: Env, check: () => unknown): Promise<void> {
  try {
    await check()
  } catch (error) {
    if (!isRetryable(error) || (await log.groupMembers(plan.name)).length === 0) throw error
    const { code, message } = describeError(error)
    report.warn(code, `Joining "${plan.name}" though a server is away: ${message}`)
  }
}

async function checkAdoptedGroup({ plan, log }: Env): Promise<void> {
  const group = plan.settings.takeOverGroup
  const members = group === undefined ? [] : await log.groupMembers(group)
  if (members.length === 0) return
  const reason = `the group "${group}" still has members (${members.join(', ')}). Stop or delete that connector first; pausing it is not enough.`
  throw new MillraceError('MR_GROUP_ACTIVE', reason)
}

export async function openSerdes({ plan, internalTopics }: Layout): Promise<void> {
  for (const { sink } of topicSinks(plan)) {
    for (const part of ['key', 'value'] as const) await sink[part].open?.({ topic: sink.topic, part })
  }
  for (const { placement } of internalTopics)
    await placement?.keysOf?.serde.open?.({ topic: placement.keysOf.topic, part: 'key' })
}

/** Waits out the session of a process that was killed. False if `settled` says so first. */
export async function awaitNoMembers(
  env: Env,
  why: string,
  settled: () => Promise<boolean> = async () => false,
): Promise<boolean> {
  const { plan, log, settings, retryClock, signal } = env
  for (let waited = 0; ; waited += POLL) {
    const members = await log.groupMembers(plan.name)
    if (members.length === 0) return true
    if (await settled()) return false
    if (waited > settings.sessionTimeout * 1.5)
      throw new MillraceError(
        'MR_APP_RUNNING',
        `${members.length} process(es) of "${plan.name}" are running. Stop them first: ${why}.`,
      )
    await sleep(retryClock, POLL, signal)
    signal.throwIfAborted()
  }
}

/** The committed position of each custom source that has one, by its name. */
export function positionsIn(checkpoints: CheckpointStore): Map<string, unknown> {
  const sources = checkpoints
    .tasks()
    .flatMap(([, checkpoint]) => checkpoint.sources ?? [])
    .sort((a, b) => a.offset - b.offset)
  return new Map(
    sources
      .map((source) => [source.name, positionOf(source)] as const)
      .filter(([, position]) => position !== undefined),
  )
}

/** The same, for an app that need not be running. */
export async function sourcePositions(plan: Plan, log: Log): Promise<Map<string, unknown>> {
  if ((await log.describeTopics([names.checkpoints(plan.name)])).size === 0) return new Map()
  const checkpoints = new CheckpointStore({
    plan,
    log,
    clock: systemClock,
    retryClock: systemClock,
    signal: new AbortController().signal,
  })
  await checkpoints.skim()
  return positionsIn(checkpoints)
}
