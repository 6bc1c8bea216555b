import { randomUUID } from 'node:crypto'
import { decodeValue, encodeValue, type Plan, type Serde, silentLogger, systemClock, topic } from '@millrace/core'
import { DEFAULT_SETTINGS, memoryStorage, type Pipeline, start } from '@millrace/runtime'
import { DriverTopics, type InputRecord } from './driver-topics.ts'
import { FakeClock } from './fake-clock.ts'
import { MemoryCluster } from './memory-log-cluster.ts'
import type { CommitStep } from './memory-log-writer.ts'
import { spelled, type Written } from './replay-difference.ts'

const NEVER = 1e15

/** What all runs of one check share. */
export interface Trial {
  readonly plan: Plan
  readonly input: Readonly<Record<string, readonly InputRecord[]>>
  readonly now: number
  readonly partitions: number | Readonly<Record<string, number>>
}

/** One process, from its start to its crash or the end of the input. */
export interface Life {
  readonly batchSize: number
  /** It dies at this step of its tasks' `commit`th commit, counted from 1. */
  readonly crash?: { readonly commit: number; readonly step: CommitStep }
}

export interface Outcome {
  /** By the name of the topic or sink. */
  readonly outputs: ReadonlyMap<string, readonly Written[]>
  readonly commits: number
  readonly crashes: number
}

/** Time stands still, but an interval of 0 passes, so that a commit follows every batch. */
class StillClock extends FakeClock {
  override timer(ms: number, fire: () => void): () => void {
    if (ms > 0) return super.timer(ms, fire)
    let cancelled = false
    queueMicrotask(() => cancelled || fire())
    return () => {
      cancelled = true
    }
  }
}

const anything: Serde<unknown> = {
  decode: (bytes) => decodeValue(bytes),
  encode(value) {
    try {
      return encodeValue(value)
    } catch {
      return encodeValue(spelled(value))
    }
  },
}

/** The plan with a topic in place of each sink that chooses its topics, or is outside the log and would be written again. */
function contained(plan: Plan): { plan: Plan; outputs: Map<string, string> } {
  const outputs = new Map<string, string>()
  const nodes = plan.nodes.map((node) => {
    if (node.kind !== 'sink') return node
    if (node.sink.kind === 'topic' && !node.sink.route) {
      outputs.set(`the topic "${node.sink.topic}"`, node.sink.topic)
      return node
    }
    const standIn = `millrace.replay.${node.id}`
    outputs.set(`the sink "${node.sink.name}"`, standIn)
    return { ...node, sink: topic(standIn, { key: anything, value: anything }), window: undefined }
  })
  return { plan: { ...plan, nodes }, outputs }
}

/** Runs an app over the whole input on a log of its own, and closes its windows. The last life has no crash. */
export async function replay(trial: Trial, lives: readonly Life[]): Promise<Outcome> {
  const { plan, outputs } = contained(trial.plan)
  const clock = new StillClock({ now: trial.now })
  const cluster = new MemoryCluster({ clock, transactionTimeoutMs: NEVER })
  const topics = new DriverTopics(plan, cluster, trial.partitions)
  const storage = memoryStorage()
  await topics.write(new Map(Object.entries(trial.input)))
  let commits = 0
  let crashes = 0

  /** Says whether it reached the end. */
  async function live({ batchSize, crash }: Life): Promise<boolean> {
    let begun = 0
    let dying: Promise<void> | undefined
    const log = cluster.connect({
      async hook(step, id) {
        if (!id.includes('/session/')) return
        if (step === 'begin') begun++
        if (crash && begun >= crash.commit && step === crash.step) dying ??= pipeline.abandon()
        await dying
      },
    })
    const pipeline: Pipeline = start(plan, {
      log,
      clock,
      retryClock: systemClock,
      storage,
      scratch: undefined,
      logger: silentLogger,
      instanceId: 'replay',
      address: 'the replay check',
      token: randomUUID,
      settings: {
        ...DEFAULT_SETTINGS,
        batchSize,
        idleAfter: 0,
        trustsTimestamps: true,
        commitInterval: 0,
        discoveryInterval: NEVER,
        fetchWait: NEVER,
      },
      close: () => log.close(),
    })
    try {
      await pipeline.flush({ closeWindows: true })
    } catch (error) {
      if (!dying) throw error
    } finally {
      await pipeline.abandon()
    }
    commits += begun
    return !dying
  }

  for (const life of lives) {
    if (await live(life)) break
    crashes++
  }
  const read = await Promise.all(
    Array.from(outputs, async ([label, name]) => [label, await topics.read(name)] as const),
  )
  return { outputs: new Map(read), commits, crashes }
}
