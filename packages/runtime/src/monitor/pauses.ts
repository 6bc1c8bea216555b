// Which sinks are paused. A pause is an entry of the checkpoint topic, so every process reads it before it takes a task.
import { type Layout, type SinkStage, sleep } from '@millrace/core'
import { type Env, keepTrying } from '../base/env.ts'
import { ignore } from '../base/waiting.ts'
import { claimLock, pauseFor } from '../checkpoint/fencing.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { checkSinkName } from '../deploy/plan-topics.ts'

const PREFIX = 'paused '

interface Pause {
  readonly since: number
}

/** The sink whose output a stage makes visible: its own, or for a committer that of the sink before it. */
export function sinkOf({ sink, name }: SinkStage): string {
  const { node } = sink.inputs[0]!
  return node.kind === 'sink' ? node.sink.name : name
}

/** The names of the stages of one sink, or of all. */
export function pausable(layout: Layout, sink: string | undefined): string[] {
  const stages = layout.stages.filter((stage) => stage.kind === 'sink')
  const names = stages.map(({ name }) => name)
  if (sink === undefined) return names
  checkSinkName(names, sink)
  return stages.filter((stage) => stage.name === sink || sinkOf(stage) === sink).map(({ name }) => name)
}

export class Pauses {
  /** What this process has been asked for and has not read back yet. */
  private readonly asked = new Map<string, { readonly pause: Pause | undefined }>()
  private storing: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly env: Env,
    private readonly checkpoints: CheckpointStore,
    private readonly changed: () => void,
  ) {
    checkpoints.listeners.add((keys) => keys.some((key) => key.startsWith(PREFIX)) && changed())
  }

  has(stage: string): boolean {
    return this.since(stage) !== undefined
  }

  since(stage: string): number | undefined {
    const asked = this.asked.get(stage)
    return (asked ? asked.pause : this.checkpoints.read<Pause>(PREFIX + stage))?.since
  }

  /** Holds here at once, and resolves once it is stored. The topic exists once the app has `opened`. */
  set(stages: readonly string[], paused: boolean, opened: Promise<unknown>): Promise<void> {
    const { env, checkpoints, asked } = this
    const now = env.clock.now()
    const entries = stages.map((stage) => ({ stage, pause: paused ? { since: this.since(stage) ?? now } : undefined }))
    for (const entry of entries) asked.set(entry.stage, entry)
    this.changed()

    // Under the app's lock, the transaction of a process that dies here is aborted by the next failover.
    const write = async () => {
      const outbox = env.log.outbox()
      for (const { stage, pause } of entries) checkpoints.write(outbox, PREFIX + stage, pause ?? null)
      const lock = await claimLock(env)
      await lock.commit({ outboxes: [outbox] }).catch(async (error) => {
        await sleep(env.retryClock, pauseFor(env)(1), env.signal)
        throw error
      })
    }
    const stored = this.storing.then(() => opened).then(() => (entries.length > 0 ? keepTrying(env, write) : undefined))
    this.storing = stored.catch(ignore)
    const settle = () => {
      for (const entry of entries) if (asked.get(entry.stage) === entry) asked.delete(entry.stage)
      this.changed()
    }
    stored.then(() => keepTrying(env, checkpoints.sync)).then(settle, () => env.signal.aborted || settle())
    return stored
  }

  /** Says at a start which sinks will write nothing. */
  warn(layout: Layout): void {
    for (const stage of layout.stages) {
      const since = stage.kind === 'sink' && sinkOf(stage) === stage.name ? this.since(stage.name) : undefined
      if (since === undefined) continue
      const message = `The sink "${stage.name}" has been paused since ${new Date(since).toISOString()}, and writes nothing until it is resumed.`
      this.env.report.warn('MR_PAUSED', message)
    }
  }
}
