// A table stores rows in the form in which they arrived, and a view turns a row into its value at each read. So an
// edit of a serde, `map`, `filter` or `combine` applies to the rows that are already there.

/** The bytes of a topic's record, behind a header. */
type TopicRow = Buffer
/** An aggregate's total, or the last value of a stream. */
type ValueRow = readonly [value: unknown, timestamp: number]
/** A value that format 1 stored or sent with its views already applied. */
type FinishedRow = readonly [value: unknown, timestamp: number, finished: true]

/** The rows that a join of two tables combines. `rightId` is the `keyId` of the right one, if that has another key. */
export interface JoinedRow {
  readonly left: Row | null
  readonly right: Row | null
  readonly rightId?: string
  readonly timestamp: number
}

/** What a table stores for a key, and what its changes carry as their value. */
export type Row = TopicRow | ValueRow | FinishedRow | JoinedRow

/** Remembers what a serde has made of a topic's rows. */
export interface RowCache {
  has(row: Row | null | undefined): boolean
  /** The value of the row that it `has`. */
  copy(): unknown
  add(row: TopicRow, value: unknown): void
}

/** How the rows of a table become values. */
export interface TableView {
  /** Null for no row. It may change `row`, and the value may be a part of it. */
  valueOf(row: Row, key: unknown, cache?: RowCache): unknown
  /** Awaited before `valueOf`, where a serde has to fetch schemas. */
  readonly load?: ((rows: readonly Row[]) => Promise<void>) | undefined
}

/** Where a table's operator finds its rows. Keys are given by `keyId`. */
export interface RowSource {
  stored(store: string, id: string): unknown
  /** The row of the table on one of its inputs. */
  input(input: number, id: string): Row | undefined
}
