// Updates whose key has no row. They may be a large part of a window, so they are looked up and not found by halving.
import { SqlFailure } from '../database/failure.ts'
import type { Session } from '../database/session.ts'
import type { SinkSettings } from './options.ts'
import { KEYS_PER_QUERY, Sql } from './sql-builder.ts'
import type { BoundRow, Statement } from './statements.ts'

/** At least one update of a statement found no row. */
export class MissingRow extends SqlFailure {
  constructor({ word }: SinkSettings) {
    const summary = `It has no row with this key to update. To add such rows, set ${word('insertMode')} to upsert`
    super('row', `${summary}.`, { summary })
  }
}

/** The updates of a statement whose keys are not in its table. */
export async function findMissing(session: Session, { change, rows }: Statement): Promise<Set<BoundRow>> {
  const keys = change.columns.slice(0, change.keyCount)
  const missing = new Set<BoundRow>()
  for (let from = 0; from < rows.length; from += KEYS_PER_QUERY) {
    const some = rows.slice(from, from + KEYS_PER_QUERY)
    const sql = new Sql(session, change.table)
    const tests = some.map(({ parameters }) => {
      const matches = keys.map((key, at) => `${sql.name(key)} = ${sql.value(key, parameters[at]!)}`)
      return `CASE WHEN EXISTS (SELECT 1 FROM ${sql.table} WHERE ${matches.join(' AND ')}) THEN 1 ELSE 0 END`
    })
    const [found] = (await sql.run(`SELECT ${tests.join(', ')}`)).rows
    for (const [at, row] of some.entries()) if (Number(found![at]) === 0) missing.add(row)
  }
  return missing
}
