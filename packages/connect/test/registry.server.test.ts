import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { branchOf, CalendarDate, Decimal, Instant, withBranch } from '@millrace/core'
import { avro, readAvroFile } from '@millrace/formats'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { avroInfo, decodeAvro, readAvro, readParquet } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { startRegistry } from '../../../test/servers/registry.ts'
import { convertersSuite } from './converters-suite.ts'
import { enveloped, S3, TRANSFORMS, workbench } from './workbench.ts'

const ORDER = {
  type: 'record',
  name: 'Order',
  namespace: 'shop',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'price', type: { type: 'bytes', logicalType: 'decimal', precision: 10, scale: 2 } },
    { name: 'day', type: { type: 'int', logicalType: 'date' } },
    { name: 'at', type: { type: 'long', logicalType: 'timestamp-micros' } },
    { name: 'state', type: { type: 'enum', name: 'State', symbols: ['NEW', 'PAID'] } },
    { name: 'code', type: ['null', 'int', 'string'], default: null },
    { name: 'counts', type: { type: 'map', values: 'int' } },
  ],
}
const order = {
  id: 9007199254740993n,
  price: new Decimal('19.99'),
  day: new CalendarDate('2024-02-12'),
  at: new Instant(1_000_001n),
  state: 'PAID',
  code: 'x',
  counts: { a: 1 },
}

describeWith(['registry', 'readers'], 'the converters that use a registry', () => {
  let registry
  let converter

  beforeAll(async () => {
    registry = await startRegistry()
    converter = {
      'value.converter': 'io.confluent.connect.avro.AvroConverter',
      'value.converter.schema.registry.url': registry.url,
    }
  })
  afterAll(() => registry?.stop())

  convertersSuite(() => registry.url)

  async function encoded(schema, value, topic = 'orders') {
    const serde = avro({ schema, registry: registry.url })
    await serde.open({ topic, part: 'value' })
    return { value: serde.encode(value, { topic, part: 'value' }) }
  }

  async function archived(config, records) {
    const bench = workbench()
    await bench.send('orders', records ?? [await encoded(ORDER, order)])
    await bench.drain({ ...S3, ...converter, ...config })
    return { ...bench, files: bench.keys().map((key) => join(bench.bucket, key)) }
  }

  it("gives JSON in Connect's terms", async () => {
    expect(Object.values((await archived({})).texts())).toEqual([
      '{"id":9007199254740993,"price":"B88=","day":19765,"at":1000001,"state":"PAID","code":{"int":null,"string":"x"},"counts":{"a":1}}\n',
    ])
  })

  it("gives Avro files with the topic's own schema, and a new one when that changes", async () => {
    const wider = { ...ORDER, fields: [...ORDER.fields, { name: 'note', type: 'string', default: '' }] }
    const records = [
      await encoded(ORDER, order),
      await encoded(wider, { ...order, note: 'n' }),
      await encoded(ORDER, order),
    ]
    const { files } = await archived({ 'format.class': 'AvroFormat' }, records)
    expect(await Promise.all(files.map(readAvro))).toEqual([[order], [{ ...order, note: 'n' }], [order]])
    expect(JSON.stringify((await avroInfo(files[0])).schema)).toMatch(/Order.*"enum"/)

    const backward = await archived({ 'format.class': 'ParquetFormat', 'schema.compatibility': 'BACKWARD' }, records)
    const rows = await Promise.all(backward.files.map(readParquet))
    expect(rows.map((file) => file.map(({ note }) => note))).toEqual([[undefined], ['n', '']])
  })

  it.each([
    ['ParquetFormat', readParquet, { int: null, string: 'x' }],
    ['AvroFormat', readAvro, 'x'],
  ])('keeps the types through a transform, in %s', async (format, read, code) => {
    const transform = {
      transforms: 't',
      'transforms.t.type': `${TRANSFORMS}.ReplaceField$Value`,
      'transforms.t.exclude': 'at',
    }
    const { files } = await archived({ 'format.class': format, ...transform })
    const { at: _, ...rest } = order
    expect(await read(files[0])).toEqual([{ ...rest, code }])
  })

  it("keeps a union's branch, and with enhanced support an enum, through a transform", async () => {
    const moved = (name) => ({ type: 'record', name, fields: [{ name: 'cents', type: 'long' }] })
    const fields = [
      { name: 'event', type: [moved('Deposit'), moved('Withdrawal')] },
      { name: 'tries', type: ['int', 'long'] },
      ORDER.fields[4],
    ]
    const value = { event: withBranch('Withdrawal', { cents: 5 }), tries: withBranch('long', 1), state: 'PAID' }
    const records = [await encoded({ type: 'record', name: 'bank.Change', fields }, value, 'changes')]
    expect(Object.values((await archived({}, records)).texts())).toEqual([
      '{"event":{"Deposit":null,"Withdrawal":{"cents":5}},"tries":{"int":null,"long":1},"state":"PAID"}\n',
    ])
    const config = {
      'format.class': 'AvroFormat',
      'enhanced.avro.schema.support': 'true',
      'value.converter.enhanced.avro.schema.support': 'true',
      transforms: 't',
      'transforms.t.type': `${TRANSFORMS}.ReplaceField$Value`,
      'transforms.t.renames': 'tries:attempts',
    }
    const {
      schema,
      records: [row],
    } = await readAvroFile(readFileSync((await archived(config, records)).files[0]))
    expect([branchOf(row.event), branchOf(row, 'attempts'), schema.fields[2].type]).toEqual([
      'bank.Withdrawal',
      'long',
      { type: 'enum', name: 'bank.State', symbols: ['NEW', 'PAID'] },
    ])
  })

  it.each([
    [{}, { Balance_x0020_EUR: 5, _x0031_st: { _x00E9_: 'x' } }],
    [{ 'scrub.invalid.names': 'true' }, { Balance_EUR: 5, x1st: { x_C3_A9: 'x' } }],
  ])('writes fields whose names Avro forbids, with %j', async (config, row) => {
    const inner = { type: 'struct', name: 'my-db.Inner', fields: [{ type: 'string', field: 'é' }] }
    const value = enveloped({ 'Balance EUR': 'int32', '1st': inner }, { 'Balance EUR': 5, '1st': { é: 'x' } })
    const bench = workbench()
    await bench.send('orders', [{ value }])
    await bench.drain({ ...S3, 'format.class': 'AvroFormat', 'value.converter': 'JsonConverter', ...config })
    expect(await readAvro(join(bench.bucket, bench.keys()[0]))).toEqual([row])
  })

  it.each([
    ['AvroFormat', readAvro, ['k'], [[{ key: 'h', value: 'x' }]]],
    ['ParquetFormat', readParquet, [{ key: 'k' }], [{ headers: [{ key: 'h', value: 'x' }] }]],
  ])("stores keys and headers in %s, under the schema's name", async (format, read, keys, headers) => {
    const config = {
      'key.converter': 'StringConverter',
      'store.kafka.keys': 'true',
      'keys.format.class': format,
      'store.kafka.headers': 'true',
      'headers.format.class': format,
      's3.schema.partition.affix.type': 'PREFIX',
    }
    const { files } = await archived(config, [{ ...(await encoded(ORDER, order)), key: 'k', headers: [['h', 'x']] }])
    const stem = 'topics/orders/schema_name=shop.Order/partition=0/orders+0+0000000000'
    const rowsOf = (kind) => read(files.find((file) => file.includes(`${stem}.${kind}.`)))
    expect([await rowsOf('keys'), await rowsOf('headers')]).toEqual([keys, headers])
  })

  it("registers a source table's schema, and writes its rows by it", async () => {
    const bench = workbench()
    bench.sql(
      "create table goods (id integer primary key autoincrement, day date); insert into goods values (1, '2024-02-12'), (2, null)",
    )
    await bench.drain({ ...converter, name: 'goods', 'connector.class': 'JdbcSourceConnector', mode: 'incrementing' })
    const latest = await (await fetch(`${registry.url}/subjects/goods-value/versions/latest`)).json()
    const records = await bench.read('goods')
    expect(records.map(({ value }) => value.readUInt32BE(1))).toEqual([latest.id, latest.id])
    expect(
      await Promise.all(records.map(({ value }) => decodeAvro(JSON.parse(latest.schema), value.subarray(5)))),
    ).toEqual([
      { id: 1, day: new CalendarDate('2024-02-12') },
      { id: 2, day: null },
    ])
  })
})
