import { existsSync, mkdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { Decimal, retry, systemClock } from '@millrace/core'
import type Database from 'libsql'
import type { Link, Parameter } from '../database/dialect.ts'
import { resultColumn } from '../database/table.ts'
import { attempt } from '../values/setting.ts'
import { readType } from './types.ts'

const MOST_STATEMENTS = 200

export const isBusy = (error: unknown): boolean =>
  /^SQLITE_(BUSY|LOCKED)/.test(String((error as { code?: string }).code))

/** libsql cuts text at U+0000, and ends the process on text that is not UTF-8. So `select` and `scan` take it in hex. */
export const textAsHex = (sql: string): string => `CASE typeof(${sql}) WHEN 'text' THEN hex(${sql}) ELSE ${sql} END`

/** Text that is not valid in the file's encoding stays bytes. */
function withText(rows: unknown[][], encoding: string): unknown[][] {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true })
  for (const row of rows) {
    for (let at = 0; at < row.length; at++) {
      if (typeof row[at] !== 'string') continue
      const bytes = Buffer.from(row[at] as string, 'hex')
      row[at] = attempt(() => decoder.decode(bytes)) ?? bytes
    }
  }
  return rows
}

/** libsql ends the process on a boolean, and binds every number as a double. */
function toDriver(value: Parameter) {
  if (typeof value === 'boolean') return value ? 1n : 0n
  return value instanceof Decimal ? value.toString() : value
}

export async function connectSqlite(path: string, timeout: number, creates: boolean): Promise<Link> {
  const { default: Sqlite } = await import('libsql')
  const isNew = path !== ':memory:' && !existsSync(path)
  if (isNew && !creates) throw new Error('there is no such file. Check the URL; a sink with autoCreate: true makes it')
  if (isNew) mkdirSync(dirname(path), { recursive: true })
  const database = new Sqlite(path)
  database.defaultSafeIntegers(true)
  const statements = new Map<string, Database.Statement<unknown[]>>()
  let alive = true
  let wrote = false

  /** SQLite's own wait for a lock blocks the event loop, and the lock's holder may be on that loop. */
  function whenUnlocked<T>(work: () => T): Promise<T> {
    async function ifOpen() {
      // A closed libsql database panics when it is used.
      if (!alive) throw Object.assign(new Error('the connection is closed'), { code: 'SQLITE_IOERR' })
      return work()
    }
    const pause = (tries: number) => Math.min(2 ** (tries - 1), 25)
    return retry(ifOpen, { clock: systemClock, limit: timeout, retries: isBusy, pause })
  }

  function prepared(sql: string) {
    if (statements.size >= MOST_STATEMENTS) statements.clear()
    if (!statements.has(sql)) statements.set(sql, database.prepare(sql))
    return statements.get(sql)!
  }

  const query: Link['query'] = (sql, parameters = []) =>
    whenUnlocked(() => {
      const values = parameters.map(toDriver)
      if (sql.startsWith('SELECT')) return { rows: prepared(sql).raw().all(values) as unknown[][], count: 0 }
      wrote ||= !sql.startsWith('BEGIN')
      if (values.length > 0) return { rows: [], count: prepared(sql).run(values).changes }
      database.exec(sql)
      return { rows: [], count: 0 }
    })

  const select: Link['select'] = async (sql, parameters) => {
    const [[encoding]] = (await query('SELECT * FROM pragma_encoding')).rows as [[string]]
    return { rows: withText((await query(sql, parameters)).rows as unknown[][], encoding), count: 0 }
  }

  function destroy() {
    if (!alive) return
    alive = false
    // The file stays open until its statements are collected, so its locks must be given up here.
    if (database.inTransaction) database.exec('ROLLBACK')
    statements.clear()
    database.close()
  }

  // A file that is not ours keeps its journal mode.
  if (isNew) await whenUnlocked(() => database.exec('PRAGMA journal_mode = WAL'))
  return {
    get alive() {
      return alive
    },
    query,
    select,
    async repeat(sql, rows) {
      await systemClock.yield()
      const statement = await whenUnlocked(() => prepared(sql))
      let count = 0
      for (const row of rows) count += Math.min(1, statement.run(row.map(toDriver)).changes)
      return count
    },
    async scan(sql, pageSize) {
      // A copy holds no lock on the file while a slow pipeline reads.
      await whenUnlocked(() =>
        database.exec(`DROP TABLE IF EXISTS temp.millrace_scan; CREATE TEMP TABLE millrace_scan AS ${sql}`),
      )
      let read = 0
      return async () => {
        const page = 'SELECT * FROM temp.millrace_scan WHERE _rowid_ > ? LIMIT ?'
        const { rows } = await select(page, [BigInt(read), BigInt(pageSize)])
        read += rows.length
        return rows
      }
    },
    columnsOf: (sql) =>
      whenUnlocked(() =>
        database
          .prepare(sql)
          .columns()
          .map(({ name, type, table, column }) => ({
            ...resultColumn(name, type ?? '', readType(type ?? '')),
            origin: table && column ? { table: { name: table }, column } : undefined,
          })),
      ),
    async close() {
      try {
        // Leaves all rows in the one file, for whoever copies it.
        if (alive && wrote) database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
      } finally {
        destroy()
      }
    },
    destroy,
  }
}
