import { readFileSync } from 'node:fs'
import { CalendarDate, Decimal, Instant } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { duckdb, parquetInfo, readParquet } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { parquet } from '../src/index.ts'
import { avroRecord, openWindow, writeFile } from './files.ts'

const decimal = (precision, scale) => ({ type: 'bytes', logicalType: 'decimal', precision, scale })
const quoted = (text) => `'${String(text).replaceAll("'", "''")}'`
const cast = (type) => (value) => `${quoted(value)}::${type}`
const blob = (bytes) => `from_hex('${bytes.toString('hex')}')`
const decimals = (...texts) => texts.map((text) => new Decimal(text))
const long = (start, end) => start.repeat(100) + end

const FILTERED = [
  ['text', 'string', quoted, ['', 'z', '～', '😀', 'é']],
  ['long text', 'string', quoted, [long('a', '1'), long('a', '2'), long('😀', 'x'), long('\u{10ffff}', 'x')]],
  ['bytes', 'bytes', blob, [Buffer.of(0x7f), Buffer.of(0x80), Buffer.of(), Buffer.alloc(100, 0xff)]],
  ['long', 'long', cast('BIGINT'), [9, 10, 100, -1, 2n ** 53n + 1n, -(2n ** 63n)]],
  ['double', 'double', cast('DOUBLE'), [1.5, -0, 0, Number.NaN, -Infinity]],
  ['float', 'float', cast('FLOAT'), [19.99, -3, Number.NaN]],
  ['boolean', 'boolean', String, [true, false]],
  ['decimal(9,2)', decimal(9, 2), cast('DECIMAL(9,2)'), decimals('19.99', '-0.01', '9')],
  ['decimal(18,2)', decimal(18, 2), cast('DECIMAL(18,2)'), decimals('19.99', '-9999999999999999.99')],
  ['decimal(38,9)', decimal(38, 9), cast('DECIMAL(38,9)'), decimals('-1', '0.000000128', '1e28', '-1e28')],
  ['date', { type: 'int', logicalType: 'date' }, cast('DATE'), [new CalendarDate(-1), new CalendarDate(20_000)]],
  [
    'timestamp',
    { type: 'long', logicalType: 'timestamp-micros' },
    cast('TIMESTAMPTZ'),
    [new Instant(-1n), new Instant(1_700_000_000_000_001n)],
  ],
]

describeWith(['readers'], 'parquet', () => {
  it.each(FILTERED)("has statistics by which DuckDB's filters lose no %s", async (_, type, literal, all) => {
    const format = parquet({ schema: avroRecord({ v: ['null', type] }) })
    for (const values of [all, all.slice(0, 2), all.slice(-2)]) {
      const path = await writeFile(
        format,
        [...values, null].map((v) => ({ v })),
      )
      const tests = [
        'IS NULL',
        ...values.flatMap((v) => ['=', '>=', '<=', '>', '<'].map((op) => `${op} ${literal(v)}`)),
      ]
      const counts = (table) => tests.map((test) => `(SELECT count(*) FROM ${table} WHERE v ${test})`)
      const [{ file, copy }] = await duckdb(
        `CREATE TABLE copy AS FROM '${path}'; SELECT [${counts(`'${path}'`)}] AS file, [${counts('copy')}] AS copy`,
      )
      expect(file).toEqual(copy)
      expect(file.filter((_, i) => i % 5 === 1)).not.toContain(0)
    }
  })

  it('keeps the bounds of each row group, though the next one takes its memory', async () => {
    const values = Array.from({ length: 100_010 }, (_, i) => ({ id: `id-${String(i).padStart(6, '0')}` }))
    const path = await writeFile(parquet(), values)
    expect(
      await duckdb(`SELECT stats_min_value AS least, stats_max_value AS most FROM parquet_metadata('${path}')`),
    ).toEqual([
      { least: 'id-000000', most: 'id-099999' },
      { least: 'id-100000', most: 'id-100009' },
    ])
  })

  describe.each(['hyparquet', 'parquetjs-lite'])('with %s', (engine) => {
    it('names the types that readers expect', async () => {
      const schema = avroRecord({
        at: { type: 'long', logicalType: 'timestamp-micros' },
        wall: { type: 'long', logicalType: 'local-timestamp-millis' },
        price: ['null', decimal(38, 9)],
        vast: decimal(50, 1),
        either: ['int', 'string'],
      })
      const path = await writeFile(parquet({ schema, engine }), [{ at: 0, wall: 0, vast: '1e45', either: 'x' }])
      expect(await parquetInfo(path)).toEqual({
        columns: {
          at: 'timestamp[us, tz=UTC] not null',
          wall: 'timestamp[ms] not null',
          price: 'decimal128(38, 9)',
          vast: 'string not null',
          either: 'string not null',
        },
        rowGroups: 1,
        codec: 'SNAPPY',
      })
      expect(await readParquet(path)).toMatchObject([{ vast: `1${'0'.repeat(45)}.0`, either: '"x"' }])
    })

    it('takes any text as a name', async () => {
      const names = ['Cost Total $', 'order', 'a.b', 'a,b', '__proto__', 'x"; drop table t; --', 'Id', 'id', 'größe😀']
      const fields = Object.fromEntries(names.map((name, i) => [name, i]))
      const [row] = await readParquet(await writeFile(parquet({ engine }), [{ ...fields, a: fields }]))
      expect(Object.entries(row).slice(0, -1)).toEqual(Object.entries(fields))
      expect(Object.entries(row.a)).toEqual(Object.entries(fields))
    })

    it('keeps names as text in generated code', async () => {
      const value = { '"} = value; throw 1 //': 1, '\\': 2, '`\n\u2028': 3, '*/': 4 }
      const values = Array(150).fill(value)
      expect(await readParquet(await writeFile(parquet({ engine }), values))).toEqual(values)
    })

    it('writes lists across pages', async () => {
      const values = Array.from({ length: 9000 }, (_, n) => ({ list: n % 7 ? [n, null, -n] : [], flag: n % 3 === 0 }))
      expect(await readParquet(await writeFile(parquet({ engine }), values))).toEqual(values)
    })

    it('writes columns of many pages, with a dictionary and without', async () => {
      const values = Array.from({ length: 3000 }, (_, n) => ({
        unique: n % 11 ? `${n}`.padEnd(900, 'é') : null,
        repeated: [`${n % 7}`.repeat(700), `${n % 300}`],
        amount: n % 2 ? 2n ** 62n - BigInt(n % 5) : -(n % 5),
      }))
      const schema = avroRecord({
        unique: ['null', 'string'],
        repeated: { type: 'array', items: 'string' },
        amount: 'long',
      })
      const expected = values.map((value) => ({ ...value, amount: value.amount || 0 }))
      expect(await readParquet(await writeFile(parquet({ engine, schema }), values))).toEqual(expected)
    })

    it("writes a time of day as text, unless it is asked for Parquet's own type", async () => {
      const schema = avroRecord({
        ms: { type: 'int', logicalType: 'time-millis' },
        us: { type: 'long', logicalType: 'time-micros' },
      })
      const value = { ms: '08:00:00.500', us: '23:59:59.999999' }
      expect(await readParquet(await writeFile(parquet({ engine, schema }), [value]))).toEqual([value])
      const native = await parquetInfo(await writeFile(parquet({ engine, schema, time: 'native' }), [value]))
      expect(native.columns).toEqual({ ms: 'time32[ms] not null', us: 'time64[us] not null' })
    })

    it('gives a folder that DuckDB reads as one table, after fields have changed their kind', async () => {
      const folder = temporaryFolder('lake')
      const window = await openWindow(parquet({ engine, mixedTypes: 'json' }), {}, folder)
      for (const value of [
        { object: { a: 'b' }, list: ['a'], text: 'a' },
        { object: 'x', list: { a: 1 }, text: [1] },
      ]) {
        window.add([value])
        await window.roll()
      }
      expect(await duckdb(`FROM read_parquet('${folder}/*.parquet', union_by_name = true)`)).toEqual([
        { object: '{"a":"b"}', list: '["a"]', text: 'a' },
        { object: '"x"', list: '{"a":1}', text: '[1]' },
      ])
    })

    it('gives a folder that DuckDB reads as one table, as the inferred schema widens', async () => {
      const folder = temporaryFolder('lake')
      const window = await openWindow(parquet({ engine }), {}, folder)
      const windows = [
        {},
        { amount: 5, note: null, tags: [], lines: [], meta: {} },
        { amount: 5.5, note: 'late', tags: ['a'], lines: [{ n: 1 }], meta: { a: 1 } },
        { fresh: true, meta: { b: 'x' } },
      ]
      for (const value of windows) {
        window.add([value])
        await window.roll()
      }
      const none = { amount: null, note: null, tags: null, lines: null, meta: null, fresh: null }
      const meta = { _empty: null, a: null, b: null }
      const table = `read_parquet('${folder}/*.parquet', union_by_name = true)`
      expect(await duckdb(`SELECT * EXCLUDE (_empty) FROM ${table}`)).toEqual([
        none,
        { ...none, ...windows[1], meta },
        { ...none, ...windows[2], meta: { ...meta, a: 1 } },
        { ...none, fresh: true, meta: { ...meta, b: 'x' } },
      ])
    })
  })

  it('writes version 1 data pages with parquetjs-lite, and version 2 by default', async () => {
    // The first page's header follows the magic. It begins with the page's type, in zigzag: 0 for v1, 3 for v2.
    const pageType = async (engine) => readFileSync(await writeFile(parquet({ engine }), [{ a: 1 }]))[5] / 2
    expect([await pageType('parquetjs-lite'), await pageType(undefined)]).toEqual([0, 3])
  })
})
