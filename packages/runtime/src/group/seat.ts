import { hasCode, isRetryable, sleep } from '@millrace/core'
import type { TaskContext } from '../context.ts'
import { describeError } from '../report.ts'
import { SinkStageTask } from '../sink/sink-task.ts'
import type { TaskStatus } from '../status.ts'
import { ProcessingTask } from '../task/processing-task.ts'
import type { Task } from '../task/task.ts'
import { abortable, backoff, controller, ignore, Occasion } from '../waiting.ts'

/** A task that ran this long before it failed starts again from the shortest pause. */
const HEALTHY = 30_000

export interface SeatOptions extends Omit<TaskContext, 'signal'> {
  /** Resolves once this process is known to own what it was last assigned. It may drop the seat. */
  confirm(): Promise<void>
  /** Called when the task has passed its checks, or met a passing failure. */
  arrived(): void
  fail(error: unknown): void
}

/** Keeps one task running in this process: after a passing failure it drops all of it, and takes it over afresh. */
export class Seat {
  /** Resolves when the task has stopped, failed or been dropped, and is closed. */
  readonly ended: Promise<void>
  task: Task | undefined
  private readonly life: AbortController
  private stopping = false
  private readonly changed = new Occasion()

  constructor(
    readonly options: SeatOptions,
    predecessor: Promise<void> | undefined,
  ) {
    this.life = controller(options.app.signal)
    this.ended = this.keep(predecessor).finally(() => {
      this.life.abort()
      options.arrived()
      this.become(undefined)
    })
  }

  /** Commits what is open. A task that is not at work has nothing open. */
  stop(): void {
    this.stopping = true
    const phase = this.task?.status().phase
    if (phase === 'running' || phase === 'paused') this.task!.stop()
    else this.drop()
  }

  /** Commits nothing more. */
  drop(): void {
    this.life.abort()
  }

  /** Asks the task, and its successors if it fails first. Undefined if it leaves this process. */
  async ask<T>(question: (task: Task) => Promise<T>): Promise<{ readonly answer: T } | undefined> {
    while (!this.life.signal.aborted) {
      const result = await this.changed.before(this.task && question(this.task))
      if (result) return result
    }
    return undefined
  }

  status(): TaskStatus {
    const { id, stage, partition } = this.options.spec
    const idle = {
      phase: this.life.signal.aborted ? ('stopped' as const) : ('retrying' as const),
      inputs: [],
      eventTime: null,
      window: null,
      stores: [],
    }
    return { id, stage: stage.name, partition, ...(this.task?.status() ?? idle) }
  }

  private become(task: Task | undefined): void {
    this.task = task
    this.changed.happen()
  }

  private async keep(predecessor: Promise<void> | undefined): Promise<void> {
    const { app, spec } = this.options
    const { signal } = this.life
    await predecessor
    for (let failures = 0; !signal.aborted; ) {
      const began = app.patience.now()
      const failure = await this.once()
      if (!failure || signal.aborted) return
      if (!failure.passing) return this.options.fail(failure.error)
      if (this.stopping) {
        const message = `"${spec.stage.name}" could not commit as it stopped, and leaves that work to the next start: ${describeError(failure.error).message}`
        return app.report.warn('MR_STOP_INCOMPLETE', message)
      }
      failures = app.patience.now() - began > HEALTHY ? 1 : failures + 1
      const delayMs = backoff(failures)
      this.options.arrived()
      app.report.retrying(spec.id)(failure.error, delayMs)
      await sleep(app.patience, delayMs, signal)
      await abortable(this.options.confirm(), signal).catch(ignore)
    }
  }

  private async once(): Promise<{ readonly error: unknown; readonly passing: boolean } | undefined> {
    const owner = controller(this.life.signal)
    const { signal } = owner
    let checked = false
    const context: TaskContext = {
      ...this.options,
      signal,
      checked: () => {
        checked = true
        this.options.arrived()
        return abortable(this.options.checked(), signal)
      },
    }
    const task = context.spec.stage.kind === 'sink' ? new SinkStageTask(context) : new ProcessingTask(context)
    this.become(task)
    try {
      await task.run()
      return undefined
    } catch (error) {
      // The takeover explains these two, if they are more than a sign that the task has moved.
      const moved = checked && (hasCode(error, 'MR_OFFSET_RANGE') || hasCode(error, 'MR_TOPIC_MISSING'))
      const passing =
        signal.aborted || moved || isRetryable(error) || hasCode(error, 'MR_FENCED') || (await task.isInDoubt())
      return { error, passing }
    } finally {
      owner.abort()
      this.become(undefined)
      await task.close().catch(ignore)
    }
  }
}
