import type { AnyRecord, WindowBounds } from '../record.ts'

/** A rolling window that holds at least one record. It is plain data, so that an operator can store it. */
export interface OpenWindow {
  readonly count: number
  readonly bytes: number
  readonly buckets: number
  /** The wall clock at its first record. */
  readonly openedAt: number
  /** The times of its first, earliest and latest records. */
  readonly firstTime: number
  readonly minTime: number
  readonly maxTime: number
  /** @internal The stream time at its first record, and now. */
  readonly openedClock: number
  /** @internal */
  readonly clock: number
  /** @internal Identifies the bucket of its last record. */
  readonly lastBucket: string
}

/** A record that is about to enter a window. */
export interface Arrival {
  readonly record: AnyRecord
  /** From `timeOf`. */
  readonly time: number
  /** Identifies its bucket. */
  readonly bucket: string
  readonly bytes: number
  /** The wall clock. */
  readonly now: number
}

/** When the wall clock rolls a window, and by which trigger. */
export interface Due {
  readonly at: number
  readonly trigger: string
}

/** How near a window is to one of its triggers. */
export interface TriggerProgress {
  readonly trigger: string
  /** From 0 to 1. */
  readonly filled: number
  /** The wall-clock time when it is due, if that is known. */
  readonly at?: number | undefined
  /** It also fires with the first record that has this time or a later one. */
  readonly eventTime?: number | undefined
}

/** When a window rolls and how it is bucketed. It has no state; each answer that is text names a trigger. */
export interface Rolling<V = unknown> {
  readonly kind: 'rolling'
  /** @internal One line for `describe`. */
  readonly description: string
  readonly partitionDuration: number | undefined
  readonly grace: number
  readonly timezone: string
  /** Only to carry the type that one's own triggers expect. */
  readonly accepts?: (value: V) => void
  /** @internal `timeOf` gives the record's event time. */
  readonly byEventTime: boolean
  /** @internal The time that a record counts under. What it throws goes to `onError`. */
  timeOf(record: AnyRecord, now: number): number
  /** @internal */
  bucketOf(time: number): WindowBounds | undefined
  /** @internal Whether to roll before this record enters. */
  before(window: OpenWindow, arrival: Arrival): string | undefined
  /** @internal Whether to roll now that it has entered. */
  after(window: OpenWindow, arrival: Arrival): string | undefined
  /** @internal When the wall clock will roll the window. Asked after each batch of input. */
  due(window: OpenWindow): Due | undefined
  /** @internal */
  progress(window: OpenWindow, now: number): TriggerProgress[]
}
