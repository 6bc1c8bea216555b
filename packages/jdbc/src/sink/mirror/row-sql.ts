// The statements that only a mirror needs.
import { LARGE_TEXT } from '@millrace/formats'
import type { Parameter } from '../../database/dialect.ts'
import { faultOf } from '../../database/failure.ts'
import type { Session } from '../../database/session.ts'
import type { SqlColumn, Table } from '../../database/table.ts'
import type { Binding } from '../binding.ts'
import { KEYS_PER_QUERY, Sql, type Values } from '../sql-builder.ts'

/** Applies all that `work` does, or nothing of it if that throws something other than a failure of the transaction. */
export async function atomically(session: Session, work: () => Promise<void>): Promise<void> {
  await session.query('SAVEPOINT millrace_changes')
  try {
    await work()
  } catch (error) {
    if ((faultOf(error) ?? 'row') !== 'row') throw error
    await session.query('ROLLBACK TO SAVEPOINT millrace_changes')
    await session.query('RELEASE SAVEPOINT millrace_changes')
    throw error
  }
  await session.query('RELEASE SAVEPOINT millrace_changes')
}

/** Deletes one of the rows that have these values, and says whether there was any. */
export async function deleteOne(session: Session, { table, columns }: Binding, values: Values): Promise<boolean> {
  const sql = new Sql(session, table)
  const which = `${sql.table} WHERE ${sql.matching(columns, values) || 'TRUE'} LIMIT 1`
  const { name } = session.dialect
  const id = name === 'postgresql' ? 'tableoid, ctid' : '_rowid_'
  const target = name === 'mysql' ? which : `${sql.table} WHERE (${id}) = (SELECT ${id} FROM ${which})`
  return (await sql.run(`DELETE FROM ${target}`)).count > 0
}

/** Gives a row another key, as the source did. Undefined if the table allows no such update. */
export async function changeKey(session: Session, { table, columns }: Binding, from: Values, to: Values) {
  if (columns.some(({ insertOnly }) => insertOnly)) return undefined
  const sql = new Sql(session, table)
  const changes = columns.map((column, at) => `${sql.name(column)} = ${sql.value(column, to[at]!)}`)
  return (await sql.run(`UPDATE ${sql.table} SET ${changes.join(', ')} WHERE ${sql.matching(columns, from)}`)).count > 0
}

/** Whether any of these rows now has a value in `column` that the source may have stored out of line. */
export async function hasLargeValue(session: Session, binding: Binding, column: SqlColumn, rows: readonly Values[]) {
  const keys = binding.columns.slice(0, binding.keyCount)
  for (let at = 0; at < rows.length; at += KEYS_PER_QUERY) {
    const sql = new Sql(session, binding.table)
    const any = rows.slice(at, at + KEYS_PER_QUERY).map((row) => sql.matching(keys, row))
    const length = `length(${sql.name(column)}${session.dialect.name === 'postgresql' ? '::text' : ''})`
    const query = `SELECT 1 FROM ${sql.table} WHERE (${any.join(' OR ')}) AND ${length} >= ${LARGE_TEXT} LIMIT 1`
    if ((await sql.run(query)).rows.length > 0) return true
  }
  return false
}

/** Whether a foreign key may point to the table. */
export async function isReferenced(session: Session, { name: { name, schema }, linked }: Table): Promise<boolean> {
  const { dialect } = session
  if (linked || dialect.name === 'postgresql') return linked
  const parameters: Parameter[] = []
  const bind = (value: string) => dialect.bind(parameters, value)
  const query =
    dialect.name === 'mysql'
      ? `SELECT 1 FROM information_schema.referential_constraints
          WHERE unique_constraint_schema = ${schema ? bind(schema) : 'DATABASE()'} AND referenced_table_name = ${bind(name)}`
      : `SELECT 1 FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE k."table" = ${bind(name)} COLLATE NOCASE`
  return (await session.query(query, parameters)).rows.length > 0
}
