import type { Decimal } from '@millrace/core'
import type { ConnectionSettings } from './connection-options.ts'
import type { FailureDetails, Fault } from './failure.ts'
import type { Session } from './session.ts'
import type { SqlColumn, SqlType, Table } from './table.ts'
import type { TableName } from './table-name.ts'

/** A value in a form that the database takes as it is. */
export type Parameter = string | number | bigint | boolean | Buffer | Decimal | null

export interface Result {
  /** As the driver gives them, with no conversion that could lose anything. */
  readonly rows: readonly (readonly unknown[])[]
  /** The rows that a change matched. */
  readonly count: number
}

/** One connection of a driver. Only `Session` calls it. */
export interface Link {
  readonly alive: boolean
  query(sql: string, parameters?: readonly Parameter[]): Promise<Result>
  /** A query whose values will be parsed by their columns' types. */
  select(sql: string, parameters: readonly Parameter[]): Promise<Result>
  /** Runs one statement for each list of parameters, and gives how many of them changed a row. */
  repeat(sql: string, rows: readonly (readonly Parameter[])[]): Promise<number>
  /** Starts a query of any size. Each call of the result gives its next rows, and none at the end. */
  scan(sql: string, pageSize: number): Promise<() => Promise<Result['rows']>>
  columnsOf(query: string): Promise<SqlColumn[]>
  close(): Promise<void>
  destroy(): void
}

/** Rows that one statement can apply. The key columns come first. */
export interface Change {
  readonly action: 'insert' | 'upsert' | 'update' | 'delete'
  readonly table: Table
  readonly columns: readonly SqlColumn[]
  readonly keyCount: number
  readonly rows: readonly (readonly Parameter[])[]
  /** A row whose key is equal only by its collation, as `a` may be to `A`, is another row. */
  readonly exactKeys?: boolean
}

/** All that differs between databases. */
export interface Dialect {
  readonly name: 'postgresql' | 'mysql' | 'sqlite'
  connect(settings: ConnectionSettings): Promise<Link>
  /** What a driver's error calls for, and what it says. */
  diagnose(error: unknown): { readonly fault: Fault; readonly message: string } & FailureDetails

  quote(name: string): string
  /** The SQL that stands for `value`, which is added to `parameters` if the driver is to bind it. */
  bind(parameters: Parameter[], value: Parameter): string
  /** A value as SQL, for a statement that takes no parameters. */
  literal(value: Parameter): string
  /** The expression by which `select` and `scan` get a value exactly. */
  selected(sql: string, column: SqlColumn): string
  /** Why a table or column cannot have this name. */
  refusesName(name: string): string | undefined
  readonly namesIgnoreCase: boolean
  readonly mostColumns: number

  describe(session: Session, name: TableName): Promise<Table | undefined>
  listTables(session: Session): Promise<(TableName & { readonly view: boolean })[]>

  /** The type to declare. `keys` is the number of key columns, if this is one of them. */
  typeName(type: SqlType, keys: number): string
  /** The type for numbers that came with no schema. */
  readonly inferredNumber: SqlType
  /** The statements that would create a table. */
  createTable(session: Session, name: TableName, definitions: readonly string[], inferred: boolean): Promise<string[]>
  /** Changes a column's type, unless one of its values would change. */
  widen(session: Session, table: Table, column: SqlColumn, to: SqlType): Promise<boolean>
  /** Lets a column hold null. */
  relax(session: Session, table: Table, column: SqlColumn): Promise<unknown>
  /** Runs DDL while no other process runs ours. */
  exclusively<T>(session: Session, body: () => Promise<T>): Promise<T>

  begin(settings: ConnectionSettings): string
  /** A statement that keeps the table's columns as they are until the transaction ends. */
  pin(name: TableName): string | undefined
  /** A statement after which constraints are checked at once, and not at the commit. */
  readonly checkAtOnce?: string
  /**
   * Readies rows for any action. The result applies them, and should keep as few objects alive as it can. For an
   * update, it gives how many of these rows had a row in the table, however many that was for each.
   */
  stage(change: Omit<Change, 'action'>): (session: Session, action: Change['action']) => Promise<number>
}

/** `"shop"."orders"` */
export const qualified = ({ quote }: Pick<Dialect, 'quote'>, { schema, name }: TableName): string =>
  schema === undefined ? quote(name) : `${quote(schema)}.${quote(name)}`

export const doubleQuoted = (name: string): string => `"${name.replaceAll('"', '""')}"`
