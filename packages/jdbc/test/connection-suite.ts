import dns from 'node:dns'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { testDriver } from 'millrace/testing'
import pg from 'pg'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { describeWith } from '../../../test/servers/availability.ts'
import { startPgbouncer } from '../../../test/servers/pgbouncer.ts'
import { REMOTE_NAME } from '../../../test/servers/sql-server.ts'
import { jdbcSource } from '../src/index.ts'
import type { Kind, Shared } from './database.ts'
import { pollSource } from './poll.ts'

/** Makes every name lead to the test's own server, and gives a URL that names another machine. */
function remote(url: string): string {
  const { lookup } = dns
  const spy = vi.spyOn(dns, 'lookup').mockImplementation((_, ...rest) => lookup('127.0.0.1', ...rest))
  onTestFinished(() => spy.mockRestore())
  return url.replace('127.0.0.1', REMOTE_NAME)
}

const check = (url: string, options = {}) => jdbcSource(url, { query: 'SELECT 1', mode: 'bulk', ...options }).check!()

export function connectionSuite(kind: Kind, db: Shared) {
  if (kind === 'sqlite') return

  describe('a database on another machine', () => {
    it('must show a certificate that checks, unless the URL or an option says otherwise', async () => {
      const url = remote(db().url)
      const trusting = `sslrootcert=${db().server!.certificate}`
      for (const given of [url, `${url}?useSSL=true`]) {
        await expect(check(given)).rejects.toThrow(/MR_SQL_LOGIN.*self.signed.*sslrootcert=.*sslmode=disable/)
      }
      await expect(check(`${url.replace(REMOTE_NAME, 'other.test')}?${trusting}`)).rejects.toThrow(
        /MR_SQL_LOGIN.*match/,
      )
      for (const way of [trusting, 'sslmode=require', 'sslmode=disable', 'useSSL=true&verifyServerCertificate=false']) {
        await check(`${url}?${way}`)
      }
      await check(url, { ssl: false })
    })

    if (kind === 'postgresql') {
      it('hears no password if it has no TLS, or asks for one in the clear despite channel_binding', async () => {
        const heard: Buffer[] = []
        const server = createServer((socket) =>
          socket
            .on('error', () => {})
            .on('data', (bytes: Buffer) => {
              heard.push(bytes)
              // "No TLS" to the request for it, and "send the password" to anything else.
              socket.write(bytes.length === 8 ? 'N' : Buffer.from('520000000800000003', 'hex'))
            }),
        )
        await once(server.listen(0, '127.0.0.1'), 'listening')
        const url = remote(`postgres://app:hunter2@127.0.0.1:${(server.address() as AddressInfo).port}/shop`)
        await expect(check(url)).rejects.toThrow(/MR_SQL_LOGIN.*does not support SSL.*sslmode=disable/)
        await expect(check(`${url}?sslmode=prefer&channel_binding=require`)).rejects.toThrow('did not offer SCRAM')
        await once(server.close(), 'close')
        expect(String(Buffer.concat(heard))).toContain('shop')
        expect(String(Buffer.concat(heard))).not.toContain('hunter2')
      })
    }
  })

  if (kind !== 'postgresql') return

  it('channel_binding=require takes only a login that is bound to the TLS channel', async () => {
    await db().rows(`CREATE USER bound PASSWORD 'secret'`)
    const url = `${db().url.replace('postgres@', 'bound:secret@')}?channel_binding=require`
    await check(url)
    for (const unbound of [`${url}&sslmode=disable`, `${db().url}?channel_binding=require`]) {
      await expect(check(unbound)).rejects.toThrow(/MR_SQL_LOGIN.*did not offer SCRAM-SHA-256-PLUS/)
    }
  })

  describeWith(['pgbouncer'], 'behind PgBouncer in transaction mode', () => {
    it('rows go to currentSchema and come from it, and other clients keep their settings', async () => {
      await db().rows(`CREATE SCHEMA pooled; CREATE TABLE pooled.twin (id BIGSERIAL PRIMARY KEY, day DATE);
        CREATE TABLE public.twin (LIKE pooled.twin INCLUDING ALL)`)
      const pooler = await startPgbouncer(db().server!)
      onTestFinished(pooler.stop)
      const others = [new pg.Client(pooler.url), new pg.Client(pooler.url)]
      for (const other of others) await other.on('error', () => {}).connect()
      /** Runs a statement in both of the pooler's sessions. */
      async function inBoth(sql: string) {
        await Promise.all(others.map((other) => other.query('BEGIN')))
        const results = await Promise.all(others.map((other) => other.query(sql)))
        await Promise.all(others.map((other) => other.query('COMMIT')))
        return results.map(({ rows }) => rows)
      }
      const settings = () =>
        inBoth(
          `SELECT name, setting FROM pg_settings WHERE source = 'session' AND name <> 'client_encoding' AND name <> 'application_name' ORDER BY 1`,
        )
      const before = await settings()

      const url = `${pooler.url}?currentSchema=pooled`
      const days = Array.from({ length: 8 }, (_, at) => ({ id: at + 1, day: `2024-02-0${at + 1}` }))
      const app = topology('pooled')
      app.stream('days').to(jdbc(url, { table: 'twin' }))
      const driver = await testDriver(app)
      for (const value of days) {
        await driver.send('days', [{ value }])
        await driver.flush()
      }
      await driver.close()
      expect(await db().rows('SELECT (SELECT count(*) FROM pooled.twin), count(*) FROM public.twin')).toEqual([[8, 0]])
      for (const options of [{ table: 'twin' }, { query: 'SELECT * FROM twin ORDER BY id', mode: 'bulk' as const }]) {
        const values = await pollSource(url, { ...options, batchSize: 3 }).drain()
        expect(values.map(({ id, day }) => ({ id, day: String(day) }))).toEqual(days)
      }
      expect(await settings()).toEqual(before)
    })
  })
}
