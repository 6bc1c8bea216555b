import fc from 'fast-check'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { Session } from '../src/database/session.ts'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'
import { takeTask } from './task.ts'

const range = (length: number) => Array.from({ length }, (_, at) => at)
const keyed = { insertMode: 'upsert', pkMode: 'record_key', pkFields: ['id'], deleteEnabled: true } as const

export function rowsSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)
  const all = (table: string) => db().rows(`SELECT * FROM ${table} ORDER BY 1, 2`)

  describe('rows', () => {
    it('are inserted in order, and a missing field takes the default while null stays null', async () => {
      const table = await createTable(db(), `id ${words.serial}, a INT, b INT, note VARCHAR(9) DEFAULT 'n/a'`)
      const task = await takeTask(db().url, { table })
      expect(
        await task.write(
          { a: 1 },
          { b: 2 },
          { B: 3, a: 3 },
          { a: 4, note: null },
          {},
          { note: 'x', unknown: null },
          { a: 1 },
        ),
      ).toEqual([])
      expect((await all(table)).map((row) => row.slice(1))).toEqual([
        [1, null, 'n/a'],
        [null, 2, 'n/a'],
        [3, 3, 'n/a'],
        [4, null, null],
        [null, null, 'n/a'],
        [null, null, 'x'],
        [1, null, 'n/a'],
      ])
    })

    it('end as if upserts, partial upserts and deletes were applied one by one', async () => {
      const field = fc.option(fc.nat(99), { nil: null })
      const value = fc.option(fc.record({ a: field, b: field }, { requiredKeys: [], noNullPrototype: true }), {
        nil: null,
        freq: 4,
      })
      const record = fc.record({ key: fc.nat(6).map(String), value, bucket: fc.constantFrom('09', '10', '11') })
      const table = await createTable(db(), 'id INT PRIMARY KEY, a INT, b INT DEFAULT 7')
      const task = await takeTask(db().url, { table, ...keyed, batchSize: 25 })
      const model = new Map<number, { a: number | null; b: number | null }>()
      for (const records of fc.sample(fc.array(record, { maxLength: 60, size: 'max' }), { seed: 1, numRuns: 20 })) {
        for (const { key, value } of records) {
          if (value === null) model.delete(Number(key))
          else model.set(Number(key), { a: null, b: 7, ...model.get(Number(key)), ...value })
        }
        expect(await task.send(records)).toEqual([])
        expect(await all(table)).toEqual([...model].sort(([a], [b]) => a - b).map(([id, { a, b }]) => [id, a, b]))
      }
    })

    it.each(['PRIMARY KEY', ''])('go to onError if an update finds none, by a key that is %j', async (key) => {
      const table = await createTable(db(), `id INT ${key}, n INT`)
      // With no unique key, the two rows of one update must not make up for the update that has none.
      const twins = key ? [] : [[1, 2]]
      await db().rows(`INSERT INTO ${table} VALUES (1, 0), (2, 0), (4, 4)${key ? '' : ', (1, 0)'}`)
      const task = await takeTask(db().url, { table, insertMode: 'update', pkFields: ['id'] })
      const missing = expect.stringMatching(/^MR_SQL_ROW.*id = 3.*no row with this key to update.*insertMode to upsert/)
      expect(await task.write({ id: 1, n: 1 }, { id: 3, n: 3 })).toEqual([[1, missing]])
      const values = [{ id: 3, n: 3 }, { id: 1, n: 2 }, { id: 2 }, { id: 3, n: 4 }, { id: 4, n: 4 }, { id: 3 }]
      expect(await task.write(...values)).toEqual([0, 3, 5].map((at) => [at, missing]))
      expect(await all(table)).toEqual([...twins, [1, 2], [2, 0], [4, 4]])
    })

    it('that half of 1,000 updates lack are found with few statements', async () => {
      const table = await createTable(db(), 'id INT, part INT, n INT, PRIMARY KEY (id, part)')
      const even = range(500).map((at) => 2 * at)
      await db().rows(`INSERT INTO ${table} VALUES ${even.map((id) => `(${id}, 7, 0)`).join()}`)
      const task = await takeTask(db().url, { table, insertMode: 'update', pkFields: ['id', 'part'] })
      const query = vi.spyOn(Session.prototype, 'query')
      onTestFinished(() => query.mockRestore())
      const rejected = await task.write(...range(1000).map((id) => ({ id, part: 7, n: 1 })))
      expect(rejected.map(([at]) => at)).toEqual(even.map((id) => id + 1))
      expect(query.mock.calls.filter(([sql]) => sql.startsWith('ROLLBACK TO'))).toHaveLength(1)
      expect(await all(table)).toEqual(even.map((id) => [id, 7, 1]))
    })

    if (kind === 'postgresql' || kind === 'sqlite')
      it('count as updated when a trigger passes over them', async () => {
        const table = await createTable(db(), 'id INT PRIMARY KEY, n INT')
        const action =
          kind === 'sqlite'
            ? 'WHEN old.n = new.n BEGIN SELECT RAISE(IGNORE); END'
            : 'EXECUTE FUNCTION suppress_redundant_updates_trigger()'
        await db().rows(`CREATE TRIGGER ${table}_same BEFORE UPDATE ON ${table} FOR EACH ROW ${action}`)
        await db().rows(`INSERT INTO ${table} VALUES (1, 1), (2, 0)`)
        const task = await takeTask(db().url, { table, insertMode: 'update', pkFields: ['id'] })
        expect((await task.write({ id: 1, n: 1 }, { id: 2, n: 2 }, { id: 3, n: 3 })).map(([at]) => at)).toEqual([2])
        expect(await all(table)).toEqual([
          [1, 1],
          [2, 2],
        ])
      })

    it('can be inserted again after a delete', async () => {
      const table = await createTable(db(), 'id INT PRIMARY KEY, n INT')
      const task = await takeTask(db().url, { table, ...keyed, insertMode: 'insert' })
      const rejected = await task.send([
        { key: '1', value: { n: 1 } },
        { key: '1' },
        { key: '1', value: { n: 2 } },
        { key: '1', value: { n: 3 } },
      ])
      expect(rejected.map(([at]) => at)).toEqual([3])
      expect(await all(table)).toEqual([[1, 2]])
    })

    it('take their key from the place in the topic, the key, the window or the whole value', async () => {
      const created = async (options, records) => {
        const table = freshName()
        const task = await takeTask(db().url, { table, autoCreate: true, insertMode: 'upsert', ...options }, 3)
        expect(await task.send(records)).toEqual([])
        return all(table)
      }
      const placed = await created({ pkMode: 'kafka' }, [{ value: { v: 'a' } }, { value: { v: 'b' } }])
      expect(placed.sort()).toEqual([
        ['input', 3, 0, 'a'],
        ['input', 3, 1, 'b'],
      ])
      const composite = ['x', 'y', 'x'].map((b, at) => ({ key: { a: 'k', b }, value: `v${at}` }))
      expect(await created({ pkMode: 'record_key' }, composite)).toEqual([
        ['k', 'x', 'v2'],
        ['k', 'y', 'v1'],
      ])
      const windowed = [0, 60_000, 0].map((start, at) => ({
        key: 'DE',
        value: `v${at}`,
        window: { start, end: start + 60_000 },
      }))
      expect(await created({ pkMode: 'record_key', pkFields: ['country', 'window_start'] }, windowed)).toEqual([
        ['DE', words.instant('1970-01-01T00:00:00.000Z'), 'v2'],
        ['DE', words.instant('1970-01-01T00:01:00.000Z'), 'v1'],
      ])
      const onlyKeys = ['x', 'y', 'x'].map((b) => ({ value: { a: 'k', b } }))
      expect(await created({ pkMode: 'record_value' }, onlyKeys)).toEqual([
        ['k', 'x'],
        ['k', 'y'],
      ])
    })

    it('are refused for a null key, half a key, or a place that another row has', async () => {
      const table = await createTable(db(), 'a INT, b INT, n INT, PRIMARY KEY (a, b)')
      const task = await takeTask(db().url, { table, ...keyed, pkFields: [] })
      const records = [
        { key: { a: 1, b: 1 }, value: { n: 1 } },
        { value: { n: 2 } },
        { key: { a: 1 } },
        { key: { a: 1, b: null } },
      ]
      expect(await task.send(records)).toEqual([
        [1, expect.stringContaining('key must be present')],
        [2, expect.stringContaining('unique index on exactly (a)')],
        [3, expect.stringContaining('key.b is null')],
      ])
      expect(await all(table)).toEqual([[1, 1, 1]])
      const placed = await takeTask(db().url, {
        table: freshName(),
        pkMode: 'kafka',
        insertMode: 'upsert',
        autoCreate: true,
      })
      expect(
        await placed.send([
          { value: 1, timestamp: 5 },
          { value: 2, timestamp: 5 },
        ]),
      ).toEqual([[1, expect.stringContaining('several rows')]])
    })

    it('keep their order across tables that foreign keys join', async () => {
      const parent = await createTable(db(), 'id INT PRIMARY KEY, n INT')
      const child = await createTable(
        db(),
        `id INT PRIMARY KEY, n INT, FOREIGN KEY (n) REFERENCES ${parent} (id) ON DELETE CASCADE`,
      )
      const task = await takeTask(db().url, {
        ...keyed,
        name: parent,
        table: ({ key }) => (key as { table: string }).table,
      })
      const change = (table: string, id: number, n?: number) => ({
        key: { table, id },
        value: n === undefined ? null : { n },
      })
      const records = [
        change(parent, 1, 0),
        change(child, 1, 1),
        change(parent, 1),
        change(parent, 1, 5),
        change(child, 2, 1),
        change('absent', 1, 1),
        change(child, 3, 9),
      ]
      expect(await task.send(records)).toEqual([
        [5, expect.stringContaining('"absent" does not exist')],
        [6, expect.stringMatching(/foreign key/i)],
      ])
      expect([await all(parent), await all(child)]).toEqual([[[1, 5]], [[2, 1]]])
    })

    it('that break a constraint are found among 1,000 others', async () => {
      const table = await createTable(db(), 'id INT PRIMARY KEY, amount INT CHECK (amount >= 0)')
      const task = await takeTask(db().url, { table })
      const values = range(1000).map((id) => ({ id: id === 900 ? 3 : id, amount: id === 617 ? -5 : id }))
      expect(await task.write(...values)).toEqual([
        [617, expect.stringMatching(/^MR_SQL_ROW.*amount = -5/)],
        [900, expect.stringMatching(/^MR_SQL_ROW.*id = 3/)],
      ])
      expect(await all(table)).toEqual(
        range(1000)
          .filter((id) => id !== 617 && id !== 900)
          .map((id) => [id, id]),
      )
    })

    it('fall back to the last version that the table takes', async () => {
      const table = await createTable(db(), 'id INT PRIMARY KEY, n INT CHECK (n > 0)')
      const task = await takeTask(db().url, { table, insertMode: 'upsert', pkFields: ['id'] })
      expect((await task.write({ id: 1, n: 1 }, { id: 1, n: 2 }, { id: 1, n: -3 })).map(([at]) => at)).toEqual([2])
      expect(await all(table)).toEqual([[1, 2]])
    })

    if (kind === 'postgresql')
      it('that break a deferred constraint are found too', async () => {
        const table = await createTable(db(), 'id INT, n INT UNIQUE DEFERRABLE INITIALLY DEFERRED')
        const task = await takeTask(db().url, { table })
        expect((await task.write({ id: 1, n: 1 }, { id: 2, n: 1 }, { id: 3, n: 3 })).map(([at]) => at)).toEqual([1])
        expect(await all(table)).toEqual([
          [1, 1],
          [3, 3],
        ])
      })

    if (kind === 'postgresql')
      it('may leave a required column to a trigger, which sees every change', async () => {
        const table = await createTable(db(), 'id INT PRIMARY KEY, n INT, seen TEXT NOT NULL')
        await db().rows(`
        CREATE FUNCTION ${table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.seen = concat(OLD.seen, NEW.n); RETURN NEW; END $$;
        CREATE TRIGGER fill BEFORE INSERT OR UPDATE ON ${table} FOR EACH ROW EXECUTE FUNCTION ${table}()`)
        const task = await takeTask(db().url, { table, insertMode: 'upsert', pkFields: ['id'] })
        expect(await task.write({ id: 1, n: 1 }, { id: 1, n: 2 }, { id: 2, n: 3 }, { id: 1, n: 4 })).toEqual([])
        expect(await all(table)).toEqual([
          [1, 4, '124'],
          [2, 3, '3'],
        ])
      })

    it('never overwrite the row of another key through a second unique index', async () => {
      const table = await createTable(db(), 'id INT PRIMARY KEY, sku VARCHAR(9) UNIQUE, n INT')
      const task = await takeTask(db().url, { table, insertMode: 'upsert', pkFields: ['id'] })
      await task.write({ id: 1, sku: 'A', n: 1 })
      expect(await task.write({ id: 2, sku: 'A', n: 2 }, { id: 3, sku: 'B', n: 3 })).toEqual([
        [0, expect.stringMatching(/MR_SQL_ROW.*sku/)],
      ])
      expect(await all(table)).toEqual([
        [1, 'A', 1],
        [3, 'B', 3],
      ])
      expect(await task.write({ id: 3, sku: 'C', n: 3 }, { id: 1, sku: 'B', n: 1 }, { id: 3, sku: 'A', n: 3 })).toEqual(
        [],
      )
      expect(await all(table)).toEqual([
        [1, 'B', 1],
        [3, 'A', 3],
      ])
    })

    it('differ by the case and the trailing spaces of their keys, in a table that the sink created', async () => {
      const table = freshName()
      const task = await takeTask(db().url, { table, ...keyed, autoCreate: true })
      await task.send([{ key: 'gone' }])
      for (const key of ['a', 'A', 'a ', 'ä']) await task.send([{ key, value: { same: key } }])
      expect((await all(table)).sort()).toEqual(['a', 'A', 'a ', 'ä'].map((key) => [key, key]).sort())
    })

    if (words.isMysql)
      it('differ by case on a MySQL before 8.0.17 too, where a trailing space in a key is refused', async () => {
        // Such a server lacks the two collations that are asked for.
        const { query } = Session.prototype
        const older = vi.spyOn(Session.prototype, 'query').mockImplementation(function (sql, ...rest) {
          return query.call(this, sql.startsWith('SHOW COLLATION') ? `${sql} AND FALSE` : sql, ...rest)
        })
        onTestFinished(() => older.mockRestore())
        const table = freshName()
        const task = await takeTask(db().url, { table, ...keyed, autoCreate: true })
        const rejected = await task.send(['a', 'A', 'a '].map((key) => ({ key, value: { same: key } })))
        expect(rejected.map(([at]) => at)).toEqual([2])
        expect(await all(table)).toEqual(['A', 'a'].map((key) => [key, key]))
      })

    it('bring new columns only under autoEvolve, and only the fields asked for', async () => {
      const table = await createTable(db(), 'id INT')
      const fixed = await takeTask(db().url, { table })
      expect(await fixed.write({ id: 1 }, { id: 2, note: 'x' })).toEqual([
        [1, expect.stringMatching(/value.note has no column.*"x".*autoEvolve/)],
      ])
      const growing = await takeTask(db().url, { table, autoEvolve: true, fields: ['id', 'note', 'empty'] })
      expect(await growing.write({ id: 3, note: 'y', secret: 's', empty: null }, { id: 'four' })).toEqual([
        [1, expect.stringContaining('value.id must be')],
      ])
      expect(await all(table)).toEqual([
        [1, null],
        [3, 'y'],
      ])
    })

    it('are checked against the table as it is now', async () => {
      const table = await createTable(db(), `id INT, amount ${words.decimal}(9, 3)`)
      const task = await takeTask(db().url, { table })
      await task.write({ id: 1 })
      await db().rows(`ALTER TABLE ${table} DROP COLUMN amount`)
      await db().rows(`ALTER TABLE ${table} ADD COLUMN amount ${words.decimal}(9, 2)`)
      expect(await task.write({ id: 2, amount: 1.234 })).toEqual([[0, expect.stringContaining('1.234')]])
      await db().rows(`DROP TABLE ${table}`)
      await expect(task.write({ id: 3 })).rejects.toThrow('does not exist')
    })

    it('with more fields than a table has room for are refused alone', async () => {
      const table = freshName()
      const task = await takeTask(db().url, { table, autoCreate: true })
      const wide = Object.fromEntries(range(2001).map((at) => [`f${at}`, true]))
      expect(await task.write({ a: 'x', b: 'y' }, wide)).toEqual([[1, expect.stringContaining('a table has at most')]])
      expect(await all(table)).toEqual([['x', 'y']])
    })
  })
}
