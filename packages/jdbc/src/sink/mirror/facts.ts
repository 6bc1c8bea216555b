import { isOlder, type SourcePosition } from '@millrace/formats'
import type { Row } from '../row.ts'

/** Where a change stands among the others of its row. */
export interface Version extends SourcePosition {
  /** In the topic that it was first written to. */
  readonly offset?: number | undefined
}

/** What a change event says beyond its row. It waits in the window after the row's values. */
export interface Facts extends Version {
  /** Its offset in the topic that the sink reads, and its number among the rows of that record. */
  readonly place: number
  readonly ordinal?: number
  /** It is a dead letter that was sent back. */
  readonly replayed?: true
  readonly tombstone?: true
  /** A key change is a delete, which has the `newKey`, and a create, which `arrives`. */
  readonly newKey?: readonly unknown[]
  readonly arrives?: true
  /** A null in it may stand for a large value that did not change. */
  readonly mayLack?: true
  /** In a table with no key: the values of the row that an update replaces, and MySQL's number of the row in its statement. */
  readonly before?: readonly unknown[]
  readonly row?: number
}

/** Undefined for a record that is no change event. */
export const factsOf = ({ shape, values }: Row): Facts | undefined =>
  shape.change && (values[shape.fields.length] as Facts)

export const versionOf = ({ log, committed, read, snapshot, offset }: Version): Version => ({
  log,
  committed,
  read,
  snapshot,
  offset,
})

/** Where either has no place in the source's log, a dead letter is judged by where it first stood in its topic. */
export function precedes(event: Facts, other: Version): boolean {
  const byOffset = event.replayed && other.offset !== undefined && (event.log === undefined || other.log === undefined)
  return byOffset ? event.offset! < other.offset : isOlder(event, other)
}

/** `connector` is Debezium's name for the source's kind of database. */
export const isMysql = (connector: string | undefined): boolean => connector === 'mysql' || connector === 'mariadb'
