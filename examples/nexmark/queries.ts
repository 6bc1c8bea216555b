// The Nexmark queries q0 to q22. Each but q10 writes the topic of its name. Where that is a table's changes, the last
// record of each key is the answer.
import {
  defineOperator,
  hopping,
  json,
  rolling,
  type Stream,
  sameWindow,
  session,
  type Topology,
  topic,
  topology,
  tumbling,
} from 'millrace'
import { s3 } from 'millrace/s3'
import { Auction, Bid, Person } from './events.ts'

type Sale = Auction & { bid: Bid }

/** Each auction with its highest bid, once it has expired. */
const sales = defineOperator.withInputs<{ auction: Auction; bid: Bid }, Sale>('sales', (context) => {
  const open = context.store<Auction & { bid?: Bid }>('open')
  const expiry = context.timer('expiry', 'event', () => {
    const { bid, ...auction } = open.get()!
    if (bid) context.emit({ ...auction, bid })
    open.delete()
  })
  return {
    auction(auction) {
      open.set(auction)
      expiry.set(auction.expires + 1)
    },
    bid(bid) {
      const auction = open.get()
      if (auction && bid.price > (auction.bid?.price ?? 0)) open.set({ ...auction, bid })
    },
  }
})

const dayOf = (bid: Bid) => new Date(bid.dateTime).toISOString().slice(0, 10)
const rankOf = ({ price }: Bid) => (price < 10_000 ? 'low' : price < 1_000_000 ? 'middle' : 'high')
const average = (prices: number[]) => prices.reduce((sum, price) => sum + price) / prices.length

/** For each key, the number of distinct bids, bidders and auctions, in all and by the rank of the price, and the last minute. */
const statistics = (bids: Stream<Bid, string>) =>
  bids
    // Before the flatMap, so that one record travels for each bid and not six.
    .repartition('keyed')
    .flatMap((bid) =>
      ['all', rankOf(bid)].flatMap((rank) => [
        { figure: `${rank}_bids`, id: bid.id },
        { figure: `${rank}_bidders`, id: bid.bidder },
        { figure: `${rank}_auctions`, id: bid.auction },
      ]),
    )
    .distinct('seen', { by: ({ figure, id }) => `${figure} ${id}`, within: '1d' })
    .groupByKey()
    .aggregate('figures', {
      initial: (): Record<string, number> => ({}),
      add: (figures, { figure }, { timestamp }) => ({
        ...figures,
        [figure]: (figures[figure] ?? 0) + 1,
        minute: Math.max(figures.minute ?? 0, Math.floor(timestamp / 60_000)),
      }),
    })
    .toStream()
    .throttle('latest', '1s')

function once<T>(make: () => T): () => T {
  let made: T | undefined
  return () => (made ??= make())
}

/** What several queries share. Each is added to the app when the first one asks for it. */
export function inputsOf(app: Topology, prefix = '') {
  const timestamp = (event: { dateTime: number }) => event.dateTime
  const persons = once(() => app.stream(`${prefix}person`, { value: json(Person), timestamp }))
  const auctions = once(() => app.stream(`${prefix}auction`, { value: json(Auction), timestamp }))
  const bids = once(() => app.stream(`${prefix}bid`, { value: json(Bid), timestamp }))
  return {
    persons,
    auctions,
    bids,
    side: () => app.globalTable<string>(`${prefix}side`),
    sold: once(() => app.process(sales, { auction: auctions(), bid: bids() })),
    category10: once(() =>
      auctions()
        .filter((auction) => auction.category === 10)
        .toTable('category-10'),
    ),
    byBidder: once(() => bids().groupBy((bid) => String(bid.bidder))),
  }
}

// biome-ignore lint/suspicious/noExplicitAny: each query has keys and values of its own
export const QUERIES: Record<string, (inputs: ReturnType<typeof inputsOf>) => Stream<any, any>> = {
  // q0 to q2: every bid, its price in euros, and the bids on some auctions.
  q0: ({ bids }) => bids(),
  q1: ({ bids }) => bids().map((bid) => ({ ...bid, price: (bid.price * 908) / 1000 })),
  q2: ({ bids }) => bids().filter((bid) => bid.auction % 123 === 0),

  // q3: who in three states sells in category 10.
  q3: ({ category10, persons }) =>
    category10()
      .join(
        'q3',
        persons()
          .filter((person) => ['OR', 'ID', 'CA'].includes(person.state))
          .toTable('locals'),
        {
          foreignKey: (auction) => String(auction.seller),
          combine: ({ id }, { name, city, state }) => ({ id, name, city, state }),
        },
      )
      .toStream(),

  // q4: the average selling price of each category.
  q4: ({ sold }) =>
    sold()
      .groupBy((sale) => String(sale.category))
      .aggregate('q4', {
        initial: () => ({ sales: 0, sum: 0 }),
        add: ({ sales, sum }, { bid }) => ({ sales: sales + 1, sum: sum + bid.price }),
      })
      .map(({ sales, sum }) => ({ average: sum / sales }))
      .toStream(),

  // q5: the auctions with the most bids in the last ten seconds, every two seconds. All that tie are kept.
  q5: ({ bids }) =>
    bids()
      .groupByKey()
      .window(hopping('10s', '2s'))
      .count('q5-bids')
      .map((bids, { key }) => ({ bids, auctions: [Number(key)] }))
      .groupBy(() => 'all')
      .window(sameWindow())
      .reduce('q5', (a, b) =>
        a.bids === b.bids ? { bids: a.bids, auctions: a.auctions.concat(b.auctions) } : a.bids > b.bids ? a : b,
      )
      .flatMap(({ bids, auctions }, { window }) => auctions.map((auction) => ({ auction, bids, start: window.start }))),

  // q6: the average price of each seller's last ten sales.
  q6: ({ sold }) =>
    sold()
      .groupBy((sale) => String(sale.seller))
      .aggregate('q6', {
        initial: (): Sale[] => [],
        add: (last, sale) => [...last, sale].sort((a, b) => a.expires - b.expires || a.id - b.id).slice(-10),
      })
      .map((last) => ({ average: average(last.map(({ bid }) => bid.price)) }))
      .toStream(),

  // q7: the highest bid of every ten seconds.
  q7: ({ bids }) =>
    bids()
      .groupByKey()
      .window(tumbling('10s'))
      .reduce('q7-highest', (a, b) => (b.price > a.price ? b : a))
      .top('q7', 1, { by: (bid) => bid.price })
      .flatMap((best) => best.map(({ value }) => value)),

  // q8: the people who opened an auction in the ten seconds in which they joined.
  q8: ({ persons, auctions }) =>
    persons()
      .join(
        'q8',
        auctions().keyBy((auction) => String(auction.seller)),
        { window: tumbling('10s'), combine: ({ id, name }) => ({ id, name }) },
      )
      .map((person, { window }) => ({ ...person, start: window.start }))
      .distinct('q8-once', { within: '10s' }),

  // q9: the winning bid of each auction.
  q9: ({ sold }) => sold().map(({ id, bid }) => ({ auction: id, bid: bid.id, price: bid.price })),

  // q11 and q12: the bids of each bidder, by session and by ten seconds of the wall clock.
  q11: ({ byBidder }) =>
    byBidder()
      .window(session('10s'))
      .count('q11')
      .map((bids, { window }) => ({ bids, first: window.start, last: window.end })),
  q12: ({ byBidder }) =>
    byBidder()
      .window(tumbling('10s', { clock: 'wall' }))
      .count('q12')
      .map((bids) => ({ bids })),

  // q13: each bid with a row of a small table.
  q13: ({ bids, side }) =>
    bids().join('q13', side(), {
      foreignKey: (bid) => String(bid.auction % 10),
      combine: ({ id }, side) => ({ id, side }),
    }),

  // q14: large bids, with some fields computed.
  q14: ({ bids }) =>
    bids()
      .map(({ id, price, extra, dateTime }) => {
        const hour = new Date(dateTime).getUTCHours()
        const time = hour >= 8 && hour <= 18 ? 'day' : hour <= 6 || hour >= 20 ? 'night' : 'other'
        return { id, euros: (price * 908) / 1000, time, letters: extra.split('c').length - 1 }
      })
      .filter(({ euros }) => euros > 1_000_000 && euros < 50_000_000),

  // q15 and q16: statistics by day, and by channel and day.
  q15: ({ bids }) => bids().keyBy(dayOf).apply('q15', statistics),
  q16: ({ bids }) =>
    bids()
      .keyBy((bid) => `${bid.channel} ${dayOf(bid)}`)
      .apply('q16', statistics),

  // q17: statistics by auction and day.
  q17: ({ bids }) =>
    bids()
      .groupBy((bid) => `${bid.auction} ${dayOf(bid)}`)
      .aggregate('q17', {
        initial: () => ({ bids: 0, low: 0, middle: 0, high: 0, min: Infinity, max: 0, sum: 0 }),
        add: (total, bid) => ({
          ...total,
          bids: total.bids + 1,
          [rankOf(bid)]: total[rankOf(bid)] + 1,
          min: Math.min(total.min, bid.price),
          max: Math.max(total.max, bid.price),
          sum: total.sum + bid.price,
        }),
      })
      .map((total) => ({ ...total, average: total.sum / total.bids }))
      .toStream(),

  // q18: each bidder's last bid on each auction. A versioned table goes by timestamps, not by arrival.
  q18: ({ bids }) =>
    bids()
      .keyBy((bid) => `${bid.bidder} ${bid.auction}`)
      .toTable('q18', { history: 0 })
      .toStream(),

  // q19: the ten highest bids of each auction.
  q19: ({ bids }) =>
    bids()
      .groupByKey()
      .aggregate('q19', {
        initial: (): { id: number; price: number }[] => [],
        add: (best, { id, price }) => [...best, { id, price }].sort((a, b) => b.price - a.price).slice(0, 10),
      })
      .map((best) => ({ ids: best.map(({ id }) => id) }))
      .toStream(),

  // q20: each bid with its auction, in category 10. Either may come first.
  q20: ({ bids, category10 }) =>
    bids()
      .keyBy((bid) => String(bid.id))
      .toTable('bids')
      .join('q20', category10(), {
        foreignKey: (bid) => String(bid.auction),
        combine: ({ id, price }, { seller }) => ({ id, price, seller }),
      })
      .toStream(),

  // q21: each bid's channel id, from its channel or its URL.
  q21: ({ bids }) =>
    bids()
      .map(({ id, channel, url }) => {
        const known = ['apple', 'google', 'facebook', 'baidu'].indexOf(channel.toLowerCase())
        return { id, channelId: known >= 0 ? String(known) : new URL(url).searchParams.get('channel_id') }
      })
      .filter(({ channelId }) => channelId !== null),

  // q22: the first three folders of each bid's URL.
  q22: ({ bids }) => bids().map(({ id, url }) => ({ id, folders: url.split('/').slice(3, 6) })),
}

export function nexmark(archiveUrl: string): Topology {
  const app = topology('nexmark')
  const inputs = inputsOf(app)
  for (const [name, query] of Object.entries(QUERIES)) query(inputs).to(topic(name))
  // q10: every bid in files, with a folder for each minute.
  inputs
    .bids()
    .window(rolling({ partitionDuration: '1m' }))
    .to(s3(archiveUrl, { name: 'q10' }))
  return app
}

export default nexmark(process.env.ARCHIVE_URL ?? 'file:nexmark-bids')
