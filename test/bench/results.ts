import type { Figures } from './backlog-run.ts'
import type { Case, Group } from './cases.ts'
import type { Peer } from './peers.ts'

/** The samples of all launches of one case, or why it has none. */
export interface Result extends Case {
  readonly figures: Figures
  readonly failure?: string
}

export interface Results {
  readonly size: number
  readonly machine: string
  readonly runs: Result[]
}

/** NaN if there are none. */
export function median(samples: readonly number[] = []): number {
  const sorted = samples.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
}

export const samplesOf = ({ runs }: Results, group: Group, peer: Peer, figure: keyof Figures): number[] =>
  runs.find((run) => run.group === group && run.peer === peer)?.figures[figure] ?? []

export const TITLES: Record<Group, string> = {
  transform: 'JSON transform',
  window: 'Windowed aggregate',
  join: 'Stream-table join',
  repartition: 'Aggregate through a repartition',
  nested: 'Transform of nested events',
  zstd: 'Transform of zstd batches',
  'large-state': 'Join with state larger than memory',
  nexmark: 'Nexmark',
  'hot-key': 'Hot key in a sliding window',
  startup: 'Launch to first output',
  latency: 'Latency',
  jsonl: 'To S3 as JSON Lines',
  parquet: 'To S3 as Parquet',
  avro: 'To S3 as Avro',
  iceberg: 'To an Iceberg table',
  postgres: 'To PostgreSQL',
  'from-avro': 'Avro to Parquet',
  'from-protobuf': 'Protobuf to Parquet',
  idle: 'Idle',
  scaling: 'Scaling',
  'transform-4': 'Transform on 4 partitions',
  'transform-64': 'Transform on 64 partitions',
  'transform-256': 'Transform on 256 partitions',
  'transform-1024': 'Transform on 1,024 partitions',
  'window-64': 'Window on 64 partitions',
  'window-256': 'Window on 256 partitions',
  'round-trip': 'Transform at a 20 ms round trip',
  'idle-300': 'Idle on 300 topics',
}
