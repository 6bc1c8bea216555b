// Event time as values. A watermark says that no record with an earlier timestamp is expected any more.
import type { Timeline } from '../base/record-batch.ts'

/** How far one producer of records has come. */
export interface EventTime {
  readonly watermark: number
  /** It is caught up and quiet, so it holds nobody back but by its `hold`. */
  readonly idle: boolean
  /** The least timestamp that its open windows can still emit, or Infinity. */
  readonly hold: number
}

/** For an edge that takes no part in a batch of `size` slots. It holds back all that follows it. */
export const standingStill = (size: number): Timeline => ({
  at: new Array(size + 2).fill(-Infinity),
  idle: false,
  hold: Infinity,
})

/** The least watermark among those that are not idle, or the greatest if all are, and never past a hold. */
export function combinedWatermark(times: readonly EventTime[]): number {
  let least = Infinity
  let greatest = -Infinity
  let hold = Infinity
  for (const time of times) {
    if (!time.idle) least = Math.min(least, time.watermark)
    else {
      greatest = Math.max(greatest, time.watermark)
      hold = Math.min(hold, time.hold)
    }
  }
  return Math.min(least === Infinity ? greatest : least, hold)
}

export const leastHold = (times: readonly Pick<EventTime, 'hold'>[]): number =>
  times.reduce((least, { hold }) => Math.min(least, hold), Infinity)

export function combineTimelines(timelines: readonly Timeline[]): Timeline {
  const first = timelines[0]!
  if (timelines.length === 1) return first
  const times = timelines.map(({ idle, hold }) => ({ watermark: -Infinity, idle, hold }))
  const at = first.at.map((_, slot) => {
    for (let index = 0; index < timelines.length; index++) times[index]!.watermark = timelines[index]!.at[slot]!
    return combinedWatermark(times)
  })
  return { at, idle: timelines.every(({ idle }) => idle), hold: leastHold(timelines) }
}
