import { CalendarDate, Decimal, Instant, parseJson, TimeOfDay } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { describeWith } from '../../../test/servers/availability.ts'
import { avroRecord, COLUMNAR, openWindow, writeFile, writeFiles } from './files.ts'

const decimal = (precision, scale) => ({ type: 'bytes', logicalType: 'decimal', precision, scale })
const long = (logicalType) => ({ type: 'long', logicalType })

describeWith(['readers'], 'formats with columns', () => {
  describe.each(COLUMNAR)('$name', ({ format, read }) => {
    const roundTrip = async (schema, values, options) => read(await writeFile(format({ schema }), values, options))

    it('keeps 64-bit integers, with a schema and without', async () => {
      const ids = ['9007199254740992', '9007199254740993', '-4503599627370497', '-9223372036854775808', '1']
      const values = ids.map((id) => parseJson(`{"id":${id}}`))
      const expected = [2n ** 53n, 2n ** 53n + 1n, -4503599627370497, -(2n ** 63n), 1].map((id) => ({ id }))
      expect(await roundTrip(avroRecord({ id: 'long' }), values)).toEqual(expected)
      expect(await roundTrip(undefined, values)).toEqual(expected)
    })

    it('keeps decimals', async () => {
      const wide = '-12345678901234567890123456789.123456789'
      const schema = avroRecord({ wide: decimal(38, 9), price: decimal(18, 2), small: decimal(4, 1) })
      expect(await roundTrip(schema, [{ wide: new Decimal(wide), price: 19.99, small: '-0.5' }])).toEqual([
        { wide: new Decimal(wide), price: new Decimal('19.99'), small: new Decimal('-0.5') },
      ])
    })

    it('gives a default to a missing field, and none to a null', async () => {
      const schema = { type: 'record', name: 'R', fields: [{ name: 'note', type: ['string', 'null'], default: 'n/a' }] }
      expect(await roundTrip(schema, [{ note: null }, {}])).toEqual([{ note: null }, { note: 'n/a' }])
    })

    it('tells a null list, an empty one and a list of null apart', async () => {
      const values = [['a', null, 'b'], [], [null], null].map((tags) => ({ tags }))
      const schema = avroRecord({ tags: ['null', { type: 'array', items: ['null', 'string'] }] })
      expect(await roundTrip(schema, values)).toEqual(values)
      expect(await roundTrip(undefined, values)).toEqual(values)
      expect(await roundTrip(undefined, values.slice(1))).toEqual(values.slice(1))
    })

    it('keeps microseconds, and times before 1970', async () => {
      const times = ['2024-02-29T13:45:30.123456Z', '1969-12-31T23:59:59.999999Z', '1901-01-01T00:00:00Z']
      const expected = times.map((at) => ({ at: new Instant(at) }))
      const values = times.map((at) => ({ at }))
      expect(await roundTrip(avroRecord({ at: long('timestamp-micros') }), values)).toEqual(expected)
      expect(await roundTrip(undefined, expected)).toEqual(expected)
    })

    it('takes its columns from zod', async () => {
      const schema = z.object({
        id: z.uuid(),
        day: z.iso.date(),
        at: z.iso.datetime(),
        count: z.int32(),
        big: z.bigint(),
        price: z.number().meta({ precision: 10, scale: 2 }),
        note: z.string().optional(),
        stock: z.record(z.string(), z.int()),
        lines: z.array(z.object({ sku: z.string(), gift: z.boolean().nullable() })),
      })
      const same = {
        id: '123e4567-e89b-42d3-a456-426614174000',
        count: -7,
        big: 2n ** 62n,
        stock: { berlin: 3 },
        lines: [{ sku: 'é😀', gift: null }],
      }
      expect(await roundTrip(schema, [{ ...same, day: '2024-02-12', at: '2024-02-12T01:02:03Z', price: 0.1 }])).toEqual(
        [
          {
            ...same,
            day: new CalendarDate('2024-02-12'),
            at: new Instant('2024-02-12T01:02:03Z'),
            price: new Decimal('0.10'),
            note: null,
          },
        ],
      )
    })

    it("takes its columns from Connect's schema", async () => {
      const fields = [
        { field: 'id', type: 'int16' },
        { field: 'opens', type: 'int32', name: 'org.apache.kafka.connect.data.Time' },
        { field: 'blob', type: 'bytes', optional: true },
      ]
      expect(await roundTrip({ type: 'struct', fields }, [{ id: 1, opens: 1500, blob: Buffer.of(0, 255) }])).toEqual([
        { id: 1, opens: new TimeOfDay('00:00:01.5'), blob: Buffer.of(0, 255) },
      ])
    })

    it("widens inferred columns inside one file, to JSON under mixedTypes: 'json'", async () => {
      const values = [
        { amount: 5, note: null, id: 1, mixed: 1, at: { x: 1 } },
        { amount: 5.5, note: 'late', id: 2n ** 60n, mixed: Number.NaN, at: { y: 'b' } },
        { amount: 6, fresh: true, id: 0.25, mixed: 'one' },
      ]
      const id = (text) => new Decimal(new Decimal(text).unscaledAt(18), 18)
      expect(await read(await writeFile(format({ mixedTypes: 'json' }), values))).toEqual([
        { amount: 5, note: null, id: id('1'), mixed: '1', at: { x: 1, y: null }, fresh: null },
        { amount: 5.5, note: 'late', id: id(2n ** 60n), mixed: '"NaN"', at: { x: null, y: 'b' }, fresh: null },
        { amount: 6, note: null, id: id('0.25'), mixed: '"one"', at: null, fresh: true },
      ])
    })

    it('writes one file when inferred shapes alternate, and one for each declared schema', async () => {
      const values = Array.from({ length: 6 }, (_, i) => (i % 2 ? { b: 'x' } : { a: i }))
      expect(await roundTrip(undefined, values)).toEqual(values.map((value) => ({ a: null, b: null, ...value })))
      const schema = ({ value }) => avroRecord('a' in value ? { a: 'int' } : { b: 'string' })
      const { paths } = await writeFiles(format({ schema }), values)
      expect(await Promise.all(paths.map(read))).toEqual([
        [{ a: 0 }, { a: 2 }, { a: 4 }],
        [{ b: 'x' }, { b: 'x' }, { b: 'x' }],
      ])
    })

    it('takes the columns that other tasks have proposed', async () => {
      const [peer, own] = [await openWindow(format({})), await openWindow(format({}))]
      peer.add([{ theirs: true, id: 2n ** 60n }])
      own.add([{ own: 1, id: 5 }])
      const { columns } = own.encoder
      expect(columns.agree(JSON.parse(JSON.stringify([peer.encoder.columns.proposal(), columns.proposal()])))).toBe(
        true,
      )
      expect(columns.proposal()).toBeUndefined()
      expect(await read((await own.roll())[0])).toEqual([{ theirs: null, id: 5, own: 1 }])
    })

    it('refuses only the records that do not fit, by field and value', async () => {
      const lines = { type: 'array', items: avroRecord({ price: decimal(6, 2) }, 'Line') }
      const schema = avroRecord({ n: 'int', at: ['null', long('timestamp-millis')], lines })
      const good = { n: 1, at: null, lines: [] }
      const { path, refused } = await writeFiles(format({ schema }), [
        { ...good, n: 2 ** 31 },
        good,
        { ...good, n: '7' },
        { ...good, n: undefined },
        { ...good, at: '2024-02-30T00:00:00Z' },
        { ...good, at: '2024-02-01T00:00:00.000001Z' },
        { ...good, lines: [{ price: 1 }, { price: 1.005 }] },
        { ...good, extra: 'x' },
        { ...good, n: 2 },
      ])
      expect(refused).toEqual([
        'MR_VALUE: value.n must be a 32-bit integer, got 2147483648.',
        'MR_VALUE: value.n must be a 32-bit integer, got "7".',
        'MR_VALUE: value.n is missing, but its schema requires a value. Make it nullable there.',
        'MR_VALUE: value.at must be a timestamp, to the millisecond, got "2024-02-30T00:00:00Z".',
        'MR_VALUE: value.at must be a timestamp, to the millisecond, got "2024-02-01T00:00:00.000001Z".',
        'MR_VALUE: value.lines[1].price must be a number that decimal(6,2) holds exactly, got 1.005.',
        'MR_VALUE: value.extra is not in the schema, got "x". Add it there, or drop it in map().',
      ])
      expect(await read(path)).toEqual([good, { ...good, n: 2 }])
    })

    it('does not widen for a record that it refuses', async () => {
      const { path, refused } = await writeFiles(format({}), [{ a: 1 }, { b: 1, c: '\ud800' }, { a: 2, d: 'x' }])
      expect(refused).toEqual([expect.stringContaining('value.c must be whole characters')])
      expect(await read(path)).toEqual([
        { a: 1, d: null },
        { a: 2, d: 'x' },
      ])
    })

    it("adds the sink's columns and leaves out those of folders", async () => {
      const extras = [{ name: '_offset', type: { kind: 'int64' }, value: ({ origin }) => origin.offset }]
      for (const schema of [undefined, avroRecord({ country: 'string', n: 'int' })]) {
        const { paths, refused } = await writeFiles(
          format({ schema }),
          [{ country: 'DE', n: 1 }, { country: 'DE', n: 2, _offset: 5 }, null],
          { extras, omit: ['country'] },
        )
        expect(refused).toEqual([expect.stringContaining('value._offset has the name of a column that the sink adds')])
        const rows = (await Promise.all(paths.map(read))).flat()
        expect(rows).toEqual([{ _offset: 0, n: 1 }, schema ? { _offset: 2 } : { _offset: 2, n: null }])
      }
    })

    it('gives a value with no fields the column "value"', async () => {
      expect(await roundTrip(undefined, ['a', 'b'])).toEqual([{ value: 'a' }, { value: 'b' }])
    })

    it.each(['none', 'gzip', 'snappy', 'zstd'])('compresses with %s', async (codec) => {
      const values = Array.from({ length: 300 }, (_, n) => ({ n, even: n % 2 === 0, text: n % 3 ? `t${n % 5}` : null }))
      expect(await read(await writeFile(format({ codec }), values))).toEqual(values)
    })
  })
})
