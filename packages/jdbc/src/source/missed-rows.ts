// A source reads in one order and never looks back. These checks stop it where a row could fall outside or behind that order.
import { MillraceError } from '@millrace/core'
import type { Session } from '../database/session.ts'
import { originOf } from './activity/activity.ts'
import { highestId, monitorOf } from './observe.ts'
import type { SourceSettings } from './options.ts'
import type { Relation } from './relation.ts'

/** Refuses rows that have no place in the order. */
export async function refuseNulls(session: Session, { order, from }: Relation): Promise<void> {
  for (const { sql } of order.filter(({ column }) => column.nullable)) {
    const { rows } = await session.select(`SELECT 1 FROM ${from} WHERE ${sql} IS NULL LIMIT 1`, [])
    if (rows.length === 0) continue
    const reason = `jdbcSource can never read the rows whose ${sql} is null, and there are some. Give them a value, or list a second timestamp column for them. To pass over them, set skipNulls: true (validate.non.null=false in a connector config).`
    throw new MillraceError('MR_SQL_NULLS', reason)
  }
}

/** What must be equal for SQLite to sort two times rightly: a number's unit, or a text's separator and offset. */
const formOf = (time: string) => `CASE
  WHEN typeof(${time}) <> 'text' THEN iif(${time} < 1e11, 'seconds', 'milliseconds')
  ELSE 'YYYY-MM-DD' || substr(${time}, 11, 1) || 'hh:mm:ss' ||
    iif(${time} GLOB '*[+-][0-9][0-9]:[0-9][0-9]' AND ${time} NOT GLOB '*00:00', substr(${time}, -6), '') END`

/** Refuses times in several forms, which SQLite compares as they are stored. */
export async function refuseMixedTimes(session: Session, { what, order, from }: Relation): Promise<void> {
  const { sql } = order[0]!
  const { rows } = await session.select(
    `SELECT DISTINCT hex(${formOf(sql)}) FROM ${from} WHERE ${sql} IS NOT NULL LIMIT 2`,
    [],
  )
  if (rows.length < 2) return
  const reason = `jdbcSource cannot read ${what} in the order of ${sql}, which has times both as ${rows.join(' and as ')}.`
  const help =
    'Store them all in one form, in UTC. If the source has run, give it a new name, as it may have missed rows.'
  throw new MillraceError('MR_SQL_TABLE', `${reason} ${help}`)
}

const originOfIds = (session: Session, { from, order }: Relation) => originOf(session, { from, place: order[0]!.sql })

/** Refuses ids that the database gives out again after a delete. That leaves no trace, so it cannot be noticed later. */
export async function refuseReusedIds(session: Session, relation: Relation, settings: SourceSettings): Promise<void> {
  if (settings.appendOnly || !(await monitorOf(session).reusesIds?.(session, await originOfIds(session, relation))))
    return
  const reason = `jdbcSource could miss a row of ${relation.what}, because ${relation.order[0]!.sql} is not an AUTOINCREMENT column, and SQLite gives a new row the id of a deleted one.`
  const help =
    'Declare it INTEGER PRIMARY KEY AUTOINCREMENT. If the newest rows are never deleted, set appendOnly: true.'
  throw new MillraceError('MR_SQL_TABLE', `${reason} ${help}`)
}

/** Refuses a counter that has gone back to `reached` or below, as after a TRUNCATE or a restore. */
export async function refuseRestartedIds(
  session: Session,
  relation: Relation,
  { from }: SourceSettings,
  reached: bigint,
): Promise<void> {
  const highest = await highestId(session, relation)
  if (highest !== undefined && highest >= reached) return
  const origin = await originOfIds(session, relation)
  const counter = origin && (await monitorOf(session).counter(session, origin))
  // It is usual for a query to lose its highest row, once that no longer meets its conditions.
  if (!counter || ('next' in counter ? counter.next > reached : typeof from === 'string')) return
  const reason =
    'next' in counter
      ? `but a new row would get the id ${counter.next} and never be read. Give the source a new name, to read the rows that are there now from the start.`
      : `whose row is gone, and may not see whether the ids have started again. Run ${counter.grant}.`
  throw new MillraceError('MR_SQL_POSITION', `jdbcSource has read ${relation.what} up to the id ${reached}, ${reason}`)
}
