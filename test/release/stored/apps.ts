// The apps whose data the samples hold. An edit here must be one that every committed sample can be deployed with.
import { join } from 'node:path'
import {
  Decimal,
  defineOperator,
  hopping,
  json,
  rolling,
  type Stream,
  session,
  sliding,
  topic,
  topology,
  tumbling,
} from 'millrace'
import { jdbc, jdbcSource } from 'millrace/jdbc'
import { jsonLines, parquet, s3 } from 'millrace/s3'
import type { Order } from './input.ts'

export const KEPT = { 'retention.ms': '-1' }

/** Keeps a store, a map store and a timer, and says which orders a customer had once they fall silent. */
const silence = defineOperator<Order, unknown>('silence', (context) => {
  const last = context.store<Date>('last')
  const seen = context.mapStore<Decimal, number>('seen')
  const alarm = context.timer('alarm', 'event', () => {
    context.emit({ last: last.get()?.toISOString(), seen: [...seen.range()].map(String) })
  })
  return (order, { timestamp }) => {
    last.set(new Date(timestamp))
    seen.set(order.id, Decimal.from(`${order.amount}.50`))
    alarm.clear()
    alarm.set(timestamp + 25_000)
  }
})

/** Every kind of stateful operator, each with its results in a topic. `failOn` stops it behind an internal topic. */
export function shop(failOn?: number) {
  const app = topology('shop')
  const orders = app.stream('orders', { value: json<Order>() })
  const byCustomer = orders.groupByKey()
  const latest = orders.toTable('latest')
  const counts = byCustomer.count('counts')
  const totals = orders
    .groupBy((order) => order.country)
    .aggregate('totals', {
      initial: () => ({ amount: 0n, ids: new Set<number>() }),
      add(total, { id, amount }) {
        if (id === failOn) throw new Error('The sample stops here.')
        return { amount: total.amount + BigInt(amount), ids: new Set([...total.ids, id]) }
      },
    })
  const sum = { initial: () => 0, add: (total: number, order: Order) => total + order.amount }
  const ids = (left: Order, right: Order | null) => [left.id, right?.id ?? null]

  const results: Record<string, Stream<unknown>> = {
    tumbling: byCustomer.window(tumbling('1m')).aggregate('tumbling', sum),
    hopping: byCustomer.window(hopping('1m', '30s')).aggregate('hopping', sum),
    sliding: byCustomer.window(sliding('45s')).aggregate('sliding', sum),
    sessions: byCustomer.window(session('25s')).aggregate('sessions', { ...sum, merge: (a, b) => a + b }),
    scan: orders.scan('scan', { ...sum, ttl: '1h' }),
    distinct: orders.distinct('distinct', { by: (order) => order.country, within: '1h' }),
    pairwise: orders.pairwise('pairwise'),
    buffers: orders.bufferCount('buffers', 2),
    debounced: orders.keyBy(({ id }) => String(id)).debounceTime('debounced', '15s'),
    batches: orders
      .window(rolling({ flushSize: 100 }))
      .batches('batches')
      .flatMap(({ records }) => records.map(({ value }) => value.id)),
    joined: orders
      .filter(({ id }) => id % 2 === 1)
      .leftJoin(
        'joined',
        orders.filter(({ id }) => id % 2 === 0),
        { after: '35s', combine: ids },
      ),
    silence: orders.pipe(silence),
    lookups: orders.leftJoin('lookups', app.table<string>('names'), { combine: ({ id }, name) => [id, name] }),
    regions: orders.leftJoin('regions', app.globalTable<string>('countries'), {
      foreignKey: ({ country }) => country,
      combine: ({ id }, region) => [id, region],
    }),
    days: byCustomer.window(tumbling('1d', { timezone: 'Asia/Tokyo' })).aggregate('days', sum),
    byNumber: orders
      .keyBy(({ id }) => id % 2)
      .scan('by-number', sum)
      .keyBy((_, { key }) => String(key)),
    byObject: orders
      .keyBy(({ country }) => ({ country, kind: 1n }))
      .scan('by-object', sum)
      .keyBy((_, { key }) => key.country),
  }
  for (const [name, stream] of Object.entries(results)) stream.to(topic(name, { config: KEPT }))

  const tables = {
    customers: latest.join('customers', counts, { combine: ({ id }, count) => ({ id, count }) }),
    shares: latest.join('shares', totals, {
      foreignKey: (order) => order.country,
      combine: (order, total) => `${order.amount}/${total.amount}`,
    }),
    residents: latest.groupBy((order) => order.country).count('residents'),
  }
  return { app, totals, tables, topics: Object.keys(results) }
}

/** Sinks and a source outside the log, all in `folder`. */
export function archive(folder: string) {
  const app = topology('archive')
  const url = `jdbc:sqlite:${join(folder, 'shop.db')}`
  const orders = app.stream('orders', { value: json<Order>() }).window(rolling({ flushSize: 100 }))
  orders.to(s3(`file:${join(folder, 'lake')}`, { name: 'lake', format: jsonLines() }))
  orders.to(s3(`file:${join(folder, 'columns')}`, { name: 'columns', format: parquet() }))
  orders.to(jdbc(url, { table: 'orders', autoCreate: true }))
  app
    .stream(jdbcSource(url, { table: 'refunds', mode: 'incrementing', incrementing: 'id', appendOnly: true }))
    .to(topic('refunds', { config: KEPT }))
  return app
}
