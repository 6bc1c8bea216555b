// A source that reads by id never looks back, so it must stop where a new row could get an id that it has passed.
import { MillraceError } from '@millrace/core'
import type { Session } from '../database/session.ts'
import { originOf } from './activity/activity.ts'
import { highestId, monitorOf } from './observe.ts'
import type { SourceSettings } from './options.ts'
import type { Relation } from './relation.ts'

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
