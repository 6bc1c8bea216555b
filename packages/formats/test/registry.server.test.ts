import { createServer, request } from 'node:http'
import { Decimal } from '@millrace/core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { decodeAvro, readAvro, readParquet } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { startRegistry } from '../../../test/servers/registry.ts'
import { avro, parquet } from '../src/index.ts'
import { confluentSuite } from './confluent-suite.ts'
import { avroRecord, writeFile, writeFiles } from './files.ts'

const on = (topic, part = 'value') => ({ topic, part })
const price = { type: 'bytes', logicalType: 'decimal', precision: 18, scale: 2 }
const first = avroRecord({ id: 'long', price }, 'shop.Order')
const second = { ...first, fields: [...first.fields, { name: 'note', type: 'string', default: 'n/a' }] }
const order = { id: 2n ** 53n + 1n, price: new Decimal('19.99') }

describeWith(['registry', 'readers'], 'the serdes with Apicurio Registry', () => {
  let server
  let registry
  beforeAll(async () => {
    server = await startRegistry()
    registry = server.url
  })
  afterAll(() => server?.stop())

  confluentSuite(() => registry)

  async function call(method, path, body?) {
    const headers = { 'content-type': 'application/vnd.schemaregistry.v1+json' }
    return (await fetch(registry + path, { method, headers, body: body && JSON.stringify(body) })).json()
  }
  const register = (subject, schema, rest = {}) =>
    call('POST', `/subjects/${subject}/versions`, { schema: JSON.stringify(schema), ...rest })

  async function write(options, context, value) {
    const serde = avro({ registry, ...options })
    await serde.open(context)
    return serde.encode(value, context)
  }

  async function read(options, payloads) {
    const serde = avro({ registry, ...options })
    await serde.load(payloads, on('any'))
    return { serde, values: payloads.map((bytes) => serde.decode(bytes, on('any'))) }
  }

  it("registers once, and writes Confluent's wire format", async () => {
    const bytes = await write({ schema: first }, on('wire'), order)
    expect(await write({ schema: first }, on('wire'), order)).toEqual(bytes)
    const stored = await call('GET', '/subjects/wire-value/versions/latest')
    expect([bytes[0], bytes.readUInt32BE(1), stored.version]).toEqual([0, stored.id, 1])
    expect(await decodeAvro(JSON.parse(stored.schema), bytes.subarray(5))).toEqual(order)
  })

  it('reads each version as it was written, or resolved to a schema', async () => {
    const payloads = [
      await write({ schema: first }, on('evolving'), order),
      await write({ schema: second }, on('evolving'), { ...order, note: 'x' }),
    ]
    expect((await read({ schema: first }, payloads)).values).toEqual([order, order])
    expect((await read({ schema: second }, payloads)).values.map(({ note }) => note)).toEqual(['n/a', 'x'])
    const { serde, values } = await read({}, [...payloads, ...payloads])
    const task = { schemaOf: ({ value }) => serde.schemaOf(value) }
    const { paths } = await writeFiles(parquet(), values, { task })
    expect(await Promise.all(paths.map(readParquet))).toEqual([[order, order], Array(2).fill({ ...order, note: 'x' })])
  })

  it('refuses an incompatible schema before the first write', async () => {
    await register('strict-value', first)
    await call('PUT', '/config/strict-value', { compatibility: 'BACKWARD' })
    const schema = avroRecord({ id: 'string' }, 'shop.Order')
    await expect(write({ schema }, on('strict'), { id: 'x' })).rejects.toThrow(
      /^MR_SCHEMA_INCOMPATIBLE: .* strict-value/,
    )
    expect(await call('GET', '/subjects/strict-value/versions')).toEqual([1])
    await write({ schema: second }, on('strict'), order)
    expect(await call('GET', '/subjects/strict-value/versions')).toEqual([1, 2])
  })

  it('writes by the latest version when it has no schema', async () => {
    await expect(write({}, on('latest'), order)).rejects.toThrow('has no subject latest-value')
    await register('latest-value', first)
    await register('latest-value', second)
    expect((await read({}, [await write({}, on('latest'), order)])).values).toEqual([{ ...order, note: 'n/a' }])
  })

  it('registers nothing without autoRegister', async () => {
    const options = { schema: 'string', registry: { url: registry, autoRegister: false } }
    await expect(write(options, on('manual', 'key'), 'k')).rejects.toThrow('manual-key does not have this schema')
    const { id } = await register('manual-key', 'string')
    expect((await write(options, on('manual', 'key'), 'k')).readUInt32BE(1)).toBe(id)
  })

  it('names subjects by record, by topic and record, or by a function', async () => {
    for (const subject of ['record', 'topic-record', ({ topic }) => `own.${topic}`]) {
      await write({ schema: first, registry: { url: registry, subject } }, on('named'), order)
    }
    expect(await call('GET', '/subjects')).toEqual(
      expect.arrayContaining(['shop.Order', 'named-shop.Order', 'own.named']),
    )
  })

  it('follows references, and writes them out in a file', async () => {
    await register('country', { type: 'enum', name: 'Country', namespace: 'geo', symbols: ['DE', 'FR'] })
    await register('address', avroRecord({ country: 'geo.Country' }, 'post.Address'), {
      references: [{ name: 'geo.Country', subject: 'country', version: 1 }],
    })
    const schema = avroRecord({ from: 'post.Address', to: ['null', 'post.Address'] }, 'shop.Parcel')
    const references = [{ name: 'post.Address', subject: 'address' }]
    const parcel = { from: { country: 'DE' }, to: { country: 'FR' } }
    const options = { schema, registry: { url: registry, references } }
    const { serde, values } = await read({}, [await write(options, on('parcels'), parcel)])
    const stored = await call('GET', '/subjects/parcels-value/versions/1')
    expect([JSON.parse(stored.schema), stored.references]).toEqual([schema, [{ ...references[0], version: 1 }]])
    const task = { schemaOf: ({ value }) => serde.schemaOf(value) }
    expect(await readAvro(await writeFile(avro(), values, { task }))).toEqual([parcel])
    expect(await readAvro(await writeFile(avro(options), values))).toEqual([parcel])
  })

  it('fails only the record whose schema is unknown, or that has none', async () => {
    const good = await write({ schema: first }, on('mixed'), order)
    const payloads = [Buffer.of(0, 0, 1, 0, 0, 2), Buffer.from('{"id":1}'), good.subarray(0, -1), good]
    const serde = avro({ registry })
    await serde.load(payloads, on('mixed'))
    const decode = (i) => () => serde.decode(payloads[i], on('mixed'))
    expect(decode(0)).toThrow(/^MR_DECODE: .*has no schema 65536/)
    expect(decode(1)).toThrow(/^MR_DECODE: value has no schema id.*try json\(\)/)
    expect(decode(2)).toThrow(/^MR_DECODE: .*ends too soon/)
    expect(decode(3)()).toEqual(order)
  })

  it('takes a wrong path for a wrong URL, and not for a missing schema', async () => {
    const serde = avro({ registry: new URL(registry).origin })
    await expect(serde.load([Buffer.of(0, 0, 0, 0, 1)], on('any'))).rejects.toThrow(/^MR_REGISTRY: .*Check the URL/)
  })

  it('logs in through a proxy that asks for a password', async () => {
    const expected = `Basic ${Buffer.from('ann:p@ss:é').toString('base64')}`
    const proxy = createServer((incoming, response) => {
      const { authorization, ...headers } = incoming.headers
      if (authorization !== expected) return response.writeHead(401).end()
      const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))
      incoming.pipe(request(registry + incoming.url, { method: incoming.method, headers }, forward))
    })
    await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve))
    const address = `127.0.0.1:${proxy.address().port}`
    try {
      const login = { url: `http://${address}`, username: 'ann', password: 'p@ss:é' }
      const bytes = await write({ schema: first, registry: login }, on('guarded'), order)
      expect((await read({ registry: `http://ann:p%40ss%3A%C3%A9@${address}/` }, [bytes])).values).toEqual([order])
      const error = await read({ registry: `http://ann:secret@${address}` }, [bytes]).catch((it) => it)
      expect([error.code, error.retryable, error.message.includes('secret')]).toEqual([
        'MR_REGISTRY_AUTH',
        false,
        false,
      ])
    } finally {
      proxy.close()
    }
  })
})
