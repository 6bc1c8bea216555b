import { Digest } from './digest.ts'
import { customerAt, type Input, MINUTE, type Order, orderAt, ordersOf } from './orders.ts'

export const TOPIC_JOBS = ['transform', 'window', 'join', 'repartition'] as const
export const SINK_JOBS = ['jsonl', 'parquet', 'avro', 'postgres', 'from-avro', 'from-protobuf'] as const
export type Job = (typeof TOPIC_JOBS)[number] | (typeof SINK_JOBS)[number] | 'iceberg' | 'sliding'

export function addTransformed(digest: Digest, order: Order): void {
  if (order.status !== 'cancelled') digest.add(order.customer, { ...order, total: order.quantity * order.cents })
}

function addWindows(digest: Digest, input: Input): void {
  const last = orderAt(input.records, input.keys).time
  const open = new Map<string, { start: number; count: number; cents: number }>()
  for (const { customer, cents, time } of ordersOf(input)) {
    if (time > last) break
    const start = time - (time % MINUTE)
    const total = open.get(customer)
    if (total && total.start !== start) digest.add(customer, total)
    const before = total?.start === start ? total : { count: 0, cents: 0 }
    open.set(customer, { start, count: before.count + 1, cents: before.cents + cents })
  }
  for (const [customer, total] of open) digest.add(customer, total)
}

const SLIDING_MS = 60 * MINUTE

/** For one key, each order ends a window, and another begins just after it if a later order falls in that. */
function addSlidingWindows(digest: Digest, input: Input): void {
  const all = [...ordersOf(input)]
  const closing = all.at(-1)!.time
  const starts = new Set(all.flatMap(({ time }) => [time - SLIDING_MS, time + 1]))
  let [first, next, cents] = [0, 0, 0]
  for (const start of [...starts].sort((a, b) => a - b)) {
    if (start + SLIDING_MS >= closing) break
    for (; all[next]!.time <= start + SLIDING_MS; next++) cents += all[next]!.cents
    for (; all[first]!.time < start; first++) cents -= all[first]!.cents
    if (next > first) digest.add(all[0]!.customer, { start, count: next - first, cents })
  }
}

function addProductTotals(digest: Digest, input: Input): void {
  const totals = new Map<string, { count: number; cents: number }>()
  for (const { product, cents } of ordersOf(input)) {
    const before = totals.get(product) ?? { count: 0, cents: 0 }
    totals.set(product, { count: before.count + 1, cents: before.cents + cents })
  }
  for (const [product, total] of totals) digest.add(product, total)
}

/** What a job must write. For `repartition` that is each key's last update; rows outside Kafka have the empty key. */
export function expectedOf(job: Job, input: Input): Digest {
  const digest = new Digest()
  if (job === 'window') addWindows(digest, input)
  else if (job === 'sliding') addSlidingWindows(digest, input)
  else if (job === 'repartition') addProductTotals(digest, input)
  else if (job === 'transform') for (const order of ordersOf(input)) addTransformed(digest, order)
  else if (job === 'join') {
    for (const order of ordersOf(input)) {
      digest.add(order.customer, { ...order, tier: customerAt(Number(order.customer.slice(-7))).tier })
    }
  } else for (const order of ordersOf(input)) digest.add('', order)
  return digest
}
