import { Instant } from '@millrace/core'
import { faultOf } from '../../database/failure.ts'
import { type Monitor, zoneOffsetsOf } from './activity.ts'

/** SQLite has one writer at a time, so ids commit in order. Only a row with the same time as the last can come late. */
export const sqliteMonitor: Monitor = {
  async activity(session, { idColumn, hasDelay }) {
    const { rows } = await session.query(`SELECT strftime('%Y-%m-%dT%H:%M:%fZ')`)
    const idle = { now: new Instant(String(rows[0]![0])).epochMicroseconds, open: [] }
    if (idColumn !== undefined || hasDelay) return idle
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
  async zone(session) {
    const offsets = [-1, 0, 1]
      .map((hours) => `'%s', 'now', '${hours} hours'`)
      .map((time) => `strftime(${time}, 'localtime') - strftime(${time})`)
    return zoneOffsetsOf(await session.query(`SELECT ${offsets.join(', ')}`))
  },
}
