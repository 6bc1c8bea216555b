import { CalendarDate, Decimal, Instant } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { jdbcSource } from '../src/index.ts'
import { connectionSuite } from './connection-suite.ts'
import { createTable, type Kind, type Shared, wordsOf } from './database.ts'
import { lateCommitSuite } from './late-commit-suite.ts'
import { pollSource } from './poll.ts'

const range = (length: number) => Array.from({ length }, (_, at) => at)
const ids = (values: { id: unknown }[]) => values.map(({ id }) => id)
const ascending = (values: { id: unknown }[]) => (ids(values) as number[]).sort((a, b) => a - b)

export function sourceSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)
  const now = words.isMysql ? 'UTC_TIMESTAMP(6)' : 'CURRENT_TIMESTAMP'
  const fill = (table: string, rows: string[]) =>
    db().rows(`INSERT INTO ${table} VALUES ${rows.map((row) => `(${row})`).join(',')}`)

  lateCommitSuite(kind, db)
  connectionSuite(kind, db)

  describe('the source', () => {
    it('reads each new id once, across restarts, gaps and ids past 2^53', async () => {
      const table = await createTable(db(), `id ${words.serial}`)
      await fill(table, ['-5', '1', '2', '7', '9007199254740992', '9007199254740993'])
      const poll = pollSource(db().url, { table, batchSize: 1, key: 'id' })
      expect((await poll.next()).records).toEqual([{ key: '-5', value: { id: -5 } }])
      expect(ids(await poll.drain({ restarting: true }))).toEqual([1, 2, 7, 9007199254740992n, 9007199254740993n])
      expect(await poll.drain()).toEqual([])
      await fill(table, ['9007199254740994'])
      expect(ids(await poll.drain())).toEqual([9007199254740994n])
    })

    it('goes on after its last rows were deleted, and stops when the ids start again', async () => {
      const table = await createTable(db(), `id ${words.serial}, n INT`)
      const insert = () => db().rows(`INSERT INTO ${table} (n) VALUES (0), (0)`)
      const poll = pollSource(db().url, { table })
      await insert()
      expect(ids(await poll.drain())).toEqual([1, 2])
      await db().rows(`DELETE FROM ${table}`)
      expect(await poll.drain()).toEqual([])
      await insert()
      expect(ids(await poll.drain())).toEqual([3, 4])
      await db().rows(
        kind === 'sqlite'
          ? `DELETE FROM ${table}; DELETE FROM sqlite_sequence WHERE name = '${table}'`
          : `TRUNCATE ${table} ${kind === 'postgresql' ? 'RESTART IDENTITY' : ''}`,
      )
      await insert()
      await expect(poll.drain()).rejects.toThrow(/^MR_SQL_POSITION.*up to the id 4, but a new row would get the id 3/)
    })

    if (kind === 'sqlite')
      it('refuses a rowid that SQLite would use again, unless the table is only appended to', async () => {
        const table = await createTable(db(), `id INTEGER PRIMARY KEY /* no AUTOINCREMENT */, "autoincrement" INT`)
        const [bare, safe] = [await createTable(db(), 'id INT'), await createTable(db(), `id ${words.serial}`)]
        await db().rows(`CREATE VIEW ${table}_view AS SELECT id FROM ${table}`)
        const check = (options) => jdbcSource(db().url, { incrementing: 'id', ...options }).check!()
        for (const options of [
          { table },
          { table: `${table}_view` },
          { query: `SELECT id FROM ${table}` },
          { query: `SELECT id + 0 AS id FROM ${table}` },
          { query: `SELECT rowid AS id FROM ${bare}` },
        ]) {
          await expect(check(options)).rejects.toThrow(/^MR_SQL_TABLE.*AUTOINCREMENT.*appendOnly: true/)
          await check({ ...options, appendOnly: true })
        }
        for (const options of [{ table: bare }, { table: safe }, { query: `SELECT id FROM ${safe}` }])
          await check(options)

        await fill(table, ['1, 0', '2, 0'])
        const poll = pollSource(db().url, { table, appendOnly: true })
        expect(ids(await poll.drain())).toEqual([1, 2])
        await db().rows(`DELETE FROM ${table} WHERE id = 2`)
        await expect(poll.drain()).rejects.toThrow(/^MR_SQL_POSITION.*a new row would get the id 2/)
      })

    it.each([
      ['timestamp, with a primary key', 'PRIMARY KEY', {}],
      ['timestamp, with none', '', {}],
      ['timestamp+incrementing', 'UNIQUE', { incrementing: 'id' }],
    ])('reads 5,000 rows of one time once, in the mode %s', async (_, key, options) => {
      const table = await createTable(db(), `id INT NOT NULL ${key}, at ${words.timestamp}`)
      await fill(
        table,
        range(5003).map((id) => `${id}, '${id === 5001 ? 1969 : id === 7 ? 2024 : 2023}-01-01 10:00:00.123456'`),
      )
      const poll = pollSource(db().url, { table, timestamp: 'at', batchSize: 700, ...options })
      const values = await poll.drain({ restarting: true })
      expect([values[0].id, values.at(-1).id]).toEqual([5001, 7])
      expect(ascending(values)).toEqual(range(5003))
      await db().rows(`UPDATE ${table} SET at = '2024-01-01 10:00:00.123457' WHERE id = 3`)
      expect(await poll.drain()).toEqual([{ id: 3, at: new Instant('2024-01-01T10:00:00.123457Z') }])
    })

    if (kind !== 'sqlite')
      it.each([[{ incrementing: 'id' }], [{ timestamp: 'at' }], [{ timestamp: 'at', incrementing: 'id' }]])(
        'waits for a transaction that commits after a later one, by %j',
        async (options) => {
          const table = await createTable(
            db(),
            `id ${words.serial}, at ${words.isMysql ? 'DATETIME(6)' : 'TIMESTAMPTZ'}`,
          )
          const insert = `INSERT INTO ${table} (at) VALUES (${now})`
          const poll = pollSource(db().url, { table, ...options })
          const slow = await db().connect()
          await db().rows(insert)
          expect(ids(await poll.drain())).toEqual([1])
          for (const [end, expected] of [
            ['COMMIT', [2, 3]],
            ['ROLLBACK', [5]],
          ] as const) {
            await slow.rows('BEGIN')
            await slow.rows(insert)
            await db().rows(insert)
            for (let turn = 0; turn < 2; turn++)
              expect(await poll.next()).toMatchObject({ records: [], caughtUp: false })
            await slow.rows(end)
            expect(ids(await poll.drain())).toEqual(expected)
          }
          await slow.close()
        },
      )

    it('reads a query with its own WHERE, from since, up to delay, and stops at nulls', async () => {
      const table = await createTable(db(), `id INT, made ${words.timestamp}, changed ${words.timestamp}`)
      const [old, recent] = [`'2020-01-01 00:00:00'`, `'2024-01-01 12:00:00'`]
      await fill(table, [
        `1, ${old}, NULL`,
        `2, ${recent}, NULL`,
        `3, ${old}, ${recent}`,
        `4, ${recent}, NULL`,
        `5, ${now}, NULL`,
        '6, NULL, NULL',
      ])
      const query = `SELECT * FROM ${table} WHERE id <> 4 -- not this one`
      const options = { query, timestamp: ['changed', 'made'], since: '2024-01-01T11:00:00Z', delay: '1h' }
      await expect(pollSource(db().url, options).drain()).rejects.toThrow(/^MR_SQL_NULLS: .*skipNulls: true/)
      expect(ascending(await pollSource(db().url, { ...options, skipNulls: true }).drain())).toEqual([2, 3])
    })

    it('reads everything at each poll in bulk mode, and resumes by the primary key', async () => {
      const table = await createTable(db(), 'a VARCHAR(9) NOT NULL, id INT NOT NULL, PRIMARY KEY (a, id)')
      await fill(
        table,
        range(25).map((id) => `'k${id % 3}', ${id}`),
      )
      const paged = pollSource(db().url, { table, mode: 'bulk', batchSize: 4 })
      const scanned = pollSource(db().url, { query: `SELECT id FROM ${table}`, mode: 'bulk', batchSize: 4 })
      for (let pass = 0; pass < 2; pass++) {
        expect(ascending(await paged.drain({ restarting: true }))).toEqual(range(25))
        expect(ascending(await scanned.drain())).toEqual(range(25))
      }
    })

    it('gives exact values', async () => {
      const columns = `id INT, price ${words.decimal}(30, 2), day DATE, at ${words.timestamp}, ok BOOLEAN, doc ${words.json}, photo ${words.bytes}, ratio ${words.isMysql ? 'FLOAT' : 'REAL'}, text TEXT`
      const table = await createTable(db(), columns)
      const [photo, text] =
        kind === 'postgresql' ? [`'\\x00ff'`, `'xy'`] : [`X'00ff'`, words.isMysql ? `'x\\0y'` : `'x' || char(0) || 'y'`]
      await fill(table, [
        `1, '1234567890123456789012.50', '2024-02-12', '2024-07-01 12:00:00', TRUE, '{"id": 9007199254740993}', ${photo}, 1234.567, ${text}`,
        `2${', NULL'.repeat(8)}`,
      ])
      const row = {
        id: 1,
        price: new Decimal('1234567890123456789012.50'),
        day: new CalendarDate('2024-02-12'),
        at: new Instant('2024-07-01T10:00:00Z'),
        ok: true,
        doc: { id: 9007199254740993n },
        photo: Buffer.of(0, 255),
        ratio: 1234.567,
        text: kind === 'postgresql' ? 'xy' : 'x\0y',
      }
      const nulls = { ...Object.fromEntries(Object.keys(row).map((name) => [name, null])), id: 2 }
      for (const options of [
        { table, incrementing: 'id' },
        { query: `SELECT * FROM ${table}`, mode: 'bulk' as const },
      ]) {
        expect(await pollSource(db().url, { ...options, timezone: 'Europe/Berlin' }).drain()).toEqual([row, nulls])
      }
    })

    if (kind === 'sqlite')
      it('refuses times whose forms do not sort together', async () => {
        async function read(...times: string[]) {
          const table = await createTable(db(), 'id INT, at TIMESTAMP')
          await fill(
            table,
            times.map((time, id) => `${id}, ${time}`),
          )
          return ids(await pollSource(db().url, { table, timestamp: 'at', timezone: 'UTC' }).drain())
        }
        const mixed = (forms: string) => new RegExp(`^MR_SQL_TABLE.*both as ${forms}.*one form`)
        await expect(read(`'2024-01-01T09:00:00Z'`, `'2024-01-01 10:00:00'`)).rejects.toThrow(
          mixed('YYYY-MM-DDThh:mm:ss and as YYYY-MM-DD hh'),
        )
        await expect(read(`'2024-10-27T02:30:00+02:00'`, `'2024-10-27T02:10:00+01:00'`)).rejects.toThrow(
          mixed('.*02:00 and as .*01:00'),
        )
        await expect(read('1704067200000', '1704067300')).rejects.toThrow(mixed('milliseconds and as seconds'))
        await expect(read(`'2024-01-01 10:00:00'`, '1804067300')).rejects.toThrow(mixed('.* and as seconds'))
        expect(
          await read(
            `'2024-01-01T08:00:00Z'`,
            `'2024-01-01T09:00:00.5Z'`,
            `'2024-01-01T10:00:00+00:00'`,
            `'2024-01-01T11:00:00'`,
          ),
        ).toEqual([0, 1, 2, 3])
      })

    if (kind === 'sqlite')
      it('passes on what SQLite keeps against the type of a column', async () => {
        const table = await createTable(db(), 'id INTEGER PRIMARY KEY, n INT, text TEXT, day DATE')
        await fill(table, [`1, 'many', CAST(X'e9ff' AS TEXT), 'soon'`, `2, 1.5, '', 5`])
        expect(await pollSource(db().url, { table, mode: 'incrementing' }).drain()).toEqual([
          { id: 1, n: 'many', text: Buffer.of(0xe9, 0xff), day: 'soon' },
          { id: 2, n: 1.5, text: '', day: 5 },
        ])
      })

    it('refuses a wrong table, a wrong column and a position in another order', async () => {
      const table = await createTable(db(), 'id INT, other INT')
      const check = (options) => jdbcSource(db().url, options).check!()
      await expect(check({ table: `${table}x`, mode: 'bulk' })).rejects.toThrow(
        /MR_SQL_TABLE.*does not exist. Did you mean/,
      )
      await expect(check({ table, incrementing: 'idd' })).rejects.toThrow('has no column "idd". Did you mean "id"?')
      await expect(check({ table, mode: 'incrementing' })).rejects.toThrow('has no auto-increment column')
      await fill(table, ['1, 1'])
      const { position } = await pollSource(db().url, { table, incrementing: 'id' }).next()
      const changed = jdbcSource(db().url, { table, incrementing: 'other' }).read({
        position,
        signal: new AbortController().signal,
      } as never)
      const batches = changed[Symbol.asyncIterator]()
      await batches.next()
      await expect(batches.next()).rejects.toMatchObject({ code: 'MR_SQL_POSITION' })
    })
  })
}
