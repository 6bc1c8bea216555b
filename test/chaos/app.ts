// The app under test. The run copies this file next to its own build of the package.
import { randomInt } from 'node:crypto'
import { json, rolling, topic, topology, tumbling } from 'millrace'
import { iceberg } from 'millrace/iceberg'
import { jdbc } from 'millrace/jdbc'
import { jsonLines, parquet, s3 } from 'millrace/s3'
import { z } from 'zod'

const database = process.env.DATABASE_URL!
const Event = z.object({ id: z.number(), time: z.number(), note: z.string() })
type Event = z.infer<typeof Event>

/** No replay draws the same, so an effect of a lost attempt disagrees with every other output. */
const draw = (event: Event) => ({ ...event, account: `a${randomInt(2000)}`, luck: randomInt(1, 1000) })
const sums = {
  initial: () => ({ count: 0, luck: 0 }),
  add: (sum: { count: number; luck: number }, { luck }: { luck: number }) => ({
    count: sum.count + 1,
    luck: sum.luck + luck,
  }),
}

/** The wall clock and chance cut these, so no replay cuts the same. */
const whim = { name: 'whim', after: () => Math.random() < 1 / 10_000 }
const window = rolling({ partitionDuration: '1m', rotateSchedule: '4s', flushSize: 20_000, triggers: [whim] })

const app = topology('chaos')

const drawn = app.stream('events', { value: json(Event), timestamp: (event) => event.time }).map(draw)
drawn.to(topic('drawn'))
drawn.window(window).to(s3('s3://lake/drawn', { name: 'lake', format: parquet() }))
drawn.window(window).to(jdbc(database, { name: 'rows', table: 'drawn', autoCreate: true }))
if (process.env.CATALOG_URL) {
  const table = { table: 'chaos.drawn', autoCreate: true, partitionBy: ['bucket(2, id)'], keepSnapshots: 5 }
  drawn.window(window).to(iceberg(process.env.CATALOG_URL, { name: 'table', ...table, commitInterval: '2s' }))
}

drawn
  .groupBy((event) => event.account)
  .aggregate('totals', sums)
  .toStream()
  .map((sum, { key }) => ({ account: key, ...sum }))
  .to(topic('totals'))

drawn
  .groupBy((event) => `b${event.luck % 20}`)
  .window(tumbling('5s', { grace: '3s' }))
  .aggregate('windows', sums)
  .map((sum, { key, window }) => ({ band: key, start: window.start, ...sum }))
  .to(topic('windows'))

// No state, so this input may gain partitions. Each sink reads it for itself.
const clicks = app.stream('clicks', { value: json(Event), timestamp: (event) => event.time })
clicks.map(draw).to(topic('clicks-copied'))
clicks
  .map(draw)
  .window(window)
  .to(topic('clicks-rolled', { name: 'rolled' }))
clicks
  .map(draw)
  .window(window)
  .to(s3('s3://lake/clicks', { name: 'archive', format: jsonLines() }))

export default app
