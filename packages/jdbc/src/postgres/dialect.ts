import { Instant, reasonOf } from '@millrace/core'
import type { ConnectionSettings } from '../database/connection-options.ts'
import { type Dialect, qualified, doubleQuoted as quote } from '../database/dialect.ts'
import type { Fault } from '../database/failure.ts'
import { REWRITE_TIMEOUT } from '../database/session.ts'
import { INFERRED } from '../database/table.ts'
import { isTlsError } from '../database/tls.ts'
import type { ServerAddress } from '../database/url.ts'
import { stage } from './apply.ts'
import { describe, listTables } from './catalog.ts'
import { connectPostgres } from './link.ts'
import { typeName } from './types.ts'

/** By SQLSTATE. 25006 is a standby, as after a failover; 57014 is the statement timeout; 40003 is an unknown outcome. */
const FAULTS: [RegExp, Fault][] = [
  [/^(40(?!003)|55P03)/, 'conflict'],
  [/^(08(?!P01)|40003|53|57|58|25P0[34]|25006)/, 'connection'],
  [/^(28|3D)/, 'login'],
  [/^(2[1237]|44|54000|54001|P0)/, 'row'],
  [/^(42P01|42703|42804|3F)/, 'schema'],
]

/** PgBouncer gives its own errors the code of a protocol violation. Unlike the server's, they name no routine. */
const poolerFault = (message: string): Fault =>
  /authentication|password|no such (user|database)|SSL required|unsupported startup/i.test(message)
    ? 'login'
    : 'connection'

const SYSTEM_COLUMNS = ['tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid']

/** "millrace" in ASCII. */
const DDL_LOCK = 0x6d696c6c72616365n

const microseconds = (time: string) => `(extract(epoch FROM ${time}) * 1000000)::int8`

export const postgresql: Dialect = {
  name: 'postgresql',
  connect: (settings) => connectPostgres(settings as ConnectionSettings<ServerAddress>),
  diagnose(error) {
    const { code = '', severity, detail, routine } = error as Record<string, string | undefined>
    const message = reasonOf(error)
    if (!severity)
      return { fault: isTlsError(code, message) || /SASL|password/.test(message) ? 'login' : 'connection', message }
    if (code === '08P01' && !routine) return { fault: poolerFault(message), message }
    const fault = FAULTS.find(([pattern]) => pattern.test(code))?.[1] ?? 'other'
    return { fault, message: detail && !detail.startsWith('Failing row') ? `${message}. ${detail}` : message }
  },

  quote,
  bind: (parameters, value) => `$${parameters.push(value)}`,
  // Money is printed in the server's locale.
  selected: (sql, { cast }) => (cast === 'money' ? `${sql}::numeric` : sql),
  refusesName(name) {
    if (Buffer.byteLength(name) > 63) return 'PostgreSQL cuts names at 63 bytes'
    return SYSTEM_COLUMNS.includes(name) ? 'PostgreSQL has a system column of that name' : undefined
  },
  namesIgnoreCase: false,
  mostColumns: 1600,

  describe,
  listTables,

  typeName,
  inferredNumber: { kind: 'decimal', special: true },
  createTable(name, definitions, inferred) {
    const table = qualified({ quote }, name)
    return [
      `CREATE TABLE ${table} (${definitions.join(', ')})`,
      ...(inferred ? [`COMMENT ON TABLE ${table} IS '${INFERRED}'`] : []),
    ]
  },
  async widen(session, table, column, to) {
    // JSON has bytes as base64, and the server would print them in hex.
    if (to.kind !== 'json' || column.type.kind === 'bytes') return false
    const name = quote(column.name)
    await session.query(`SET LOCAL statement_timeout = ${REWRITE_TIMEOUT}`)
    const sql = `ALTER TABLE ${qualified({ quote }, table.name)} ALTER ${name} TYPE JSONB USING to_jsonb(${name})`
    await session.query(sql, undefined, REWRITE_TIMEOUT)
    return true
  },
  exclusively: (session, body) =>
    session.transaction(async () => {
      await session.query(
        `SET LOCAL lock_timeout = ${session.settings.timeout}; SELECT pg_advisory_xact_lock(${DDL_LOCK})`,
      )
      return body()
    }),

  begin: ({ timeout, idleTimeout }) =>
    `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = ${timeout}; SET LOCAL idle_in_transaction_session_timeout = ${idleTimeout}`,
  pin: (name) => `LOCK TABLE ONLY ${qualified({ quote }, name)} IN ROW EXCLUSIVE MODE`,
  checkAtOnce: 'SET CONSTRAINTS ALL IMMEDIATE',
  stage,

  async clock(session) {
    const { rows } = await session.query(`
      SELECT ${microseconds('now()')}, ${microseconds(`min(xact_start) FILTER (WHERE backend_type = 'client backend')`)},
        bool_or(backend_type IS NULL)
      FROM pg_stat_activity WHERE datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()`)
    const [now, oldest, blind] = rows[0] as [string, string | null, string | null]
    return {
      now: new Instant(BigInt(now)),
      oldest: oldest === null ? undefined : new Instant(BigInt(oldest)),
      blind: blind === 't',
    }
  },
  // A write or a nextval holds this lock to the end of its transaction, and any user may see it. Vacuum has no user.
  async writers(session) {
    const { rows } = await session.query(`
      SELECT DISTINCT l.virtualtransaction FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid
      WHERE l.mode = 'RowExclusiveLock' AND (l.pid IS NULL OR a.usesysid IS NOT NULL)
        AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
    return rows.map(([name]) => String(name))
  },
}
