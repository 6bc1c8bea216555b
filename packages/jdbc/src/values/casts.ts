// What a column takes beyond its own type, under the options `casts` and `roundTimes`.
import { CalendarDate, DAY, Decimal, Instant, TimeOfDay } from '@millrace/core'
import type { SqlType } from '../database/table.ts'
import { attempt, JsonText, type ValueSetting } from './setting.ts'
import { hasOffset, wallClock } from './wall-clock.ts'

/** Gives the same value in a form that the column's own rule may take, or undefined if it has none. */
type Cast = (value: unknown) => unknown

const DAY_MICROSECONDS = BigInt(DAY) * 1000n
const BOOLEANS = new Map<unknown, boolean>([
  ['true', true],
  ['false', false],
  [1, true],
  [0, false],
])

const isNumber = (value: unknown) => typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal

export const toText: Cast = (value) => (isNumber(value) || typeof value === 'boolean' ? String(value) : undefined)

export const toBoolean: Cast = (value) => BOOLEANS.get(value)

/** With a leading zero or a plus sign, text would not come back as it was. */
const toNumber: Cast = (value) =>
  typeof value === 'string' && /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d{1,3})?$/i.test(value) ? new Decimal(value) : undefined

const toJson: Cast = (value) =>
  typeof value === 'string' && attempt(() => JSON.parse(value)) !== undefined ? new JsonText(value) : undefined

/** A timestamp at midnight, on the wall clock of `timezone`. */
function toDate({ timezone }: ValueSetting): Cast {
  const clock = wallClock(timezone)
  return (value) => {
    const isTime = value instanceof Instant || value instanceof Date || typeof value === 'string'
    const time = isTime ? attempt(() => Instant.from(value)) : undefined
    const reading = time && (typeof value === 'string' && !hasOffset(value) ? time : clock.readingOf(time))
    if (!reading || reading.epochMicroseconds % DAY_MICROSECONDS !== 0n) return undefined
    return new CalendarDate(Number(reading.epochMicroseconds / DAY_MICROSECONDS))
  }
}

const toMidnight: Cast = (value) => (value instanceof CalendarDate ? `${value}T00:00:00` : undefined)

/** To the nearest, and from halfway to the later one. Text keeps its offset, or its lack of one. */
function rounder(kind: 'time' | 'timestamp', digits: number): Cast {
  const step = 10n ** BigInt(6 - digits)
  return (value) => {
    const isTime = value instanceof Instant || value instanceof TimeOfDay || typeof value === 'string'
    const text = value instanceof Date ? value.toJSON() : isTime ? String(value) : undefined
    const [, head, fraction, offset] = /^([^.,]+)[.,](\d+)(.*)$/.exec(text ?? '') ?? []
    if (fraction === undefined) return undefined
    const kept = BigInt(fraction.padEnd(digits, '0').slice(0, digits)) + ((fraction[digits] ?? '0') >= '5' ? 1n : 0n)
    return attempt(() => {
      if (kind === 'time') return new TimeOfDay(new TimeOfDay(head! + offset).microseconds + Number(kept * step))
      const rounded = new Instant(new Instant(head! + offset).epochMicroseconds + kept * step)
      return offset ? rounded : String(rounded).slice(0, -1)
    })
  }
}

/** What to try on a value that the column does not take as it is. In an inferred table, a value keeps its kind. */
export function castFor(type: SqlType, setting: ValueSetting): Cast | undefined {
  const casts = setting.casts && !setting.inferred
  if (type.kind === 'time' || type.kind === 'timestamp') {
    const round = setting.roundTimes ? rounder(type.kind, type.digits) : undefined
    return casts && type.kind === 'timestamp' ? (value) => toMidnight(value) ?? round?.(value) : round
  }
  if (!casts) return undefined
  switch (type.kind) {
    case 'text':
      return toText
    case 'boolean':
      return toBoolean
    case 'integer':
    case 'decimal':
    case 'float':
    case 'number':
      return toNumber
    case 'date':
      return toDate(setting)
    case 'json':
      return toJson
    default:
      return undefined
  }
}
