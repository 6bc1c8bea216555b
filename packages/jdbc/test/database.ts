import { join } from 'node:path'
import Sqlite from 'libsql'
import { createConnection } from 'mysql2/promise'
import pg from 'pg'
import { temporaryFolder } from '../../../test/servers/process.ts'
import type { SqlServer } from '../../../test/servers/sql-server.ts'

export type Kind = 'postgresql' | 'mysql' | 'mariadb' | 'sqlite'

/** A connection through the plain driver. Names are quoted with `"` everywhere, and rows are arrays. */
export interface Connection {
  rows(sql: string): Promise<unknown[][]>
  close(): Promise<void>
}

export interface Database extends Connection {
  readonly kind: Kind
  readonly url: string
  readonly server?: SqlServer
  connect(): Promise<Connection>
}

/** Gives the database that a file's tests share. */
export type Shared = () => Database

const small = (value: unknown) =>
  typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value

async function connectPostgres(url: string): Promise<Connection> {
  const NUMBERS = [20, 21, 23, 700, 701]
  const parse = (oid: number) => (text: string) => {
    if (NUMBERS.includes(oid)) return oid === 20 ? small(BigInt(text)) : Number(text)
    return oid === 17 ? Buffer.from(text.slice(2), 'hex') : text
  }
  const client = new pg.Client({
    connectionString: url,
    types: { getTypeParser: parse } as never,
    options: '-c TimeZone=UTC',
  })
  await client.on('error', () => {}).connect()
  return {
    rows: async (text) => [await client.query({ text, rowMode: 'array' })].flat().at(-1)!.rows,
    close: () => client.end(),
  }
}

async function connectMysql(uri: string): Promise<Connection> {
  const connection = await createConnection({
    uri,
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    typeCast(field, next) {
      if (field.type !== 'LONGLONG') return next()
      const digits = field.string()
      return digits === null ? null : small(BigInt(digits))
    },
  })
  connection.on('error', () => {})
  await connection.query(`SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES', time_zone = '+00:00', NAMES utf8mb4`)
  return {
    rows: async (sql) => (await connection.query(sql))[0] as unknown[][],
    close: async () => connection.destroy(),
  }
}

async function connectSqlite(url: string): Promise<Connection> {
  const database = new Sqlite(url.replace('jdbc:sqlite:', ''))
  database.defaultSafeIntegers(true)
  database.exec('PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL')
  return {
    async rows(sql) {
      if (!sql.startsWith('SELECT')) return void database.exec(sql) ?? []
      // Brings the connection's copy of the schema up to date.
      database.exec('SELECT count(*) FROM sqlite_master')
      const rows = database.prepare(sql).raw().all() as unknown[][]
      return rows.map((row) => row.map((value) => (value instanceof ArrayBuffer ? Buffer.from(value) : small(value))))
    },
    close: async () => void database.close(),
  }
}

/** The server's database, or else a new SQLite file. */
export async function openDatabase(kind: Kind, server?: SqlServer): Promise<Database> {
  const url = server?.url ?? `jdbc:sqlite:${join(temporaryFolder('sqlite'), 'test.db')}`
  const connect = () =>
    ({ postgresql: connectPostgres, mysql: connectMysql, mariadb: connectMysql, sqlite: connectSqlite })[kind](url)
  let own = await connect()
  const restart = async () => {
    await server!.restart()
    own = await connect()
  }
  return {
    kind,
    url,
    server: server && { ...server, restart },
    connect,
    rows: (sql) => own.rows(sql),
    close: () => own.close(),
  }
}

/** The same things in each database's own words. */
export function wordsOf(kind: Kind) {
  const isMysql = kind === 'mysql' || kind === 'mariadb'
  return {
    isMysql,
    serial: isMysql
      ? 'BIGINT AUTO_INCREMENT PRIMARY KEY'
      : kind === 'sqlite'
        ? 'INTEGER PRIMARY KEY AUTOINCREMENT'
        : 'BIGSERIAL PRIMARY KEY',
    timestamp: isMysql ? 'DATETIME(6)' : 'TIMESTAMP',
    bytes: kind === 'postgresql' ? 'BYTEA' : 'BLOB',
    decimal: kind === 'sqlite' ? 'DECIMAL_TEXT' : 'DECIMAL',
    json: kind === 'sqlite' ? 'JSON_TEXT' : 'JSON',
    true: kind === 'postgresql' ? 't' : 1,
    false: kind === 'postgresql' ? 'f' : 0,
    /** How a point in time in UTC is printed. */
    instant: (iso: string) => {
      if (kind === 'sqlite') return iso
      const [seconds, fraction = ''] = iso.slice(0, -1).replace('T', ' ').split('.')
      return isMysql
        ? `${seconds}.${fraction.padEnd(6, '0')}`
        : `${`${seconds}.${fraction}`.replace(/\.0*$|(?<=\.\d*)0+$/, '')}+00`
    },
  }
}

let names = 0

/** A name that no other test of this file has. */
export const freshName = (): string => `t${++names}`

/** Creates a table, and gives its name. */
export async function createTable(database: Database, columns: string): Promise<string> {
  const name = freshName()
  await database.rows(`CREATE TABLE ${name} (${columns})`)
  return name
}
