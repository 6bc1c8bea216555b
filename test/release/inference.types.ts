// Types from the schema to the sink. `tsc` checks this file against the source and against the published types.
import {
  avro,
  bytes,
  defineOperator,
  defineSink,
  defineSource,
  fromObservable,
  json,
  type RollingOptions,
  type RunOptions,
  rolling,
  run,
  type Sink,
  type Stream,
  type StreamRecord,
  text,
  topic,
  topology,
  tumbling,
  windowRolling,
} from 'millrace'
import { jdbc, jdbcSource } from 'millrace/jdbc'
import { jsonLines, parquet, s3 } from 'millrace/s3'
import { testDriver } from 'millrace/testing'
import { filter, map, mergeAll, of } from 'rxjs'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const Order = z.object({ country: z.string(), amount: z.number(), placedAt: z.coerce.date() })
type Order = z.infer<typeof Order>

const app = topology('types')
const orders = app.stream('orders', { value: json(Order), timestamp: (order) => order.placedAt })

// Sources
expectTypeOf(orders).toEqualTypeOf<Stream<Order, string | null>>()
app.stream('plain').map((value) => expectTypeOf(value).toBeUnknown())
app.stream('raw', { key: json(z.number()), value: bytes() }).tap((value, { key }) => {
  expectTypeOf(value).toEqualTypeOf<Buffer>()
  expectTypeOf(key).toEqualTypeOf<number | null>()
})
app
  .stream('avro', { value: avro({ registry: 'http://localhost:8081', validate: Order }) })
  .map((order) => expectTypeOf(order).toEqualTypeOf<Order>())
app
  .stream('changes', { value: json(Order), tombstones: true })
  .map((order) => expectTypeOf(order).toEqualTypeOf<Order | null>())
app.stream(fromObservable('ticks', of(1))).map((tick) => expectTypeOf(tick).toEqualTypeOf<number>())
app.stream(jdbcSource<Order>('', { table: 'orders' })).map((order) => expectTypeOf(order).toEqualTypeOf<Order>())
const counting = defineSource('counting', async function* () {
  yield { records: [{ value: { n: 1 } }], position: 1 }
})
app.stream(counting).map((value) => expectTypeOf(value).toEqualTypeOf<{ n: number }>())
// @ts-expect-error the schema has no such field
app.stream('orders', { value: json(Order), timestamp: (order) => order.shippedAt })
// @ts-expect-error a schema is not a serde
app.stream('orders', { value: Order })

// Operators
const { large, rest } = orders.branch({ large: (order) => order.amount > 100 })
expectTypeOf(large.merge(rest)).toEqualTypeOf<typeof orders>()
// @ts-expect-error there is no such branch
orders.branch({ large: () => true }).small
orders
  .mapAsync(async (order, { signal }) => (signal.aborted ? null : order.country))
  .filter((country) => country !== null)
  .flatMap((country) => [country.length])
  .pipe(
    filter(({ value }) => value > 0),
    map((record) => ({ ...record, value: [record.value] })),
  )
  .map((lengths) => expectTypeOf(lengths).toEqualTypeOf<number[]>())
// @ts-expect-error an RxJS operator must give records
orders.pipe(map(({ value }) => value.amount))
of(1)
  .pipe(windowRolling({ flushSize: 2 }), mergeAll())
  .subscribe((n) => expectTypeOf(n).toEqualTypeOf<number>())

// Sinks
const rolled = orders.window(rolling({ triggers: [{ name: 'large', after: (order) => order.amount > 100 }] }))
rolled.to(s3('file:lake', { format: parquet(), path: (order) => order.placedAt.toISOString() }))
rolled.to(s3('file:lake', { format: avro() }))
rolled.to(jdbc('', { table: ({ value }) => value.country }))
rolled.to(topic('copy', { value: json(Order) }))
rolled.to(defineSink('own', () => ({ write: ({ records }) => expectTypeOf(records[0]!.value).toEqualTypeOf<Order>() })))
rolled.to(
  defineSink.twoPhase('staged', () => ({
    prepare: ({ count }) => ({ count }),
    commit: (prepared) => expectTypeOf(prepared).toEqualTypeOf<{ count: number }>(),
  })),
)
orders
  .groupBy((order) => order.country)
  .window(tumbling('1m', { late: topic('late', { value: json(Order) }) }))
  .aggregate('revenue', { initial: () => 0, add: (total, order) => total + order.amount })
  .map((total, { key, window }) => ({ country: key, minute: new Date(window.start), total }))
  .to(jdbc('', { table: ({ value }) => `revenue_${value.minute.getUTCFullYear()}` }))

declare const numbers: Sink<number>
// @ts-expect-error it takes numbers
orders.to(numbers)
// @ts-expect-error also after a window
rolled.to(numbers)
// @ts-expect-error and as the sink for late records
orders.groupByKey().window(tumbling('1m', { late: numbers }))
// @ts-expect-error the serde writes text
orders.to(topic('copy', { value: text() }))
// @ts-expect-error the keys are numbers
orders.keyBy((order) => order.amount).to(topic('copy', { key: text() }))
// @ts-expect-error orders have no such field
rolled.to(s3('file:lake', { path: (order) => order.region }))
// @ts-expect-error the trigger takes numbers
orders.window(rolling<number>({ triggers: [{ name: 'odd', after: (n) => n % 2 === 1 }] }))
// @ts-expect-error event-time windows need a grouping
orders.window(tumbling('1m'))
// @ts-expect-error a serde is not a file format
s3('file:lake', { format: json() })
// @ts-expect-error nor is a file format a serde
topic('copy', { value: jsonLines() })
// @ts-expect-error there is no such mode
jdbc('', { insertMode: 'merge' })

// Reading results, and signatures of one's own
const hourly = (options: RollingOptions<Order>) => rolling({ partitionDuration: '1h', ...options })
const paid = <K>(stream: Stream<Order, K>): Stream<Order, K> => stream.filter((order) => order.amount > 0)
paid(orders).window(hourly({ flushSize: 10 }))
const counts = orders.groupBy((order) => order.country).count('counts')
const options: RunOptions = { memory: '64MB' }
const running = await run(app, options)
expectTypeOf(await running.store(counts).get('DE')).toEqualTypeOf<number | undefined>()
// @ts-expect-error its keys are text
running.store(counts).get(1)
// @ts-expect-error a stream has no rows
running.store(orders)
running.observe(orders).subscribe((record) => expectTypeOf(record).toEqualTypeOf<StreamRecord<Order>>())
expectTypeOf(await (await testDriver(app)).store(counts).get('DE')).toEqualTypeOf<number | undefined>()

// The keys of one's own operators
const byText = defineOperator<Order, string>('by-text', (context) => () => context.emit(context.key))
const byNumber = defineOperator<Order, number, number>('by-number', (context) => () => context.emit(context.key))
const byAmount = orders.keyBy((order) => order.amount)
expectTypeOf(orders.pipe(byText)).toEqualTypeOf<Stream<string>>()
expectTypeOf(byAmount.pipe(byNumber)).toEqualTypeOf<Stream<number, number>>()
// @ts-expect-error its keys are text
byAmount.pipe(byText)
