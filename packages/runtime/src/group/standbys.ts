import { reasonOf, type TaskSpec } from '@millrace/core'
import { type Env, type Fitted, keepTrying } from '../base/env.ts'
import type { StandbyCopy } from '../base/storage.ts'
import { abortable, controller, deferred, ignore } from '../base/waiting.ts'
import { operatorsOf } from '../operators/task-state.ts'

/** Keeps the state of one task up to date, from changelogs that another process writes. */
class Standby {
  warm = false
  /** Resolves once every copy has caught up, or cannot. */
  readonly caughtUp: Promise<void>
  private readonly life: AbortController
  private readonly copies = new Set<Promise<StandbyCopy>>()

  constructor(parent: Env, { layout, topics }: Fitted, spec: TaskSpec, after: Promise<unknown> | undefined) {
    this.life = controller(parent.signal)
    const env = { ...parent, signal: this.life.signal }
    const following = operatorsOf(layout, spec).flatMap((node) => {
      const changelog = topics.get(layout.changelogOf(node) ?? '')
      if (!changelog || spec.partition >= changelog.partitions) return []
      const { log, clock, signal, storage } = env
      const reached = deferred()
      const follow = async () => {
        await after
        await keepTrying(env, async () => {
          const opening = storage.standby({
            log,
            clock,
            signal,
            name: node.name,
            changelog,
            partition: spec.partition,
            progress: ignore,
          })
          this.copies.add(opening)
          try {
            await (await opening).follow(reached.resolve)
          } finally {
            if (!signal.aborted) await this.release(opening)
          }
        })
      }
      follow().then(reached.resolve, reached.reject)
      return [reached.promise]
    })
    this.caughtUp = abortable(Promise.all(following), env.signal).then(
      () => {
        this.warm = true
      },
      (error) => {
        if (!env.signal.aborted)
          env.report.warn('MR_STANDBY', `The state of ${spec.id} cannot be kept ready here: ${reasonOf(error)}`)
      },
    )
  }

  /** Its copies stay open, so that a task which takes them over need not wait for them to be synced. */
  stop(): void {
    this.life.abort()
  }

  async close(): Promise<void> {
    this.stop()
    await Promise.all([...this.copies].map((opening) => this.release(opening)))
  }

  private async release(opening: Promise<StandbyCopy>): Promise<void> {
    if (this.copies.delete(opening)) await opening.then((copy) => copy.close()).catch(ignore)
  }
}

/** The standbys of a process, by task. */
export class Standbys {
  /** Called when the last one that was catching up has done so. */
  warmed = ignore
  private readonly standbys = new Map<string, Standby>()
  private readonly closing = new Set<Promise<void>>()

  constructor(private readonly env: Env) {}

  has(id: string): boolean {
    return this.standbys.has(id)
  }

  status(): { readonly id: string; readonly warm: boolean }[] {
    return Array.from(this.standbys, ([id, { warm }]) => ({ id, warm }))
  }

  /** Keeps these and no others. `after` gives what a new one must wait for, such as the end of that task here. */
  keep(
    fitted: Fitted,
    specs: readonly TaskSpec[],
    after: (id: string) => Promise<unknown> | undefined = () => undefined,
  ): void {
    const wanted = new Set(specs.map(({ id }) => id))
    for (const id of this.standbys.keys()) if (!wanted.has(id)) this.promote(id)()
    for (const spec of specs.filter(({ id }) => !this.has(id))) {
      const standby = new Standby(this.env, fitted, spec, after(spec.id))
      this.standbys.set(spec.id, standby)
      void standby.caughtUp.then(
        () => this.standbys.get(spec.id) === standby && this.status().every(({ warm }) => warm) && this.warmed(),
      )
    }
  }

  async caughtUp(): Promise<void> {
    await Promise.all([...this.standbys.values()].map(({ caughtUp }) => caughtUp))
  }

  /** Stops following for a task that is about to run here. The result is to be called once the task has its state open. */
  promote(id: string): () => void {
    const standby = this.standbys.get(id)
    this.standbys.delete(id)
    standby?.stop()
    return () => {
      const closing: Promise<void> | undefined = standby?.close().finally(() => this.closing.delete(closing!))
      if (closing) this.closing.add(closing)
    }
  }

  async close(): Promise<void> {
    for (const id of this.standbys.keys()) this.promote(id)()
    await Promise.all(this.closing)
  }
}
