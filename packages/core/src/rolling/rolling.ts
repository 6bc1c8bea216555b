import { type ByteSize, type Duration, formatDuration, parseByteSize, parseDuration } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import { checkCount, checkKeys } from '../options.ts'
import { fromConnect } from './from-connect.ts'
import type { Rolling } from './policy.ts'
import { byBucketEnd, byBytes, byCount, byEventTime, bySchedule, policyOf, type Rule } from './rules.ts'
import { parseSchedule } from './schedule.ts'
import { checkTimezone } from './timezone.ts'
import { rulesOf, type Trigger } from './triggers.ts'

/** When a window rolls. Whichever comes first rolls it. */
export interface RollingOptions<V = unknown> {
  /** Buckets records by this much event time, and rolls once event time is `grace` past the current bucket. */
  readonly partitionDuration?: Duration | undefined
  /** Rolls at this many records. */
  readonly flushSize?: number | undefined
  /** Rolls at this many bytes, before compression. */
  readonly flushBytes?: ByteSize | undefined
  /** Rolls when event time is this far past the first record, or the window has been open this long. */
  readonly rotateInterval?: Duration | undefined
  /** Rolls by the wall clock: at each multiple of a duration since midnight, or each match of a cron expression. */
  readonly rotateSchedule?: Duration | readonly Duration[] | undefined
  /** How long a finished bucket waits for stragglers. By default 0. */
  readonly grace?: Duration | undefined
  /** The zone of the buckets and the schedule. By default UTC. */
  readonly timezone?: string | undefined
  readonly triggers?: readonly Trigger<V>[] | undefined
}

export const ROLLING_OPTIONS = [
  'partitionDuration',
  'flushSize',
  'flushBytes',
  'rotateInterval',
  'rotateSchedule',
  'grace',
  'timezone',
  'triggers',
] satisfies (keyof RollingOptions)[]

const byInterval = (interval: number): Rule => ({
  ...byEventTime(interval),
  description: formatDuration(interval),
  at: (window) => window.openedAt + interval,
})

/** The policy for options whose keys are known to be right. `call` is named in errors. */
export function policyFor<V>(call: string, options: RollingOptions<V>): Rolling<V> {
  const { flushSize, flushBytes, rotateInterval, rotateSchedule, partitionDuration: duration } = options
  const timezone = checkTimezone(`${call}: timezone`, options.timezone ?? 'UTC')
  const grace = parseDuration(`${call}: grace`, options.grace ?? 0)
  const partitionDuration = duration === undefined ? duration : parseDuration(`${call}: partitionDuration`, duration, 1)
  if (grace > 0 && partitionDuration === undefined) {
    throw new MillraceError('MR_OPTION', `${call}: grace is how long a bucket waits, so it needs partitionDuration.`)
  }
  const rules = [
    flushSize !== undefined && byCount(checkCount(`${call}: flushSize`, flushSize)),
    flushBytes !== undefined && byBytes(parseByteSize(`${call}: flushBytes`, flushBytes)),
    partitionDuration !== undefined && byBucketEnd(partitionDuration, grace, timezone),
    rotateInterval !== undefined && byInterval(parseDuration(`${call}: rotateInterval`, rotateInterval, 1)),
    rotateSchedule !== undefined && bySchedule(parseSchedule(`${call}: rotateSchedule`, rotateSchedule, timezone)),
    ...rulesOf(call, options.triggers ?? []),
  ].filter((rule) => rule !== false)
  return policyOf(rules, {
    partitionDuration,
    grace,
    timezone,
    byEventTime: true,
    timeOf: (record) => record.timestamp,
  })
}

/**
 * A window for `stream.window(...)`: it gathers a partition's records until a trigger rolls it. `flush()`, a graceful
 * stop and the memory budget roll it too.
 *
 * @example orders.window(rolling({ partitionDuration: '1h', flushSize: 100_000, rotateSchedule: '30 * * * *' }))
 */
export function rolling<V = unknown>(options: RollingOptions<V> = {}): Rolling<V> {
  checkKeys('rolling', options, ROLLING_OPTIONS)
  return policyFor('rolling', options)
}

rolling.fromConnect = fromConnect
