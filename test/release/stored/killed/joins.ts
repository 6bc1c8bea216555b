// Joins with unread records in each of their internal topics.
import { json, topology } from 'millrace'
import { onceEach, ordersIn, ordersOf, output, rowsAt } from './input.ts'
import type { Sample } from './sample.ts'
import { stored } from './site.ts'

function catalog() {
  const app = topology('catalog')
  app
    .table<string>('products')
    .leftJoin('listings', app.table<string>('makers'), {
      foreignKey: (maker) => maker,
      combine: (maker, name) => `${maker}: ${name}`,
    })
    .toStream()
    .to(output('listings'))
  return app
}

/** Only an unread answer tells p1 of its maker's new name, and only an unread subscription ties p7 to its maker. */
export const foreignKeyJoin: Sample = {
  name: 'foreign-key-join',
  async write(site) {
    await site.create({ products: 3, makers: 3 })
    await site.produce('makers', rowsAt(0, { acme: 'Acme', bolt: 'Bolt', core: 'Core' }))
    await site.produce(
      'products',
      rowsAt(1, { p1: 'acme', p2: 'acme', p3: 'bolt', p4: 'bolt', p5: 'core', p6: 'bolt' }),
    )
    await site.strand(
      await site.start(catalog()),
      async () => {
        await site.produce('makers', rowsAt(2, { acme: 'Acme Ltd' }))
        await site.produce('products', rowsAt(2, { p2: 'core' }))
      },
      () => site.produce('products', rowsAt(3, { p3: null, p4: 'acme', p7: 'core' })),
    )
  },
  async goOn(site) {
    await site.produce('makers', rowsAt(4, { bolt: null, core: 'Core Inc' }))
    await site.produce('products', rowsAt(4, { p8: 'acme' }))
    const store = await site.run(catalog(), {}, (running) => stored(running, 'listings', ['p1', 'p3', 'p7']))
    return { store, topic: await site.table('listings') }
  },
  right: {
    store: ['acme: Acme Ltd', undefined, 'core: Core Inc'],
    topic: {
      p1: 'acme: Acme Ltd',
      p2: 'core: Core Inc',
      p4: 'acme: Acme Ltd',
      p5: 'core: Core Inc',
      p6: 'bolt: null',
      p7: 'core: Core Inc',
      p8: 'acme: Acme Ltd',
    },
  },
}

interface Employee {
  readonly desk: number
  readonly boss: string | null
}

const employee = (desk: number, boss: string | null): Employee => ({ desk, boss })

function hierarchy() {
  const app = topology('hierarchy')
  const staff = app.table<Employee>('staff')
  staff
    .join('reports', staff, { foreignKey: ({ boss }) => boss, combine: (own, boss) => `${own.desk} to ${boss.desk}` })
    .toStream()
    .to(output('reports'))
  return app
}

/** A table that refers to itself, whose rows therefore reach the join through one more internal topic. */
export const foreignKeySelfJoin: Sample = {
  name: 'foreign-key-self-join',
  async write(site) {
    await site.create({ staff: 3 })
    await site.produce(
      'staff',
      rowsAt(0, { ann: employee(1, null), bob: employee(2, 'ann'), gus: employee(3, 'bob'), joe: employee(4, 'gus') }),
    )
    await site.strand(
      await site.start(hierarchy()),
      () => site.produce('staff', rowsAt(1, { ann: employee(11, null) })),
      () => site.produce('staff', rowsAt(2, { gus: employee(13, 'ann'), dan: employee(5, 'bob') })),
    )
  },
  async goOn(site) {
    await site.produce('staff', rowsAt(3, { eve: employee(6, 'dan'), fay: employee(7, 'joe') }))
    await site.run(hierarchy())
    return site.table('reports')
  },
  right: { bob: '2 to 11', gus: '13 to 11', joe: '4 to 13', dan: '5 to 2', eve: '6 to 5', fay: '7 to 4' },
}

function accounts() {
  const app = topology('accounts')
  const plans = app.table<{ plan: string }>('plans').map(({ plan }) => `${plan} plan`)
  app
    .table<string>('names')
    .outerJoin('accounts', plans, { combine: (name, plan) => `${name}, ${plan}` })
    .toStream()
    .to(output('accounts'))
  return app
}

/** The mapped side has two partitions and the other three. A row that is mapped twice, or not at all, would show. */
export const unevenTables: Sample = {
  name: 'uneven-tables',
  async write(site) {
    const [free, gold] = [{ plan: 'free' }, { plan: 'gold' }]
    await site.create({ names: 3, plans: 2 })
    await site.produce('names', rowsAt(0, { ann: 'Ann', bob: 'Bob', gus: 'Gus', joe: 'Joe' }))
    await site.produce('plans', rowsAt(0, { ann: free, bob: free, gus: free, joe: free, eve: free }))
    await site.strand(await site.start(accounts()), () =>
      site.produce('plans', rowsAt(1, { ann: gold, gus: null, dan: gold })),
    )
  },
  async goOn(site) {
    await site.produce('names', rowsAt(2, { bob: 'Robert', dan: 'Dan' }))
    await site.produce('plans', rowsAt(2, { joe: { plan: 'team' } }))
    const store = await site.run(accounts(), {}, (running) => stored(running, 'accounts', ['ann', 'bob', 'gus']))
    return { store, topic: await site.table('accounts') }
  },
  right: {
    store: ['Ann, gold plan', 'Robert, free plan', 'Gus, null'],
    topic: {
      ann: 'Ann, gold plan',
      bob: 'Robert, free plan',
      dan: 'Dan, gold plan',
      eve: 'null, free plan',
      gus: 'Gus, null',
      joe: 'Joe, team plan',
    },
  },
}

// A table may run ahead of a stream that is repartitioned, so below no row changes while a record may yet look it up.

function hires() {
  const app = topology('hires')
  const value = json<Employee>()
  app
    .stream('staff', { value })
    .filter(({ boss }) => boss !== null)
    .keyBy(({ boss }) => boss!)
    .leftJoin('bosses', app.table('staff', { value }), { combine: (own, boss) => [own.desk, boss?.desk ?? null] })
    .keyBy(([desk]) => String(desk))
    .map(([, desk]) => desk)
    .to(output('bosses'))
  return app
}

/** One topic is both the stream and the table, so the table is sent on as well, and both are unread. */
export const selfLookup: Sample = {
  name: 'self-lookup',
  async write(site) {
    await site.create({ staff: 3 })
    await site.produce('staff', [...rowsAt(0, { ann: employee(1, null) }), ...rowsAt(1, { bob: employee(2, 'ann') })])
    await site.strand(await site.start(hires()), () =>
      site.produce('staff', [
        ...rowsAt(2, { gus: employee(3, 'bob'), dan: employee(4, 'ann') }),
        ...rowsAt(3, { eve: employee(5, 'gus') }),
      ]),
    )
  },
  async goOn(site) {
    await site.produce(
      'staff',
      rowsAt(4, { fay: employee(6, 'dan'), joe: employee(7, 'eve'), kim: employee(8, 'ann') }),
    )
    await site.run(hires())
    return site.results('bosses')
  },
  right: { 2: [1], 3: [2], 4: [1], 5: [3], 6: [4], 7: [5], 8: [1] },
}

const AGENTS: Record<string, string> = { DE: 'ann', FR: 'bob', JP: 'gus' }

function agents() {
  const app = topology('agents')
  const names = app.table<string>('names')
  ordersIn(app)
    .leftJoin('buyers', names, { combine: (order, buyer) => ({ order, buyer }) })
    .keyBy(({ order }) => AGENTS[order.country]!)
    .leftJoin('agents', names, { combine: ({ order, buyer }, agent) => ({ id: order.id, text: `${buyer}/${agent}` }) })
    .keyBy(({ id }) => String(id))
    .map(({ text }) => text)
    .to(output('deals'))
  return app
}

const DEALS = [
  ...['Bob/Ann', 'Gus/Ann', 'Ann/Bob', 'Bob/Bob', 'Gus/Gus', 'Ann/Gus'],
  ...['Bob/Anna', 'null/Anna', 'Anna/Bob', 'Bob/Bob', 'null/null', 'Anna/null'],
]

/** The second join has yet to read a change and a deletion that the first has seen. */
export const twoJoins: Sample = {
  name: 'two-joins',
  async write(site) {
    await site.create({ orders: 3, names: 3 })
    await site.produce('names', rowsAt(0, { ann: 'Ann', bob: 'Bob', gus: 'Gus' }))
    await site.produce('orders', ordersOf(0))
    await site.strand(await site.start(agents()), async () => {
      await site.produce('names', rowsAt(1, { ann: 'Anna', gus: null }))
      await site.rest()
      await site.produce('orders', ordersOf(1))
    })
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    await site.run(agents())
    return site.results('deals')
  },
  right: onceEach(18, (id) => DEALS[id < 12 ? id : id - 6]),
}
