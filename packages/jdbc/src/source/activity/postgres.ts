import type { Session } from '../../database/session.ts'
import { type Activity, type Monitor, type OpenWork, type Subject, zoneOffsetsOf } from './activity.ts'

const microseconds = (time: string) => `(extract(epoch FROM ${time}) * 1000000)::int8`

/** The tables behind a query, a view or a partitioned table are not known, so any subscription may fill them. */
const SURROUNDINGS = `
  SELECT ${microseconds('now()')}, pg_is_in_recovery(), to_regproc('aurora_version') IS NOT NULL,
    c.relkind = 'f' OR EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid OR c.relkind IS DISTINCT FROM 'r'),
    (SELECT min(seqrelid::regclass::text) FROM pg_sequence WHERE seqcache > 1 AND seqrelid IN (
      SELECT objid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refobjid = c.oid AND refobjsubid = a.attnum
      UNION SELECT refobjid FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
        WHERE d.adrelid = c.oid AND d.adnum = a.attnum))
  FROM (SELECT) one
  LEFT JOIN pg_class c ON c.oid = to_regclass($1)
  LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = $2`

/**
 * Every user may see every lock, though not when another user's transaction began. A transaction locks its own virtual
 * id from its start, and holds a RowExclusiveLock from its first write or `nextval`. A prepared transaction has no
 * process, and autovacuum has no user.
 */
const openTransactions = (lock: string) => `
  SELECT DISTINCT l.virtualtransaction, l.pid IS NULL, ${microseconds('a.xact_start')}
  FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
  WHERE CASE WHEN l.pid IS NULL
    THEN l.mode = 'RowExclusiveLock' AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ELSE ${lock} AND a.datname = current_database() AND a.usesysid IS NOT NULL AND l.pid <> pg_backend_pid() END`

/** A standby that has yet to replay what the primary committed is complete only up to its last replayed commit. */
async function replayLag(session: Session): Promise<OpenWork[]> {
  const { rows } = await session.query(`
    SELECT ${microseconds('pg_last_xact_replay_timestamp()')}
    WHERE NOT EXISTS (SELECT FROM pg_stat_wal_receiver) OR pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn()`)
  return rows.map(([time]) => ({ id: 'replay', start: time === null ? undefined : BigInt(time as string) }))
}

async function activity(session: Session, { table, idColumn }: Subject): Promise<Activity> {
  const { rows } = await session.query(SURROUNDINGS, [table ?? null, idColumn ?? null])
  const [time, isStandby, isAurora, isCopy, cachingSequence] = rows[0] as (string | null)[]
  const now = BigInt(time!)
  if (isStandby === 't') {
    const reason = "the server is a standby, which does not show the primary's open transactions"
    // Aurora's replicas share the primary's storage, and have no functions for replay.
    const open = isAurora === 't' ? [] : await replayLag(session)
    return { now, open, blindSpot: { reason, remedy: 'Read from the primary' } }
  }
  const byId = idColumn !== undefined
  const locks = await session.query(
    openTransactions(byId ? `l.mode = 'RowExclusiveLock'` : `l.locktype = 'virtualxid'`),
  )
  const open = locks.rows.map(([id, prepared, start]) => ({
    id: `${id} ${prepared}`,
    // An id is taken after the first write, which may be long after the start.
    start: byId || start === null ? undefined : BigInt(start as string),
    continues: prepared === 't',
  }))
  if (isCopy === 't') {
    const reason = 'its rows may come from another server, whose open transactions do not show here'
    return { now, open, blindSpot: { reason, remedy: 'Read from that server' } }
  }
  if (!cachingSequence) return { now, open }
  const reason = `the sequence ${cachingSequence} gives each session ids in advance, which it may use at any later time`
  return { now, open, blindSpot: { reason, remedy: `Run ALTER SEQUENCE ${cachingSequence} CACHE 1` } }
}

export const postgresMonitor: Monitor = {
  activity,
  async zone(session) {
    const offsets = [-1, 0, 1].map((hours) => `extract(timezone FROM now() + interval '${hours} hour')`)
    return zoneOffsetsOf(await session.query(`SELECT ${offsets.join(', ')}`))
  },
}
