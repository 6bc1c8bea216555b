import { partitionFor } from '@millrace/core'
import { mix } from './digest.ts'

/** A backlog of orders, the same on every machine. */
export interface Input {
  readonly records: number
  readonly keys: number
  readonly partitions: number
  /** Orders are dealt out in turn instead of by key, so that every partition fills the same number of files. */
  readonly even?: boolean
  /** Each order has `details`. */
  readonly nested?: boolean
  readonly compression?: 'zstd'
  /** JSON by default. */
  readonly encoding?: 'avro' | 'protobuf'
}

export const START = Date.UTC(2025, 0, 1)
export const MINUTE = 60_000
/** A million orders in an hour of event time. */
const STEP = 3.6
const COUNTRIES = ['DE', 'FR', 'US', 'JP', 'BR', 'IN', 'GB', 'SE']
const CHANNELS = ['web', 'mobile', 'store']
const TIERS = ['basic', 'silver', 'gold']

const numbered = (prefix: string, number: number) => `${prefix}-${String(number).padStart(7, '0')}`

export const customerAt = (index: number) => ({
  id: numbered('customer', index),
  tier: TIERS[mix(index) % TIERS.length]!,
  since: 2000 + (index % 25),
})

/** About 190 bytes as JSON. One in ten is cancelled. */
export function orderAt(index: number, keys: number) {
  const a = mix(index + 1)
  const b = mix(a)
  const c = mix(b)
  return {
    id: numbered('order', index),
    customer: numbered('customer', a % keys),
    product: numbered('product', b % keys),
    country: COUNTRIES[c % COUNTRIES.length]!,
    channel: CHANNELS[(c >>> 3) % CHANNELS.length]!,
    status: (c >>> 8) % 10 === 0 ? 'cancelled' : 'confirmed',
    quantity: 1 + ((b >>> 20) % 5),
    cents: 100 + ((a >>> 12) % 20_000),
    time: START + Math.floor(index * STEP),
  }
}

const WORDS = [
  'Kaffeemühle',
  'théière',
  'ceramic',
  '急須',
  'stainless',
  'чайник',
  'Größe M',
  'linen',
  'cafetería',
  'oak',
]

/** About 4 KB of nested JSON, with text that is not ASCII. */
function detailsAt(index: number) {
  const words = (seed: number, count: number) =>
    Array.from({ length: count }, (_, at) => WORDS[mix(seed + at) % WORDS.length]!)
  const items = Array.from({ length: 16 }, (_, at) => {
    const seed = mix(index * 16 + at)
    const [title, note] = [words(seed, 4).join(' '), words(seed + 4, 11).join(' ')]
    return { sku: numbered('sku', seed % 1e6), title, note, price: (seed % 10_000) / 100, tags: words(seed + 15, 3) }
  })
  return { address: { name: 'Zoë Müller', street: `${index % 300} Rue de l'Église`, city: 'São Paulo' }, items }
}

export type Order = ReturnType<typeof orderAt>

/** Keyed input ends with one later order in each partition, which closes every window before it. */
export function* ordersOf({ records, keys, partitions, even, nested }: Input): Generator<Order> {
  for (let index = 0; index < records; index++)
    yield nested ? Object.assign(orderAt(index, keys), { details: detailsAt(index) }) : orderAt(index, keys)
  if (even || nested) return
  const time = orderAt(records, keys).time + 2 * MINUTE
  const closed = new Set<number>()
  for (let index = 0; index < keys && closed.size < partitions; index++) {
    const { id: customer } = customerAt(index)
    const partition = partitionFor(customer, partitions)
    if (closed.has(partition)) continue
    closed.add(partition)
    yield { ...orderAt(records + index, keys), customer, time }
  }
}
