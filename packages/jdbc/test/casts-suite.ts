import { Instant } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { createTable, type Kind, type Shared, wordsOf } from './database.ts'
import { takeTask } from './task.ts'

export function castsSuite(kind: Kind, db: Shared) {
  const words = wordsOf(kind)

  /** What a column of this type holds of each value, or undefined where the value was refused. */
  async function stored(type: string, values: unknown[], options: object) {
    const table = await createTable(db(), `id INT, v ${type}`)
    await (await takeTask(db().url, { table, ...options })).write(...values.map((v, id) => ({ id, v })))
    const rows = new Map((await db().rows(`SELECT id, v FROM ${table}`)) as [number, unknown][])
    return values.map((_, id) => rows.get(id))
  }

  describe('under casts, a column takes what loses nothing', () => {
    const midnight = new Date('2023-11-14T00:00:00Z')
    it.each([
      ['VARCHAR(20)', [42, true, 9007199254740993n], ['42', 'true', '9007199254740993']],
      ['INT', ['42', 3, '4.5', '042', 'x'], [42, 3, undefined, undefined, undefined]],
      [`${words.decimal}(10,2)`, [19.99, 0.1 + 0.2], ['19.99', undefined]],
      ['DATE', [midnight, new Date(midnight.getTime() + 1)], ['2023-11-14', undefined]],
      [words.json, ['[1]', '"red"', 'red', [2]], ['[1]', '"red"', undefined, '[2]']],
    ])('%s', async (type, values, expected) => {
      expect(await stored(type, values, { casts: true })).toEqual(expected)
    })

    it('and without it, a value keeps its type', async () => {
      expect(await stored('VARCHAR(20)', [42], {})).toEqual([undefined])
      expect(await stored(words.json, ['[1]'], {})).toEqual(['"[1]"'])
    })
  })

  describe('a time that is finer than its column', () => {
    const fine = ['2017-01-31T23:59:59.123456789Z', '2017-12-31T23:59:59.9999995+00:00']

    it('is refused, with the option that rounds it in the words of its user', async () => {
      const table = await createTable(db(), `at ${words.timestamp}`)
      const task = await takeTask(db().url, { table, optionNames: { roundTimes: 'round.times' } })
      expect(await task.write({ at: fine[0] })).toEqual([
        [0, expect.stringMatching(/To round it, set round\.times\.$/)],
      ])
    })

    it('is rounded to the nearest under roundTimes', async () => {
      const expected = ['2017-01-31T23:59:59.123457Z', '2018-01-01T00:00:00.000Z']
      const found = await stored(words.timestamp, fine, { roundTimes: true })
      expect(found.map((text) => String(new Instant(text as string)))).toEqual(expected)
      if (kind === 'sqlite') return
      const seconds = await stored(words.isMysql ? 'DATETIME' : 'TIMESTAMP(0)', [new Date(1_700_000_000_500)], {
        roundTimes: true,
      })
      expect(seconds).toEqual(['2023-11-14 22:13:21'])
      expect(await stored('TIME(0)', ['10:00:00.4'], { roundTimes: true })).toEqual(['10:00:00'])
    })
  })

  describe('rows that are refused', () => {
    it('go to onError together, with summaries that have none of their values', async () => {
      const table = await createTable(db(), `id INT PRIMARY KEY, email VARCHAR(10) UNIQUE, n INT CHECK (n < 100)`)
      const task = await takeTask(db().url, { table })
      const rejected = await task.write(
        { id: 1, email: 'secret' },
        { id: 2, email: 'secret' },
        { id: 3, n: 7654321 },
        { id: 4, email: 'secret and too long', n: 'secret' },
        { id: 5, other: 'secret' },
      )
      expect(rejected.map(([at, message]) => [at, /secret|7654321/.test(message)])).toEqual(
        [1, 2, 3, 4].map((at) => [at, true]),
      )
      expect(task.rejectsBegun).toEqual([4, 4, 4, 4])
      expect(task.summaries).toEqual([
        expect.stringMatching(`^The table "${table}" refused the row: `),
        expect.stringMatching(`^The table "${table}" refused the row: `),
        expect.stringMatching(/^value\.(email|n) must be/),
        expect.stringMatching(/^value\.other has no column/),
      ])
      expect(task.summaries.join()).not.toMatch(/secret|7654321/)
    })
  })
}
