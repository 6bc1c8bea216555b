import type { ConnectorConfig } from '../servers/debezium.ts'
import type { SqlServer } from '../servers/sql-server.ts'

/** A table's columns, each with the name of its type. */
export type Columns = Record<string, string>

/** A database that Debezium captures, and what happens to it. */
export interface Source {
  readonly name: 'postgresql' | 'mysql'
  start(): Promise<SqlServer>
  /** The connector that publishes the database at `url` under the topic prefix `prefix`. */
  connector(url: URL, prefix: string): ConnectorConfig
  /** Creates the tables. A mirror "from a schema dump" starts from the same statements. */
  readonly schema: readonly string[]
  /** Runs before the connector starts, and so reaches it as a snapshot. */
  readonly rows: readonly string[]
  /** Each is a transaction. */
  readonly changes: readonly string[]
  /** The dead letter of the one update whose null may stand for a large array. A later one of that row has the array. */
  readonly doubt?: RegExp
  /** Lists `name`, `col` and `type` of every column. */
  readonly catalog: string
  /** SQL for a column's value as text, which is the same in any column that holds the same value. */
  printed(column: string, type: string): string
  quote(name: string): string
  /** Lists `col` of each column of a table's primary key. */
  keyOf(table: string): string
  /** After this statement, a session checks no foreign keys. */
  readonly unchecked: string
  /** DuckDB's SQL for an archived event's place in the database's log. */
  readonly place: string
  /** DuckDB's SQL for an archived value as a literal of this database. */
  literal(column: string, type: string): string
}

/** The columns of each table of the database at `url`. */
export async function tablesOf(source: Source, server: SqlServer, url: string): Promise<Record<string, Columns>> {
  const tables: Record<string, Columns> = {}
  for (const { name, col, type } of await server.query(source.catalog, url))
    tables[name] = { ...tables[name], [col]: type }
  return tables
}

/** The rows of these tables as the database prints them, in a fixed order. */
export async function rowsOf(source: Source, server: SqlServer, url: string, tables: Record<string, Columns>) {
  const all: Record<string, Record<string, string | null>[]> = {}
  for (const [table, columns] of Object.entries(tables)) {
    const printed = Object.entries(columns).map(
      ([name, type]) => `${source.printed(source.quote(name), type)} AS ${source.quote(name)}`,
    )
    const rows = await server.query(`SELECT ${printed.join(', ')} FROM ${source.quote(table)}`, url)
    all[table] = rows
      .map((row) => JSON.stringify(row))
      .sort()
      .map((text) => JSON.parse(text))
  }
  return all
}
