// Sinks with unread records in the internal topics before them.
import { join } from 'node:path'
import avsc from 'avsc'
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet'
import { avro, rolling, topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { parquet, s3 } from 'millrace/s3'
import type { Order } from '../input.ts'
import { order, ordersIn, ordersOf, output, upTo } from './input.ts'
import { listen } from './listen.ts'
import type { Sample } from './sample.ts'
import type { Site } from './site.ts'

function loyalty(site: Site) {
  const app = topology('loyalty')
  const counted = ordersIn(app)
    .scan('counted', { initial: () => ({ id: 0, nth: 0 }), add: ({ nth }, { id }) => ({ id, nth: nth + 1 }) })
    .window(rolling({ flushSize: 100 }))
  counted.to(s3(`file:${join(site.path, 'lake')}`, { name: 'lake' }))
  counted.to(jdbc(`jdbc:sqlite:${join(site.path, 'shop.db')}`, { table: 'counted', autoCreate: true }))
  counted.to(output('counted'))
  return app
}

const COUNTED = upTo(18).map((id) => ({ id, nth: Math.floor(id / 3) + 1 }))

/** Each way to commit: objects named by the internal topic's offsets, a database that holds them, and a topic. */
export const sinkFeeds: Sample = {
  name: 'sink-feeds',
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(0))
    const running = await site.start(loyalty(site))
    await running.flush()
    await site.strand(running, () => site.produce('orders', ordersOf(1)))
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    await site.run(loyalty(site))
    return {
      objects: site.lines('lake'),
      rows: site
        .sql("SELECT json_object('id', id, 'nth', nth) FROM counted ORDER BY id")
        .map(String)
        .map((row) => JSON.parse(row)),
      topic: await site.results('counted'),
    }
  },
  right: {
    objects: COUNTED,
    rows: COUNTED,
    topic: Object.fromEntries(upTo(3).map((first) => [order(first).key, COUNTED.filter(({ id }) => id % 3 === first)])),
  },
}

const record = (name: string, fields: Record<string, unknown>) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
})

/** By their ids in the registry. No value shows that `id` has 32 bits, or what `weight` is: it is always null. */
const SCHEMAS = {
  1: record('Key', { shelf: 'int' }),
  2: record('Order', { id: 'int' }),
  3: record('Order', { id: 'int', weight: ['null', 'float'] }),
}

function framed(id: keyof typeof SCHEMAS, value: unknown): Buffer {
  const type = avsc.Type.forSchema(SCHEMAS[id] as avsc.Schema)
  return Buffer.concat([Buffer.of(0, 0, 0, 0, id), type.toBuffer(value)])
}

/** The producer changed its schema at order 9, in the midst of the unread records. */
const avroOrdersOf = (minute: number) =>
  ordersOf(minute).map(({ value: { id }, timestamp }) => ({
    key: framed(1, { shelf: id % 6 }),
    value: framed(id < 9 ? 2 : 3, { id, weight: null }),
    timestamp,
  }))

/** A schema registry that knows `SCHEMAS` by id, and nothing else. */
const startRegistry = () =>
  listen(({ url }, response) => {
    const schema = SCHEMAS[Number(/^\/schemas\/ids\/(\d+)/.exec(url!)?.[1]) as keyof typeof SCHEMAS]
    response.writeHead(schema ? 200 : 404, { 'content-type': 'application/vnd.schemaregistry.v1+json' })
    response.end(JSON.stringify(schema ? { schema: JSON.stringify(schema) } : { error_code: 40403 }))
  })

function shelves(site: Site, registry: string) {
  const app = topology('shelves')
  const orders = app.stream('orders', { key: avro({ registry }), value: avro<Pick<Order, 'id'>>({ registry }) })
  // A branch keeps the values as they were read, and puts an internal topic before the sink.
  orders.branch({ void: ({ id }) => id < 0 }).rest.to(
    s3(`file:${join(site.path, 'lake')}`, {
      name: 'lake',
      format: parquet(),
      columns: { headers: true },
      siblings: [{ extension: '.keys.parquet', format: parquet(), row: (_, { key }) => key, schemaOf: 'key' }],
    }),
  )
  return app
}

/** A Parquet file's rows, each with the types of those Avro fields that the file has. */
async function typedRows(path: string) {
  const file = await asyncBufferFromFile(path)
  const { schema } = await parquetMetadataAsync(file)
  const types = schema.filter(({ name }) => ['shelf', 'id', 'weight'].includes(name)).map(({ type }) => type)
  return (await parquetReadObjects({ file })).map((row) => ({ row, types }))
}

async function shelved(site: Site) {
  const records = []
  for (const name of site.files('lake').filter((name) => name.endsWith('.keys.parquet'))) {
    const keys = await typedRows(join(site.path, 'lake', name))
    const values = await typedRows(join(site.path, 'lake', name.replace('.keys', '')))
    records.push(...values.map((value, index) => ({ key: keys[index], value })))
  }
  return records.sort((a, b) => Number(a.value.row.id) - Number(b.value.row.id))
}

/** The unread records name their schemas in headers, which give the files their columns and never reach them. */
export const schemaHeaders: Sample = {
  name: 'schema-headers',
  stateless: true,
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', avroOrdersOf(0))
    const running = await site.start(shelves(site, (await startRegistry()).url))
    await running.flush()
    await site.strand(running, () => site.produce('orders', avroOrdersOf(1)))
  },
  async goOn(site) {
    await site.produce('orders', avroOrdersOf(2))
    const registry = await startRegistry()
    await site.run(shelves(site, registry.url)).finally(registry.close)
    return shelved(site)
  },
  right: upTo(18).map((id) => ({
    key: { row: { shelf: id % 6 }, types: ['INT32'] },
    value:
      id < 9
        ? { row: { id, _headers: [] }, types: ['INT32'] }
        : { row: { id, weight: null, _headers: [] }, types: ['INT32', 'FLOAT'] },
  })),
}
