// Event time across an internal topic. Each upstream task reports its watermark in its checkpoint, and a reader combines
// the reports of all of them.

import type { Timeline } from '../base/record-batch.ts'
import { savedTime, timeOf, type WatermarkReport } from '../checkpoint/format.ts'
import { combinedWatermark, type EventTime, leastHold } from './watermark.ts'

/** What is known of one input of an upstream task. Each `end` was asked for after the checkpoint had been read. */
export type UpstreamInput =
  | { readonly kind: 'topic'; readonly offset: number; readonly end: number }
  /** `hold` is what the task had taken from further upstream, and `time` what it would be told now. */
  | {
      readonly kind: 'internal'
      readonly offset: number
      readonly end: number
      readonly hold: number
      readonly time: EventTime
    }
  /** No offset tells whether a custom source has more, so its task repeats its report, and an old one does not count. */
  | { readonly kind: 'source'; readonly reportIsRecent: boolean }

export interface UpstreamTask {
  /** Undefined until it has committed one. */
  readonly report: WatermarkReport | undefined
  /** Only needed if the report says that it is idle. */
  readonly inputs: readonly UpstreamInput[]
}

export interface UpstreamTime extends EventTime {
  /** The least watermark of any upstream task, idle or not. */
  readonly least: number
}

/** The report of a task whose last batch had this timeline. */
export function reportOf(timeline: Timeline | undefined, busy: boolean): WatermarkReport {
  const idle = !busy && timeline?.idle === true
  return {
    watermark: savedTime(timeline?.at.at(-1) ?? -Infinity),
    idle: idle || undefined,
    hold: idle && timeline.hold < Infinity ? savedTime(timeline.hold) : undefined,
    busy: busy || undefined,
  }
}

export const holdOf = (saved: WatermarkReport['hold']): number => (saved === undefined ? Infinity : timeOf(saved))

function staysQuiet(input: UpstreamInput): boolean {
  if (input.kind === 'source') return input.reportIsRecent
  if (input.offset < input.end) return false
  return input.kind === 'topic' || (input.time.idle && input.hold <= input.time.hold)
}

/** A claim to be idle counts only while every input of that task is still quiet. */
export function combineUpstream(tasks: readonly UpstreamTask[]): UpstreamTime {
  const times = tasks.map(({ report, inputs }) => ({
    watermark: timeOf(report?.watermark),
    idle: report?.idle === true && inputs.every(staysQuiet),
    hold: holdOf(report?.hold),
  }))
  return {
    watermark: combinedWatermark(times),
    idle: times.every(({ idle }) => idle),
    hold: leastHold(times),
    least: times.reduce((least, { watermark }) => Math.min(least, watermark), Infinity),
  }
}
