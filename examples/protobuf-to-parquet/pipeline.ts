import { readFileSync } from 'node:fs'
import { type Instant, protobuf, rolling, type Topology, topology } from 'millrace'
import { parquet, s3 } from 'millrace/s3'

export interface Order {
  order_id: number | bigint
  placed_at: Instant
  state: 'PLACED' | 'PAID'
  lines: { sku: string; quantity: number }[]
  card: string | null
  iban: string | null
}

/** With a Schema Registry, `protobuf<Order>({ registry })` would need no file. */
export const orders = protobuf<Order>({ schema: readFileSync(new URL('order.proto', import.meta.url), 'utf8') })

/** Archives the topic `orders` as Parquet, with a folder for each day. The columns come from the `.proto`. */
export function archive(lakeUrl: string): Topology {
  const app = topology('archive-protobuf')
  app
    .stream('orders', { value: orders, timestamp: (order) => order.placed_at.toDate() })
    .window(rolling({ partitionDuration: '1d', grace: '1h', rotateSchedule: '10m' }))
    .to(s3(lakeUrl, { format: parquet(), name: 'lake' }))
  return app
}

export default archive(process.env.LAKE_URL ?? 'file:lake')
