export interface Order {
  readonly id: number
  readonly country: string
  readonly amount: number
}

/** Order 1 to order 12, ten seconds apart. Each amount is a bit of its own, so a total tells which orders it counts. */
export const ORDERS = [...'aabacbbacaab'].map((key, index) => ({
  key,
  value: { id: index + 1, country: ['DE', 'FR', 'JP'][index % 3]!, amount: 2 ** index } satisfies Order,
  timestamp: Date.UTC(2024, 0, 1) + index * 10_000,
}))

/** A sample has finished with the first five, was stopped in the midst of the next three, and has not seen the rest. */
export const [FINISHED, BEGUN, UNSEEN] = [ORDERS.slice(0, 5), ORDERS.slice(5, 8), ORDERS.slice(8)]

/** The tables that orders are looked up in, by topic. */
export const REFERENCE = {
  names: [{ key: 'a', value: 'Ann', timestamp: 0 }],
  countries: [{ key: 'DE', value: 'Europe', timestamp: 0 }],
}
