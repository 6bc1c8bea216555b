import { join } from 'node:path'
import { findProgram, installOnce, runProcess } from '../servers/process.ts'
import { callsTo, type Row, script } from './index.ts'

/** An extension loads only into the DuckDB that it was built for. */
const DUCKDB = ['duckdb', 'duckdb-extension-avro', 'duckdb-extension-httpfs', 'duckdb-extension-iceberg']
const PACKAGES = [...DUCKDB.map((name) => `${name}==1.5.5`), 'pyiceberg[pyarrow]==0.12.0', 'pytz']

async function python(): Promise<string> {
  const installed = await installOnce('table-readers-1', async (folder) => {
    await runProcess('python3', ['-m', 'venv', folder])
    await runProcess(join(folder, 'bin/pip'), ['install', '--quiet', '--only-binary=:all:', ...PACKAGES])
  })
  return join(installed, 'bin/python')
}

/** Whether pyiceberg and DuckDB's Iceberg extension can be had. The first call installs them. */
export const tableReadersAvailable = async (): Promise<boolean> => Boolean(findProgram('python3') && (await python()))

const call = callsTo(async () => script(await python(), 'tables.py'))

/** A table's folder, or its name and the properties of its REST catalog. */
export type TableAt = string | { readonly catalog: Record<string, string>; readonly name: string }

/** The rows of the last statement, from a DuckDB that has the Iceberg extension and whose zone is UTC. */
export const duckdbWithIceberg = (sql: string) => call<Row[]>('by_duckdb', sql)

export const byDuckdb = (folder: string, where = 'true') =>
  duckdbWithIceberg(`FROM iceberg_scan('${folder}') WHERE ${where}`)

/** pyiceberg's text for filters cannot express bytes. */
type BytesFilter = { readonly column: string; readonly operator: '=' | '<=' | '>'; readonly hex: string }

export const byPyiceberg = (table: TableAt, where: string | BytesFilter = 'true', snapshot?: number | bigint) =>
  call<Row[]>('by_pyiceberg', table, where, snapshot?.toString() ?? null)

/** The data files that pyiceberg would read for a filter. */
export const plannedFiles = (table: TableAt, where = 'true') => call<string[]>('planned_files', table, where)

/** Has pyiceberg append to a table. */
export const appendByPyiceberg = (table: TableAt, rows: readonly Row[]) => call<null>('append_rows', table, rows)

/** Has pyiceberg write a table's rows anew, and expire every earlier snapshot. */
export const rewriteByPyiceberg = (table: TableAt) => call<null>('rewrite', table)
