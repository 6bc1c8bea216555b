// A row's place in the source's order is its id or its time. These turn a column's values into places, and back.
import { Instant, MillraceError, show } from '@millrace/core'
import type { Parameter } from '../database/dialect.ts'
import type { Session } from '../database/session.ts'
import { parserFor } from '../values/parse.ts'
import { timestampRule } from '../values/store-time.ts'
import { wholeOf } from './cursor.ts'
import type { Relation } from './relation.ts'

const settingOf = ({ dialect, settings }: Session) => ({ dialect: dialect.name, timezone: settings.timezone })

/** Reads the first value of the order as a time. A number in SQLite counts seconds, or milliseconds if it is too large. */
export function timeReader(session: Session, { order }: Relation): (raw: unknown) => bigint {
  const { column, sql } = order[0]!
  const type =
    column.type.kind === 'timestamp' ? column.type : ({ kind: 'timestamp', digits: 6, zoned: false } as const)
  const parse = parserFor({ type }, settingOf(session))
  return (raw) => {
    const time = parse(raw)
    if (time instanceof Instant) return time.epochMicroseconds
    if (typeof time === 'number') return BigInt(Math.round(time * (time < 1e11 ? 1e6 : 1e3)))
    if (time === 'infinity') return 2n ** 63n
    if (time === '-infinity' || String(time).startsWith('0000-')) return -(2n ** 63n)
    throw new MillraceError('MR_VALUE', `jdbcSource: ${sql} must hold timestamps, got ${show(time)}.`)
  }
}

/** Reads the first value of the order as an id. */
export const idReader =
  ({ order }: Relation) =>
  (raw: unknown): bigint => {
    const id = wholeOf(raw)
    if (id !== undefined) return id
    throw new MillraceError('MR_VALUE', `jdbcSource: ${order[0]!.sql} must hold whole numbers, got ${show(raw)}.`)
  }

/** A time to compare with the time column. There is none for SQLite, which compares text in whatever form it was written. */
export function timeParameter(session: Session, { order }: Relation, time: Instant): Parameter | undefined {
  const { type } = order[0]!.column
  if (type.kind !== 'timestamp' || session.dialect.name === 'sqlite') return undefined
  return timestampRule({ ...type, digits: 6 }, settingOf(session))[1](time)
}
