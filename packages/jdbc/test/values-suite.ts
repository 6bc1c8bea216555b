import { CalendarDate, Decimal, Instant, parseJson } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { createTable, freshName, type Kind, type Shared, wordsOf } from './database.ts'
import { takeTask } from './task.ts'

const record = (...fields: object[]) => ({ type: 'record', name: 'Row', fields })
const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`
const digits = (value: unknown) =>
  value === null ? null : new Decimal(value as string).toString().replace(/(\.\d*[1-9])0+$|\.0+$/, '$1')

export function valuesSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)

  async function created(options = {}) {
    const table = freshName()
    const task = await takeTask(db().url, { table, autoCreate: true, ...options })
    return { ...task, table, read: (columns = '*') => db().rows(`SELECT ${columns} FROM ${table} ORDER BY 1`) }
  }

  describe('values', () => {
    it('keep integers past 2^53, with a schema and without', async () => {
      const ids = [-4503599627370497, 9007199254740992n, 9007199254740993n]
      for (const schema of [undefined, record({ name: 'id', type: 'long' })]) {
        const { write, read } = await created({ schema, insertMode: 'upsert', pkFields: ['id'] })
        for (const id of ids) expect(await write({ id })).toEqual([])
        expect((await read()).flat().map(digits)).toEqual(ids.map(String))
      }
    })

    it('keep what a schema declares: decimals, nulls beside defaults, lists and times', async () => {
      const decimal = (precision: number, scale: number) => ({
        type: 'bytes',
        logicalType: 'decimal',
        precision,
        scale,
      })
      const schema = record(
        { name: 'id', type: 'int' },
        { name: 'wide', type: decimal(38, 9) },
        { name: 'price', type: decimal(18, 2) },
        { name: 'note', type: ['string', 'null'], default: 'n/a' },
        { name: 'tags', type: ['null', { type: 'array', items: ['null', 'string'] }] },
        { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } },
        { name: 'day', type: { type: 'int', logicalType: 'date' } },
      )
      const wide = '12345678901234567890123456789.123456789'
      const times = [
        '2024-02-12T10:00:00.123456Z',
        '1969-12-31T23:59:59.999999Z',
        '1900-01-01T00:00:00.000Z',
        '9999-12-31T23:59:59.000Z',
      ]
      const lists = [['a', null, 'b'], [], [null], null]
      const { write, read } = await created({ schema })
      const day = new CalendarDate('2024-02-12')
      const rows = lists.map((tags, id) => ({
        id,
        wide: new Decimal(wide),
        price: 19.99,
        tags,
        at: new Instant(times[id]!),
        day,
        ...(id % 2 ? { note: null } : {}),
      }))
      expect(await write(...rows, { ...rows[0], price: 19.999 })).toEqual([
        [4, expect.stringMatching(/value.price.*19.999/)],
      ])
      const found = await read(`id, wide, price, note, ${kind === 'postgresql' ? 'to_json(tags)' : 'tags'}, at, day`)
      expect(found.map((row) => row.with(4, row[4] && JSON.parse(row[4] as string)))).toEqual(
        lists.map((tags, id) => [
          id,
          wide,
          '19.99',
          id % 2 ? null : 'n/a',
          tags,
          words.instant(times[id]!),
          '2024-02-12',
        ]),
      )
    })

    it('empty the column of an optional field that a later version lacks', async () => {
      const schema = z.object({ id: z.string(), note: z.string().optional() })
      const { write, read } = await created({ schema, insertMode: 'upsert', pkFields: ['id'] })
      await write({ id: 'a' }, { id: 'b', note: 'x' })
      await write({ id: 'a', note: 'y' }, { id: 'b' })
      expect(await read()).toEqual([
        ['a', 'y'],
        ['b', null],
      ])
    })

    it('widen a table that was inferred', async () => {
      const { write, read } = await created()
      expect(await write({ id: 'a', amount: 5, note: null })).toEqual([])
      expect(await read()).toHaveProperty('0.length', 2)
      expect(await write({ id: 'b', amount: 5.5, note: 'text' }, { id: 'c', amount: 0.1, fresh: true })).toEqual([])
      expect(await write({ id: 'd', amount: new Decimal('0.12345678901234567890123') })).toEqual([])
      expect((await read('id, amount, note, fresh')).map((row) => row.with(1, digits(row[1])))).toEqual([
        ['a', '5', null, null],
        ['b', '5.5', 'text', null],
        ['c', '0.1', null, words.true],
        ['d', '0.12345678901234567890123', null, null],
      ])
    })

    it('of another kind than the first go to onError, and leave their column as it is', async () => {
      const { write, read } = await created()
      const refusal = expect.stringMatching(/value\.delay must be .*got "n\/a".*set mixedTypes to 'json'/)
      expect(await write({ id: 'a', delay: 99 }, { id: 'b', delay: 'n/a' })).toEqual([[1, refusal]])
      const later = await write({ id: 'c', delay: 'n/a' }, { id: 'd', delay: 1191, note: 'new' }, { id: 'e', note: 5 })
      expect(later).toEqual([
        [0, refusal],
        [2, expect.stringContaining('value.note must be text')],
      ])
      expect((await read('id, delay + 1, note')).map(String)).toEqual(['a,100,', 'd,1192,new'])
    })

    it("of different kinds meet in JSON under mixedTypes: 'json', and text never becomes a number", async () => {
      const { write, read } = await created({ mixedTypes: 'json' })
      await write({ id: 'a', code: 7, mixed: 1 }, { id: 'b', mixed: '1' })
      const rejected = await write({ id: 'c', code: '7' })
      const found = (await read('id, code, mixed')).map((row) =>
        row.slice(1).map((it) => (typeof it === 'string' ? JSON.parse(it) : it)),
      )
      expect(rejected).toEqual(words.isMysql ? [[0, expect.stringContaining('value.code must be a number')]] : [])
      expect(found).toEqual([[7, 1], [null, '1'], ...(words.isMysql ? [] : [['7', null]])])
    })

    if (!words.isMysql)
      it('that need a column to widen under a view are refused alone', async () => {
        const { write, read, table } = await created({ mixedTypes: 'json' })
        await write({ id: 'a', n: 1 })
        await db().rows(`CREATE VIEW ${table}_view AS SELECT n FROM ${table}`)
        expect(await write({ id: 'b', n: 'two' }, { id: 'c', n: 3 })).toEqual([
          [0, expect.stringContaining('value.n must be')],
        ])
        expect((await read()).map(String)).toEqual(['a,1', 'c,3'])
      })

    it('that nest become JSON columns', async () => {
      const { write, read } = await created()
      const address = { city: 'Zürich "1" \\', geo: [47.37, 8.54], id: 9007199254740993n }
      expect(await write({ id: 'a', address, items: [1, 'two', { three: null }] })).toEqual([])
      expect((await read('address, items'))[0]!.map((it) => parseJson(it as string))).toEqual([
        address,
        [1, 'two', { three: null }],
      ])
    })

    it('stay text, and so do the names of columns and tables', async () => {
      const names = [
        'Cost Total $',
        'order',
        'a.b',
        '__proto__',
        'x"; drop table t; --',
        'a`b',
        '?',
        '$1',
        "it's",
        'back\\slash',
        'constructor',
      ]
      const table = { name: `${freshName()} "a\`.b'; --` }
      const task = await takeTask(db().url, { table, autoCreate: true, insertMode: 'upsert', pkFields: [names[4]!] })
      const texts = names.map((name) => `${name} '\\" NULL {,} ? 😀`)
      expect(await task.write(Object.fromEntries(names.map((name, at) => [name, texts[at]])))).toEqual([])
      expect(
        await db().rows(
          `SELECT ${names.map((name, at) => `${quoted(name)} AS c${at}`).join(', ')} FROM ${quoted(table.name)}`,
        ),
      ).toEqual([texts])
    })

    it('never share a column by the case or the length of their names', async () => {
      const { write, read } = await created()
      const long = 'x'.repeat(65)
      const rejected = await write({ id: 'a' }, { id: 'b', Id: 'B' }, { id: 'c', [long]: 'C' }, { id: 'd', '': 'D' })
      const twin = [1, expect.stringContaining('does not tell it from the column "id"')]
      const cut = [2, expect.stringMatching(/63 bytes|64 characters/)]
      const empty = [3, expect.stringContaining('cannot be empty')]
      expect(rejected).toEqual(
        kind === 'postgresql' ? [cut, empty] : kind === 'sqlite' ? [twin, empty] : [twin, cut, empty],
      )
      const second = { postgresql: ['b', 'B'], sqlite: ['c', 'C'] }[kind as string]
      expect(await read()).toEqual(second ? [['a', null], second] : [['a']])
    })

    it('with U+0000 are kept, or refused with the cause', async () => {
      const { write, read } = await created()
      const rejected = await write(
        { id: 'a', text: 'x\0y' },
        { id: 'b', text: 'z' },
        { id: 'c', nested: ['\0'] },
        { id: 'd', text: '\ud800' },
      )
      const surrogate = [3, expect.stringContaining('lone surrogate')]
      if (kind === 'postgresql') {
        expect(rejected).toEqual([
          [0, expect.stringMatching(/value.text.*U\+0000/)],
          [2, expect.stringContaining('u0000')],
          surrogate,
        ])
        expect(await read('id, text')).toEqual([['b', 'z']])
      } else {
        expect(rejected).toEqual([surrogate])
        expect((await read('id, hex(text)')).slice(0, 2)).toEqual([
          ['a', '780079'],
          ['b', '7A'],
        ])
      }
    })

    const strict = kind !== 'sqlite'
    const cases: [type: string, kept: [value: unknown, stored: unknown][], refused: unknown[]][] = [
      [
        'INT',
        [
          [5, 5],
          [new Decimal('6.00'), 6],
        ],
        [5.5, '5', '12,50', 2n ** 63n, Number.NaN, [1], ...(strict ? [2 ** 31, true] : [])],
      ],
      [
        `${words.decimal}(5, 2)`,
        [
          [1.5, '1.50'],
          ['19.99', '19.99'],
        ],
        [1.234, 1000, 999.995, 1e-7, '007', 'abc', 0.1 + 0.2],
      ],
      [
        'DOUBLE PRECISION',
        [
          [0.1 + 0.2, 0.1 + 0.2],
          [1e-300, 1e-300],
        ],
        [9007199254740993n, new Decimal('0.12345678901234567890123'), '1'],
      ],
      ['DATE', [['2024-02-12', '2024-02-12']], ['2024-02-30', '02/12/2024', new Date('2024-02-12T10:00:00Z'), 19_765]],
      [
        words.bytes,
        [
          [Buffer.of(0, 92, 255), Buffer.of(0, 92, 255)],
          ['AQI=', Buffer.of(1, 2)],
        ],
        ['not base64', 5],
      ],
      ['VARCHAR(3)', [['😀😀😀', '😀😀😀']], [5, true, ...(strict ? ['abcd', 'abc ', {}] : [])]],
    ]
    if (strict) {
      const printed = '2024-02-12 09:00:00'
      cases.push(
        [
          words.isMysql ? 'DATETIME' : 'TIMESTAMP(0)',
          [
            ['2024-02-12T10:00:00+01:00', printed],
            [new Date(`${printed}Z`), printed],
          ],
          ['2024-02-12T10:00:00.5Z', 'now', 1_700_000_000],
        ],
        [words.isMysql ? 'FLOAT' : 'REAL', [[19.99, 19.99]], [16_777_217, 0.1 + 0.2]],
        ['CHAR(3)', [['abc', 'abc']], ['a ']],
        ['TIME(0)', [['10:00:01', '10:00:01']], ['10:00:01.5', 5]],
      )
    } else
      cases.push(
        [
          'STRING',
          [
            ['abc', 'abc'],
            [5, 5],
          ],
          ['007'],
        ],
        ['NUMERIC', [[9007199254740993n, 9007199254740993n]], [2n ** 64n + 1n]],
      )
    if (words.isMysql)
      cases.push(
        [`ENUM('a', 'b''c')`, [["b'c", "b'c"]], ['A', 1]],
        [
          'TINYINT UNSIGNED',
          [
            [255, 255],
            [true, 1],
          ],
          [-1],
        ],
        ['VARCHAR(9) CHARACTER SET latin1', [['é', 'é']], ['😀']],
      )
    if (kind === 'mysql')
      cases.push(['JSON', [[{ a: 1.5 }, '{"a": 1.5}']], [{ a: new Decimal('0.12345678901234567890123') }]])
    if (kind === 'postgresql')
      cases.push(
        ['INTERVAL', [['1 day', '1 day']], ['soon']],
        ['NUMERIC(4, 1)[]', [[[[1.5], [null]], '{{1.5},{NULL}}']], [[1.25], [[]], [[1], [1, 2]]]],
        ['MONEY', [[1.5, '$1.50']], [1.555]],
      )

    it.each(cases)('are never rounded, cut or coerced by an existing %s column', async (type, kept, refused) => {
      const table = await createTable(db(), `id INT, v ${type}`)
      const task = await takeTask(db().url, { table })
      const values = [...refused, ...kept.map(([value]) => value)]
      const rejected = await task.write(...values.map((v, id) => ({ id, v })))
      expect(rejected).toEqual(refused.map((_, at) => [at, expect.stringMatching(/value\.v must be .* got |v = /)]))
      expect((await db().rows(`SELECT v FROM ${table} ORDER BY id`)).flat()).toEqual(kept.map(([, stored]) => stored))
    })

    if (kind !== 'sqlite')
      it('are put on the wall clock of the timezone option', async () => {
        const table = await createTable(db(), `id INT, at ${words.isMysql ? 'DATETIME' : 'TIMESTAMP'}`)
        const task = await takeTask(db().url, { table, timezone: 'Asia/Tokyo' })
        await task.write({ id: 1, at: new Date('2024-02-12T20:00:00Z') }, { id: 2, at: '2024-02-12T20:00:00' })
        expect(await db().rows(`SELECT at FROM ${table} ORDER BY id`)).toEqual([
          ['2024-02-13 05:00:00'],
          ['2024-02-12 20:00:00'],
        ])
      })

    if (kind === 'mariadb')
      it('that are too large for a packet are refused alone', async () => {
        const { write, read } = await created()
        expect(await write({ id: 'a', text: 'x'.repeat(17 * 2 ** 20) }, { id: 'b' })).toEqual([
          [0, expect.stringContaining('max_allowed_packet')],
        ])
        expect(await read('id')).toEqual([['b']])
      })
  })
}
