// The three streams of the Nexmark auction benchmark, and a seeded generator for them.
import { z } from 'zod'

const dateTime = z.int()
export const Person = z.object({ id: z.int(), name: z.string(), city: z.string(), state: z.string(), dateTime })
export const Auction = z.object({ id: z.int(), seller: z.int(), category: z.int(), expires: z.int(), dateTime })
export const Bid = z.object({
  id: z.int(),
  auction: z.int(),
  bidder: z.int(),
  price: z.int(),
  channel: z.string(),
  url: z.string(),
  extra: z.string(),
  dateTime,
})
export type Person = z.infer<typeof Person>
export type Auction = z.infer<typeof Auction>
export type Bid = z.infer<typeof Bid>

/** One person to three auctions to 46 bids, 50 ms apart, from a minute before a midnight on. They are by topic. */
export function generate(count: number) {
  let seed = 7
  function below(limit: number): number {
    seed = (seed * 48_271) % 2_147_483_647
    return seed % limit
  }
  const pick = (choices: readonly string[]) => choices[below(choices.length)]!
  const persons: Person[] = []
  const auctions: Auction[] = []
  const bids: Bid[] = []
  /** A recent id, or now and then one that is yet to come. */
  const recent = (all: readonly unknown[], span: number) => Math.max(0, all.length + 1 - below(span))

  for (let id = 0; id < count; id++) {
    const dateTime = Date.parse('2024-03-01T23:59:00Z') + id * 50
    if (id % 50 === 0) {
      const [city, state] = [pick(['Bend', 'Boise', 'Kent']), pick(['OR', 'ID', 'CA', 'WA', 'NV'])]
      persons.push({ id: persons.length, name: `person ${persons.length}`, city, state, dateTime })
    } else if (id % 50 < 4) {
      const [seller, category, expires] = [recent(persons, 8), 10 + below(4), dateTime + 1000 + below(20_000)]
      auctions.push({ id: auctions.length, seller, category, expires, dateTime })
    } else {
      bids.push({
        id,
        auction: recent(auctions, 20),
        bidder: recent(persons, 25),
        price: 1 + below(10 ** (3 + below(5))),
        channel: pick(['Apple', 'Google', 'Facebook', 'Baidu', 'channel-7', 'channel-8']),
        url: `https://example.com/a${below(9)}/b${below(9)}/c${below(9)}/item?${pick(['q=1', `q=1&channel_id=${below(99)}`])}`,
        extra: pick(['', 'abc', 'cocoa']),
        dateTime,
      })
    }
  }
  const keyed = <V extends { dateTime: number }>(values: V[], keyOf: (value: V) => number) =>
    values.map((value) => ({ key: String(keyOf(value)), value, timestamp: value.dateTime }))
  return {
    person: keyed(persons, ({ id }) => id),
    auction: keyed(auctions, ({ id }) => id),
    bid: keyed(bids, ({ auction }) => auction),
    side: Array.from({ length: 8 }, (_, key) => ({ key: String(key), value: `side ${key}`, timestamp: 0 })),
  }
}
