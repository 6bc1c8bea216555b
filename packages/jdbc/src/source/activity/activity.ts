import type { Result } from '../../database/dialect.ts'
import type { Session } from '../../database/session.ts'
import type { ColumnOrigin } from '../../database/table.ts'

/** Work in the database that may still add a row. All times are microseconds since 1970, by the server's clock. */
export interface OpenWork {
  /** The same for as long as the work is open. */
  readonly id: string
  /** No later than its start, where the server tells. */
  readonly start?: bigint | undefined
  /** It continues work that had another id, as a prepared transaction does. */
  readonly continues?: boolean
}

/** What a database is doing, as far as the source's user may see. */
export interface Activity {
  /** The time just before `open` was listed. */
  readonly now: bigint
  readonly open: readonly OpenWork[]
  /** Why `open` may be incomplete, and what would make it complete other than a delay. */
  readonly blindSpot?: { readonly reason: string; readonly remedy: string } | undefined
}

/** A zone's offset from UTC in seconds: an hour ago, now, and in an hour. */
export type ZoneOffsets = readonly [before: number, now: number, after: number]

/** What a source reads by. */
export interface Subject {
  /** The table or the query, as it stands after FROM. */
  readonly from: string
  /** The expression that gives a row's id or its time. */
  readonly place: string
  readonly byId: boolean
  readonly hasDelay: boolean
}

/** What gives new rows their ids: the id that comes next, or the statement that would let this user see it. */
export type Counter = { readonly next: bigint } | { readonly grant: string }

/** How a source finds out, in one kind of database, whether a row may still be on its way. */
export interface Monitor {
  activity(session: Session, subject: Subject): Promise<Activity>
  /** The offsets of the zone in which the server fills a timestamp column that has none. */
  zone(session: Session): Promise<ZoneOffsets>
  /** The counter of a column, if it has one. */
  counter(session: Session, origin: ColumnOrigin): Promise<Counter | undefined>
  /** Whether a new row may get the id of a deleted one. Most databases never do that. */
  reusesIds?(session: Session, origin: ColumnOrigin | undefined): Promise<boolean>
  /** Runs a query that also sees uncommitted rows. A database that has this lists only running statements as open. */
  readUncommitted?(session: Session, sql: string): Promise<Result>
}

/** The column from which the source's ids or times come, if the database tells. */
export async function originOf(session: Session, { from, place }: Pick<Subject, 'from' | 'place'>) {
  return (await session.columnsOf(`SELECT ${place} FROM ${from} LIMIT 0`))[0]!.origin
}

export const zoneOffsetsOf = ({ rows }: Result): ZoneOffsets => rows[0]!.map(Number) as [number, number, number]
