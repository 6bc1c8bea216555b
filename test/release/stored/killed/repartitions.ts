// Aggregates with unread records in the repartitions before them.
import { defineSource, topology, tumbling } from 'millrace'
import type { Order } from '../input.ts'
import { IDS, ordersIn, ordersOf, output, rowsAt } from './input.ts'
import type { Sample } from './sample.ts'
import { stored } from './site.ts'

function regions() {
  const app = topology('regions')
  const minutes = ordersIn(app)
    .groupBy(({ country }) => country)
    .window(tumbling('1m'))
    .aggregate('by-country', IDS)
  minutes.to(output('countries'))
  minutes
    .groupBy((_, { key }) => (key === 'JP' ? 'Asia' : 'Europe'))
    .window(tumbling('3m'))
    .reduce('by-region', (a, b) => a.concat(b).sort((x, y) => x - y))
    .to(output('regions'))
  return app
}

/** Minute 0 is in the second window, 1 on its way there, 2 in the first window, and 3 on its way there. */
export const chainedWindows: Sample = {
  name: 'chained-windows',
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(0, 1))
    await site.strand(
      await site.start(regions()),
      () => site.produce('orders', ordersOf(2)),
      () => site.produce('orders', ordersOf(3)),
    )
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(4))
    await site.run(regions(), { closeWindows: true })
    return { countries: await site.results('countries'), regions: await site.results('regions') }
  },
  right: {
    countries: {
      DE: [0, 6, 12, 18, 24].map((id) => [id, id + 1]),
      FR: [2, 8, 14, 20, 26].map((id) => [id, id + 1]),
      JP: [4, 10, 16, 22, 28].map((id) => [id, id + 1]),
    },
    regions: {
      Europe: [
        [0, 1, 2, 3, 6, 7, 8, 9, 12, 13, 14, 15],
        [18, 19, 20, 21, 24, 25, 26, 27],
      ],
      Asia: [
        [4, 5, 10, 11, 16, 17],
        [22, 23, 28, 29],
      ],
    },
  },
}

function census() {
  const app = topology('census')
  app
    .table<{ country: string; points: number }>('people')
    .groupBy(({ country }) => country)
    .aggregate('points', {
      initial: () => 0,
      add: (total, { points }) => total + points,
      remove: (total, { points }) => total - points,
    })
    .toStream()
    .to(output('points'))
  return app
}

const person = (country: string, points: number) => ({ country, points })

/** Rows have moved, changed and gone, and their groups have yet to hear of it. Each row's points are a digit. */
export const tableGroups: Sample = {
  name: 'table-groups',
  async write(site) {
    await site.create({ people: 3 })
    await site.produce(
      'people',
      rowsAt(0, { ann: person('DE', 1), bob: person('DE', 10), gus: person('FR', 100), joe: person('JP', 1000) }),
    )
    await site.strand(await site.start(census()), () =>
      site.produce(
        'people',
        rowsAt(1, { ann: person('FR', 2), gus: null, joe: person('JP', 2000), dan: person('JP', 10_000) }),
      ),
    )
  },
  async goOn(site) {
    await site.produce('people', rowsAt(2, { bob: person('JP', 20), dan: person('DE', 20_000) }))
    const store = await site.run(census(), {}, (running) => stored(running, 'points', ['DE', 'FR', 'JP']))
    return { store, topic: await site.table('points') }
  },
  right: { store: [20_000, 2, 2020], topic: { DE: 20_000, FR: 2, JP: 2020 } },
}

/** The source gives what `till` holds. Merged with a topic, it reaches a repartition of three partitions. */
function tills(till: ReturnType<typeof ordersOf>) {
  const source = defineSource<Order, string, number>('till', async function* ({ position = 0, signal, sleep }) {
    while (!signal.aborted) {
      const records = till.slice(position)
      position += records.length
      yield { records, position }
      if (records.length === 0) await sleep('50ms')
    }
  })
  const app = topology('tills')
  const sales = app.stream(source)
  sales
    .groupBy(({ country }) => country)
    .window(tumbling('2m'))
    .aggregate('in-store', IDS)
    .to(output('in-store'))
  sales
    .merge(ordersIn(app))
    .groupBy(({ country }) => country)
    .aggregate('all', IDS)
    .toStream()
    .to(output('all'))
  return app
}

export const customSource: Sample = {
  name: 'custom-source',
  async write(site) {
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(3))
    const till = ordersOf(0)
    await site.strand(await site.start(tills(till)), () => till.push(...ordersOf(1)))
  },
  async goOn(site) {
    await site.run(tills(ordersOf(0, 1, 2)), { closeWindows: true })
    return { inStore: await site.results('in-store'), all: await site.table('all') }
  },
  right: {
    inStore: {
      DE: [
        [0, 1, 6, 7],
        [12, 13],
      ],
      FR: [
        [2, 3, 8, 9],
        [14, 15],
      ],
      JP: [
        [4, 5, 10, 11],
        [16, 17],
      ],
    },
    all: { DE: [0, 1, 6, 7, 12, 13, 18, 19], FR: [2, 3, 8, 9, 14, 15, 20, 21], JP: [4, 5, 10, 11, 16, 17, 22, 23] },
  },
}
