import { CalendarDate, DAY, Instant, TimeOfDay } from '@millrace/core'
import { isInterval } from '@millrace/formats'
import type { SqlType } from '../database/table.ts'
import { attempt, type Rule, type ValueSetting } from './setting.ts'
import { hasOffset, wallClock } from './wall-clock.ts'

const PLAIN_UTC = /^[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/

/** ISO 8601 text as the database reads it. MySQL has only the years 1 to 9999, and PostgreSQL has no year 0. */
function withYear(iso: string, { dialect }: ValueSetting): string | undefined {
  if (dialect === 'sqlite' || /^(?!0000)\d/.test(iso)) return iso
  if (dialect === 'mysql') return undefined
  const [, digits, rest] = /^([+-]?\d+)(.*)$/.exec(iso)!
  const year = Number(digits)
  return year > 0 ? `${year}${rest}` : `${String(1 - year).padStart(4, '0')}${rest} BC`
}

const isEndless = (value: unknown, { dialect, inferred }: ValueSetting): value is string =>
  (value === 'infinity' || value === '-infinity') && dialect !== 'mysql' && !inferred

const finest = (digits: number) =>
  digits === 0 ? 'in whole seconds' : `with at most ${digits} digits after the second`

export const dateRule = (setting: ValueSetting): Rule<string> => [
  'a date such as "2024-02-12", with no time of day',
  (value) => {
    if (isEndless(value, setting)) return value
    const given =
      value instanceof Date && !setting.inferred ? value.getTime() / DAY : typeof value === 'string' ? value : undefined
    const date =
      value instanceof CalendarDate ? value : given === undefined ? undefined : attempt(() => new CalendarDate(given))
    return date && withYear(date.toString(), setting)
  },
]

const LONGEST_DURATION = (839 * 3600 - 1) * 1_000_000

/** `-838:59:59.000000` */
function clockText(microseconds: number): string {
  const size = Math.abs(microseconds)
  const hours = String(Math.floor(size / 3_600_000_000)).padStart(2, '0')
  return `${microseconds < 0 ? '-' : ''}${hours}${String(new TimeOfDay(size % 3_600_000_000)).slice(2)}`
}

export const timeRule = ({ digits, duration }: Extract<SqlType, { kind: 'time' }>): Rule<string> => [
  `a time of day ${finest(digits)}`,
  (value) => {
    if (isInterval(value)) {
      const count = Number(value.microseconds)
      const fits = duration ? Math.abs(count) <= LONGEST_DURATION : count >= 0 && count <= DAY * 1000
      return fits && !value.months && !value.days && count % 10 ** (6 - digits) === 0 ? clockText(count) : undefined
    }
    const time =
      value instanceof TimeOfDay ? value : typeof value === 'string' ? attempt(() => new TimeOfDay(value)) : undefined
    return time && time.microseconds % 10 ** (6 - digits) === 0 ? time.toString() : undefined
  },
]

/** A number is refused, since it does not say whether it counts seconds or milliseconds. */
export function timestampRule(
  { digits, zoned }: Extract<SqlType, { kind: 'timestamp' }>,
  setting: ValueSetting,
): Rule<string> {
  const clock = wallClock(setting.timezone)
  const step = 10n ** BigInt(6 - digits)
  const takesUtc = zoned && setting.dialect !== 'mysql'
  return [
    `a Date or ISO 8601 text, ${finest(digits)}`,
    (value) => {
      if (takesUtc && digits >= 3 && typeof value === 'string' && PLAIN_UTC.test(value)) return value
      if (isEndless(value, setting)) return value
      const known = value instanceof Instant || value instanceof Date || typeof value === 'string'
      const given = known ? attempt(() => Instant.from(value)) : undefined
      if (!given || given.epochMicroseconds % step !== 0n) return undefined
      const isReading = typeof value === 'string' && !hasOffset(value)
      const time = zoned === isReading ? (zoned ? clock.instantOf(given) : clock.readingOf(given)) : given
      return withYear(takesUtc ? time.toString() : time.toString().slice(0, -1), setting)
    },
  ]
}
