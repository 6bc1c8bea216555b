import type { Socket } from 'node:net'
import { checkServerIdentity, type TLSSocket } from 'node:tls'
import type { Connection, FieldPacket, ResultSetHeader, SslOptions } from 'mysql2'
import { CONNECT_TIMEOUT, type ConnectionSettings } from '../database/connection-options.ts'
import type { Link, Result } from '../database/dialect.ts'
import { SqlFailure } from '../database/failure.ts'
import { resultColumn } from '../database/table.ts'
import { tlsOf } from '../database/tls.ts'
import type { ServerAddress } from '../database/url.ts'
import { declaredType, readType } from './types.ts'

/** Strict, so that the server refuses what it would otherwise cut, and keeps a 0 in an auto-increment column. */
const SQL_MODE = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ERROR_FOR_DIVISION_BY_ZERO'

const socketOf = (connection: Connection) => (connection as unknown as { stream: Socket }).stream

async function connectDriver(settings: ConnectionSettings<ServerAddress>): Promise<Connection> {
  const { default: driver } = await import('mysql2')
  const { host, port, user, password, database } = settings.address
  const attempt = (ssl: SslOptions | undefined) =>
    new Promise<Connection>((resolve, reject) => {
      const connection = driver.createConnection({
        ...(host.startsWith('/') ? { socketPath: host } : { host, port }),
        ...{ user, password, database, ssl },
        charset: 'UTF8MB4_GENERAL_CI',
        connectTimeout: CONNECT_TIMEOUT,
        rowsAsArray: true,
        dateStrings: true,
        supportBigNumbers: true,
        bigNumberStrings: true,
        jsonStrings: true,
        flags: ['-LOCAL_FILES'],
      })
      // Given an address, the driver names no host to Node, which would check the certificate against "localhost".
      Object.assign(socketOf(connection), { _host: host })
      connection.on('error', reject).connect((error) => {
        if (!error) return resolve(connection)
        socketOf(connection).destroy()
        reject(error)
      })
    })
  const { options, optional, checksName } = tlsOf(settings)
  try {
    const connection = await attempt(
      options && ({ rejectUnauthorized: true, ...options, verifyIdentity: checksName } as SslOptions),
    )
    // In case Node ever stops reading `_host`.
    const mismatch =
      options && checksName && checkServerIdentity(host, (socketOf(connection) as TLSSocket).getPeerCertificate())
    if (!mismatch) return connection
    socketOf(connection).destroy()
    throw mismatch
  } catch (error) {
    if (optional && (error as { code?: string }).code === 'HANDSHAKE_NO_SSL_SUPPORT') return attempt(undefined)
    throw error
  }
}

export async function connectMysql(settings: ConnectionSettings<ServerAddress>): Promise<Link> {
  const connection = await connectDriver(settings)
  const promised = connection.promise()
  let alive = true
  let largestPacket: number | undefined
  const lost = () => {
    alive = false
  }
  connection.on('error', lost).on('end', lost)

  async function setUp(): Promise<number> {
    const seconds = (ms: number) => Math.ceil(ms / 1000)
    // Only MariaDB can time out an idle transaction. wait_timeout does that and also ends idle connections.
    await promised.query(`SET NAMES utf8mb4, sql_mode = '${SQL_MODE}', time_zone = '+00:00', autocommit = 1,
      wait_timeout = ${seconds(settings.transactionTimeout)}, net_write_timeout = 3600,
      innodb_lock_wait_timeout = ${seconds(settings.timeout)}, lock_wait_timeout = ${seconds(settings.timeout)}`)
    const [rows] = await promised.query('SELECT @@max_allowed_packet, @@log_bin AND @@binlog_format = "STATEMENT"')
    const [packet, logsStatements] = (rows as unknown as unknown[][])[0]!.map(Number)
    // It takes no gap locks, which deadlock inserts. Statement-based replication does not allow it.
    if (!logsStatements) await promised.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED')
    return packet!
  }

  async function query(sql: string): Promise<Result> {
    largestPacket ??= await setUp()
    // The server would drop the connection, and the same statement would be tried for ever.
    if (sql.length * 3 > largestPacket && Buffer.byteLength(sql) + 1024 > largestPacket) {
      throw new SqlFailure('row', `The row is larger than the server's max_allowed_packet of ${largestPacket} bytes.`)
    }
    const [result] = await promised.query(sql)
    if (Array.isArray(result)) return { rows: result as unknown[][], count: result.length }
    return { rows: [], count: (result as ResultSetHeader).affectedRows }
  }

  /** Prepared statements answer in binary. As text, a FLOAT has only six digits. */
  async function execute(sql: string): Promise<[unknown[][], FieldPacket[]]> {
    largestPacket ??= await setUp()
    try {
      return (await promised.execute(sql)) as [unknown[][], FieldPacket[]]
    } finally {
      if (alive) connection.unprepare(sql)
    }
  }

  return {
    get alive() {
      return alive
    },
    query,
    select: async (sql) => ({ rows: (await execute(sql))[0], count: 0 }),
    repeat: () => Promise.reject(new Error('MySQL statements carry their values')),
    async scan(sql, pageSize) {
      largestPacket ??= await setUp()
      const stream = connection.execute(sql).stream({ highWaterMark: pageSize })
      const fail = (error: Error) => stream.destroy(error)
      connection.once('error', fail)
      const rows = stream.once('close', () => connection.off('error', fail))[Symbol.asyncIterator]()
      return async () => {
        const page: unknown[][] = []
        while (page.length < pageSize) {
          const next = await rows.next()
          if (next.done) break
          page.push(next.value)
        }
        return page
      }
    },
    columnsOf: async (sql) =>
      (await execute(sql))[1].map((field) => ({
        ...resultColumn(field.name, declaredType(field), readType(declaredType(field))),
        origin: field.db ? { table: { schema: field.db, name: field.orgTable }, column: field.orgName } : undefined,
      })),
    async close() {
      if (!alive) return
      lost()
      await promised.end()
    },
    destroy() {
      lost()
      socketOf(connection).destroy()
    },
  }
}
