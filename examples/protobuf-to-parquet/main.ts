// The files are left in the folder that LAKE_FOLDER names, and otherwise removed at the end.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { defineSource, Instant, topic, topology } from 'millrace'
import { withSampleLog } from '../sample-run.ts'
import { archive, type Order, orders } from './pipeline.ts'

const order = (id: number | bigint, at: string, rest: Partial<Order>): Order => ({
  order_id: id,
  placed_at: new Instant(at),
  state: 'PAID',
  lines: [{ sku: 'tea', quantity: 2 }],
  card: null,
  iban: null,
  ...rest,
})

const sample = [
  order(1, '2024-03-01T09:15:00Z', { card: '4242' }),
  order(2, '2024-03-01T17:40:12.345678Z', { state: 'PLACED', lines: [] }),
  order(9_007_199_254_740_993n, '2024-03-02T08:00:00Z', { iban: 'DE02' }),
]

const source = defineSource<Order>('sample', async function* ({ position }) {
  if (position === undefined) yield { records: sample.map((value) => ({ key: 'shop', value })), position: 'end' }
})
const publish = topology('publish-protobuf')
publish.stream(source).to(topic('orders', { value: orders }))

await withSampleLog({ orders: [] }, async (log) => {
  const lake = process.env.LAKE_FOLDER ?? join(log.folder, 'lake')
  await log.run(publish)
  await log.run(archive(`file:${lake}`))
  const files = readdirSync(lake, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.parquet'))
  for (const name of files.sort()) console.log(name)
})
