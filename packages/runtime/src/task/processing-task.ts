import type { Position } from '@millrace/core'
import { inheritedCheckpoint } from '../commit/inheritance.ts'
import { Ownership } from '../commit/protocol.ts'
import { startingPoints } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import { Inputs, wantedBy } from '../input/inputs.ts'
import { Outputs } from '../output/outputs.ts'
import { abortable, Bell, deferred, ignore } from '../waiting.ts'
import { Operators } from './operators.ts'
import { ProcessingWork } from './processing-work.ts'
import { type Drain, type Draining, draining, type Task, Trimmer } from './task.ts'

interface PendingDrain extends Draining {
  ticks?: readonly number[]
  /** How many records the task had taken when it reached the ends. */
  read?: number
  /** The input has been read to its ends, and the clocks moved if that was asked for. */
  moved?: boolean
}

/** Any operators, state and topic sinks. A commit is a log transaction, and the next batches run while it is in flight. */
export class ProcessingTask implements Task {
  private readonly bell = new Bell()
  private readonly outputs: Outputs
  private readonly operators: Operators
  private readonly trimmer: Trimmer
  private readonly restored = deferred()
  private phase: 'starting' | 'restoring' | 'running' = 'starting'
  private ownership: Ownership | undefined
  private work: ProcessingWork | undefined
  private drains: PendingDrain[] = []
  private stopping = false
  private inFlight: Promise<void> | undefined
  private failure: { readonly error: unknown } | undefined
  /** Set while the commit interval runs. */
  private cancelInterval: (() => void) | undefined

  constructor(private readonly context: TaskContext) {
    this.outputs = new Outputs(context)
    this.operators = new Operators(context)
    this.trimmer = new Trimmer(context)
    context.signal.addEventListener('abort', this.bell.ring)
  }

  async run(): Promise<void> {
    const { app, signal } = this.context
    const { clock } = app.host
    const work = await this.takeOver()
    this.phase = 'running'
    for (;;) {
      this.check()
      if (this.stopping) for (const { pump } of work.inputs.sources) pump.stop()
      if (this.stopping && work.inputs.sources.every(({ pump }) => pump.ended)) break
      const blocked = this.inFlight !== undefined && work.full
      const worked = !blocked && (await work.step())
      this.check()
      const drained = this.drained(work)
      if (!this.inFlight) this.commitIfDue(work, drained)
      if (worked) await clock.yield()
      else await this.bell.until(clock, blocked ? Infinity : work.due(clock.now()))
    }
    await this.inFlight
    this.check()
    if (work.hasNews(clock.now(), true)) await this.commit(work, true)
    this.check()
    await abortable(this.trimmer.trim(), signal)
  }

  private check(): void {
    this.context.signal.throwIfAborted()
    if (this.failure) throw this.failure.error
  }

  private async takeOver(): Promise<ProcessingWork> {
    const { context, outputs, operators } = this
    this.ownership = await Ownership.take(context)
    const wanted = wantedBy(context)
    const saved = await inheritedCheckpoint(context, wanted)
    const starts = await startingPoints(context, wanted, saved)
    operators.check(saved)
    await context.checked()
    this.phase = 'restoring'
    await operators.restore(saved, outputs)
    this.restored.resolve()
    const inputs = new Inputs(context, wanted, starts, saved, outputs, this.bell.ring)
    this.work = new ProcessingWork(context, inputs, operators, outputs)
    return this.work
  }

  /** The drains that only wait for a commit. */
  private drained(work: ProcessingWork): PendingDrain[] {
    return this.drains.filter((drain) => {
      const { request } = drain
      drain.ticks ??= work.inputs.sources.map(({ pump }) => pump.ask(request.asked))
      if (!work.reached(request, drain.ticks)) return false
      drain.read ??= work.read
      if (!work.settled(drain.read)) return false
      if (drain.moved) return true
      const rolls = request.roll && work.roll()
      if (!rolls && !request.closeWindows && request.eventTime === undefined) return true
      if (request.closeWindows) work.closeWindows()
      if (request.eventTime !== undefined) work.moveClocks(request.eventTime)
      drain.moved = true
      drain.read = work.read
      this.bell.ring()
      return false
    })
  }

  private commitIfDue(work: ProcessingWork, drained: readonly PendingDrain[]): void {
    const urgent = drained.length > 0
    if (!urgent && this.cancelInterval && !work.full) return
    if (urgent) this.drains = this.drains.filter((drain) => !drained.includes(drain))
    const answer = () => {
      if (!this.failure) for (const drain of drained) drain.resolve()
    }
    if (work.hasNews(this.context.app.host.clock.now(), urgent)) void this.commit(work, urgent).then(answer)
    else answer()
  }

  /** Seals all that has been done in one synchronous step, and sends it. A failure is left for the loop to find. */
  private commit(work: ProcessingWork, urgent: boolean): Promise<void> {
    const { app, spec } = this.context
    const { clock, settings } = app.host
    const began = clock.now()
    const { outbox, tally, progress, positions, apply } = work.seal(began, urgent)
    this.cancelInterval?.()
    this.cancelInterval = clock.timer(settings.commitInterval, () => {
      this.cancelInterval = undefined
      this.bell.ring()
    })
    const committed = (written: Position[]) => {
      apply(written)
      work.inputs.readers.forEach((reader, index) => {
        reader.committed = positions[index]!.offset
      })
      this.trimmer.committed(positions)
      app.report.committed(spec.id, spec.stage.name, tally, clock.now() - began)
    }
    this.inFlight = this.ownership!.commit([outbox], progress, positions)
      .then(committed)
      .catch((error) => {
        this.failure = { error }
      })
      .then(() => {
        this.inFlight = undefined
        this.bell.ring()
      })
    return this.inFlight
  }

  stop(): void {
    this.stopping = true
    this.bell.ring()
  }

  drain(request: Drain): Promise<void> {
    const drain = draining(request)
    this.drains.push(drain)
    this.bell.ring()
    return drain.promise
  }

  wake = ignore

  async isInDoubt(): Promise<boolean> {
    return (await this.ownership?.isInDoubt()) ?? false
  }

  async close(): Promise<void> {
    this.cancelInterval?.()
    await this.operators.close()
  }

  async read(operator: string, store: string, key: string): Promise<unknown> {
    await this.restored.promise
    const step = [...this.operators.steps.values()].find(({ node }) => node.name === operator)
    return step?.state.committed(store, key)
  }

  status() {
    const inputs = this.work?.inputs
    const clocks = [...(inputs?.topics ?? []), ...(inputs?.sources ?? [])].flatMap(({ channels }) =>
      channels.map(({ progress }) => progress),
    )
    const time = Math.max(...clocks, ...(inputs?.links.map((link) => link.greatestProgress()) ?? []))
    return {
      phase: this.phase,
      inputs: inputs?.readers.map((reader) => reader.status()) ?? [],
      eventTime: time === -Infinity ? null : time,
      window: null,
      stores: this.operators.status(),
    }
  }

  memory(): number {
    const fetched = this.work?.inputs.readers.reduce((sum, reader) => sum + reader.bytes, 0) ?? 0
    return fetched + this.outputs.outbox.bytes + this.operators.sum('cacheBytes')
  }
}
