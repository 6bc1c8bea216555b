import { readdirSync } from 'node:fs'
import { CalendarDate, Decimal, Instant, json, TimeOfDay } from '@millrace/core'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { byDuckdb, byPyiceberg, duckdbWithIceberg, plannedFiles } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { FIELDS, filtersOf, ROWS } from './every-type.ts'
import { byId, DEAD, drive, idsOf, list, map, range, struct, warehouse } from './rig.ts'

describeWith(['tableReaders'], 'an Iceberg table, as DuckDB and pyiceberg read it', () => {
  // `npm run engines` has every transform of every type, with more readers and filters.
  it.each([
    [[], ROWS.length, ['big', 'label']],
    [
      ['price', 'born', 'ref', 'bucket(97, big)', 'truncate(3, label)', 'hour(moment)'],
      2,
      ['price', 'big', 'label', 'moment'],
    ],
  ])('has every type, and filters lose no row, when partitioned by %j', async (partitionBy, size, columns) => {
    const lake = warehouse()
    await lake.create(FIELDS, { partitionBy })
    const driver = await drive(lake.sink())
    // Twelve commits are enough for their manifests to be merged.
    for (let at = 0; at < ROWS.length; at += size) await driver.land(ROWS.slice(at, at + size))
    expect(byId(await byDuckdb(lake.folder))).toEqual(ROWS)
    expect(byId(await byPyiceberg(lake.folder))).toEqual(ROWS)
    for (const { where, ids } of columns.flatMap((column) => filtersOf(column, ['=']).slice(-2))) {
      const found = [idsOf(await byDuckdb(lake.folder, where)), idsOf(await byPyiceberg(lake.folder, where))]
      expect(found, where).toEqual([ids, ids])
    }
  })

  it('has statistics by which readers skip files, and keep those with NaN', async () => {
    const lake = warehouse()
    const driver = await drive(lake.sink({ autoCreate: true }))
    await driver.land([{ id: 1, x: 1, s: 'a'.repeat(40) }])
    await driver.land([
      { id: 2, x: 2, s: `${'a'.repeat(16)}z` },
      { id: 3, x: Number.NaN, s: 'b' },
    ])
    expect(await plannedFiles(lake.folder, 'id = 1')).toHaveLength(1)
    expect(await plannedFiles(lake.folder, "s > 'c'")).toEqual([])
    expect(idsOf(await byDuckdb(lake.folder, 'x > 100'))).toEqual([3])
    expect(idsOf(await byPyiceberg(lake.folder, 'x is nan'))).toEqual([3])
    expect(idsOf(await byPyiceberg(lake.folder, `s = '${'a'.repeat(40)}'`))).toEqual([1])
  })

  it("has neither bounds nor a dictionary for a UUID, which Java's Iceberg would misorder", async () => {
    const lake = warehouse()
    await lake.create({ ref: 'uuid' })
    await (await drive(lake.sink())).land(ROWS.map(({ ref }) => ({ ref })))
    const chunks = `parquet_metadata('${lake.folder}/data/*.parquet')`
    expect(await duckdbWithIceberg(`SELECT stats_min_value, stats_max_value, encodings FROM ${chunks}`)).toEqual([
      { stats_min_value: null, stats_max_value: null, encodings: 'PLAIN' },
    ])
  })

  it('is made from a schema', async () => {
    const lake = warehouse()
    const Order = z.object({
      id: z.int(),
      country: z.string().nullable(),
      placedAt: z.iso.datetime(),
      total: z.number().meta({ precision: 10, scale: 2 }),
      lines: z.array(z.object({ sku: z.string(), count: z.int32() })),
      extra: z.union([z.string(), z.number()]),
    })
    const partitionBy = ['country', 'day(placedAt)', 'bucket(16, id)']
    const driver = await drive(lake.sink({ autoCreate: true, partitionBy }), { value: json(Order) })
    const order = {
      id: 1,
      country: null,
      placedAt: '2026-12-25T10:00:00Z',
      total: 9.5,
      lines: [{ sku: 'a', count: 2 }],
    }
    await driver.land([{ ...order, extra: 'x' }])
    expect(await lake.columns()).toEqual({
      id: 'long!',
      country: 'string',
      placedAt: 'timestamptz!',
      total: 'decimal(10, 2)!',
      'lines.element.sku': 'string!',
      'lines.element.count': 'int!',
      extra: 'string',
    })
    const expected = { ...order, placedAt: new Instant(order.placedAt), total: new Decimal('9.50'), extra: '"x"' }
    expect([await byDuckdb(lake.folder), await byPyiceberg(lake.folder)]).toEqual([[expected], [expected]])
  })

  it('is made with text for a UUID, so that filters find it', async () => {
    const lake = warehouse()
    const schema = z.object({ id: z.int(), user: z.uuid(), shop: z.uuid(), other: z.uuid() })
    const ref = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'
    const driver = await drive(lake.sink({ autoCreate: true, schema, partitionBy: ['bucket(97, user)', 'shop'] }))
    await driver.land([{ id: 1, user: ref, shop: ref, other: ref }])
    expect(await lake.columns()).toEqual({ id: 'long!', user: 'string!', shop: 'string!', other: 'string!' })
    const where = `user = '${ref}' AND shop = '${ref}' AND other = '${ref}'`
    expect([idsOf(await byDuckdb(lake.folder, where)), idsOf(await byPyiceberg(lake.folder, where))]).toEqual([
      [1],
      [1],
    ])
  })

  it('takes the unit of a number from an Avro schema', async () => {
    const lake = warehouse()
    const field = (name, type, logicalType) => ({ name, type: { type, logicalType } })
    const fields = [field('ms', 'long', 'timestamp-millis'), field('us', 'long', 'timestamp-micros')]
    fields.push(field('clock', 'int', 'time-millis'), field('day', 'int', 'date'))
    const driver = await drive(
      lake.sink({ autoCreate: true, time: 'native', schema: { type: 'record', name: 'R', fields } }),
    )
    await driver.land([{ ms: 5, us: 5, clock: 5, day: 5 }])
    expect(await byPyiceberg(lake.folder)).toEqual([
      { ms: new Instant(5000n), us: new Instant(5n), clock: new TimeOfDay(5000), day: new CalendarDate(5) },
    ])
  })

  it('is made from the values, with the types that its partition fields need', async () => {
    const lake = warehouse()
    const partitionBy = ['bucket(4, id)', 'day(placedAt)', 'hour(seen.at)', 'month(due)', 'country']
    const driver = await drive(lake.sink({ autoCreate: true, partitionBy, columns: { origin: true } }))
    const times = {
      placedAt: '2026-12-25T10:00:00Z',
      seen: { at: 1798192800000 },
      due: '2027-01-31',
      opens: new TimeOfDay('09:30:00'),
    }
    await driver.land([{ id: 1, price: 5, big: 2n ** 60n, country: null, ...times, mixed: [1, 'a'], none: [] }])
    expect(await lake.columns()).toEqual({
      id: 'long',
      price: 'double',
      big: 'long',
      country: 'string',
      placedAt: 'timestamptz',
      'seen.at': 'timestamptz',
      due: 'date',
      opens: 'string',
      'mixed.element': 'string',
      _topic: 'string',
      _partition: 'int',
      _offset: 'long',
    })
    const at = new Instant(times.placedAt)
    expect(await byDuckdb(lake.folder)).toMatchObject([
      { placedAt: at, seen: { at }, mixed: ['1', '"a"'], _topic: 't' },
    ])
  })

  it('sends what a column cannot hold to onError, and keeps its types', async () => {
    const lake = warehouse()
    const fields = {
      'id!': 'int',
      price: 'decimal(5, 2)',
      at: 'timestamptz',
      name: 'string',
      byId: map('int', 'string'),
    }
    await lake.create(fields)
    const driver = await drive(lake.sink(DEAD))
    const bad = [{ id: 1.5 }, { id: 2 ** 31 }, {}, { id: 1, price: 1.239 }, { id: 1, at: 1798192800 }]
    await driver.land([...bad, { id: 1, name: 7 }, { id: 1, other: 1 }, { name: 'x', id: 2, byId: { 7: 'a' } }, null])
    expect(await driver.letters()).toEqual([
      expect.stringContaining('value.id must be a 32-bit integer, got 1.5'),
      expect.stringContaining('value.id must be a 32-bit integer, got 2147483648'),
      expect.stringContaining('value.id has no value, but the table requires one'),
      expect.stringContaining('value.price must be a number that decimal(5,2) holds exactly'),
      expect.stringContaining('value.at must be a Date, ISO 8601 text, or milliseconds since 1970'),
      expect.stringContaining('value.name must be text, got 7'),
      expect.stringContaining('value.other is not in the table, got 1. Set autoEvolve'),
    ])
    expect(await byPyiceberg(lake.folder)).toEqual([{ id: 2, price: null, at: null, name: 'x', byId: { 7: 'a' } }])
  })

  it('sends a record to onError whose partition value no manifest should hold', async () => {
    const lake = warehouse()
    const driver = await drive(lake.sink({ autoCreate: true, partitionBy: ['kind'], ...DEAD }))
    await driver.land([
      { id: 1, kind: 'a' },
      { id: 2, kind: 'a'.repeat(10_000) },
    ])
    expect(await driver.letters()).toEqual([expect.stringContaining('value.kind is too long for a partition value')])
    expect(idsOf(await byDuckdb(lake.folder))).toEqual([1])
  })

  it('gains columns and the allowed promotions within a window, but none for a record that is refused', async () => {
    const lake = warehouse()
    const fields = { id: 'int', f: 'float', d: 'decimal(4, 2)', s: struct({ a: 'int' }), l: list(struct({ a: 'int' })) }
    await lake.create(fields, { partitionBy: ['truncate(10, id)'] })
    const driver = await drive(lake.sink({ autoEvolve: true, ...DEAD }), { partitions: 2 })
    await driver.land([{ id: 1, f: 0.5, d: 1.25 }])
    await driver.land([
      { id: 2, s: { a: 1, b: 'new' }, l: [{ b: true }] },
      { id: 3, added: 'x' },
      { id: 2 ** 40, f: 0.1234567891, d: 123456.5 },
      { id: 'n/a', never: 1 },
      { id: 4, d: 0.001 },
      { id: 5, F: 1 },
    ])
    expect(await lake.columns()).toEqual({
      ...{ id: 'long', f: 'double', d: 'decimal(18, 2)', added: 'string' },
      ...{ 's.a': 'int', 's.b': 'string', 'l.element.a': 'int', 'l.element.b': 'boolean' },
    })
    const none = { f: null, d: null, s: null, l: null, added: null }
    const expected = [
      { ...none, id: 1, f: 0.5, d: new Decimal('1.25') },
      { ...none, id: 2, s: { a: 1, b: 'new' }, l: [{ a: null, b: true }] },
      { ...none, id: 3, added: 'x' },
      { ...none, id: 2 ** 40, f: 0.1234567891, d: new Decimal('123456.50') },
    ]
    expect(byId(await byDuckdb(lake.folder))).toEqual(expected)
    // pyiceberg reads a null list of structs as an empty one.
    expect(byId(await byPyiceberg(lake.folder))).toEqual(expected.map((row) => ({ ...row, l: row.l ?? [] })))
    expect(idsOf(await byDuckdb(lake.folder, 'id <= 2'))).toEqual([1, 2])
    expect(await driver.letters()).toHaveLength(3)
  })

  it('follows a schema that adds, widens and drops fields', async () => {
    const lake = warehouse()
    const record = (fields) => ({
      type: 'record',
      name: 'R',
      fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
    })
    const schemas = [record({ id: 'int', old: 'string' }), record({ id: 'long', next: ['null', 'string'] })]
    const sink = lake.sink({ autoCreate: true, autoEvolve: true, schema: ({ value }) => schemas[value.id % 2] })
    await (await drive(sink)).land([
      { id: 0, old: 'a' },
      { id: 1, next: null },
      { id: 2, old: 'b' },
    ])
    expect(await lake.columns()).toEqual({ id: 'long!', old: 'string', next: 'string' })
    expect(byId(await byPyiceberg(lake.folder)).map(({ old }) => old)).toEqual(['a', null, 'b'])
  })

  it('takes an edited partitionBy for new files, and then a spec that another engine sets', async () => {
    const lake = warehouse()
    await lake.create({ id: 'long', kind: 'string' }, { partitionBy: ['kind'] })
    const rows = (from) => range(4, from).map((id) => ({ id, kind: 'ab'[id % 2] }))
    const driver = await drive(lake.sink({ partitionBy: ['kind'] }))
    await driver.land(rows(0))
    await driver.restart(lake.sink({ partitionBy: ['truncate(1, id)'], autoEvolve: true }))
    await driver.land(rows(4))
    await driver.put(rows(8))
    await lake.update({ action: 'add-spec', spec: { 'spec-id': 2, fields: [] } }, { action: 'set-default-spec' })
    await driver.flush()
    await driver.restart(lake.sink({ partitionBy: ['truncate(1, id)'], autoEvolve: true }))
    await driver.land(rows(12))
    expect(readdirSync(`${lake.folder}/data`)).toHaveLength(2 + 4 + 4 + 1)
    for (const read of [byDuckdb, byPyiceberg]) {
      expect(idsOf(await read(lake.folder, "kind = 'a' and id >= 2"))).toEqual([2, 4, 6, 8, 10, 12, 14])
    }
  })

  it('is chosen for each record', async () => {
    const lake = warehouse()
    const table = ({ to }) => `db.${to}`
    const driver = await drive(lake.sink({ table, autoCreate: true, ...DEAD }), { partitions: 2 })
    await driver.land([
      { id: 1, to: 't' },
      { id: 2, to: 'u' },
      { id: 3, to: '../x' },
      { id: 4, to: 't' },
    ])
    expect(idsOf(await byDuckdb(lake.folder))).toEqual([1, 4])
    expect(idsOf(await byDuckdb(`${lake.folder}/../u`))).toEqual([2])
    expect(await driver.letters()).toEqual([expect.stringContaining("The record's table must be namespace.table")])
  })
})
