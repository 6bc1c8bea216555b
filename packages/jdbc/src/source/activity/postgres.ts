import type { Session } from '../../database/session.ts'
import type { ColumnOrigin } from '../../database/table.ts'
import { type Activity, type Monitor, type OpenWork, originOf, type Subject, zoneOffsetsOf } from './activity.ts'

const microseconds = (time: string) => `(extract(epoch FROM ${time}) * 1000000)::int8`

/** The column number $2 of the table $1, and the same column in that table's parents and partitions. */
const ORIGIN = `
  SELECT same.attrelid, same.attnum FROM pg_attribute a
  JOIN pg_class c ON c.oid = a.attrelid AND c.relkind <> 'v'
  JOIN pg_attribute same ON same.attname = a.attname AND same.attrelid IN (
    SELECT c.oid UNION SELECT relid FROM pg_partition_tree(c.oid) UNION SELECT relid FROM pg_partition_ancestors(c.oid))
  WHERE a.attrelid = $1::oid AND a.attnum = $2::int2`

/** The sequences that the columns in `suspects` own, or take their defaults from. */
const SEQUENCES = `
  SELECT objid FROM pg_depend JOIN suspects ON refobjid = attrelid AND refobjsubid = attnum
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
  UNION SELECT refobjid FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
    JOIN suspects ON d.adrelid = attrelid AND d.adnum = attnum`

/**
 * A view, a union or an expression hides where a column comes from. Then every column is suspect in the tables that this
 * transaction has opened for the query. A function hides those too, and then every table is.
 */
const SURROUNDINGS = `
  WITH origin AS (${ORIGIN}),
  opened AS (
    SELECT c.oid FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND c.relkind IN ('r', 'p', 'f', 'm') AND c.relnamespace <> 'pg_catalog'::regnamespace),
  tables AS (SELECT oid FROM opened UNION SELECT oid FROM pg_class WHERE relkind IN ('r', 'p') AND NOT EXISTS (SELECT FROM opened)),
  suspects AS (
    SELECT * FROM origin UNION ALL
    SELECT attrelid, attnum FROM pg_attribute JOIN tables ON oid = attrelid WHERE NOT EXISTS (SELECT FROM origin)),
  kinds AS (SELECT relkind FROM pg_class JOIN suspects ON oid = attrelid)
  SELECT ${microseconds('now()')}, pg_is_in_recovery(), to_regproc('aurora_version') IS NOT NULL,
    'f' IN (SELECT * FROM kinds) OR EXISTS (SELECT FROM pg_subscription_rel JOIN suspects ON srrelid = attrelid),
    'm' IN (SELECT * FROM kinds),
    (SELECT min(seqrelid::regclass::text) FROM pg_sequence WHERE seqcache > 1 AND seqrelid IN (${SEQUENCES}))`

const parametersOf = (origin: ColumnOrigin | undefined) => [origin?.table.name ?? null, origin?.column ?? null]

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

async function activity(session: Session, subject: Subject): Promise<Activity> {
  const { byId } = subject
  const { rows } = await session.transaction(async () =>
    session.query(SURROUNDINGS, parametersOf(await originOf(session, subject))),
  )
  const [time, isStandby, isAurora, isCopy, isMaterialized, cachingSequence] = rows[0] as (string | null)[]
  const now = BigInt(time!)
  if (isStandby === 't') {
    const reason = "the server is a standby, which does not show the primary's open transactions"
    // Aurora's replicas share the primary's storage, and have no functions for replay.
    const open = isAurora === 't' ? [] : await replayLag(session)
    return { now, open, blindSpot: { reason, remedy: 'Read from the primary' } }
  }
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
  if (isMaterialized === 't') {
    const reason = 'a materialized view shows a row only after its next refresh'
    return { now, open, blindSpot: { reason, remedy: 'Read from its tables' } }
  }
  if (!byId || !cachingSequence) return { now, open }
  const reason = `the sequence ${cachingSequence} gives each session ids in advance, which it may use at any later time`
  return { now, open, blindSpot: { reason, remedy: `Run ALTER SEQUENCE ${cachingSequence} CACHE 1` } }
}

export const postgresMonitor: Monitor = {
  activity,
  async counter(session, origin) {
    const found = await session.query(
      `WITH suspects AS (${ORIGIN})
      SELECT seqrelid::regclass::text, has_sequence_privilege(seqrelid, 'SELECT'), quote_ident(current_user)
      FROM pg_sequence WHERE seqrelid IN (${SEQUENCES})`,
      parametersOf(origin),
    )
    if (found.rows.length !== 1) return undefined
    const [sequence, isReadable, user] = found.rows[0] as string[]
    if (isReadable !== 't') return { grant: `GRANT SELECT ON SEQUENCE ${sequence} TO ${user}` }
    const { rows } = await session.query(`SELECT last_value::numeric + is_called::int FROM ${sequence}`)
    return { next: BigInt(rows[0]![0] as string) }
  },
  async zone(session) {
    const offsets = [-1, 0, 1].map((hours) => `extract(timezone FROM now() + interval '${hours} hour')`)
    return zoneOffsetsOf(await session.query(`SELECT ${offsets.join(', ')}`))
  },
}
