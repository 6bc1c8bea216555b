// Shows the whole app from any of its processes. It asks the log and the other processes only when it is asked itself.
import {
  type Bounds,
  type Layout,
  MillraceError,
  show,
  sleep,
  suggest,
  type TaskSpec,
  type TopicPartition,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import { placeOf } from '../base/place.ts'
import { Tally } from '../base/report.ts'
import type { InputStatus, Status } from '../base/status.ts'
import { deferred, ignore, within } from '../base/waiting.ts'
import type { ControlTopic } from '../checkpoint/control-topic.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { deadLetterTopics } from '../deploy/plan-topics.ts'
import type { Supervisor } from '../group/supervisor.ts'
import { DeadLetters } from './dead-letters.ts'
import { Sightings, seconds, worstOf } from './health.ts'
import { Journal } from './journal.ts'
import type { DeadLetterEntry, DeadLetterOverview, Health, MemberOverview, Overview, TaskOverview } from './overview.ts'
import type { Pauses } from './pauses.ts'
import { Probe } from './probe.ts'
import { RollCall } from './roll-call.ts'
import { type SampledRecord, type SampleOptions, type SampleRequest, sampleRequest, takeSample } from './sample.ts'
import { type Account, type Judge, totalsOf } from './totals.ts'

/** How long the log and the other processes have to answer. */
const PATIENCE = 3000
/** How long a pause waits for the writes that have begun. */
const LAST_WRITES = 2000

type Question = { readonly kind: 'account' | 'pauses' } | ({ readonly kind: 'sample' } & SampleRequest)

export interface MonitorParts {
  readonly env: Env
  readonly checkpoints: CheckpointStore
  readonly paused: Pauses
  status(): Status
  layout(): Layout
}

export class Monitor {
  private readonly env: Env
  private readonly journal: Journal
  private readonly letters: DeadLetters
  private readonly sightings = new Sightings()
  private readonly ends: Probe<Map<string, Bounds>>
  private readonly others: Probe<Account[]>
  private readonly letterTotals: Probe<DeadLetterOverview[]>
  /** The last account from each address, so that the totals keep the work of a member that has fallen silent. */
  private lastHeard = new Map<string, Account>()
  private group: { readonly supervisor: Supervisor; readonly rollCall: RollCall<Question> } | undefined

  constructor(private readonly parts: MonitorParts) {
    const { env, layout } = parts
    this.env = env
    this.journal = new Journal(env, (task) => this.group?.supervisor.runners.get(task)?.spec.stage.name ?? null)
    this.letters = new DeadLetters(env)
    this.ends = new Probe(env, PATIENCE, async () => {
      const inputs = layout().tasks.flatMap((task) => task.inputs)
      // An app with only custom sources needs the log all the same.
      const all = [{ topic: parts.checkpoints.topic, partition: 0 }, ...inputs]
      const places = [...new Map(all.map((place) => [placeOf(place), place])).values()]
      const bounds = await env.log.bounds(places)
      return new Map(places.map((place, index) => [placeOf(place), bounds[index]!]))
    })
    this.others = new Probe(env, PATIENCE + 500, () => this.group!.rollCall.ask<Account>({ kind: 'account' }, PATIENCE))
    this.letterTotals = new Probe(env, PATIENCE, () =>
      Promise.all(deadLetterTopics(env.plan).map((topic) => this.letters.read(topic))),
    )
  }

  /** The app has been deployed, and this process is joining its group. */
  join(supervisor: Supervisor, control: ControlTopic): void {
    const answer = async (question: Question) => {
      if (question.kind === 'sample') return takeSample(this.env, question)
      return question.kind === 'account' ? this.account(this.parts.status()) : this.heedPauses().then(() => null)
    }
    this.group = { supervisor, rollCall: new RollCall(this.env, supervisor, control, answer) }
  }

  /** Something has changed that the next overview must show. */
  forget(): void {
    for (const probe of [this.ends, this.others, this.letterTotals]) probe.forget()
  }

  async overview(): Promise<Overview> {
    const { env, group, sightings } = this
    if (group) await Promise.all([this.ends, this.others, this.letterTotals].map((probe) => probe.refresh()))
    const status = this.parts.status()
    const { app, now, startedAt } = status
    const layout = this.parts.layout()
    const accounts = [this.account(status), ...(env.signal.aborted ? [] : (this.others.last?.answer ?? []))]
    const members = this.membersOf(accounts)
    // Two processes have a task while it moves, and the one that is still starting has nothing to tell.
    const reported = accounts.flatMap(({ tasks }) => tasks).sort((a, b) => a.inputs.length - b.inputs.length)
    const byId = new Map(reported.map((task) => [task.id, task]))
    const tasks = group ? layout.tasks.map((spec) => this.taskOf(spec, byId.get(spec.id), members, now)) : []

    const silent = members.flatMap(({ address, process }) => (process ? [] : (this.lastHeard.get(address) ?? [])))
    const counted = [
      ...accounts,
      ...new Set(silent.filter((old) => accounts.every(({ instance }) => instance !== old.instance))),
    ]
    this.lastHeard = new Map(counted.slice(1).map((account) => [account.address, account]))

    const own = this.processHealth(status)
    const judge: Judge = (thing, needed) => {
      const worst = own ?? worstOf(needed)
      const since = sightings.since(thing, worst?.state ?? 'healthy', now, startedAt)
      return worst ?? { state: 'healthy', cause: null, since }
    }
    return {
      app,
      now,
      health: judge('app', tasks),
      endsAt: this.ends.last?.at ?? null,
      members,
      tasks,
      ...totalsOf(layout, tasks, counted, judge),
      deadLetters: this.letterTotals.last?.answer ?? [],
    }
  }

  /** Resolves once every process that answers has read the stored pauses, and its writes have had a moment to end. */
  async spreadPauses(): Promise<void> {
    await Promise.all([this.heedPauses(), this.group!.rollCall.ask({ kind: 'pauses' }, PATIENCE + LAST_WRITES)])
    this.forget()
  }

  async sample(step: string, options: SampleOptions | undefined): Promise<SampledRecord[]> {
    const request = sampleRequest(this.parts.layout(), step, options)
    const enough = deferred()
    const remote = this.group!.rollCall.ask<SampledRecord[]>({ kind: 'sample', ...request }, request.waitMs + PATIENCE)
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

  private async heedPauses(): Promise<void> {
    const { retryClock, signal } = this.env
    await within(retryClock, PATIENCE, this.parts.checkpoints.sync()).catch(ignore)
    const isWriting = () =>
      [...this.group!.supervisor.runners.values()].some(
        (runner) => runner.status().phase === 'paused' && runner.detail().busySince !== null,
      )
    for (let waited = 0; waited < LAST_WRITES && isWriting() && !signal.aborted; waited += 20)
      await sleep(retryClock, 20, signal)
  }

  private account({ instance, phase, startedAt, memory, standbys, stages, tasks }: Status): Account {
    const { env, journal } = this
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
      const health = journal.healthOf(task, detail, pausedSince)
      const isWriting = (task.phase === 'running' || task.phase === 'paused') && detail.busySince !== null
      return { ...task, owner: instance, health, isWriting, eventTimes, operators }
    })
    return {
      ...{ instance, phase, startedAt, memory, standbys },
      address: env.address,
      tasks: own,
      stages: stages.map((stage, index) => ({
        ...stage,
        lastCommit: journal.commits.get(totals[index]!) ?? null,
        steps: Object.fromEntries(steps.get(totals[index]!)!.steps),
      })),
      problems: journal.problems(),
      writes: journal.writes,
    }
  }

  /** Those that answered, and those that the group has and that did not. */
  private membersOf(accounts: readonly Account[]): MemberOverview[] {
    const silent = [...(this.env.signal.aborted ? [] : (this.group?.supervisor.assignment.others ?? []))]
    for (const { address, tasks } of accounts.slice(1)) {
      // Several processes may have one address.
      const alike = silent.filter((member) => member.address === address)
      const member = alike.find((each) => tasks.some(({ id }) => each.tasks.includes(id))) ?? alike[0]
      if (member) silent.splice(silent.indexOf(member), 1)
    }
    return [
      ...accounts.map(({ address, tasks, instance, phase, startedAt, memory, standbys }) => ({
        address,
        tasks: tasks.map(({ id }) => id),
        process: { instance, phase, startedAt, memory, standbys },
      })),
      ...silent.map(({ address, tasks }) => ({ address, tasks, process: null })),
    ]
  }

  /** What keeps this process from speaking for the app's tasks. */
  private processHealth({ phase, failure, superseded, startedAt, now }: Status): Health | undefined {
    const since = this.sightings.since('process', `${phase} ${superseded}`, now)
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
      cause: this.journal.startFailure ?? 'This process is joining the app.',
      since: startedAt,
    }
  }

  /** A task as its owner reports it, or else as its checkpoint has it, against the log's ends. */
  private taskOf(spec: TaskSpec, reported: TaskOverview | undefined, members: readonly MemberOverview[], now: number) {
    const { id, stage, partition } = spec
    const { checkpoints, paused } = this.parts
    const task: TaskOverview = reported ?? {
      ...{ id, stage: stage.name, partition, phase: 'stopped', owner: null, eventTime: null, window: null },
      ...{ inputs: [], stores: [], eventTimes: [], operators: [], isWriting: false },
      health: { state: 'unowned', cause: unownedCause(id, members), since: now },
    }
    const unownedSince = this.sightings.since(`owner ${id}`, String(reported !== undefined), now)
    // What such a task holds in memory may have to be read again.
    const standsStill = task.health.state === 'retrying' || task.health.state === 'stalled' || task.phase === 'stopped'
    const bounds = spec.inputs.map((place) => this.ends.last?.answer.get(placeOf(place)))
    const inputs = spec.inputs.map((place, index): InputStatus => {
      const isHere = (input: TopicPartition) => placeOf(input) === placeOf(place)
      const { start = 0, end = 0 } = bounds[index] ?? {}
      const live = task.inputs.find(isHere)
      const committed = live?.committed ?? checkpoints.checkpoint(id)?.inputs.find(isHere)?.offset ?? start
      const position = live && !standsStill ? live.position : committed
      return { ...place, position, committed, end: Math.max(end, live?.end ?? 0, position) }
    })

    const pausedSince = stage.kind === 'sink' ? paused.since(stage.name) : undefined
    const unread = inputs.findIndex(({ position, end }) => position < end)
    const waits = unread >= 0 && task.health.state === 'healthy' && !this.ends.fault
    const waitsSince = this.sightings.since(
      `position ${id}`,
      waits ? inputs.map(({ position }) => position).join() : '',
      now,
    )
    let { health } = task
    if (!reported)
      health =
        pausedSince === undefined
          ? { ...health, since: unownedSince }
          : { ...health, state: 'paused', since: pausedSince }
    else if (waits && now - waitsSince >= this.env.settings.stallAfter)
      health = {
        state: 'stalled',
        cause: stuckCause(inputs[unread]!, bounds[unread], now - waitsSince),
        since: waitsSince,
      }
    return { ...task, inputs, health, window: standsStill ? null : task.window }
  }
}

function unownedCause(id: string, members: readonly MemberOverview[]): string {
  const member = members.find(({ tasks }) => tasks.includes(id))
  return member ? `Its process, ${member.address}, does not answer.` : 'No process runs it.'
}

function stuckCause({ topic, partition, position }: InputStatus, bounds: Bounds | undefined, ms: number): string {
  const why = bounds && bounds.stable <= position ? " A producer's open transaction hides what follows." : ''
  return `It has not got past ${topic}[${partition}]@${position} in ${seconds(ms)}.${why}`
}
