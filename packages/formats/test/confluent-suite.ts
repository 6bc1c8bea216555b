import { branchOf, Instant, withBranch } from '@millrace/core'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { confluent } from '../../../test/readers/confluent.ts'
import { readParquet } from '../../../test/readers/index.ts'
import { avro, json, parquet, protobuf } from '../src/index.ts'
import { avroRecord, writeFiles } from './files.ts'

const on = (topic) => ({ topic, part: 'value' })
const id = 2n ** 53n + 1n

async function write(serde, topic, ...values) {
  await serde.open(on(topic))
  return values.map((value) => serde.encode(value, on(topic)).toString('base64'))
}

async function read(serde, topic, ...lists) {
  const payloads = lists.flat().map((text) => Buffer.from(text, 'base64'))
  await serde.load(payloads, on(topic))
  return payloads.map((bytes) => serde.decode(bytes, on(topic)))
}

const MONEY = 'syntax = "proto3"; package pay; message Money { int64 cents = 1; }'
const proto = (more) => `syntax = "proto3"; package shop;
import "money.proto";
import "google/protobuf/timestamp.proto";
message Ping { bool up = 1; }
message Order {
  int64 order_id = 1; google.protobuf.Timestamp placed_at = 2; map<string, int32> counts = 3; State state = 4;
  oneof change { pay.Money deposit = 5; pay.Money withdrawal = 6; } ${more}
  enum State { NEW = 0; PAID = 1; }
}`

/** Confluent's Python serializers and ours read each other's records, before and after a change of schema. */
export function confluentSuite(urlOf: () => string): void {
  it("exchanges Avro with Confluent's serializers", async () => {
    const [url, topic] = [urlOf(), 'py-avro']
    const change = ['bank.Deposit', 'bank.Withdrawal'].map((name) => avroRecord({ cents: 'long' }, name))
    const first = avroRecord({ id: 'long', change }, 'bank.Event')
    const second = { ...first, fields: [...first.fields, { name: 'note', type: 'string', default: 'n/a' }] }
    const theirs = { id, change: { $branch: 'bank.Withdrawal', cents: 5 } }
    const ours = { id, change: withBranch('bank.Withdrawal', { cents: 5 }) }
    const common = { format: 'AVRO', url, topic }
    const written = [
      ...(await write(avro({ registry: url, schema: first }), topic, ours)),
      ...(await write(avro({ registry: url, schema: second }), topic, { ...ours, note: 'é' })),
    ]
    const raw = await write(avro({ registry: url, schema: 'bytes' }), 'py-bytes', Buffer.of(4, 65, 66))
    const [old, current, seen, rawWritten, rawSeen] = await confluent(
      { call: 'write', ...common, schema: first, values: [theirs] },
      { call: 'write', ...common, schema: second, values: [{ ...theirs, note: 'é' }] },
      { call: 'read', ...common, payloads: written },
      { call: 'write', ...common, topic: 'py-bytes', schema: { type: 'bytes' }, values: ['BEFC'] },
      { call: 'read', ...common, topic: 'py-bytes', payloads: raw },
    )
    expect(seen).toEqual([theirs, { ...theirs, note: 'é' }])
    expect(await read(avro({ registry: url, schema: second }), topic, old, current)).toEqual([
      { ...ours, note: 'n/a' },
      { ...ours, note: 'é' },
    ])
    expect([await read(avro({ registry: url }), 'py-bytes', rawWritten), rawSeen]).toEqual([
      [Buffer.of(4, 65, 66)],
      ['BEFC'],
    ])
  })

  it("exchanges Protobuf with Confluent's serializers", async () => {
    const url = urlOf()
    const [first, second] = [proto(''), proto('optional string note = 7;')]
    const at = '2024-02-12T10:00:00.000001Z'
    const theirs = { order_id: String(id), placed_at: at, counts: { a: 1 }, state: 'PAID', withdrawal: { cents: '5' } }
    const ours = { ...theirs, order_id: id, placed_at: new Instant(at), deposit: null, withdrawal: { cents: 5 } }
    const serdeOf = (schema) => protobuf({ registry: url, schema, imports: { 'money.proto': MONEY } })
    const peer = (schema) => ({
      format: 'PROTOBUF',
      url,
      files: { 'money.proto': MONEY, 'order.proto': schema },
      message: 'shop.Order',
    })
    const written = [
      ...(await write(serdeOf(first), 'ts-proto', ours)),
      ...(await write(serdeOf(second), 'ts-proto', { ...ours, note: '' })),
    ]
    const [old, current, seen] = await confluent(
      { call: 'write', ...peer(first), topic: 'py-proto', values: [theirs] },
      { call: 'write', ...peer(second), topic: 'py-proto', values: [{ ...theirs, note: '' }] },
      { call: 'read', ...peer(second), topic: 'ts-proto', payloads: written },
    )
    expect(seen).toEqual([theirs, { ...theirs, note: '' }])
    const afterId = (text) => Buffer.from(text, 'base64').subarray(5)
    expect(written.map(afterId)).toEqual([...old, ...current].map(afterId))

    const asWritten = protobuf({ registry: url })
    const values = await read(asWritten, 'py-proto', old, current, written)
    expect(values).toEqual([ours, { ...ours, note: '' }, ours, { ...ours, note: '' }])
    expect((await read(serdeOf(second), 'py-proto', old, current)).map(({ note }) => note)).toEqual([null, ''])
    expect(await read(serdeOf(first), 'py-proto', current)).toEqual([ours])
    const task = { schemaOf: ({ value }) => asWritten.schemaOf(value) }
    const { paths } = await writeFiles(parquet(), values.slice(0, 2), { task })
    expect(await Promise.all(paths.map(readParquet))).toEqual([[ours], [{ ...ours, note: '' }]])
  })

  it("exchanges JSON with Confluent's serializers", async () => {
    const [url, topic] = [urlOf(), 'py-json']
    await write(json({ type: 'object', properties: { cents: { type: 'integer' } } }, { registry: url }), 'money')
    const references = [{ name: 'money.json', subject: 'money-value', version: 1 }]
    const properties = { id: { type: 'integer' }, price: { $ref: 'money.json' } }
    const first = { title: 'Order', type: 'object', properties, additionalProperties: false }
    const second = { ...first, properties: { ...properties, note: { type: 'string' } } }
    const values = [
      { id, price: { cents: 5 } },
      { id, price: { cents: 5 }, note: 'é' },
    ]
    const Order = z.object({ id: z.bigint(), price: z.object({ cents: z.int() }), note: z.string().optional() })
    const written = [
      ...(await write(json(first, { registry: { url, references } }), topic, values[0])),
      ...(await write(json(Order, { registry: url }), topic, values[1])),
    ]
    const common = { format: 'JSON', url, topic }
    const [old, current, seen] = await confluent(
      { call: 'write', ...common, schema: first, references, values: [values[0]] },
      { call: 'write', ...common, schema: second, references, values: [values[1]] },
      { call: 'read', ...common, payloads: written },
    )
    expect(seen).toEqual(values)
    for (const schema of [undefined, Order])
      expect(await read(json(schema, { registry: url }), topic, old, current)).toEqual(values)
    const broken = Buffer.concat([Buffer.from(old[0], 'base64').subarray(0, 5), Buffer.from('{"price":{"cents":"5"}}')])
    await expect(read(json(undefined, { registry: url }), topic, broken.toString('base64'))).rejects.toThrow(
      /^MR_DECODE: value.price.cents cannot be read by schema \d+: it must be integer/,
    )
  })

  it('keeps which of several Protobuf messages a record is', async () => {
    const registry = urlOf()
    const schema = `syntax = "proto3"; package bank;
      message Deposit { int64 cents = 1; } message Withdrawal { int64 cents = 1; } message Closed { string why = 1; }`
    const serde = protobuf({ registry, schema })
    const written = await write(serde, 'events', withBranch('Withdrawal', { cents: 5 }), { why: 'x' })
    const values = await read(protobuf({ registry }), 'events', written)
    expect(values.map((value) => branchOf(value))).toEqual(['bank.Withdrawal', 'bank.Closed'])
    expect(await write(serde, 'events', ...values.map((value) => ({ ...value })))).toEqual(written)
    await expect(write(serde, 'events', { cents: 5 })).rejects.toThrow(
      'fits the branches bank.Deposit and bank.Withdrawal',
    )
    await expect(read(protobuf({ registry, schema, message: 'Deposit' }), 'events', written)).rejects.toThrow(
      'It is the message bank.Withdrawal, and the schema to read it by is bank.Deposit',
    )
    await expect(
      read(protobuf({ registry, schema: schema.replaceAll('int64', 'sint64') }), 'events', written),
    ).rejects.toThrow('Its field bank.Withdrawal.cents is int64, which cannot be read as sint64')
    const longer = Buffer.concat([Buffer.from(written[0], 'base64'), Buffer.of(0x10, 1)]).toString('base64')
    await expect(read(protobuf({ registry }), 'events', longer)).rejects.toThrow(
      'a field number 2, which bank.Withdrawal does not',
    )
  })
}
