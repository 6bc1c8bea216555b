import { DAY } from '../duration.ts'
import { badOption } from '../options.ts'

/** The milliseconds that a zone is ahead of UTC at an instant. */
export type ZoneOffset = (time: number) => number

const FIXED = /^[+-](?:[01]\d|2[0-3]):[0-5]\d$/
// Intl takes these, but they mean different places to different people: BST is Bangladesh to it.
const ABBREVIATION = /^(?!UTC|UCT|GMT|CET|EET|MET|WET|EST|MST|HST)[A-Z]{3}$/i
const CACHED_DAYS = 4096
const LAST_DATE = 8.64e15

/** The milliseconds in the offset that ends `text`: `+05:30`, or `-00:44:30` for a local mean time. With none, 0. */
function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/.exec(text) ?? []
  const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000
  return sign === '-' ? 0 - size : size
}

/** Throws a RangeError for a zone that Intl does not know. */
function exactOffset(timeZone: string): ZoneOffset {
  // Node 20's Intl takes no offset as a zone.
  if (FIXED.test(timeZone)) return () => offsetIn(timeZone)
  const { format } = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  // Past the range of a Date the zone has no answer.
  return (time) => (Math.abs(time) <= LAST_DATE ? offsetIn(format(time)) : 0)
}

/** An IANA name, `UTC` or `+hh:mm`. `where` names the option in the error. */
export function checkTimezone(where: string, zone: unknown): string {
  try {
    if (typeof zone === 'string' && !ABBREVIATION.test(zone)) {
      zoneOffset(zone)
      return zone
    }
  } catch {
    // Intl does not know it.
  }
  throw badOption(where, `a time zone such as 'Europe/Berlin', 'UTC' or '+05:30'`, zone)
}

/** The first instant in `(from, to]` whose offset is not that of `from`. Their offsets must differ. */
export function changeBetween(offset: ZoneOffset, from: number, to: number): number {
  const first = offset(from)
  let low = from
  let high = to
  while (high - low > 1) {
    const middle = low + Math.floor((high - low) / 2)
    if (offset(middle) === first) low = middle
    else high = middle
  }
  return high
}

// Asking Intl takes microseconds, which is too long for each record. No zone changes twice in a day.
function byDay(exact: ZoneOffset): ZoneOffset {
  const days = new Map<number, { before: number; change: number; after: number }>()
  return (time) => {
    const day = Math.floor(time / DAY)
    let known = days.get(day)
    if (!known) {
      const before = exact(day * DAY)
      const after = exact((day + 1) * DAY)
      known = { before, after, change: before === after ? 0 : changeBetween(exact, day * DAY, (day + 1) * DAY) }
      if (days.size >= CACHED_DAYS) days.clear()
      days.set(day, known)
    }
    return time < known.change ? known.before : known.after
  }
}

const offsets = new Map<string, ZoneOffset>([['UTC', () => 0]])

/** The offsets of a zone that `checkTimezone` accepts. Cheap enough to call for each record. */
export function zoneOffset(timezone: string): ZoneOffset {
  let offset = offsets.get(timezone)
  if (!offset) {
    offset = byDay(exactOffset(timezone))
    offsets.set(timezone, offset)
  }
  return offset
}

/**
 * The instants at which a zone's clock shows `local` (a wall time, counted as if it were UTC), earliest first.
 * A time that the clock shows twice has two. One that it jumps over moves forward by the jump.
 */
export function instantsOf(local: number, offset: ZoneOffset): number[] {
  const earlier = local - offset(local - DAY)
  const later = local - offset(local + DAY)
  if (earlier === later) return [earlier]
  const shown = [earlier, later].filter((instant) => instant + offset(instant) === local)
  return shown.length > 0 ? shown : [earlier]
}
