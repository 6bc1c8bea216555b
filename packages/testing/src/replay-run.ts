import { decodeValue, encodeValue, type Plan, type Serde, silentLogger, topic } from '@millrace/core'
import { memoryStorage, type Pipeline, start } from '@millrace/runtime'
import { DriverTopics, type InputRecord } from './driver-topics.ts'
import { FakeClock } from './fake-clock.ts'
import { MemoryCluster } from './memory-log-cluster.ts'
import type { CommitStep } from './memory-log-writer.ts'
import { spelled, type Written } from './replay-difference.ts'
import { NEVER, testHost } from './test-host.ts'

/** What all runs of one check share. */
export interface ReplaySetup {
  readonly plan: Plan
  readonly input: Readonly<Record<string, readonly InputRecord[]>>
  readonly now: number
  readonly partitions: number | Readonly<Record<string, number>>
}

/** One process, from its start to its crash or the end of the input. */
export interface ProcessRun {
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

/** Runs an app over the whole input on a log of its own, and closes its windows. The last process has no crash. */
export async function replay(setup: ReplaySetup, processes: readonly ProcessRun[]): Promise<Outcome> {
  const { plan, outputs } = contained(setup.plan)
  const clock = new StillClock({ now: setup.now })
  const cluster = new MemoryCluster({ clock, transactionTimeoutMs: NEVER })
  const topics = new DriverTopics(plan, cluster, setup.partitions)
  const storage = memoryStorage()
  await topics.write(new Map(Object.entries(setup.input)))
  let commits = 0
  let crashes = 0

  /** Says whether it reached the end. */
  async function runProcess({ batchSize, crash }: ProcessRun): Promise<boolean> {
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
    const parts = { log, clock, storage, logger: silentLogger, instanceId: 'replay', address: 'the replay check' }
    const pipeline: Pipeline = start(plan, testHost(parts, { batchSize, commitInterval: 0 }))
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

  for (const each of processes) {
    if (await runProcess(each)) break
    crashes++
  }
  const read = await Promise.all(
    Array.from(outputs, async ([label, name]) => [label, await topics.read(name)] as const),
  )
  return { outputs: new Map(read), commits, crashes }
}
