// Every job, on the built package with its default settings.
import { avro, protobuf, rolling, run, topic, topology, tumbling } from 'millrace'
import { SCHEMAS } from './encodings.mjs'

const { JOB, APP, BROKERS, ORDERS, CUSTOMERS, OUTPUT, FOLDER, FLUSH_SIZE, BUCKET, DATABASE_URL } = process.env
const { ENCODING, PATTERN, WINDOW_MS, GRACE_MS } = process.env

const app = topology(APP)
const serdes = ENCODING ? { value: { avro, protobuf }[ENCODING]({ schema: SCHEMAS[ENCODING] }) } : {}
const orders = app.stream(PATTERN ? new RegExp(PATTERN) : ORDERS, serdes)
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
      .map((order) => {
        order.total = order.quantity * order.cents
        return order
      })
      .to(topic(OUTPUT)),
  window: () =>
    orders
      .groupByKey()
      .window(tumbling('1m'))
      .aggregate('totals', totals)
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
      .join('tiers', app.table(CUSTOMERS), {
        combine(order, customer) {
          order.tier = customer.tier
          return order
        },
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
  async postgres() {
    const { jdbc } = await import('millrace/jdbc')
    rolled().to(jdbc(DATABASE_URL, { name: 'sink', table: OUTPUT, autoCreate: true }))
  },
}

await jobs[JOB]()
const running = await run(app, { brokers: BROKERS, dataDir: FOLDER })
process.once('SIGTERM', () => running.stop())
await running.done
