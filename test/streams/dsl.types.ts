// `tsc` checks this file, and nothing runs it.
import { defineOperator, json, rolling, session, topic, topology, tumbling } from 'millrace'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const Order = z.object({ country: z.string(), customer: z.number(), amount: z.number() })
type Order = z.infer<typeof Order>

const app = topology('types')
const orders = app.stream('orders', { value: json(Order) })
const names = app.table('names', { value: json(z.string()) })
const byCountry = orders.groupBy((order) => order.country)

byCountry
  .window(tumbling('1m', { grace: '10s', late: topic('late') }))
  .aggregate('revenue', { initial: () => 0, add: (total, order) => total + order.amount })
  .filter((total) => total > 0)
  .pairwise('pairs')
  .map((totals, { key, window }) => {
    expectTypeOf(totals).toEqualTypeOf<[number, number]>()
    expectTypeOf(key).toEqualTypeOf<string>()
    return window.start
  })
  .to(topic('revenue'))

// @ts-expect-error only a windowed aggregate gives a window
orders.map((_, record) => record.window)
const counts = byCountry.count('counts').toStream()
// @ts-expect-error nor does an aggregate without one
counts.map((_, record) => record.window)
counts.map((count) => expectTypeOf(count).toEqualTypeOf<number | null>())

const visits = byCountry.window(session('1m'))
visits.count('final').map((count) => expectTypeOf(count).toEqualTypeOf<number>())
byCountry
  .window(session('1m', { emit: 'updates' }))
  .count('updates')
  .map((count) => expectTypeOf(count).toEqualTypeOf<number | null>())
// @ts-expect-error sessions need merge
visits.aggregate('unmerged', { initial: () => 0, add: (total) => total + 1 })
// @ts-expect-error an aggregate is synchronous
byCountry.aggregate('async', { initial: () => 0, add: async (total) => total })

orders
  .leftJoin('named', names, { combine: (order, name) => ({ order, name }) })
  .map((row) => expectTypeOf(row).toEqualTypeOf<{ order: Order; name: string | null }>())
orders
  .outerJoin('both', counts, { after: '1m', combine: (order, count) => ({ order, count }) })
  .map((row) => expectTypeOf(row).toEqualTypeOf<{ order: Order | null; count: number | null }>())
orders
  .join('near', orders, { before: '1m', combine: (a, b) => a.amount - b.amount })
  .map((difference) => expectTypeOf(difference).toEqualTypeOf<number>())
orders
  .toTable('latest')
  .join('referring', names, { foreignKey: (order) => order.country, combine: (order, name) => name + order.amount })
  .map((text) => expectTypeOf(text).toEqualTypeOf<string>())
const byCustomer = orders.keyBy((order) => order.customer)
// @ts-expect-error the keys are numbers on one side and text on the other
byCustomer.join('mismatch', names, { combine: () => 1 })

const amounts = defineOperator<Order, number>('amounts', (context) => (order) => context.emit(order.amount))
orders.pipe(amounts).map((amount) => expectTypeOf(amount).toEqualTypeOf<number>())
// @ts-expect-error it takes orders
counts.pipe(amounts)
// @ts-expect-error a handler is synchronous
defineOperator<Order>('async', () => async () => {})
defineOperator<Order>('async-timer', (context) => {
  // @ts-expect-error and so is a timer's callback
  const alarm = context.timer('alarm', 'wall', async () => {})
  return () => alarm.set(0)
})

orders
  .window(rolling({ flushSize: 10 }))
  .batches('bulk')
  .map(({ records }) => expectTypeOf(records[0]!.value).toEqualTypeOf<Order>())

type Event = { type: 'click'; page: string } | { type: 'sale'; cents: number } | { type: 'other' }
const { clicks, large, rest } = app.stream<Event>('events').branch({
  clicks: (event): event is Event & { type: 'click' } => event.type === 'click',
  large: (event, { key }) => key !== null && event.type === 'sale' && event.cents > 100,
})
clicks.map((click) => expectTypeOf(click.page).toEqualTypeOf<string>())
large.map((event) => expectTypeOf(event).toEqualTypeOf<Event>())
rest.map((event) => expectTypeOf(event.type).toEqualTypeOf<'sale' | 'other'>())

orders
  .map((order): unknown => order)
  .validate(Order)
  .to(topic((order) => `orders-${order.country}`, { partitioner: (order, _, count) => order.customer % count }))

byCountry
  .window(tumbling('1m'))
  .count('per-minute')
  .top('busiest', 3, { by: (count) => count })
  .map((best, { window }) => {
    expectTypeOf(best).toEqualTypeOf<{ key: string; value: number }[]>()
    return window.start
  })
// @ts-expect-error only the results of a window have a top
orders.top('busiest', 3)

const limited = defineOperator.withInputs<{ order: Order; name: string | null }, number>('limited', (context) => ({
  order: (order) => context.emit(order.amount),
  name: (name) => context.emit(name?.length ?? 0),
}))
app
  .process(limited, { order: orders, name: names.toStream() })
  .map((value) => expectTypeOf(value).toEqualTypeOf<number>())
// @ts-expect-error each input has its own type
app.process(limited, { order: names.toStream(), name: names.toStream() })
// @ts-expect-error and none may be left out
app.process(limited, { order: orders })
