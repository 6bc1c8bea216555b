import { Instant, reasonOf } from '@millrace/core'
import type { ConnectionSettings } from '../database/connection-options.ts'
import { type Dialect, qualified } from '../database/dialect.ts'
import { type Fault, SqlFailure } from '../database/failure.ts'
import { REWRITE_TIMEOUT } from '../database/session.ts'
import { INFERRED } from '../database/table.ts'
import { isTlsError } from '../database/tls.ts'
import type { ServerAddress } from '../database/url.ts'
import { stage } from './apply.ts'
import { describe, listTables } from './catalog.ts'
import { connectMysql } from './link.ts'
import { literal, quote } from './syntax.ts'
import { typeName } from './types.ts'

/** By error number, since many share the SQLSTATE HY000. 1290, 1792 and 1836 are a replica, as after a failover. */
const FAULTS: [Fault, number[]][] = [
  ['conflict', [1020, 1205, 1213, 1412, 1615, 1637, 3058, 3101]],
  ['connection', [1053, 1290, 1317, 1792, 1836, 1927, 1969, 3024, 3032, 3169, 4031]],
  // The server is short of disk, memory, threads or connections, or a commit failed with its outcome unknown.
  ['connection', [1021, 1037, 1040, 1041, 1047, 1114, 1135, 1180, 1203, 1226, 1461, 3100]],
  ['login', [1044, 1045, 1046, 1049, 1130, 1251, 1698, 1862, 3118, 3159]],
  ['schema', [1054, 1146]],
  ['row', [1118, 1265, 1267, 1270, 1300, 1364, 1366, 1369, 1526, 1644, 3157, 3819, 3854, 3988, 4025]],
]

function diagnose(error: unknown): ReturnType<Dialect['diagnose']> {
  const { errno = 0, sqlState, code = '' } = error as { errno?: number; sqlState?: string; code?: string }
  const message = reasonOf(error)
  const listed = FAULTS.find(([, numbers]) => numbers.includes(errno))?.[0]
  if (listed) return { fault: listed, message }
  if (!sqlState) return { fault: isTlsError(code, message) || code.includes('AUTH') ? 'login' : 'connection', message }
  return { fault: /^(2[23]|45)/.test(sqlState) ? 'row' : sqlState.startsWith('08') ? 'connection' : 'other', message }
}

/** DDL is not transactional here, so each change is one statement: a crash leaves the old column or the new. */
const widen: Dialect['widen'] = async (session, table, column, to) => {
  const target = qualified({ quote }, table.name)
  const name = quote(column.name)
  const type = typeName(to, 0)
  // Text would have to be quoted and retyped in two steps, and a crash between them would change the values.
  if (to.kind === 'json') return false
  await session.query(`LOCK TABLES ${target} WRITE`)
  try {
    const changed = `SELECT 1 FROM ${target} WHERE CAST(${name} AS ${type}) <> ${name} LIMIT 1`
    if ((await session.query(changed, undefined, REWRITE_TIMEOUT)).rows.length > 0) return false
    const nullable = column.nullable ? '' : ' NOT NULL'
    await session.query(`ALTER TABLE ${target} MODIFY ${name} ${type}${nullable}`, undefined, REWRITE_TIMEOUT)
    return true
  } finally {
    if (session.alive) await session.query('UNLOCK TABLES')
  }
}

/** The URL may say mysql for a MariaDB server, so the server itself picks the comment that it understands. */
const EXACT_COLLATION =
  'CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M!100202 COLLATE utf8mb4_nopad_bin */'

export const mysql: Dialect = {
  name: 'mysql',
  connect: (settings) => connectMysql(settings as ConnectionSettings<ServerAddress>),
  diagnose,

  quote,
  bind: (_, value) => literal(value),
  selected: (sql) => sql,
  refusesName(name) {
    if (name.length > 64) return 'MySQL names have at most 64 characters'
    if (/^\s|\s$/.test(name)) return 'MySQL names cannot start or end with a space'
    return /[\u{10000}-\u{10ffff}]/u.test(name) ? 'MySQL names cannot hold characters past U+FFFF' : undefined
  },
  namesIgnoreCase: true,
  mostColumns: 1017,

  describe,
  listTables,

  typeName,
  inferredNumber: { kind: 'float', bits: 64 },
  createTable: (name, definitions, inferred) => [
    `CREATE TABLE ${qualified({ quote }, name)} (${definitions.join(', ')}) ENGINE=InnoDB ${EXACT_COLLATION}${inferred ? ` COMMENT '${INFERRED}'` : ''}`,
  ],
  widen,
  async exclusively(session, body) {
    const { rows } = await session.query(
      `SELECT GET_LOCK('millrace_ddl', ${Math.floor(session.settings.timeout / 1000)})`,
    )
    if (Number(rows[0]![0]) !== 1) throw new SqlFailure('conflict', 'Another process is still changing a table.')
    try {
      return await body()
    } finally {
      if (session.alive) await session.query(`DO RELEASE_LOCK('millrace_ddl')`)
    }
  },

  begin: () => 'START TRANSACTION',
  pin: (name) => `SELECT 1 FROM ${qualified({ quote }, name)} LIMIT 0`,
  stage,

  async clock(session) {
    const { rows } = await session.query('SELECT UTC_TIMESTAMP(6)')
    return { now: new Instant(String(rows[0]![0])) }
  },
  async peek(session, sql) {
    await session.query('SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED')
    return session.transaction(() => session.select(sql, []))
  },
}
