import { types } from 'node:util'
import { MillraceError } from './errors.ts'
import { show } from './options.ts'

/** Milliseconds since 1970, a `Date`, or ISO 8601 text. Text with no offset is UTC. */
export type Timestamp = number | bigint | Date | string | { readonly epochMilliseconds: number }

const ISO = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i
const LATEST = 8.64e15

function fromIso(text: string): number {
  const [, year, month, day, time = '00:00', seconds = '00', fraction = '', zone = 'Z'] = ISO.exec(text) ?? []
  // Date.parse would take 30 February for 2 March. The calendar repeats every 400 years, and Date.UTC takes 99 for 1999.
  if (!year || new Date(Date.UTC(Number(year) + 400, Number(month) - 1, Number(day))).getUTCDate() !== Number(day))
    return NaN
  const offset = zone.length === 1 ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`
  return Date.parse(`${year}-${month}-${day}T${time}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}${offset}`)
}

function millisecondsOf(value: unknown): number {
  if (typeof value === 'number') return value
  if (typeof value === 'string') return fromIso(value)
  if (typeof value === 'bigint') return Number(value)
  if (types.isDate(value)) return value.getTime()
  const ms = (value as { epochMilliseconds?: unknown } | null | undefined)?.epochMilliseconds
  return typeof ms === 'number' || typeof ms === 'bigint' ? Number(ms) : NaN
}

/** Whole milliseconds since 1970. Throws `MR_TIMESTAMP`. */
export function parseTimestamp(value: unknown): number {
  const ms = millisecondsOf(value)
  if (Math.abs(ms) <= LATEST) return Math.floor(ms)
  throw new MillraceError(
    'MR_TIMESTAMP',
    `the timestamp must be milliseconds, a Date or ISO 8601 text, got ${show(value)}.`,
    { summary: 'the timestamp must be milliseconds, a Date or ISO 8601 text.' },
  )
}

/** As milliseconds these are 12 January to 26 April 1970, and as seconds the years 2001 to 2286. */
const looksLikeSeconds = (time: unknown) =>
  (typeof time === 'number' || typeof time === 'bigint') && time >= 1e9 && time < 1e10

/** The event time that a user's code gave for a record. Throws `MR_TIMESTAMP`. */
export function parseEventTime(value: unknown): number {
  if (!looksLikeSeconds(value)) return parseTimestamp(value)
  const summary = 'the timestamp looks like seconds since 1970, and must be milliseconds. Multiply it by 1000.'
  throw new MillraceError(
    'MR_TIMESTAMP',
    `${summary} As it stands, ${value} is ${new Date(Number(value)).toISOString()}.`,
    { summary },
  )
}
