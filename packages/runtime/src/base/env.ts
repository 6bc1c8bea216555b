import { type Clock, type Layout, type Plan, retry, type TopicInfo } from '@millrace/core'
import type { Host } from './host.ts'
import { Report } from './report.ts'
import { Skips } from './skips.ts'
import { abortable } from './waiting.ts'

/** What every part of the runtime may use: the host's services, the plan, and a way to report. */
export interface Env extends Omit<Host, 'retryClock' | 'close'> {
  readonly plan: Plan
  readonly retryClock: Clock
  readonly report: Report
  readonly skips: Skips
  /** Aborts when the work that has this `Env` ends: the whole app's, or one task's. */
  readonly signal: AbortSignal
  /** A number greater than any before it, to tell which of two things in this process came first. */
  tick(): number
}

/** A plan fitted to the topics as they are now. */
export interface Fitted {
  readonly layout: Layout
  readonly topics: ReadonlyMap<string, TopicInfo>
}

export function envOf(plan: Plan, host: Host, signal: AbortSignal): Env {
  let ticks = 0
  const report = new Report(host, plan.settings.reword)
  return {
    ...host,
    plan,
    signal,
    report,
    skips: new Skips(),
    retryClock: host.retryClock ?? host.clock,
    tick: () => ++ticks,
  }
}

/** Tries `work` until it gets through or `env` ends. With a `label`, each pause is reported under that name. */
export const keepTrying = <T>({ retryClock: clock, signal, report }: Env, work: () => Promise<T>, label?: string) =>
  retry(() => abortable(work(), signal), { clock, signal, retrying: label ? report.retrying(label) : undefined })
