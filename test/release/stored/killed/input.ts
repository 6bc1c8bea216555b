import { json, type Topology, topic } from 'millrace'
import { KEPT } from '../apps.ts'
import type { Order } from '../input.ts'

/** A record to produce. A key that is no Buffer is text, and a value that is none is JSON. Null is a tombstone. */
export interface Row {
  readonly key: string | Buffer
  readonly value: unknown
  readonly timestamp: number
}

const START = Date.UTC(2024, 0, 1)

/** Changes of a table, all stamped with the start of one minute of 2024. */
export const rowsAt = (minute: number, rows: Record<string, unknown>): Row[] =>
  Object.entries(rows).map(([key, value]) => ({ key, value, timestamp: START + minute * 60_000 }))

/** Of three partitions, Kafka's Java client gives these the first, the second and the third. */
export const CUSTOMERS = ['bob', 'gus', 'ann']

/** Order 0 is placed at 00:00:05, and another every ten seconds, so none is ever late. */
export const order = (id: number) => ({
  key: CUSTOMERS[id % 3]!,
  value: { id, country: ['DE', 'FR', 'JP'][(id >> 1) % 3]!, amount: 10 * id } satisfies Order,
  timestamp: START + 5000 + id * 10_000,
})

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index)

/** The six orders of each of these minutes: two of each customer, and two to each country. */
export const ordersOf = (...minutes: number[]) => minutes.flatMap((minute) => upTo(6).map((n) => order(minute * 6 + n)))

export const ordersIn = (app: Topology, name = 'orders') => app.stream(name, { value: json<Order>() })

export const output = (name: string) => topic(name, { config: KEPT })

/** An aggregate that shows which orders it has counted, and how often. */
export const IDS = {
  initial: (): number[] => [],
  add: (ids: number[], { id }: Order) => [...ids, id].sort((a, b) => a - b),
}

/** The results of a stream that gives one record for each of the first `count` orders, with the order's id as its key. */
export const onceEach = (count: number, value: (id: number) => unknown) =>
  Object.fromEntries(upTo(count).map((id) => [id, [value(id)]]))
