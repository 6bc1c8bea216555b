// What has lately happened in this process, kept from its events, and the health of its tasks that follows from that.
import type { Env } from '../base/env.ts'
import type { Tally } from '../base/report.ts'
import type { PipelineEvent, TaskDetail, TaskStatus } from '../base/status.ts'
import { kindOfTask } from '../checkpoint/format.ts'
import { StateTimes, seconds } from './health.ts'
import { sum } from './lag.ts'
import type { Health, HealthState, Problem, Write } from './overview.ts'

export const KEPT = 30
const LONGEST_MESSAGE = 1000
/** Failures that are further apart are two outages. */
const OUTAGE_GAP = 120_000
/** These say nothing about a sink's target. */
const OF_THE_LOG = /^MR_(FENCED|COMMIT_UNKNOWN|PLAN_CHANGED|KAFKA|OFFSET_RANGE|TOPIC_MISSING)/

type EventOf<Type> = PipelineEvent & { readonly type: Type }

/** What messages have in common that differ only in their numbers and values. */
export const patternOf = (message: string): string =>
  message
    .replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, '"')
    .replace(/[\da-f-]*\d[\da-f-]*/g, '0')
    .slice(0, 120)

export const keyOfProblem = ({ type, stage, code, message }: Omit<Problem, 'count' | 'firstAt' | 'lastAt'>): string =>
  [type, stage, type === 'skipped' ? '' : code + patternOf(message)].join('\n')

export class RecentEvents {
  /** The latest first. */
  readonly writes: Write[] = []
  /** By the totals of the stage, which outlast a change of the layout. */
  readonly commits = new WeakMap<Tally, { readonly at: number; readonly ms: number }>()
  /** The latest last. */
  private readonly grouped = new Map<string, Problem>()
  /** By task, until it has got something done again. */
  private readonly outages = new Map<string, { readonly since: number; readonly failure?: EventOf<'retrying'> }>()
  private readonly committedAt = new Map<string, number>()
  private readonly backfills = new Map<string, EventOf<'backfilling'>>()
  /** By task: what it wrote, until the roll that says why has been reported. */
  private readonly unexplained = new Map<string, { trigger?: string | undefined }[]>()
  private readonly stateTimes = new StateTimes()

  constructor(
    private readonly env: Env,
    private readonly stageOf: (task: string) => string | null,
  ) {
    env.report.events.subscribe((event) => this.note(event))
  }

  /** Events of skipped records are thinned out, so their number comes from the stage's counter. */
  problems(): Problem[] {
    const { report } = this.env
    const skipped = (name: string) =>
      sum((['processing', 'sink'] as const).map((kind) => report.totalOf({ kind, name }).counters.get('skipped') ?? 0))
    return [...this.grouped.values()].map((problem) =>
      problem.type === 'skipped' && problem.stage ? { ...problem, count: skipped(problem.stage) } : problem,
    )
  }

  /** Why the start has not got through yet. */
  get startFailure(): string | undefined {
    return this.outages.get('start')?.failure?.message
  }

  healthOf(task: TaskStatus, detail: TaskDetail, pausedSince: number | undefined): Health {
    const { id, phase } = task
    const now = this.env.clock.now()
    const seen = (state: HealthState, cause: string | null, since?: number): Health => {
      const noticed = this.stateTimes.since(id, state, now)
      const code = state === 'retrying' || state === 'stalled' ? this.outages.get(id)?.failure?.code : undefined
      return { state, cause, code, since: since ?? noticed }
    }
    if (pausedSince !== undefined) {
      const isWriting = phase === 'paused' && detail.busySince !== null
      const cause = isWriting ? 'A write that began before the pause has not ended.' : 'It waits to be resumed.'
      return seen('paused', cause, pausedSince)
    }
    if (phase === 'stopped') return seen('unowned', 'Its process has stopped it.')
    const isSink = kindOfTask(id) === 'sink'
    if (phase === 'restoring' && !isSink) {
      const left = task.stores.reduce((sum, store) => sum + store.restoreRemaining, 0)
      return seen('restoring', left > 0 ? `${left} changelog records are left to read.` : 'Its state is being opened.')
    }

    if (this.hasRecovered(task, detail)) this.outages.delete(id)
    const { since, failure } = this.outages.get(id) ?? {}
    const busySince = Math.max(detail.busySince ?? now, this.committedAt.get(id) ?? -Infinity)
    if (now - busySince >= this.env.settings.stallAfter) {
      this.outages.set(id, { since: since ?? busySince, ...(failure && { failure }) })
      const call = phase !== 'running' ? 'Its start' : isSink ? 'A write' : 'A batch'
      const before = failure ? ` The last try failed: ${failure.message}` : ''
      return seen('stalled', `${call} has not ended after ${seconds(now - busySince)}.${before}`, since ?? busySince)
    }
    if (failure) return seen('retrying', failure.message.slice(0, LONGEST_MESSAGE), since)
    if (phase !== 'running') return seen('starting', 'It is being taken over.')
    if (!detail.backfilling) return seen('healthy', null)
    const { targets, done = 0, total = 0 } = this.backfills.get(id) ?? {}
    const progress = total > 0 ? `: ${done} of ${total} offsets` : ''
    return seen('rebuilding', `History is on its way to ${targets?.join(', ') ?? 'new or rebuilt steps'}${progress}.`)
  }

  /** A task that restarts is running again at once, which does not show that what failed now works. */
  private hasRecovered({ id, phase, inputs, window }: TaskStatus, detail: TaskDetail): boolean {
    if (phase !== 'running' || detail.busySince !== null) return false
    const { failure } = this.outages.get(id) ?? {}
    if (!failure || !detail.failedAtWork) return true
    if (detail.awaitsSource || inputs.some(({ position, end }) => position < end)) return false
    return window === null || OF_THE_LOG.test(failure.code)
  }

  private note(event: PipelineEvent): void {
    switch (event.type) {
      case 'committed': {
        this.committedAt.set(event.task, event.at)
        if (event.read + event.written === 0) break
        this.outages.delete(event.task)
        const kind = kindOfTask(event.task) === 'sink' ? 'sink' : 'processing'
        this.commits.set(this.env.report.totalOf({ kind, name: event.stage }), { at: event.at, ms: event.ms })
        break
      }
      case 'retrying': {
        const last = this.outages.get(event.task)
        const goesOn = last && event.at - (last.failure?.at ?? event.at) < OUTAGE_GAP
        this.outages.set(event.task, { since: goesOn ? last.since : event.at, failure: event })
        this.group('retrying', this.stageOf(event.task), event)
        break
      }
      case 'backfilling':
        this.backfills.set(event.task, event)
        break
      case 'wrote': {
        const { at, sink, name, records, bytes, task } = event
        const earlier = this.unexplained.get(task)?.slice(0, KEPT) ?? []
        this.unexplained.set(task, [this.keep({ at, sink, name, records, bytes }), ...earlier])
        break
      }
      case 'rolled': {
        const { at, sink, records, bytes, trigger, task } = event
        // A sink of one's own need not say what it wrote.
        const writes = this.unexplained.get(task) ?? [this.keep({ at, sink, name: sink, records, bytes })]
        for (const write of writes) write.trigger = trigger
        this.unexplained.delete(task)
        break
      }
      case 'rejected':
        if (event.action === 'skip') this.group('skipped', this.stageOf(event.task), event)
        break
      case 'warning':
      case 'failed':
        this.group(event.type, null, event)
    }
  }

  private keep(write: Write): { trigger?: string | undefined } {
    if (this.writes.unshift(write) > KEPT) this.writes.pop()
    return write
  }

  private group(
    type: Problem['type'],
    stage: string | null,
    event: EventOf<'retrying' | 'rejected' | 'warning' | 'failed'>,
  ) {
    const { grouped } = this
    const problem = { type, stage, code: event.code, message: event.message.slice(0, LONGEST_MESSAGE) }
    const key = keyOfProblem(problem)
    const { count = 0, firstAt = event.at } = grouped.get(key) ?? {}
    grouped.delete(key)
    grouped.set(key, { ...problem, count: count + 1, firstAt, lastAt: event.at })
    if (grouped.size > KEPT) grouped.delete(grouped.keys().next().value!)
  }
}
