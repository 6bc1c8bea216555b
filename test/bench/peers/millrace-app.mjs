// Every job, as an app of the built package.
import { avro, json, protobuf, rolling, sliding, topic, topology, tumbling } from 'millrace'
import { z } from 'zod'
import { SCHEMAS } from './encodings.mjs'

const { JOB, APP, ORDERS, CUSTOMERS, OUTPUT, FLUSH_SIZE, BUCKET, DATABASE_URL } = process.env
const { ENCODING, NESTED, PATTERN, WINDOW_MS, GRACE_MS } = process.env

const Item = z.object({
  sku: z.string(),
  title: z.string(),
  note: z.string(),
  price: z.number(),
  tags: z.array(z.string()),
})
const Details = z.object({
  address: z.object({ name: z.string(), street: z.string(), city: z.string() }),
  items: z.array(Item),
})
const Order = z.object({
  id: z.string(),
  customer: z.string(),
  product: z.string(),
  country: z.string(),
  channel: z.string(),
  status: z.enum(['confirmed', 'cancelled']),
  quantity: z.number(),
  cents: z.number(),
  time: z.number(),
  ...(NESTED && { details: Details }),
})
const Customer = z.object({ id: z.string(), tier: z.string(), since: z.number() })

const app = topology(APP)
// An archive takes what comes, so the sinks' jobs have no schema for JSON.
const value = ENCODING ? { avro, protobuf }[ENCODING]({ schema: SCHEMAS[ENCODING] }) : FLUSH_SIZE ? json() : json(Order)
const orders = app.stream(PATTERN ? new RegExp(PATTERN) : ORDERS, { value })
const totals = {
  initial: () => ({ count: 0, cents: 0 }),
  add: (total, order) => ({ count: total.count + 1, cents: total.cents + order.cents }),
}
const rolled = () => orders.window(rolling({ flushSize: Number(FLUSH_SIZE) }))

async function toObjects(format) {
  const sinks = await import('millrace/s3')
  rolled().to(sinks.s3(`s3://${BUCKET}/${OUTPUT}`, { name: 'sink', format: sinks[format]() }))
}

const jobs = {
  transform: () =>
    orders
      .filter((order) => order.status !== 'cancelled')
      .map((order) => ({ ...order, total: order.quantity * order.cents }))
      .to(topic(OUTPUT)),
  window: () =>
    orders
      .groupByKey()
      .window(tumbling('1m'))
      .aggregate('totals', totals)
      .map(({ count, cents }, { window }) => ({ start: window.start, count, cents }))
      .to(topic(OUTPUT)),
  sliding: () =>
    orders
      .groupByKey()
      .window(sliding('1h'))
      .aggregate('totals', { ...totals, merge: (a, b) => ({ count: a.count + b.count, cents: a.cents + b.cents }) })
      .map(({ count, cents }, { window }) => ({ start: window.start, count, cents }))
      .to(topic(OUTPUT)),
  regroup: () =>
    orders
      .groupBy((order) => order.product)
      .window(tumbling(Number(WINDOW_MS), { grace: Number(GRACE_MS) }))
      .aggregate('totals', totals)
      .map(({ count, cents }, { window }) => ({ start: window.start, count, cents }))
      .to(topic(OUTPUT)),
  join: () =>
    orders
      .join('tiers', app.table(CUSTOMERS, { value: json(Customer) }), {
        combine: (order, { tier }) => ({ ...order, tier }),
      })
      .to(topic(OUTPUT)),
  repartition: () =>
    orders
      .groupBy((order) => order.product)
      .aggregate('totals', totals)
      .toStream()
      .to(topic(OUTPUT)),
  jsonl: () => toObjects('jsonLines'),
  parquet: () => toObjects('parquet'),
  avro: () => toObjects('avro'),
  'from-avro': () => toObjects('parquet'),
  'from-protobuf': () => toObjects('parquet'),
  // With the codec of the Parquet job, and commits often enough that the measured spans have some.
  async iceberg() {
    const { iceberg } = await import('millrace/iceberg')
    const table = { table: `bench.${OUTPUT}`, properties: { 'write.data.path': `s3://${BUCKET}/${OUTPUT}` } }
    const options = { name: 'sink', ...table, autoCreate: true, codec: 'snappy', commitInterval: '1s' }
    rolled().to(iceberg(process.env.CATALOG_URL, options))
  },
  async postgres() {
    const { jdbc } = await import('millrace/jdbc')
    rolled().to(jdbc(DATABASE_URL, { name: 'sink', table: OUTPUT, autoCreate: true }))
  },
}

await jobs[JOB]()
export default app
