// Positions that take more than one offset for each partition to tell, and those that edits have left behind.
import { join } from 'node:path'
import { json, topology } from 'millrace'
import { s3 } from 'millrace/s3'
import type { Order } from '../input.ts'
import { IDS, onceEach, order, ordersIn, ordersOf, output, upTo } from './input.ts'
import type { Sample } from './sample.ts'
import type { Site } from './site.ts'

function collector() {
  const app = topology('collector')
  app
    .stream(/^orders-/, { value: json<Order>() })
    .keyBy(({ id }) => String(id))
    .map((_, { origin }) => origin.topic)
    .to(output('collected'))
  return app
}

const shopOf = (id: number) => (id % 6 < 4 ? 'orders-web' : 'orders-app')

async function sendToShops(site: Site, minute: number) {
  for (const row of ordersOf(minute)) await site.produce(shopOf(row.value.id), [row])
}

/** The two topics differ in their partition counts and in their offsets. */
export const pattern: Sample = {
  name: 'pattern',
  stateless: true,
  async write(site) {
    await site.create({ 'orders-web': 3, 'orders-app': 2 })
    await sendToShops(site, 0)
    await site.start(collector())
    await site.rest()
    await site.hold('orders-web', 'orders-app')
    await sendToShops(site, 1)
  },
  async goOn(site) {
    await sendToShops(site, 2)
    await site.run(collector())
    return site.results('collected')
  },
  right: onceEach(18, shopOf),
}

function starts() {
  const app = topology('starts')
  for (const from of ['earliest', 'latest'] as const) {
    app
      .stream('orders', { value: json<Order>(), from })
      .map(({ id }) => id)
      .to(output(from))
  }
  return app
}

/** The stream that began at the earliest offset has yet to reach the one at which the other begins. */
export const twoStarts: Sample = {
  name: 'two-starts',
  stateless: true,
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(0))
    await site.hold('orders')
    await site.produce('orders', ordersOf(1))
    await site.start(starts())
    await site.rest()
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    await site.run(starts())
    return { earliest: await site.results('earliest'), latest: await site.results('latest') }
  },
  right: {
    earliest: { bob: [0, 3, 6, 9, 12, 15], gus: [1, 4, 7, 10, 13, 16], ann: [2, 5, 8, 11, 14, 17] },
    latest: { bob: [12, 15], gus: [13, 16], ann: [14, 17] },
  },
}

function copier(site: Site, sinks: string[]) {
  const app = topology('copier')
  const orders = ordersIn(app)
  for (const name of sinks) orders.to(s3(`file:${join(site.path, name)}`, { name }))
  return app
}

/** Two sinks were taken out after minute 0. One is put back at once, and the other after a run without it. */
export const removedSinks: Sample = {
  name: 'removed-sinks',
  stateless: true,
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(0))
    await site.run(copier(site, ['kept', 'soon', 'later']))
    await site.produce('orders', ordersOf(1))
    await (await site.start(copier(site, ['kept']))).flush()
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    await site.run(copier(site, ['kept', 'soon']))
    const meanwhile = site.lines('later')
    await site.run(copier(site, ['kept', 'soon', 'later']))
    return { meanwhile, atLast: ['kept', 'soon', 'later'].map((name) => site.lines(name)) }
  },
  right: {
    meanwhile: upTo(6).map((id) => order(id).value),
    atLast: upTo(3).map(() => upTo(18).map((id) => order(id).value)),
  },
}

/** Each topic has its own totals. A merge of the two streams makes one stage of their two. */
function ledger({ merged }: { merged: boolean }) {
  const app = topology('ledger')
  const [orders, refunds] = ['orders', 'refunds'].map((name) => {
    const stream = ordersIn(app, name)
    stream
      .groupByKey()
      .aggregate(`${name}-ids`, IDS)
      .toStream()
      .to(output(`${name}-ids`))
    return stream
  })
  if (merged) {
    orders!
      .merge(refunds!)
      .keyBy(({ id }) => String(id))
      .map(({ amount }) => amount)
      .to(output('both'))
  }
  return app
}

async function sendToLedger(site: Site, minute: number) {
  for (const topic of ['orders', 'refunds']) await site.produce(topic, ordersOf(minute))
}

const growing = (first: number) => upTo(8).map((last) => upTo(last + 1).map((nth) => first + 3 * nth))
const GROWING = { bob: growing(0), gus: growing(1), ann: growing(2) }

/** The checkpoints of the stage that is gone still stand at minute 0. They must not count, even once it is back. */
export const mergedStages: Sample = {
  name: 'merged-stages',
  async write(site) {
    await site.create({ orders: 3, refunds: 3 })
    await sendToLedger(site, 0)
    await site.run(ledger({ merged: false }))
    await sendToLedger(site, 1)
    await (await site.start(ledger({ merged: true }))).idle()
  },
  async goOn(site) {
    await sendToLedger(site, 2)
    await site.run(ledger({ merged: true }))
    await sendToLedger(site, 3)
    await site.run(ledger({ merged: false }))
    return Promise.all(['orders-ids', 'refunds-ids', 'both'].map((topic) => site.results(topic)))
  },
  right: [
    GROWING,
    GROWING,
    Object.fromEntries(ordersOf(1, 2).map(({ value: { id, amount } }) => [id, [amount, amount]])),
  ],
}
