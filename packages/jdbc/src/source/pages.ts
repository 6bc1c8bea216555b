import { MillraceError } from '@millrace/core'
import type { Parameter } from '../database/dialect.ts'
import type { Session } from '../database/session.ts'
import { type Cursor, conditionsAfter, cursorOf, type RawRow } from './cursor.ts'
import { monitorOf } from './observe.ts'
import type { Relation } from './relation.ts'

/** Rows that the order cannot tell apart must be committed together, and so be in memory together. */
const LONGEST_TIE = 500_000

export interface Page {
  readonly rows: readonly RawRow[]
  /** More rows follow, and could be read at once. */
  readonly more: boolean
  /** The first row that must wait, since an open transaction may yet commit a row before it. */
  readonly held?: RawRow | undefined
}

export interface PageQuery {
  readonly relation: Relation
  readonly after: Cursor | null
  readonly size: number
  /** The least value of the first expression of the order. */
  readonly least?: Parameter | undefined
  /** Compares the rows with what open transactions have written, where the database shows that. */
  readonly peeks: boolean
  /** How many of these rows, from the first on, no open transaction can precede. */
  settled(rows: readonly RawRow[]): number
}

/** The next rows in the order. A page never ends between two rows that the order cannot tell apart. */
export async function readPage(session: Session, query: PageQuery): Promise<Page> {
  const { dialect } = session
  const { relation, after, least } = query
  const { readUncommitted } = monitorOf(session)
  const order = relation.order.map(({ sql }) => sql).join(', ')
  const parameters: Parameter[] = []
  const conditions = conditionsAfter(relation, after, dialect, parameters)
  if (least !== undefined) conditions.push(`${relation.order[0]!.sql} >= ${dialect.bind(parameters, least)}`)
  const place = (row: RawRow | undefined) => row && JSON.stringify(cursorOf(row, relation, dialect))
  for (let size = query.size; ; size *= 4) {
    const rest = `WHERE ${conditions.join(' AND ')} ORDER BY ${order} LIMIT ${size + 1}`
    const { rows } = await session.select(`${relation.select} ${rest}`, parameters)
    let safe = query.settled(rows)
    let next = rows[Math.min(safe, size)]
    if (query.peeks && readUncommitted && safe > 0) {
      // A row that was not committed during the first read shows in this one, unless it was rolled back.
      const written = (await readUncommitted(session, `SELECT ${order} FROM ${relation.from} ${rest}`)).rows
      const differs = rows.findIndex((row, at) => place(row) !== place(written[at]))
      if (differs >= 0) safe = Math.min(safe, differs)
      next = written[Math.min(safe, size)] ?? rows[Math.min(safe, size)]
    }
    let end = Math.min(safe, size)
    while (end > 0 && place(rows[end - 1]) === place(next)) end--
    const more = safe > size
    if (end > 0 || !more) return { rows: rows.slice(0, end), more, held: more ? undefined : rows[end] }
    if (size >= LONGEST_TIE) {
      const reason = `jdbcSource: more than ${LONGEST_TIE} rows have the same (${order}).`
      throw new MillraceError('MR_LIMIT', `${reason} Read by a unique column too, with incrementing.`)
    }
  }
}
