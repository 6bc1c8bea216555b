import {
  isRetryable,
  type Member,
  type Membership,
  MillraceError,
  type Stage,
  sleep,
  type TaskSpec,
} from '@millrace/core'
import type { App, Deployment } from '../context.ts'
import type { Announcer } from '../control/announcer.ts'
import { rediscover } from '../deploy/deploy.ts'
import { GlobalTables } from '../input/global-tables.ts'
import { abortable, coalesce, deferred, ignore, Occasion } from '../waiting.ts'
import { assign, heldTasks, type Offer, type Share } from './assignment.ts'
import { Seat } from './seat.ts'

/** Runs the tasks that the group gives this process, and follows changes of the topics. */
export class Supervisor implements Member {
  readonly instanceId: string
  readonly sessionTimeoutMs: number
  readonly seats = new Map<string, Seat>()
  /** Resolves once the first tasks have passed their checks. */
  readonly opened = deferred()
  globals: GlobalTables
  share: Share = { version: 1, tasks: [], others: [] }
  rebalances = 0
  /** Each change of this process's tasks. */
  readonly reassigned = new Occasion()
  private readonly membership: Membership
  private readonly leaving = new Map<string, Promise<void>>()
  private readonly awaited = new Set<string>()
  private closed = false
  private changing = false

  constructor(
    private readonly app: App,
    public deployment: Deployment,
    private readonly announcer: Announcer,
    private readonly paused: ReadonlySet<string>,
    readonly failed: (error: unknown) => void,
  ) {
    this.instanceId = app.host.instanceId
    this.sessionTimeoutMs = app.host.settings.sessionTimeout
    this.globals = new GlobalTables(app, deployment, announcer.send, failed)
    this.membership = app.host.log.join(app.plan.name, this)
    this.watch().catch((error) => !app.signal.aborted && failed(error))
  }

  subscription() {
    const { layout } = this.deployment
    const { address, storage } = this.app.host
    const offer: Offer = {
      version: 1,
      address,
      running: [...this.share.tasks],
      held: heldTasks(layout, storage.held()),
    }
    const topics = layout.stages.flatMap((stage) =>
      stage.kind === 'processing' ? stage.entries.flatMap(layout.topicsOf) : [],
    )
    return { topics: [...new Set(topics.map(({ name }) => name))], data: JSON.stringify(offer) }
  }

  assign(members: ReadonlyMap<string, string>) {
    return assign(this.deployment.layout, new Map([...members].map(([id, data]) => [id, this.parse<Offer>(data)])))
  }

  assigned(data: string): void {
    if (this.closed) return
    this.share = data === '' ? { version: 1, tasks: [], others: [] } : this.parse<Share>(data)
    if (this.rebalances++ === 0) for (const id of this.share.tasks) this.awaited.add(id)
    this.app.report.emit({ type: 'assigned', tasks: this.share.tasks })
    this.arrange()
    const known = new Set(this.deployment.layout.tasks.map(({ id }) => id))
    if (this.share.tasks.some((id) => !known.has(id))) this.refresh().catch(ignore)
  }

  seatsOf(stage: Pick<Stage, 'kind' | 'name'>): Seat[] {
    return [...this.seats.values()].filter(
      ({ options: { spec } }) => spec.stage.kind === stage.kind && spec.stage.name === stage.name,
    )
  }

  /** Looks for new partitions and topics. If there are any, every task commits and starts again on the new layout. */
  readonly refresh = coalesce(async () => {
    const { app } = this
    try {
      const next = await abortable(rediscover(app, this.deployment), app.signal)
      if (next === this.deployment || this.closed) return
      this.changing = true
      await this.stop([...this.seats.values()])
      await this.globals.close()
      this.deployment = next
      this.changing = false
      if (this.closed) return
      this.globals = new GlobalTables(app, next, this.announcer.send, this.failed)
      this.arrange()
      this.membership.rejoin()
    } catch (error) {
      if (!isRetryable(error) && !app.signal.aborted) this.failed(error)
      throw error
    }
  })

  async stop(seats: readonly Seat[]): Promise<void> {
    for (const seat of seats) seat.stop()
    await Promise.all(seats.map((seat) => seat.ended))
    for (const seat of seats)
      if (this.seats.get(seat.options.spec.id) === seat && this.changing) this.seats.delete(seat.options.spec.id)
  }

  /** Takes on no more tasks. */
  close(): void {
    this.closed = true
  }

  /** The app's signal has aborted. */
  async leave(): Promise<void> {
    await Promise.all([...[...this.seats.values()].map((seat) => seat.ended), ...this.leaving.values()])
    await this.globals.close()
    await this.membership.leave()
  }

  private parse<T>(data: string): T {
    const content = data.startsWith('{') ? JSON.parse(data) : undefined
    if (content?.version === 1) return content
    if (content?.version > 1) {
      const reason = `the group "${this.app.plan.name}" has a member that speaks format ${content.version}, and this version of millrace reads format 1. Upgrade millrace.`
      throw new MillraceError('MR_FORMAT_VERSION', reason)
    }
    const reason = `the group "${this.app.plan.name}" has a member that is not millrace. Stop it, or give the app another name.`
    throw new MillraceError('MR_GROUP_ACTIVE', reason)
  }

  /** A task that has moved is dropped, not stopped: its new owner is fencing it at this moment. */
  private arrange(): void {
    const { tasks } = this.deployment.layout
    for (const [id, seat] of this.seats) {
      if (this.share.tasks.includes(id)) continue
      seat.drop()
      this.seats.delete(id)
      this.leaving.set(id, seat.ended)
    }
    for (const spec of this.changing ? [] : tasks) {
      if (this.share.tasks.includes(spec.id) && !this.seats.has(spec.id)) this.seats.set(spec.id, this.seat(spec))
    }
    for (const id of [...this.awaited, '']) if (!this.seats.has(id)) this.arrived(id)
    this.reassigned.happen()
  }

  private arrived(id: string): void {
    this.awaited.delete(id)
    if (this.awaited.size === 0 && this.rebalances > 0 && !this.app.signal.aborted) this.opened.resolve()
  }

  private seat(spec: TaskSpec): Seat {
    const { app, deployment, globals } = this
    const options = {
      ...deployment,
      app,
      spec,
      globals,
      share: () => app.host.settings.memory / Math.max(1, this.seats.size),
      paused: () => this.paused.has(spec.stage.name),
      checked: () => this.opened.promise.then(() => app.host.clock.yield()),
      arrived: () => this.arrived(spec.id),
      confirm: async () => {
        await this.refresh().catch(ignore)
        await this.membership.confirm()
      },
      fail: this.failed,
    }
    return new Seat(options, this.leaving.get(spec.id))
  }

  private async watch(): Promise<void> {
    const { host, signal } = this.app
    for (;;) {
      await sleep(host.clock, host.settings.discoveryInterval, signal)
      if (signal.aborted || this.closed) return
      await this.refresh().catch(ignore)
    }
  }
}
