import { inspect } from 'node:util'
import fc from 'fast-check'
import { deadLetter, json, rolling, type Topology, topology, tumbling } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { testDriver } from 'millrace/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { millrace, project, spawnMillrace } from '../../../test/support/cli.ts'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'

const range = (length: number) => Array.from({ length }, (_, at) => at)

async function drive(build: (app: Topology) => unknown, options = {}) {
  const app = topology(freshName())
  build(app)
  const driver = await testDriver(app, options)
  onTestFinished(() => driver.close().catch(() => {}))
  return driver
}

export function pipelineSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)
  const orders = range(1000).map((id) => ({ value: { id, amount: id === 617 ? -5 : id } }))
  const checked = () => createTable(db(), 'id INT PRIMARY KEY, amount INT CHECK (amount >= 0)')

  describe('in a pipeline', () => {
    it('one row of 1,000 that breaks a constraint becomes the one dead letter', async () => {
      const table = await checked()
      const driver = await drive((app) =>
        app.stream('orders').to(jdbc(db().url, { table, onError: deadLetter('dead') })),
      )
      await driver.send('orders', orders)
      await driver.flush()
      await driver.crash()
      await driver.flush()
      expect(await db().rows(`SELECT count(*), min(amount) FROM ${table}`)).toEqual([[999, 0]])
      expect((await driver.read('dead')).map(({ value }) => value)).toEqual([{ id: 617, amount: -5 }])
    })

    it('that row stops a pipeline with its offset, column and value', async () => {
      const table = await checked()
      const driver = await drive((app) => app.stream('orders').to(jdbc(db().url, { table })))
      await expect(driver.send('orders', orders).then(() => driver.flush())).rejects.toThrow(
        /MR_SQL_ROW orders\[0\]@617: .*amount = -5/,
      )
      expect(await db().rows(`SELECT id FROM ${table}`)).toEqual([])
    })

    it('refused rows are logged by their place and column, and their values are only in the dead letters', async () => {
      const table = await createTable(db(), 'id INT PRIMARY KEY, email VARCHAR(20) UNIQUE')
      const lines: string[] = []
      const log = (...parts: unknown[]) => lines.push(inspect(parts, { depth: 9 }))
      const logger = { debug: log, info: log, warn: log, error: log, child: () => logger }
      const driver = await drive(
        (app) => app.stream('users').to(jdbc(db().url, { table, onError: deadLetter('dead') })),
        { logger },
      )
      const values = [{ id: 1, email: 'secret' }, { id: 2, email: 'secret' }, { id: 'secret' }]
      await driver.send(
        'users',
        values.map((value) => ({ value })),
      )
      await driver.flush()
      expect(lines.join()).toMatch(/users\[0\]@1.*refused the row.*users\[0\]@2.*value\.id/s)
      expect(lines.join()).not.toContain('secret')
      expect((await driver.read('dead')).map(({ value }) => value)).toEqual(values.slice(1))
    })

    it('a database that is restored from a backup is filled again, also downstream of state', async () => {
      const [table, offsetsTable] = [await createTable(db(), 'n INT'), freshName()]
      const driver = await drive((app) =>
        app
          .stream('visits')
          .groupByKey()
          .count('counts')
          .toStream()
          .to(jdbc(db().url, { table, offsetsTable, valueColumn: 'n' })),
      )
      const visit = () => driver.send('visits', [{ key: 'a', value: 1 }]).then(() => driver.flush())
      await visit()
      for (const name of [table, offsetsTable]) await db().rows(`CREATE TABLE ${name}_backup AS SELECT * FROM ${name}`)
      await visit()
      await driver.advance('12h')
      for (const name of [table, offsetsTable]) {
        await db().rows(`DELETE FROM ${name}`)
        await db().rows(`INSERT INTO ${name} SELECT * FROM ${name}_backup`)
      }
      await visit()
      expect(await db().rows(`SELECT n FROM ${table} ORDER BY n`)).toEqual([[1], [2], [3]])
    })

    it("a table has the columns of the source's schema, and tombstones delete in order across time buckets", async () => {
      const table = freshName()
      const value = json(z.object({ name: z.string(), visits: z.int32(), note: z.string().nullable() }))
      const sink = jdbc(db().url, {
        table,
        autoCreate: true,
        insertMode: 'upsert',
        pkMode: 'record_key',
        pkFields: ['id'],
        deleteEnabled: true,
      })
      const driver = await drive((app) =>
        app
          .stream('users', { value, tombstones: true })
          .window(rolling({ partitionDuration: '1h', grace: '1d' }))
          .to(sink),
      )
      const user = (key: string, hour: number, visits?: number) => ({
        key,
        timestamp: hour * 3_600_000,
        value: visits ? { name: key, visits, note: null } : null,
      })
      await driver.send('users', [
        user('a', 2, 1),
        user('b', 1, 1),
        user('a', 1),
        user('b', 2),
        user('a', 2, 2),
        user('c', 2, 1),
        user('c', 1, 3),
      ])
      await driver.flush()
      expect(await db().rows(`SELECT * FROM ${table} ORDER BY id`)).toEqual([
        ['a', 'a', 2, null],
        ['c', 'c', 3, null],
      ])
    })

    it('the results of windows get keys of their own from their bounds, or from their place', async () => {
      const [byBounds, byPlace] = [freshName(), freshName()]
      const driver = await drive((app) => {
        const counts = app.stream('clicks').groupByKey().window(tumbling('1m')).count('clicks')
        const options = { autoCreate: true, insertMode: 'upsert', valueColumn: 'n' } as const
        counts.to(
          jdbc(db().url, { ...options, table: byBounds, pkMode: 'record_key', pkFields: ['page', 'window_end'] }),
        )
        counts.to(jdbc(db().url, { ...options, table: byPlace, pkMode: 'kafka' }))
      })
      await driver.send(
        'clicks',
        [
          ['a', 1],
          ['b', 2],
          ['a', 3],
          ['a', 60_000],
          ['z', 120_000],
        ].map(([key, timestamp]) => ({ key, timestamp, value: {} })),
      )
      await driver.flush()
      const [first, second] = [words.instant('1970-01-01T00:01:00.000Z'), words.instant('1970-01-01T00:02:00.000Z')]
      expect((await db().rows(`SELECT * FROM ${byBounds} ORDER BY 1, 2`)).map(String)).toEqual([
        `a,${first},2`,
        `a,${second},1`,
        `b,${first},1`,
      ])
      expect((await db().rows(`SELECT n FROM ${byPlace} ORDER BY n`)).map(String)).toEqual(['1', '1', '2'])
    })

    it('a table copied to a topic and on to a table with no key is equal to the first, under kill -9 and any time zone', async () => {
      const columns = `big BIGINT, price ${words.decimal}(38, 9), day DATE, at ${words.timestamp}, ok BOOLEAN, photo ${words.bytes}, ratio DOUBLE PRECISION, note TEXT`
      const from = await createTable(db(), `id ${words.serial}, ${columns}`)
      const to = await createTable(db(), `id BIGINT, ${columns}`)
      const row = (id: number) =>
        `(${id}, ${9007199254740993n - BigInt(id)}, '12345678901234567890.${String(id).padStart(9, '0')}', '2024-02-12', '1969-12-31T23:59:59.${String(id * 10 + 1).padStart(6, '0')}${kind === 'sqlite' ? 'Z' : ''}',
          ${id % 2 === 0}, ${kind === 'postgresql' ? `'\\x00ff'` : `X'00ff'`}, ${id / 8}, ${id % 5 ? `'Zürich ${id}'` : 'NULL'})`
      const cwd = project({
        'app.ts': `
          import { rolling, topic, topology } from 'millrace'
          import { jdbc, jdbcSource } from 'millrace/jdbc'
          const url = ${JSON.stringify(db().url)}
          const app = topology('copy')
          app.stream(jdbcSource(url, { table: '${from}', incrementing: 'id', key: 'id', batchSize: 50, pollInterval: 20 })).to(topic('rows'))
          app.stream('rows').window(rolling({ flushSize: 37, rotateSchedule: 100 })).to(jdbc(url, { table: '${to}' }))
          export default app`,
      })
      expect(await millrace(['produce', 'rows', '--partitions', '2'], { cwd, input: '' })).toMatchObject({ code: 0 })
      const copied = async () => (await db().rows(`SELECT count(*) FROM ${to}`))[0]![0] as number
      const zones = ['America/New_York', 'Asia/Tokyo']
      const PER_RUN = 2000
      const leads = fc.sample(fc.integer({ min: 1, max: 600 }), { seed: 9, numRuns: 3 })
      for (const [run, lead] of leads.entries()) {
        await db().rows(
          `INSERT INTO ${from} VALUES ${range(PER_RUN)
            .map((at) => row(run * PER_RUN + at + 1))
            .join(',')}`,
        )
        const before = await copied()
        const running = await spawnMillrace(['run', 'app.ts'], { cwd, env: { TZ: zones[run % 2] } })
        await running.until(async () => (await copied()) >= before + lead, { interval: 5 })
        expect(await running.stop('SIGKILL')).toMatchObject({ signal: 'SIGKILL' })
      }
      const last = await millrace(['run', 'app.ts', '--until-idle'], { cwd, env: { TZ: zones[1] } })
      expect(last.code, last.stderr).toBe(0)
      const copy = await db().rows(`SELECT * FROM ${to} ORDER BY id`)
      expect(copy).toHaveLength(PER_RUN * leads.length)
      expect(copy).toEqual(await db().rows(`SELECT * FROM ${from} ORDER BY id`))
    })
  })
}
