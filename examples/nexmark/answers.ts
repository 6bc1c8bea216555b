// The answer to each query but q10, in DuckDB's SQL.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { generate } from './events.ts'

const VIEWS = `
  create view dated as select *, strftime(epoch_ms(dateTime), '%Y-%m-%d') as day,
    case when price < 10000 then 'low' when price < 1000000 then 'middle' else 'high' end as rank from bid;
  create view sale as select a.id auction, seller, category, expires, b.id bid, price
    from auction a join bid b on b.auction = a.id and b.dateTime between a.dateTime and expires
    qualify row_number() over (partition by a.id order by price desc, b.dateTime) = 1;`

const FIGURES = ['all', 'low', 'middle', 'high'].flatMap((rank) =>
  Object.entries({ bids: 'id', bidders: 'bidder', auctions: 'auction' }).map(
    ([name, column]) => `nullif(count(distinct ${column}) filter ('${rank}' in ('all', rank)), 0) ${rank}_${name}`,
  ),
)

/** A column named key is compared with the records' keys. */
export const STREAMS = {
  q0: 'from bid',
  q1: 'select * replace (price * 908 / 1000 as price) from bid',
  q2: 'from bid where auction % 123 = 0',
  q5: `select auction, count(*) bids, dateTime // 2000 * 2000 - i * 2000 as start from bid, range(5) r(i)
    group by auction, start qualify bids = max(bids) over (partition by start)`,
  q7: 'from bid qualify price = max(price) over (partition by dateTime // 10000)',
  q8: `select distinct p.id, name, p.dateTime // 10000 * 10000 as start
    from person p join auction a on seller = p.id and p.dateTime // 10000 = a.dateTime // 10000`,
  q9: 'select auction, bid, price from sale',
  q11: `select bidder::text as key, count(*) bids, min(dateTime) as first, max(dateTime) as last from (
    select *, sum(begins) over (partition by bidder order by dateTime) run from (
      select *, coalesce(dateTime - lag(dateTime) over (partition by bidder order by dateTime) > 10000, true)::int begins
      from bid)) group by bidder, run`,
  // The driver's wall clock stands still, so there is one window.
  q12: 'select bidder::text as key, count(*) bids from bid group by all',
  q13: `select id, 'side ' || auction % 10 as side from bid where auction % 10 < 8`,
  q14: `select id, price * 908 / 1000 euros, length(extra) - length(replace(extra, 'c', '')) letters,
    case when hour(epoch_ms(dateTime)) between 8 and 18 then 'day'
      when hour(epoch_ms(dateTime)) in (7, 19) then 'other' else 'night' end as time
    from bid where euros > 1000000 and euros < 50000000`,
  q21: `select id, case lower(channel) when 'apple' then '0' when 'google' then '1' when 'facebook' then '2'
    when 'baidu' then '3' else regexp_extract(url, '[?&]channel_id=([^&]*)', 1) end channelId from bid where channelId <> ''`,
  q22: `select id, string_split(url, '/')[4:6] folders from bid`,
}

/** Of these, the last record of each key is compared. */
export const TABLES = {
  q3: `select a.id, name, city, state from auction a join person p on seller = p.id
    where category = 10 and state in ('OR', 'ID', 'CA')`,
  q4: 'select category::text as key, sum(price) / count(*) average from sale group by all',
  q6: `select seller::text as key, sum(price) / count(*) average from (
    from sale qualify row_number() over (partition by seller order by expires desc, auction desc) <= 10) group by all`,
  q15: `select day as key, ${FIGURES}, max(dateTime // 60000) as minute from dated group by day`,
  q16: `select channel || ' ' || day as key, ${FIGURES}, max(dateTime // 60000) as minute from dated group by channel, day`,
  q17: `select auction || ' ' || day as key, count(*) bids, count_if(rank = 'low') low, count_if(rank = 'middle') middle,
    count_if(rank = 'high') high, min(price) as min, max(price) as max, sum(price) as sum, sum(price) / count(*) average
    from dated group by auction, day`,
  q18: 'from bid qualify dateTime = max(dateTime) over (partition by bidder, auction)',
  q19: 'select auction::text as key, list(id order by price desc, id)[1:10] ids from bid group by all',
  q20: 'select b.id, price, seller from bid b join auction a on a.id = b.auction where category = 10',
}

/** Writes the events into `folder`, and gives the statements that must come before a query of them. */
export function viewsOver(events: ReturnType<typeof generate>, folder: string): string {
  const tables = (['person', 'auction', 'bid'] as const).map((name) => {
    const file = join(folder, `${name}.jsonl`)
    writeFileSync(file, events[name].map(({ value }) => `${JSON.stringify(value)}\n`).join(''))
    return `create view ${name} as from '${file}';`
  })
  return tables.join('') + VIEWS
}
