import type { Change, Dialect } from '../database/dialect.ts'
import type { SqlColumn, SqlType, Table } from '../database/table.ts'
import type { TableName } from '../database/table-name.ts'

/** Names one row of the offsets table. */
export interface TaskId {
  readonly app: string
  readonly sink: string
  readonly topic: string
  readonly partition: number
}

export interface Checkpoint {
  readonly version: number
  /** Rises with each new owner. */
  readonly epoch: number
  /** The runtime's own text. It is empty before the first commit. */
  readonly position: string
}

/** What a transaction does to the offsets table. A row that it reads or changes stays locked until it ends. */
export interface Checkpoints {
  /** Locks and reads the task's row, after adding `initial` if it has none. */
  lock(task: TaskId, initial: Checkpoint): Promise<Checkpoint>
  /** Changes the row if it still has the epoch and position of `from`, and says whether it did. */
  replace(task: TaskId, from: Checkpoint, to: Checkpoint): Promise<boolean>
  tasksOf(sink: Pick<TaskId, 'app' | 'sink'>): Promise<TaskId[]>
}

export interface Transaction {
  readonly checkpoints: Checkpoints
  /** Describes a table, and keeps its columns as they are until the transaction ends. */
  pin(name: TableName): Promise<Table | undefined>
  /**
   * Readies a change. The result applies it, and gives the rows matched. With `orUpsert`, an update that misses a row is undone and tried as an upsert. After a
   * `row` fault none of the change remains, and the transaction goes on.
   */
  stage(change: Change, orUpsert: boolean): () => Promise<number>
  /** From now on each change also checks the constraints that would wait for the commit, if the database can. */
  checkAtOnce(): Promise<void>
}

export interface NewColumn {
  readonly name: string
  readonly type: SqlType
  readonly nullable: boolean
}

/** Changes to tables, while no other process makes any. */
export interface Catalog {
  describe(name: TableName): Promise<Table | undefined>
  create(
    name: TableName,
    columns: readonly NewColumn[],
    primaryKey: readonly string[],
    inferred: boolean,
  ): Promise<void>
  add(table: Table, column: NewColumn): Promise<void>
  /** Does nothing if a value would change, or the database refuses. */
  widen(table: Table, column: SqlColumn, to: SqlType): Promise<void>
}

/** All that the sink needs of a database, so that it can also run on a simulated one. Failures are `SqlFailure`s. */
export interface SinkDatabase {
  readonly dialect: Pick<Dialect, 'name' | 'refusesName' | 'namesIgnoreCase' | 'mostColumns' | 'inferredNumber'>
  /** Keeps connections open until the result is called. */
  hold(): () => Promise<void>
  describe(name: TableName): Promise<Table | undefined>
  /** Creates the offsets table if it is missing. */
  prepare(): Promise<void>
  /** Commits if `body` resolves. After a `connection` fault the outcome is unknown. */
  transaction<T>(body: (transaction: Transaction) => Promise<T>): Promise<T>
  alter(body: (catalog: Catalog) => Promise<void>): Promise<void>
}
