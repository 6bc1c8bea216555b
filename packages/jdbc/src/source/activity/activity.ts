import type { Result } from '../../database/dialect.ts'
import type { Session } from '../../database/session.ts'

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
  /** The table's quoted name, or undefined for a query. */
  readonly table: string | undefined
  /** The column of rising ids, or undefined when the source reads by time. */
  readonly idColumn: string | undefined
  readonly hasDelay: boolean
}

/** How a source finds out, in one kind of database, whether a row may still be on its way. */
export interface Monitor {
  activity(session: Session, subject: Subject): Promise<Activity>
  /** The offsets of the zone in which the server fills a timestamp column that has none. */
  zone(session: Session): Promise<ZoneOffsets>
  /** Runs a query that also sees uncommitted rows. A database that has this lists only running statements as open. */
  readUncommitted?(session: Session, sql: string): Promise<Result>
}

export const zoneOffsetsOf = ({ rows }: Result): ZoneOffsets => rows[0]!.map(Number) as [number, number, number]
