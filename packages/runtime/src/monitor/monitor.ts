// Shows the whole app from any of its processes. It asks the log and the other processes only when it is asked itself.
import { type Bounds, type Layout, MillraceError, placeOf, show, sleep, suggest } from '@millrace/core'
import type { Env } from '../base/env.ts'
import { Tally } from '../base/report.ts'
import type { Status } from '../base/status.ts'
import { deferred, ignore, within } from '../base/waiting.ts'
import type { ControlTopic } from '../checkpoint/control-topic.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { deadLetterTopics } from '../deploy/plan-topics.ts'
import type { Supervisor } from '../group/supervisor.ts'
import { CachedRequest } from './cached-request.ts'
import { DeadLetters } from './dead-letters.ts'
import { StateTimes, worstOf } from './health.ts'
import type { DeadLetterEntry, DeadLetterOverview, Health, MemberOverview, Overview, TaskOverview } from './overview.ts'
import type { Pauses } from './pauses.ts'
import { PeerRequests } from './peer-requests.ts'
import { RecentEvents } from './recent-events.ts'
import { type SampledRecord, type SampleOptions, type SampleRequest, sampleRequest, takeSample } from './sample.ts'
import { taskOverview } from './task-overview.ts'
import { type HealthOf, type ProcessReport, totalsOf } from './totals.ts'

/** How long the log and the other processes have to answer. */
const ANSWER_TIMEOUT = 3000
/** How long a pause waits for the writes that have begun. */
const LAST_WRITES = 2000

type Question = { readonly kind: 'report' | 'pauses' } | ({ readonly kind: 'sample' } & SampleRequest)

export interface MonitorParts {
  readonly env: Env
  readonly checkpoints: CheckpointStore
  readonly paused: Pauses
  status(): Status
  layout(): Layout
}

export class Monitor {
  private readonly env: Env
  private readonly recent: RecentEvents
  private readonly letters: DeadLetters
  private readonly stateTimes = new StateTimes()
  private readonly ends: CachedRequest<Map<string, Bounds>>
  private readonly others: CachedRequest<ProcessReport[]>
  private readonly letterTotals: CachedRequest<DeadLetterOverview[]>
  /** The last report from each address, so that the totals keep the work of a member that has fallen silent. */
  private lastHeard = new Map<string, ProcessReport>()
  private group: { readonly supervisor: Supervisor; readonly peers: PeerRequests<Question> } | undefined

  constructor(private readonly parts: MonitorParts) {
    const { env, layout } = parts
    this.env = env
    this.recent = new RecentEvents(env, (task) => this.group?.supervisor.runners.get(task)?.spec.stage.name ?? null)
    this.letters = new DeadLetters(env)
    this.ends = new CachedRequest(env, ANSWER_TIMEOUT, async () => {
      const inputs = layout().tasks.flatMap((task) => task.inputs)
      // An app with only custom sources needs the log all the same.
      const all = [{ topic: parts.checkpoints.topic, partition: 0 }, ...inputs]
      const places = [...new Map(all.map((place) => [placeOf(place), place])).values()]
      const bounds = await env.log.bounds(places)
      return new Map(places.map((place, index) => [placeOf(place), bounds[index]!]))
    })
    this.others = new CachedRequest(env, ANSWER_TIMEOUT + 500, () =>
      this.group!.peers.ask<ProcessReport>({ kind: 'report' }, ANSWER_TIMEOUT),
    )
    this.letterTotals = new CachedRequest(env, ANSWER_TIMEOUT, () =>
      Promise.all(deadLetterTopics(env.plan).map((topic) => this.letters.read(topic))),
    )
  }

  /** The app has been deployed, and this process is joining its group. */
  join(supervisor: Supervisor, control: ControlTopic): void {
    const answer = async (question: Question) => {
      if (question.kind === 'sample') return takeSample(this.env, question)
      return question.kind === 'report' ? this.ownReport(this.parts.status()) : this.syncPauses().then(() => null)
    }
    this.group = { supervisor, peers: new PeerRequests(this.env, supervisor, control, answer) }
  }

  /** Something has changed that the next overview must show. */
  forget(): void {
    for (const request of [this.ends, this.others, this.letterTotals]) request.forget()
  }

  async overview(): Promise<Overview> {
    const { env, group, stateTimes } = this
    if (group) await Promise.all([this.ends, this.others, this.letterTotals].map((request) => request.refresh()))
    const status = this.parts.status()
    const { app, now, startedAt } = status
    const layout = this.parts.layout()
    const reports = [this.ownReport(status), ...(env.signal.aborted ? [] : (this.others.last?.answer ?? []))]
    const members = membersOf(reports, env.signal.aborted ? [] : (group?.supervisor.assignment.others ?? []))
    // Two processes have a task while it moves, and the one that is still starting has nothing to tell.
    const reported = reports.flatMap(({ tasks }) => tasks).sort((a, b) => a.inputs.length - b.inputs.length)
    const byId = new Map(reported.map((task) => [task.id, task]))
    const { checkpoints, paused } = this.parts
    const { stallAfter } = env.settings
    const known = { checkpoints, paused, ends: this.ends, stateTimes, members, stallAfter, now }
    const tasks = group ? layout.tasks.map((spec) => taskOverview(spec, byId.get(spec.id), known)) : []

    const silent = members.flatMap(({ address, process }) => (process ? [] : (this.lastHeard.get(address) ?? [])))
    const counted = [
      ...reports,
      ...new Set(silent.filter((old) => reports.every(({ instance }) => instance !== old.instance))),
    ]
    this.lastHeard = new Map(counted.slice(1).map((report) => [report.address, report]))

    const own = this.processHealth(status)
    const healthOf: HealthOf = (thing, needed) => {
      const worst = own ?? worstOf(needed)
      const since = stateTimes.since(thing, worst?.state ?? 'healthy', now, startedAt)
      return worst ?? { state: 'healthy', cause: null, since }
    }
    return {
      app,
      now,
      health: healthOf('app', tasks),
      endsAt: this.ends.last?.at ?? null,
      members,
      tasks,
      ...totalsOf(layout, tasks, counted, healthOf),
      deadLetters: this.letterTotals.last?.answer ?? [],
    }
  }

  /** Resolves once every process that answers has read the stored pauses, and its writes have had a moment to end. */
  async spreadPauses(): Promise<void> {
    await Promise.all([this.syncPauses(), this.group!.peers.ask({ kind: 'pauses' }, ANSWER_TIMEOUT + LAST_WRITES)])
    this.forget()
  }

  async sample(step: string, options: SampleOptions | undefined): Promise<SampledRecord[]> {
    const request = sampleRequest(this.parts.layout(), step, options)
    const enough = deferred()
    const remote = this.group!.peers.ask<SampledRecord[]>(
      { kind: 'sample', ...request },
      request.waitMs + ANSWER_TIMEOUT,
    )
    void remote.then((answers) => answers.flat().length >= request.limit && enough.resolve())
    const own = await takeSample(this.env, request, enough)
    const all = own.length >= request.limit ? own : [...own, ...(await remote).flat()]
    return all.slice(0, request.limit)
  }

  async deadLetters(topic: string): Promise<DeadLetterEntry[]> {
    const known = deadLetterTopics(this.env.plan)
    if (!known.includes(topic)) {
      const help = suggest(String(topic), known) || ` It has ${known.map((name) => `"${name}"`).join(', ') || 'none'}.`
      throw new MillraceError('MR_NOT_FOUND', `"${this.env.plan.name}" has no dead-letter topic ${show(topic)}.${help}`)
    }
    await this.letterTotals.refresh()
    return this.letters.newest(topic)
  }

  private async syncPauses(): Promise<void> {
    const { retryClock, signal } = this.env
    await within(retryClock, ANSWER_TIMEOUT, this.parts.checkpoints.sync()).catch(ignore)
    const isWriting = () =>
      [...this.group!.supervisor.runners.values()].some(
        (runner) => runner.status().phase === 'paused' && runner.detail().busySince !== null,
      )
    for (let waited = 0; waited < LAST_WRITES && isWriting() && !signal.aborted; waited += 20)
      await sleep(retryClock, 20, signal)
  }

  private ownReport({ instance, phase, startedAt, memory, standbys, stages, tasks }: Status): ProcessReport {
    const { env, recent } = this
    const runners = this.group?.supervisor.runners
    const totals = this.parts.layout().stages.map((stage) => env.report.totalOf(stage))
    // A sink commits only when it rolls, so what is in its window is added to the committed totals.
    const steps = new Map(totals.map((total) => [total, new Tally()]))
    for (const [total, tally] of steps) for (const step of total.steps) tally.passed(...step)
    const own = tasks.map((task): TaskOverview => {
      const runner = runners!.get(task.id)!
      const detail = runner.detail()
      const pausedSince = runner.spec.stage.kind === 'sink' ? this.parts.paused.since(task.stage) : undefined
      for (const step of detail.steps) steps.get(env.report.totalOf(runner.spec.stage))?.passed(...step)
      const { eventTimes, operators } = detail
      const health = recent.healthOf(task, detail, pausedSince)
      const isWriting = (task.phase === 'running' || task.phase === 'paused') && detail.busySince !== null
      return { ...task, owner: instance, health, isWriting, eventTimes, operators }
    })
    return {
      ...{ instance, phase, startedAt, memory, standbys },
      address: env.address,
      tasks: own,
      stages: stages.map((stage, index) => ({
        ...stage,
        lastCommit: recent.commits.get(totals[index]!) ?? null,
        steps: Object.fromEntries(steps.get(totals[index]!)!.steps),
      })),
      problems: recent.problems(),
      writes: recent.writes,
    }
  }

  /** What keeps this process from speaking for the app's tasks. */
  private processHealth({ phase, failure, superseded, startedAt, now }: Status): Health | undefined {
    const since = this.stateTimes.since('process', `${phase} ${superseded}`, now)
    const { fault } = this.ends
    if (phase === 'failed') return { state: phase, cause: failure!.message, code: failure!.code, since }
    if (phase === 'stopped') return { state: phase, cause: 'This process has stopped.', since }
    if (superseded)
      return { state: 'superseded', cause: 'Another version of the app has taken over from this process.', since }
    if (fault)
      return {
        state: 'disconnected',
        cause: `${this.env.log.description} cannot be read. ${fault.cause}`,
        since: fault.since,
      }
    if (phase === 'stopping')
      return { state: phase, cause: 'This process is rolling its open windows, to stop.', since }
    if (this.group?.supervisor.rebalances) return undefined
    return {
      state: 'starting',
      cause: this.recent.startFailure ?? 'This process is joining the app.',
      since: startedAt,
    }
  }
}

/** The processes that answered, and those of the group's `others` that did not. */
function membersOf(
  reports: readonly ProcessReport[],
  others: readonly Pick<MemberOverview, 'address' | 'tasks'>[],
): MemberOverview[] {
  const silent = [...others]
  for (const { address, tasks } of reports.slice(1)) {
    // Several processes may have one address.
    const alike = silent.filter((member) => member.address === address)
    const member = alike.find((each) => tasks.some(({ id }) => each.tasks.includes(id))) ?? alike[0]
    if (member) silent.splice(silent.indexOf(member), 1)
  }
  return [
    ...reports.map(({ address, tasks, instance, phase, startedAt, memory, standbys }) => ({
      address,
      tasks: tasks.map(({ id }) => id),
      process: { instance, phase, startedAt, memory, standbys },
    })),
    ...silent.map(({ address, tasks }) => ({ address, tasks, process: null })),
  ]
}
