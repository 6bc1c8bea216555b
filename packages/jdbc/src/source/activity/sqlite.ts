import { Instant } from '@millrace/core'
import { qualified } from '../../database/dialect.ts'
import { faultOf } from '../../database/failure.ts'
import type { Session } from '../../database/session.ts'
import { type ColumnOrigin, findColumn } from '../../database/table.ts'
import { type Monitor, zoneOffsetsOf } from './activity.ts'

const QUOTED_OR_COMMENT = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?\*\//g

/** A plain rowid is one more than the highest in the table, and an AUTOINCREMENT one more than the highest ever. */
async function idKindOf(session: Session, { table, column }: ColumnOrigin) {
  const { columns = [] } = (await session.dialect.describe(session, table)) ?? {}
  if (findColumn(columns, column)?.autoIncrement === false) return 'given'
  const { rows } = await session.query(`SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ?`, [table.name])
  return /\bAUTOINCREMENT\b/i.test(String(rows[0]?.[0]).replace(QUOTED_OR_COMMENT, ' ')) ? 'autoincrement' : 'rowid'
}

/** SQLite has one writer at a time, so ids commit in order. Only a row with the same time as the last can come late. */
export const sqliteMonitor: Monitor = {
  async activity(session, { byId, hasDelay }) {
    const { rows } = await session.query(`SELECT strftime('%Y-%m-%dT%H:%M:%fZ')`)
    const idle = { now: new Instant(String(rows[0]![0])).epochMicroseconds, open: [] }
    if (byId || hasDelay) return idle
    try {
      // The write lock is granted once the present writer has ended, and is given back at once.
      await session.query('BEGIN IMMEDIATE; ROLLBACK')
      return idle
    } catch (error) {
      if (faultOf(error) !== 'other') throw error
      const reason = "the file is read-only here, so a writer's lock cannot be waited for"
      return { ...idle, blindSpot: { reason, remedy: 'Let this process write to the file' } }
    }
  },
  async counter(session, origin) {
    const kind = await idKindOf(session, origin)
    if (kind === 'given') return undefined
    const { rows } =
      kind === 'rowid'
        ? await session.query(`SELECT max(_rowid_) FROM ${qualified(session.dialect, origin.table)}`)
        : await session.query('SELECT max(seq) FROM sqlite_sequence WHERE name = ?', [origin.table.name])
    return { next: ((rows[0]![0] as bigint | null) ?? 0n) + 1n }
  },
  // A computed id may well be computed from a rowid.
  reusesIds: async (session, origin) => !origin || (await idKindOf(session, origin)) === 'rowid',
  async zone(session) {
    const offsets = [-1, 0, 1]
      .map((hours) => `'%s', 'now', '${hours} hours'`)
      .map((time) => `strftime(${time}, 'localtime') - strftime(${time})`)
    return zoneOffsetsOf(await session.query(`SELECT ${offsets.join(', ')}`))
  },
}
