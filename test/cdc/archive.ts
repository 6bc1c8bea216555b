// Rebuilds a source's tables from the Parquet archive of their changes, with DuckDB and none of our own code.
import { duckdb } from '../readers/index.ts'
import type { SqlServer } from '../servers/sql-server.ts'
import { type Columns, rowsOf, type Source } from './source.ts'

const ROWS_PER_INSERT = 5000

const quote = (name: string) => `"${name}"`

/** An event that the connector sent twice has the same place both times. A snapshot's rows all have one place. */
const eventsIn = (files: string, place: string) => `
  WITH archived AS (SELECT op, before, after, unavailable, ${place} AS place FROM read_parquet('${files}', union_by_name = true))
  SELECT * FROM archived WHERE op = 'r' UNION ALL SELECT DISTINCT * FROM archived WHERE op <> 'r'`

/** A key change is a delete and a create in one place, and the create may lack values that the old key's events have. */
function latestRows(key: readonly string[], columns: readonly string[]): string {
  const keyOf = (row: string) => `struct_pack(${key.map((name) => `${quote(name)} := ${row}.${quote(name)}`)})`
  const values = columns.map(
    (name) => `arg_max_null(after.${quote(name)}, (op <> 'r', place))
      FILTER (op <> 'd' AND NOT list_contains(unavailable, '${name}')) AS ${quote(name)}`,
  )
  return `
    WITH RECURSIVE keyed AS (SELECT *, CASE op WHEN 'd' THEN ${keyOf('before')} ELSE ${keyOf('after')} END AS key FROM events),
      moves AS (SELECT d.key AS old, c.key AS new, place FROM keyed d JOIN keyed c USING (place)
        WHERE d.op = 'd' AND c.op = 'c' AND len(c.unavailable) > 0),
      history AS (SELECT * FROM keyed UNION ALL SELECT h.* REPLACE (m.new AS key) FROM history h
        JOIN moves m ON h.key = m.old AND (h.op = 'r' OR h.place < m.place))
    SELECT ${values} FROM history GROUP BY key HAVING arg_max(op, (op <> 'r', place)) <> 'd'`
}

/** For a table with no key. A snapshot and the log space their JSON differently. */
function remainingRows(columns: Columns): string {
  const of = (row: string) =>
    Object.entries(columns).map(([name, type]) => {
      const value = `${row}.${quote(name)}`
      return `${type === 'json' ? `json(${value})::text` : value} AS ${quote(name)}`
    })
  return `SELECT ${of('after')} FROM events WHERE op <> 'd' EXCEPT ALL SELECT ${of('before')} FROM events WHERE op IN ('u', 'd')`
}

/** Creates the tables as the source has them at the end. */
async function emptyCopy({ schema, changes }: Source, server: SqlServer): Promise<string> {
  const url = await server.createDatabase()
  const alterations = changes.filter((sql) => sql.startsWith('ALTER')).map((sql) => sql.split(';')[0]!)
  for (const sql of [...schema, ...alterations]) await server.query(sql, url)
  return url
}

/** No event gives the rows that exist the default of a new column, so these come from the table's definition. */
const ADDED_WITH_DEFAULT = ['evolving.flag', 'evolving.word']

/** Copies the last state of each table's archive into a new database, and gives the rows as that prints them. */
export async function rebuild(source: Source, server: SqlServer, folder: string, tables: Record<string, Columns>) {
  const url = await emptyCopy(source, server)
  for (const [table, columns] of Object.entries(tables)) {
    const key = (await server.query(source.keyOf(table), url)).map(({ col }) => col)
    const names = Object.keys(columns).filter((name) => !ADDED_WITH_DEFAULT.includes(`${table}.${name}`))
    const literals = names.map((name) => `coalesce(${source.literal(quote(name), columns[name]!)}, 'NULL')`)
    const rows = await duckdb(`
      CREATE TABLE events AS ${eventsIn(`${folder}/*.${table}/*.parquet`, source.place)};
      SELECT concat_ws(', ', ${literals}) AS tuple FROM (${key.length > 0 ? latestRows(key, names) : remainingRows(columns)})`)
    for (let at = 0; at < rows.length; at += ROWS_PER_INSERT) {
      const tuples = rows.slice(at, at + ROWS_PER_INSERT).map(({ tuple }) => `(${tuple})`)
      const insert = `INSERT INTO ${source.quote(table)} (${names.map(source.quote)}) VALUES ${tuples}`
      await server.query(`${source.unchecked}; ${insert}`, url)
    }
  }
  return rowsOf(source, server, url, tables)
}
