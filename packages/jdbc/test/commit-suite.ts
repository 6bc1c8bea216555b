import { describe, expect, it } from 'vitest'
import { until } from '../../../test/servers/process.ts'
import { jdbc, jdbcSource } from '../src/index.ts'
import { Claim } from '../src/sink/checkpoint.ts'
import { checkSinkOptions } from '../src/sink/options.ts'
import { sqlDatabase } from '../src/sink/sql-database.ts'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'
import { takeTask } from './task.ts'

async function firstRecords(source) {
  for await (const { records } of source.read({ signal: new AbortController().signal })) {
    if (records.length > 0) return records
  }
}

const fenced = { code: 'MR_FENCED' }

export function commitSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)
  const port = (options = {}) => sqlDatabase(checkSinkOptions(db().url, options))
  const taskId = () => ({ app: 'test', sink: freshName(), topic: 'input', partition: 0 })

  describe('commits', () => {
    it('give the next owner the position, and shut out the last one', async () => {
      const table = await createTable(db(), 'n INT')
      const first = await takeTask(db().url, { table })
      expect(first.position).toBeUndefined()
      await first.write({ n: 1 }, { n: 2 })
      await first.write()
      const second = await takeTask(db().url, { table })
      expect(second.position).toBe('2')
      await expect(first.write({ n: 3 })).rejects.toMatchObject(fenced)
      await second.write({ n: 4 })
      expect((await takeTask(db().url, { table }, 1)).position).toBeUndefined()
      await second.write({ n: 5 })
      expect(await db().rows(`SELECT n FROM ${table} ORDER BY n`)).toEqual([[1], [2], [4], [5]])
    })

    it('keep neither rows nor position when a record stops the window', async () => {
      const table = await createTable(db(), 'n INT CHECK (n > 0)')
      const task = await takeTask(db().url, { table, onError: 'fail', batchSize: 2 })
      await expect(task.write(...[1, 2, 3, -4, 5, -6].map((n) => ({ n })))).rejects.toMatchObject({ index: 3 })
      expect(await db().rows(`SELECT n FROM ${table}`)).toEqual([])
      expect((await takeTask(db().url, { table })).position).toBeUndefined()
    })

    it('leave out just the refused rows, in whichever statement of the window they are', async () => {
      const table = await createTable(db(), 'n INT CHECK (n > 0)')
      const task = await takeTask(db().url, { table, batchSize: 3 })
      const values = [1, 2, 3, 4, 'five', -6, 7, 8, 9, 10, 11, 12, 13, -14, -15, 16, -17]
      const rejected = await task.write(...values.map((n) => ({ n })))
      expect(rejected.map(([index]) => index)).toEqual([4, 5, 13, 14, 16])
      expect((await db().rows(`SELECT n FROM ${table} ORDER BY n`)).flat()).toEqual(values.filter((n) => n > 0))
    })

    it('make a takeover wait for the one in flight', async () => {
      const [database, task] = [port(), taskId()]
      await database.prepare()
      const old = await Claim.take(database, task)
      let taking: Promise<Claim> | undefined
      await old.commit('7', async (transaction) => {
        taking = Claim.take(port(), task)
        for (let turn = 0; turn < 20; turn++) await transaction.checkpoints.tasksOf(task)
      })
      expect((await taking!).position).toBe('7')
    })

    it('are fenced when tried again after their reply was lost', async () => {
      const [database, task] = [port(), taskId()]
      await database.prepare()
      let loses = false
      const transaction = async (body) => {
        const result = await database.transaction(body)
        if (loses) throw new Error('lost')
        return result
      }
      const claim = await Claim.take({ transaction }, task)
      loses = true
      await expect(claim.commit('1', async () => {})).rejects.toThrow('lost')
      await expect(claim.commit('1', async () => {})).rejects.toMatchObject(fenced)
    })

    if (kind !== 'sqlite')
      it('do not let a frozen owner hold its lock', async () => {
        const [database, task] = [port({ transactionTimeout: '1s' }), taskId()]
        await database.prepare()
        const frozen = await Claim.take(database, task)
        let next: Claim | undefined
        const stalled = frozen.commit('7', async () => {
          next = await Claim.take(port(), task)
        })
        await expect(stalled).rejects.toMatchObject({ code: 'MR_SQL_CONNECTION', retryable: true })
        expect(next).toMatchObject({ position: undefined })
      })

    it('are forgotten for one sink only, and its writers stay shut out', async () => {
      const table = await createTable(db(), 'n INT')
      const [task, other] = [
        await takeTask(db().url, { table }),
        await takeTask(db().url, { table, name: `${table}-other` }),
      ]
      const idle = await takeTask(db().url, { table }, 1)
      await task.write({ n: 1 })
      await other.write({ n: 2 })
      await task.sink.forget!({ app: 'test', sink: task.sink.name })
      expect((await takeTask(db().url, { table })).position).toBeUndefined()
      await takeTask(db().url, { table }, 1)
      await expect(idle.write({ n: 3 })).rejects.toMatchObject(fenced)
      expect((await takeTask(db().url, { table, name: `${table}-other` })).position).toBe('1')
    })

    it('refuse offsets of a newer format', async () => {
      const options = { table: await createTable(db(), 'n INT'), offsetsTable: freshName() }
      await takeTask(db().url, options)
      await db().rows(`UPDATE ${options.offsetsTable} SET version = 2`)
      await expect(takeTask(db().url, options)).rejects.toMatchObject({ code: 'MR_FORMAT_VERSION' })
    })

    it('survive tasks that create one table and upsert the same keys in opposite orders', async () => {
      const options = {
        table: freshName(),
        offsetsTable: freshName(),
        insertMode: 'upsert',
        pkFields: ['id'],
        autoCreate: true,
        batchSize: 50,
      } as const
      const tasks = await Promise.all([0, 1].map((partition) => takeTask(db().url, options, partition)))
      const ids = Array.from({ length: 400 }, (_, id) => id)
      for (let round = 0; round < 3; round++) {
        const windows = tasks.map((task, at) =>
          task.write(...(at ? ids.toReversed() : ids).map((id) => ({ id, round: `r${round}` }))),
        )
        expect(await Promise.all(windows)).toEqual([[], []])
      }
      expect(await db().rows(`SELECT round, count(*) FROM ${options.table} GROUP BY round`)).toEqual([['r2', 400]])
    })
  })

  describe('the check at start', () => {
    const check = (options, url = db().url) => jdbc(url, options).check()

    it('names a missing table, key column or unique index', async () => {
      await expect(check({ table: 'absent' })).rejects.toThrow(/MR_SQL_TABLE.*"absent" does not exist.*autoCreate/)
      const table = await createTable(db(), 'id INT PRIMARY KEY, sku INT')
      await expect(check({ table, pkFields: ['idd'] })).rejects.toThrow('has no key column "idd". Did you mean "id"?')
      await expect(check({ table, insertMode: 'upsert', pkFields: ['sku'] })).rejects.toThrow(
        'unique index on exactly (sku)',
      )
      await expect(check({ table, offsetsTable: table })).rejects.toThrow('is not a table of offsets')
      await check({ table, insertMode: 'upsert', pkFields: ['id'] })
    })

    if (words.isMysql)
      it('refuses a table without transactions', async () => {
        for (const engine of kind === 'mysql' ? ['MyISAM', 'BLACKHOLE'] : ['MyISAM', 'Aria']) {
          const table = freshName()
          await db().rows(`CREATE TABLE ${table} (n INT) ENGINE=${engine}`)
          await expect(check({ table })).rejects.toThrow(`has no transactions in its engine, ${engine}`)
        }
      })

    if (words.isMysql)
      it('refuses a table that an earlier release made without an exact collation', async () => {
        const table = freshName()
        const options = `COLLATE utf8mb4_general_ci COMMENT 'millrace:inferred:1'`
        await db().rows(`CREATE TABLE ${table} (id VARCHAR(9) PRIMARY KEY) ${options}`)
        const { message } = await check({ table }).catch((error) => error)
        expect(message).toContain('would take the keys "a" and "A" for one')
        await db().rows(message.split('Run: ')[1])
        await check({ table })
      })

    if (kind === 'postgresql')
      it('refuses an unlogged or a foreign table, also behind a view or as a partition', async () => {
        const [unlogged, view, parted, foreign] = [freshName(), freshName(), freshName(), freshName()]
        await db().rows(`CREATE UNLOGGED TABLE ${unlogged} (n INT); CREATE VIEW ${view} AS TABLE ${unlogged};
          CREATE TABLE ${parted} (n INT) PARTITION BY LIST (n);
          CREATE UNLOGGED TABLE ${parted}_1 PARTITION OF ${parted} DEFAULT;
          CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
          CREATE FOREIGN TABLE ${foreign} (n INT) SERVER nowhere`)
        await expect(check({ table: unlogged })).rejects.toThrow(`Run: ALTER TABLE ${unlogged} SET LOGGED`)
        await expect(check({ table: view })).rejects.toThrow(`the unlogged table ${unlogged},`)
        await expect(check({ table: parted })).rejects.toThrow(`the unlogged table ${parted}_1,`)
        const task = await takeTask(db().url, { table: () => foreign, name: foreign })
        expect(await task.write({ n: 1 })).toEqual([[0, expect.stringContaining(`the foreign table ${foreign},`)]])
      })

    if (kind !== 'sqlite')
      it('needs no more than the documented grants, and keeps a wrong password to itself', async () => {
        const table = await createTable(db(), 'id INT PRIMARY KEY, n INT')
        const [name, offsetsTable] = [freshName(), freshName()]
        const user = words.isMysql ? `${name}@'127.0.0.1'` : name
        await db().rows(`CREATE USER ${user} ${words.isMysql ? 'IDENTIFIED BY' : 'PASSWORD'} 'p@ss/word'`)
        await db().rows(`GRANT SELECT, INSERT, UPDATE ON ${table} TO ${user}`)
        const options = {
          table,
          offsetsTable,
          insertMode: 'upsert',
          pkFields: ['id'],
          user: name,
          password: 'p@ss/word',
        } as const
        const refusal = await check({ ...options, password: 'hunter2' }).catch((error) => error)
        expect(refusal).toMatchObject({ code: 'MR_SQL_LOGIN', retryable: false })
        expect(refusal.stack).not.toContain('hunter2')
        const { message } = await check(options).catch((error) => error)
        await db().rows(message.split('have its owner run: ')[1])
        await db().rows(`GRANT SELECT, INSERT, UPDATE ON ${offsetsTable} TO ${user}`)
        await check(options)
        await (await takeTask(db().url, options)).write({ id: 1, n: 1 }, { id: 1, n: 2 })
        expect(await db().rows(`SELECT * FROM ${table}`)).toEqual([[1, 2]])
        await db().rows(`REVOKE INSERT, UPDATE ON ${table} FROM ${user}`)
        if (kind !== 'postgresql') await db().rows(`GRANT PROCESS ON *.* TO ${user}`)
        const source = jdbcSource(db().url, { table, incrementing: 'id', user: name, password: options.password })
        expect(await firstRecords(source)).toEqual([{ key: null, value: { id: 1, n: 2 } }])
      })

    if (kind !== 'sqlite')
      it('encrypts, and checks the certificate when asked', async () => {
        const { url, server } = db()
        const seen = words.isMysql
          ? `SELECT variable_value AS cipher FROM ${kind === 'mysql' ? 'performance_schema' : 'information_schema'}.session_status WHERE variable_name = 'Ssl_cipher'`
          : 'SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()'
        const cipher = async (at: string, ssl?: boolean) => {
          const source = jdbcSource(at, { query: seen, mode: 'bulk', ssl })
          return (await firstRecords(source))[0].value.cipher || null
        }
        const trusting = `sslrootcert=${server!.certificate}`
        expect(await cipher(url)).toMatch(/AES|CHACHA/)
        expect(await cipher(`${url}?sslmode=disable`)).toBeNull()
        expect(await cipher(`${url}?sslmode=verify-full&${trusting}`)).toMatch(/AES|CHACHA/)
        await expect(cipher(url, true)).rejects.toThrow(/MR_SQL_LOGIN.*self.signed/)
        const byName = url.replace('127.0.0.1', 'localhost')
        await expect(cipher(`${byName}?sslmode=verify-full&${trusting}`)).rejects.toThrow(/MR_SQL_LOGIN.*match/)
        expect(await cipher(`${byName}?sslmode=verify-ca&${trusting}`)).toMatch(/AES|CHACHA/)
      })
  })

  if (kind !== 'sqlite')
    it('a server that crashes is a passing failure, and keeps the position', async () => {
      const table = await createTable(db(), 'n INT')
      const task = await takeTask(db().url, { table })
      await task.write({ n: 1 })
      await db().server!.kill()
      const away = { code: 'MR_SQL_CONNECTION', retryable: true }
      await expect(task.write({ n: 2 })).rejects.toMatchObject(away)
      await expect(takeTask(db().url, { table })).rejects.toMatchObject(away)
      await db().server!.restart()
      const next = await until(() => takeTask(db().url, { table }))
      expect(next.position).toBe('1')
      await next.write({ n: 2 })
      expect(await db().rows(`SELECT n FROM ${table} ORDER BY n`)).toEqual([[1], [2]])
    })
}
