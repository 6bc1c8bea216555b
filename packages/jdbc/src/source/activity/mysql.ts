import { Instant } from '@millrace/core'
import { qualified } from '../../database/dialect.ts'
import { faultOf } from '../../database/failure.ts'
import type { Session } from '../../database/session.ts'
import { findColumn } from '../../database/table.ts'
import { type Activity, type Monitor, type Subject, zoneOffsetsOf } from './activity.ts'

const IDLE_COMMAND = /^(Sleep|Daemon|Binlog Dump)/

/** A global privilege holds for the life of a connection. */
const privileged = new WeakMap<Session, boolean>()

/** Without PROCESS, the list of processes leaves out other users in silence. This small table refuses instead. */
async function seesOtherUsers(session: Session): Promise<boolean> {
  if (!privileged.has(session)) {
    try {
      await session.query('SELECT count(*) FROM information_schema.innodb_cmp')
      privileged.set(session, true)
    } catch (error) {
      if (faultOf(error) !== 'other') throw error
      privileged.set(session, false)
    }
  }
  return privileged.get(session)!
}

/**
 * A row that has been written shows in an uncommitted read. So only running statements count as open: one that waits
 * for a lock may have its id and its time, and no row yet.
 */
async function activity(session: Session, { byId }: Subject): Promise<Activity> {
  const { rows } = await session.query('SELECT UTC_TIMESTAMP(6), CONNECTION_ID(), @@read_only')
  const [time, ownId, readOnly] = rows[0]!.map(String)
  const now = new Instant(time!).epochMicroseconds
  const processes = (await session.query('SHOW PROCESSLIST')).rows
    .map((row) => row.map(String))
    .map(([id, user, , , command, seconds, , statement]) => ({ id: id!, user, command, seconds, statement }))
  const open = processes
    .filter(({ id, user, command }) => id !== ownId && user !== 'system user' && !IDLE_COMMAND.test(command!))
    // A SELECT that calls a function shows the function's INSERT while that runs, but gives it the SELECT's time.
    .filter(({ statement }) => !byId || !/^\s*SELECT\b/i.test(statement!))
    .map(({ id, seconds }) => ({ id, start: now - BigInt(Math.max(0, Number(seconds) || 0) + 1) * 1_000_000n }))
  const replicates = processes.some(({ user, command }) => user === 'system user' && command !== 'Daemon')
  if (replicates || !['0', 'OFF'].includes(readOnly!)) {
    const reason = "the server is a replica, which does not show its source's open transactions"
    return { now, open, blindSpot: { reason, remedy: 'Read from the server that takes the writes' } }
  }
  if (await seesOtherUsers(session)) return { now, open }
  const reason = "this user may not see other users' running statements"
  return { now, open, blindSpot: { reason, remedy: 'Run GRANT PROCESS ON *.* for the user' } }
}

export const mysqlMonitor: Monitor = {
  activity,
  // The counter in information_schema may be a day old.
  async counter(session, { table, column }) {
    const { columns = [] } = (await session.dialect.describe(session, table)) ?? {}
    if (!findColumn(columns, column)?.autoIncrement) return undefined
    const { rows } = await session.query(`SHOW CREATE TABLE ${qualified(session.dialect, table)}`)
    const options = /^\) ENGINE=\w+(?: AUTO_INCREMENT=(\d+))?/m.exec(String(rows[0]![1]))
    return options ? { next: BigInt(options[1] ?? 1) } : undefined
  },
  async zone(session) {
    const offsets = [-1, 0, 1]
      .map((hours) => `UTC_TIMESTAMP() + INTERVAL ${hours} HOUR`)
      .map((time) => `TIMESTAMPDIFF(SECOND, ${time}, CONVERT_TZ(${time}, '+00:00', @@global.time_zone))`)
    return zoneOffsetsOf(await session.query(`SELECT ${offsets.join(', ')}`))
  },
  async readUncommitted(session, sql) {
    await session.query('SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED')
    return session.transaction(() => session.select(sql, []))
  },
}
