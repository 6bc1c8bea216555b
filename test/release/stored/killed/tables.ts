// Tables whose topics hold more than their schema lets through.
import { json, topology } from 'millrace'
import { z } from 'zod'
import { onceEach, ordersIn, ordersOf, output, rowsAt } from './input.ts'
import type { Sample } from './sample.ts'
import { stored } from './site.ts'

/** Each row of both topics also has a `phone`, which the deployed schema strips. */
export function contacts(schema: z.ZodObject = z.object({ name: z.string() })) {
  const app = topology('contacts')
  const value = json(schema)
  ordersIn(app)
    .leftJoin('buyers', app.table('customers', { value }), { combine: (order, customer) => ({ order, customer }) })
    .leftJoin('offices', app.globalTable('countries', { value }), {
      foreignKey: ({ order }) => order.country,
      combine: ({ order, customer }, country) => ({ id: order.id, rows: [customer, country] }),
    })
    .keyBy(({ id }) => String(id))
    .map(({ rows }) => rows)
    .to(output('contacts'))
  return app
}

const contact = (name: string, phone: string) => ({ name, phone })

const BUYERS = [
  ['Bob', 'Gus', 'Ann'],
  ['Robert', null, 'Ann'],
  ['Robert', null, 'Anna'],
]
const COUNTRIES = [
  ['Germany', 'France', 'Japan'],
  ['Germany', null, 'Nippon'],
  ['Germany', null, 'Nippon'],
]

/**
 * In minute 1 each table had a row changed and one deleted. The change of "ann" in minute 2 is unread, and so are the
 * orders of minute 1, which must not see it.
 */
export const strippedField: Sample = {
  name: 'stripped-field',
  async write(site) {
    await site.create({ orders: 3, customers: 3, countries: 3 })
    await site.produce(
      'customers',
      rowsAt(0, { ann: contact('Ann', '101'), bob: contact('Bob', '102'), gus: contact('Gus', '103') }),
    )
    await site.produce(
      'countries',
      rowsAt(0, { DE: contact('Germany', '+49'), FR: contact('France', '+33'), JP: contact('Japan', '+81') }),
    )
    await site.produce('orders', ordersOf(0))
    await (await site.start(contacts())).idle()
    await site.produce('customers', rowsAt(1, { bob: contact('Robert', '202'), gus: null }))
    await site.produce('countries', rowsAt(1, { FR: null, JP: contact('Nippon', '+81') }))
    await site.rest()
    await site.hold('orders', 'customers')
    await site.produce('orders', ordersOf(1))
    await site.produce('customers', rowsAt(2, { ann: contact('Anna', '301') }))
  },
  async goOn(site) {
    await site.produce('orders', ordersOf(2))
    const stores = await site.run(contacts(), {}, async (running) => [
      await stored(running, 'table-customers', ['ann', 'bob', 'gus']),
      await stored(running, 'countries', ['DE', 'FR', 'JP']),
    ])
    return { stores, topic: await site.results('contacts') }
  },
  right: {
    stores: [
      [{ name: 'Anna' }, { name: 'Robert' }, undefined],
      [{ name: 'Germany' }, undefined, { name: 'Nippon' }],
    ],
    topic: onceEach(18, (id) => {
      const minute = Math.floor(id / 6)
      return [BUYERS[minute]![id % 3], COUNTRIES[minute]![(id >> 1) % 3]].map((name) => name && { name })
    }),
  },
}
