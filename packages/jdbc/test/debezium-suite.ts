import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { until } from '../../../test/servers/process.ts'
import { jdbc } from '../src/index.ts'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'
import { base64Of, decimal, header, INT, sourceTable, TEXT, UNAVAILABLE } from './events.ts'
import { takeTask } from './task.ts'

export function debeziumSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)
  const posts = sourceTable({ id: INT, name: TEXT, body: TEXT })
  const POSTS = 'id INT PRIMARY KEY, name VARCHAR(10), body TEXT NOT NULL'
  const all = (table: string) => db().rows(`SELECT * FROM ${table} ORDER BY 1`)

  /** A table, and the tasks of one sink that mirror into it. */
  async function mirrored(columns: string | undefined, { debezium = {}, ...more } = {}) {
    const table = columns ? await createTable(db(), columns) : freshName()
    const options = { table, debezium: { waitTimeout: '30s', ...debezium }, onError: 'skip', ...more }
    const sink = jdbc(db().url, options)
    const take = (partition = 0) => takeTask(db().url, options, partition, { sink })
    return { table, take, task: await take(), rows: () => all(table) }
  }

  describe("Debezium's change events", () => {
    const events = [
      posts.event('r', 1, null, { id: 1, name: 'one', body: 'large 1' }),
      posts.create(2, { id: 2, name: 'two', body: 'large 2' }),
      posts.create(3, { id: 3, name: 'three', body: 'large 3' }),
      posts.update(4, { id: 1, name: 'uno', body: UNAVAILABLE }),
      posts.remove(5, { id: 2 }),
      posts.tombstone(2),
      posts.update(6, { id: 3, body: UNAVAILABLE }),
      { ...posts.event('t', 7, null, null), key: null },
      posts.update(8, { id: 9, name: 'nine', body: UNAVAILABLE }),
    ]

    it.each([[{}], [{ pkFields: ['id'] }]])('mirror their table, with the options %j', async (options) => {
      const { task, rows } = await mirrored(POSTS, options)
      expect(await task.send(events)).toEqual([
        [7, expect.stringContaining('truncates its table')],
        [8, expect.stringContaining('lacks the unchanged value of "body", and the table has no row to take it from')],
      ])
      expect(await rows()).toEqual([
        [1, 'uno', 'large 1'],
        [3, null, 'large 3'],
      ])
    })

    it("go to onError under insertMode: 'update' if their row is not there", async () => {
      const { table, task, rows } = await mirrored(POSTS, { insertMode: 'update' })
      await db().rows(`INSERT INTO ${table} VALUES (1, 'one', 'a')`)
      const updates = [1, 2].map((id) => posts.update(id, { id, name: 'new', body: 'b' }))
      expect(await task.send(updates)).toEqual([[1, expect.stringContaining('no row with this key to update')]])
      expect(await rows()).toEqual([[1, 'new', 'b']])
    })

    it('keep deleted rows when deleteEnabled is off', async () => {
      const { task, rows } = await mirrored(undefined, { deleteEnabled: false, autoCreate: true })
      expect(await task.send(events.slice(0, 6))).toEqual([])
      expect((await rows()).map(([, name]) => name)).toEqual(['uno', 'two', 'three'])
    })

    it("keep a zoneless timestamp as it reads, whatever the sink's timezone", async () => {
      const timezone = kind === 'sqlite' ? 'UTC' : 'Asia/Tokyo'
      const { task, rows } = await mirrored(undefined, { autoCreate: true, timezone })
      const table = sourceTable({ id: INT, at: { type: 'int64', name: 'io.debezium.time.MicroTimestamp' } })
      await task.send([table.create(1, { id: 1, at: 1_707_732_000_123_456 })])
      expect(await rows()).toEqual([
        [1, kind === 'sqlite' ? '2024-02-12T10:00:00.123456Z' : '2024-02-12 10:00:00.123456'],
      ])
    })

    it('go into the integer columns that another sink made for their dates and times', async () => {
      const { task, rows } = await mirrored('id INT PRIMARY KEY, day INT, at BIGINT, span BIGINT')
      const time = (name: string) => ({ type: 'int64', name: `io.debezium.time.${name}` })
      const table = sourceTable({ id: INT, day: time('Date'), at: time('Timestamp'), span: time('MicroDuration') })
      expect(await task.send([table.create(1, { id: 1, day: 19_765, at: 1_707_732_000_123, span: 5 })])).toEqual([])
      expect(await rows()).toEqual([[1, 19_765, 1_707_732_000_123, 5]])
    })

    it("are told from other records under flattened: 'auto'", async () => {
      const { task, rows } = await mirrored(POSTS, {
        debezium: { flattened: 'auto' },
        schema: ({ value }) => (value.name === 'plain' ? undefined : posts.flat({}).value.schema),
      })
      const record = (value) => ({ key: { id: value.id }, value })
      await task.send([
        record({ id: 1, name: 'plain', body: UNAVAILABLE }),
        record({ id: 2, name: 'a', body: 'large' }),
      ])
      await task.send([record({ id: 2, name: 'b', body: UNAVAILABLE })])
      expect(await rows()).toEqual([
        [1, 'plain', UNAVAILABLE],
        [2, 'b', 'large'],
      ])
    })
  })

  describe('an older change event', () => {
    it('neither overwrites a newer row nor brings back a deleted one, in a later run too', async () => {
      const { task, take, rows } = await mirrored(POSTS)
      const older = [1, 2].map((id) => posts.create(id, { id, name: 'old', body: 'old' }))
      await task.send([
        posts.update(5, { id: 1, name: 'new', body: 'new' }),
        posts.remove(6, { id: 2 }),
        posts.tombstone(2),
      ])
      expect(await (await take()).send(older)).toEqual([])
      expect(await rows()).toEqual([[1, 'new', 'new']])
    })

    it('is known by its first offset when it is flattened and replayed', async () => {
      const { task, rows } = await mirrored(POSTS)
      const [broken, whole] = [null, ''].map((body) => posts.flat({ id: 1, name: 'one', body }))
      expect(await task.send([broken, whole])).toHaveLength(1)
      const mended = posts.flat({ id: 1, name: 'one', body: 'old' })
      const replayed = (record) => ({ ...record, headers: [header('millrace.replay.offset', 0)] })
      expect(await task.send([replayed(mended), replayed(posts.tombstone(1))])).toEqual([])
      expect(await rows()).toEqual([[1, 'one', '']])
    })

    it('is applied after a reset, which forgets the versions', async () => {
      const { task, take, rows } = await mirrored(POSTS)
      await task.send([posts.create(5, { id: 1, name: 'new', body: '' })])
      await task.sink.forget({ app: 'test', sink: task.sink.name })
      await (await take()).send([posts.create(1, { id: 1, name: 'old', body: '' })])
      expect(await rows()).toEqual([[1, 'old', '']])
    })

    it('leaves the same rows wherever a connector starts again, and however the windows fall', async () => {
      const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.constantFrom('full', 'partial', 'delete')), {
        minLength: 5,
        maxLength: 14,
      })
      for (const [history, from, size] of fc.sample(fc.tuple(steps, fc.nat(10), fc.integer({ min: 1, max: 9 })), {
        seed: 17,
        numRuns: 6,
      })) {
        const source = new Map()
        const sent = history.map(([id, step], lsn) => {
          const before = source.get(id)
          if (before && step === 'delete') return source.delete(id) && [posts.remove(lsn, { id }), posts.tombstone(id)]
          const keeps = before && step === 'partial'
          source.set(id, [id, `n${lsn}`, keeps ? before[2] : `b${lsn}`])
          return [
            posts.event(before ? 'u' : 'c', lsn, null, { id, name: `n${lsn}`, body: keeps ? UNAVAILABLE : `b${lsn}` }),
          ]
        })
        // The repeat breaks off before the end, so an old event that was applied would show.
        const records = [...sent, ...sent.slice(from, -1)].flat()
        const { task, rows } = await mirrored(POSTS)
        for (let at = 0; at < records.length; at += size)
          expect(await task.send(records.slice(at, at + size))).toEqual([])
        expect(await rows()).toEqual([...source.values()].sort())
      }
    })
  })

  describe('an unchanged large value', () => {
    const first = posts.create(1, { id: 1, name: 'one', body: 'large' })

    it.each(['delete', 'create'])(
      'moves with its key when the %s comes first, from another partition',
      async (early) => {
        const { task, take, rows } = await mirrored('id INT PRIMARY KEY, name TEXT, body TEXT')
        const other = await take(1)
        const [remove, create] = posts.move(2, 1, { id: 20, name: 'twenty', body: UNAVAILABLE })
        const sends = [() => task.send([first, remove, posts.tombstone(1)]), () => other.send([create])]
        if (early === 'delete') expect([await sends[0](), await sends[1]()]).toEqual([[], []])
        else expect(await Promise.all(sends.reverse().map((send) => send()))).toEqual([[], []])
        expect(await rows()).toEqual([[20, 'twenty', 'large']])
      },
    )

    it('goes to onError when the old row is not there', async () => {
      const { task, rows } = await mirrored('id INT PRIMARY KEY, name TEXT, body TEXT')
      const moved = posts.move(2, 1, { id: 20, name: 'twenty', body: UNAVAILABLE })
      expect(await task.send(moved)).toEqual([[1, expect.stringContaining('REPLICA IDENTITY FULL')]])
      expect(await rows()).toEqual([])
    })

    it('is not taken from a row that missed a change of it, until that is replayed', async () => {
      const { task, table, rows } = await mirrored(`${POSTS}, CONSTRAINT ${freshName()} CHECK (name <> 'bad')`)
      const missed = [
        posts.update(2, { id: 1, name: 'bad', body: 'changed' }),
        posts.update(3, { id: 1, name: 'three', body: UNAVAILABLE }),
      ]
      await task.send([first])
      expect(await task.send(missed.slice(0, 1))).toHaveLength(1)
      expect(await task.send(missed.slice(1))).toEqual([[0, expect.stringContaining('an earlier change of the row')]])
      expect(await rows()).toEqual([[1, 'one', 'large']])
      const mended = posts.update(2, { id: 1, name: 'good', body: 'changed' })
      expect(await task.send([mended, missed[1]])).toEqual([])
      expect(await all(table)).toEqual([[1, 'three', 'changed']])
    })
  })

  describe('a change event that comes before one it depends on', () => {
    const parents = sourceTable({ id: INT })
    const children = sourceTable({ id: INT, parent: INT })

    async function family(waitTimeout = '30s', actions = '') {
      const parent = await createTable(db(), 'id INT PRIMARY KEY')
      const child = await createTable(
        db(),
        `id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES ${parent} (id) ${actions}`,
      )
      const options = { name: freshName(), debezium: { waitTimeout }, onError: 'skip' } as const
      const sink = jdbc(db().url, options)
      const take = (topic: string, partition = 0) => takeTask(db().url, options, partition, { topic, sink })
      return { parent, child, take, ofParents: await take(parent), ofChildren: await take(child) }
    }

    it('waits for it, even where two windows each need a part of the other', async () => {
      const { parent, child, ofParents, ofChildren } = await family()
      await ofParents.send([parents.create(1, { id: 1 })])
      await ofChildren.send([children.create(2, { id: 10, parent: 1 })])
      const sent = await Promise.all([
        ofChildren.send([children.create(4, { id: 20, parent: 2 }), children.remove(5, { id: 10 })]),
        ofParents.send([parents.create(3, { id: 2 }), parents.remove(6, { id: 1 })]),
      ])
      expect([sent, await all(parent), await all(child)]).toEqual([[[], []], [[2]], [[20, 2]]])
    })

    it('goes to onError once the time is up, with all the others that waited', async () => {
      const { child, ofChildren } = await family('100ms')
      const orphans = Array.from({ length: 20 }, (_, id) => children.create(id, { id, parent: id === 19 ? null : 7 }))
      const letters = await ofChildren.send(orphans)
      expect(letters).toEqual(
        orphans.slice(1).map((_, at) => [at, expect.stringMatching(/MR_SQL_ROW.*It waited 0\.1 s .*waitTimeout/s)]),
      )
      expect(await all(child)).toEqual([[19, null]])
    })

    it('is passed over when a later event of its row needs nothing', async () => {
      const { child, ofChildren } = await family()
      expect(await ofChildren.send([children.create(1, { id: 1, parent: 7 }), children.remove(2, { id: 1 })])).toEqual(
        [],
      )
      expect(await all(child)).toEqual([])
    })

    it('is carried past its window while the partition has more, and keeps the position back', async () => {
      const { child, take, ofChildren } = await family()
      await ofChildren.send([children.create(1, { id: 1 })])
      await ofChildren.send([children.create(2, { id: 2, parent: 7 }), children.create(3, { id: 3 })], { more: true })
      const rest = [children.create(2, { id: 2, parent: 7 }), children.create(3, { id: 3 })]
      const next = await take(child)
      expect([next.position, (await all(child)).length]).toEqual(['1', 2])
      await next.send(rest, { more: true })
      expect(await next.send([children.remove(4, { id: 2 })])).toEqual([])
      expect([(await take(child)).position, (await all(child)).map(([id]) => id)]).toEqual(['4', [1, 3]])
    })

    it('is read again, to go to onError, if its time runs out after its window', async () => {
      const { child, take, ofChildren } = await family('300ms')
      const records = [children.create(1, { id: 1, parent: 7 }), children.create(2, { id: 2 })]
      await ofChildren.send(records.slice(0, 1), { more: true })
      await expect(ofChildren.send(records.slice(1))).rejects.toMatchObject({ retryable: true })
      const again = await take(child)
      expect(await again.send(records, { more: true })).toEqual([[0, expect.stringContaining('It waited 0.3 s')]])
      expect([(await take(child)).position, await all(child)]).toEqual(['2', [[2, null]]])
    })

    it('lets its task stop, and the next owner applies only what was left', async () => {
      const { parent, take, ofParents } = await family()
      const log = await createTable(db(), `parent INT, FOREIGN KEY (parent) REFERENCES ${parent} (id)`)
      const entries = sourceTable({ parent: INT })
      const window = [null, 1, null].map((id) => entries.event('r', 1, null, { parent: id }))
      const first = await take(log)
      const stopped = expect(first.send(window)).rejects.toThrow('stopping')
      await until(async () => (await all(log)).length === 2)
      first.stop()
      await stopped
      await ofParents.send([parents.create(1, { id: 1 })])
      const next = await take(log)
      expect(next.position).toBeUndefined()
      for (const record of window) await next.send([record])
      expect(await db().rows(`SELECT count(*), count(parent) FROM ${log}`)).toEqual([[3, 1]])
    })

    it('keeps the children of a parent whose key changes, with no events of theirs', async () => {
      const { parent, child, take, ofParents, ofChildren } = await family('30s', 'ON UPDATE CASCADE ON DELETE CASCADE')
      await ofParents.send([parents.create(1, { id: 1 })])
      await ofChildren.send([children.create(2, { id: 10, parent: 1 })])
      const [remove, create] = parents.move(3, 1, { id: 5 })
      const arriving = (await take(parent, 1)).send([parents.create(2, { id: 9 }), create])
      await until(async () => (await all(parent)).length > 1)
      await Promise.all([arriving, ofParents.send([remove])])
      expect([await all(parent), await all(child)]).toEqual([[[5], [9]], [[10, 5]]])
    })

    it('waits for a unique value to be given up', async () => {
      const { task, take, rows } = await mirrored('id INT PRIMARY KEY, name VARCHAR(10) UNIQUE, body TEXT')
      await task.send([posts.create(1, { id: 1, name: 'ann' })])
      const taking = (await take(1)).send([posts.create(4, { id: 2, name: 'ann' }), posts.create(5, { id: 3 })])
      await until(async () => (await rows()).length === 2)
      expect(await Promise.all([taking, task.send([posts.remove(3, { id: 1 })])])).toEqual([[], []])
      expect((await rows()).map(([id, name]) => [id, name])).toEqual([
        [2, 'ann'],
        [3, null],
      ])
    })
  })

  describe('a table with no key', () => {
    const visits = sourceTable({ who: TEXT })
    const ann = { who: 'ann' }

    it('keeps equal rows, changes one of them at a time, and takes no event twice', async () => {
      const { task, rows } = await mirrored(undefined, { autoCreate: true })
      const copied = (read: number) => [1, 2, 3].map((n) => visits.create(1, ann, { ts_us: read + n }))
      const changes = [visits.update(2, { who: 'bob' }, ann), visits.remove(3, ann), visits.tombstone(null)]
      expect(await task.send([...copied(1000), ...changes])).toEqual([])
      expect(await task.send([...copied(60_000_000), ...changes])).toEqual([])
      expect(await rows()).toEqual([['ann'], ['bob']])
    })
  })

  describe('a schema change', () => {
    const columns = `id INT PRIMARY KEY, price ${words.decimal}(6,2), gone INT NOT NULL`
    const wider = sourceTable({ id: { type: 'int64' }, price: decimal(12, 4), flag: { ...INT, default: 7 } })
    const older = sourceTable({ id: INT, price: decimal(6, 2), gone: INT })
    const events = [
      older.create(1, { id: 1, price: base64Of('1.25'), gone: 1 }),
      wider.create(3, { id: 5_000_000_000, price: base64Of('1.2345'), flag: null }),
    ]

    it('is followed under autoEvolve, and not undone by a partition that lags', async () => {
      const { task, take, table } = await mirrored(columns, { autoEvolve: true })
      for (const event of events) expect(await task.send([event])).toEqual([])
      expect(await (await take(1)).send([older.create(2, { id: 2, price: base64Of('2.50'), gone: 2 })])).toEqual([])
      const rows = await db().rows(`SELECT id, price, gone, flag FROM ${table} ORDER BY id`)
      expect(rows.map((row) => row.with(1, Number(row[1])))).toEqual([
        [1, 1.25, 1, 7],
        [2, 2.5, 2, 7],
        [5_000_000_000, 1.2345, null, null],
      ])
    })

    it('is followed in the window that creates its table', async () => {
      const { task, table } = await mirrored(undefined, { autoCreate: true, autoEvolve: true })
      expect(await task.send(events)).toEqual([])
      expect((await db().rows(`SELECT id, price FROM ${table} ORDER BY id`)).flat().map(Number)).toEqual([
        1, 1.25, 5_000_000_000, 1.2345,
      ])
    })

    it('is not followed without it', async () => {
      const { task, rows } = await mirrored(columns)
      expect(await task.send(events)).toEqual([[1, expect.stringMatching(/MR_VALUE: (key\.id|value\.price) must be/)]])
      expect(await rows()).toEqual([[1, '1.25', 1]])
    })
  })

  describe('a change event with no schema', () => {
    const event = (id: number, row: object) => ({
      key: JSON.stringify({ id }),
      value: { op: 'c', after: { id, ...row } },
    })
    const columns = `id INT PRIMARY KEY, j ${words.json}, d DATE, at ${words.timestamp}, price ${words.decimal}(10,2),
      whole ${words.decimal}(10,0), flag BOOLEAN, note TEXT`

    it("takes its types from the table's columns", async () => {
      const { task, rows } = await mirrored(columns)
      const row = {
        j: '[1]',
        d: 19_765,
        at: 1_700_000_000_123_456,
        price: 'B88=',
        whole: 'B88=',
        flag: 1,
        note: 'B88=',
      }
      expect(await task.send([event(1, row)])).toEqual([])
      const at = kind === 'sqlite' ? '2023-11-14T22:13:20.123456Z' : '2023-11-14 22:13:20.123456'
      expect(await rows()).toEqual([[1, '[1]', '2024-02-12', at, '19.99', '1999', words.true, 'B88=']])
    })

    it('is refused where a column does not settle them, unless an option does', async () => {
      const doubtful = [event(1, { at: 1_700_000_000_000 }), event(2, { whole: '1234' }), event(3, { note: 19_765 })]
      const { task } = await mirrored(columns)
      expect(await task.send(doubtful)).toEqual([
        [0, expect.stringMatching(/value\.at .*timePrecisionMode, or set value\.converter\.schemas\.enable=true/)],
        [1, expect.stringMatching(/value\.whole .*decimalHandlingMode/)],
        [2, expect.stringMatching(/value\.note .*schemas\.enable=true/)],
      ])
      const told = await mirrored(columns, {
        debezium: { timePrecisionMode: 'connect', decimalHandlingMode: 'string' },
      })
      expect(await told.task.send(doubtful.slice(0, 2))).toEqual([])
      expect((await told.rows()).map(([, , , at, , whole]) => [at?.slice(0, 10), whole])).toEqual([
        ['2023-11-14', null],
        [undefined, '1234'],
      ])
    })

    it('makes no table and no column, unless it is to be taken as it is', async () => {
      const priced = [event(1, { price: '8GE=' })]
      const refusal = [[0, expect.stringContaining('value.converter.schemas.enable=true')]]
      const evolving = { autoCreate: true, autoEvolve: true }
      expect(await (await mirrored(undefined, evolving)).task.send(priced)).toEqual(refusal)
      expect(await (await mirrored('id INT PRIMARY KEY', evolving)).task.send(priced)).toEqual(refusal)
      const { task, rows } = await mirrored(undefined, { ...evolving, debezium: { schemaless: true } })
      expect(await task.send([event(1, { name: 'ann' })])).toEqual([])
      expect((await rows()).map(String)).toEqual(['1,ann'])
    })
  })
}
