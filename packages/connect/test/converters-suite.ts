import { join } from 'node:path'
import { CalendarDate, Decimal, Instant } from '@millrace/core'
import { json, protobuf } from '@millrace/formats'
import { expect, it } from 'vitest'
import { confluent } from '../../../test/readers/confluent.ts'
import { readParquet } from '../../../test/readers/index.ts'
import { JDBC, S3, workbench } from './workbench.ts'

const PROTO = `syntax = "proto3"; package shop;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Order {
  int64 id = 1; google.protobuf.Timestamp at = 2; State state = 3; google.protobuf.StringValue note = 4;
  map<int32, string> names = 5; oneof payment { string card = 6; string iban = 7; }
  enum State { NEW = 0; PAID = 1; }
}`
const id = 2n ** 53n + 1n
const order = { id, at: new Instant(1_000_000n), state: 'PAID', note: 'n', names: { 1: 'a' }, iban: 'DE' }

const noted = (index, type, rest = {}) => ({ 'connect.index': index, type, ...rest })
const JSON_SCHEMA = {
  type: 'object',
  properties: {
    price: noted(1, 'number', {
      title: 'org.apache.kafka.connect.data.Decimal',
      'connect.type': 'bytes',
      'connect.parameters': { scale: '2' },
    }),
    id: noted(0, 'integer'),
    code: { oneOf: [{ type: 'null' }, { type: 'integer' }, { type: 'string' }] },
    note: { type: 'string' },
    extra: { type: 'object' },
  },
}

const GOODS = `create table goods (id integer primary key autoincrement, day date, "net price" decimal(8,2), stock integer);
  insert into goods values (1, '2024-02-12', 19.99, 0), (2, null, null, null)`

/** ProtobufConverter and JsonSchemaConverter, with a registry. */
export function convertersSuite(urlOf: () => string): void {
  const converter = (name, options = {}) => ({
    'value.converter': `io.confluent.connect.${name}`,
    'value.converter.schema.registry.url': urlOf(),
    ...Object.fromEntries(Object.entries(options).map(([key, value]) => [`value.converter.${key}`, value])),
  })
  const [PROTOBUF, JSON_CONVERTER] = ['protobuf.ProtobufConverter', 'json.JsonSchemaConverter']

  async function drained(config, serde, subject, value) {
    const context = { topic: subject, part: 'value' }
    await serde.open(context)
    const bench = workbench()
    await bench.send('orders', [{ value: serde.encode(value, context) }])
    await bench.drain(config)
    return bench
  }
  const fromProto = (config) => drained(config, protobuf({ registry: urlOf(), schema: PROTO }), 'proto', order)

  async function sourced(config, table) {
    const bench = workbench()
    bench.sql(GOODS.replaceAll('goods', table))
    await bench.drain({ ...config, name: table, 'connector.class': 'JdbcSourceConnector', mode: 'incrementing' })
    const { schema } = await (await fetch(`${urlOf()}/subjects/${table}-value/versions/latest`)).json()
    return { schema, payloads: (await bench.read(table)).map(({ value }) => value.toString('base64')) }
  }

  it("gives Protobuf in Connect's terms, as ProtobufConverter's settings ask", async () => {
    const linesWith = async (options) =>
      Object.values((await fromProto({ ...S3, ...converter(PROTOBUF, options) })).texts())
    expect(await linesWith({})).toEqual([
      `{"payment_0":{"card":null,"iban":"DE"},"id":${id},"at":1000,"state":"PAID","note":{"value":"n"},"names":[[1,"a"]]}\n`,
    ])
    expect(
      await linesWith({ 'flatten.unions': 'true', 'wrapper.for.nullables': 'true', 'int.for.enums': 'true' }),
    ).toEqual([`{"id":${id},"at":1000,"state":1,"note":"n","names":[[1,"a"]],"card":null,"iban":"DE"}\n`])
  })

  it('gives Parquet the types of a Protobuf message', async () => {
    const bench = await fromProto({ ...S3, ...converter(PROTOBUF), 'format.class': 'ParquetFormat' })
    expect(await readParquet(join(bench.bucket, bench.keys()[0]))).toMatchObject([
      { id, at: order.at, payment_0: { card: null, iban: 'DE' } },
    ])
  })

  it("gives JSON with a schema in Connect's terms", async () => {
    // By default Confluent's converter writes a decimal as base64, though its schema says number.
    const value = { id, price: 'B88=', code: 'x', extra: { a: [1] } }
    const serde = json(JSON_SCHEMA, { registry: urlOf(), check: false })
    const bench = await drained(
      { ...S3, ...converter(JSON_CONVERTER), 'format.class': 'ParquetFormat' },
      serde,
      'js',
      value,
    )
    const code = { 'io.confluent.connect.json.OneOf.field.0': null, 'io.confluent.connect.json.OneOf.field.1': 'x' }
    expect(await readParquet(join(bench.bucket, bench.keys()[0]))).toEqual([
      { id, price: new Decimal('19.99'), code, note: null, extra: '{"a":[1]}' },
    ])
    const strict = { ...JDBC, ...converter(JSON_CONVERTER, { 'json.fail.invalid.schema': 'true' }) }
    await expect(drained(strict, serde, 'js', value)).rejects.toThrow(/value.price .* must be number/)
  })

  it("writes a source table as Protobuf and as JSON that Confluent's deserializers read, with null apart from zero", async () => {
    const proto = await sourced(converter(PROTOBUF, { 'scrub.invalid.names': 'true' }), 'goods_p')
    const plain = await sourced(converter(JSON_CONVERTER, { 'decimal.format': 'NUMERIC' }), 'goods_j')
    const url = urlOf()
    const files = { 'a.proto': proto.schema }
    expect(
      await confluent(
        {
          call: 'read',
          format: 'PROTOBUF',
          url,
          topic: 'goods_p',
          payloads: proto.payloads,
          files,
          message: 'goods_p',
        },
        { call: 'read', format: 'JSON', url, topic: 'goods_j', payloads: plain.payloads },
      ),
    ).toEqual([
      [
        {
          id: '1',
          day: { year: 2024, month: 2, day: 12 },
          net_price: expect.objectContaining({ scale: 127 }),
          stock: '0',
        },
        { id: '2' },
      ],
      [
        { id: 1, day: new CalendarDate('2024-02-12').epochDays, 'net price': 19.99, stock: 0 },
        { id: 2, day: null, 'net price': null, stock: null },
      ],
    ])
  })
}
