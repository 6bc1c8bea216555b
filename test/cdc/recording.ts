import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { brotliDecompressSync } from 'node:zlib'
import type { Columns, Source } from './source.ts'

export interface RecordedEvent {
  readonly topic: string
  readonly partition: number
  readonly timestamp: number
  readonly key: string | null
  readonly value: string | null
  readonly headers: [name: string, value: string][]
}

/** What `npm run cdc -- --record` kept of a run of real connectors. */
export interface Recording {
  readonly tables: Record<string, Columns>
  /** The source's rows at the end. */
  readonly rows: Record<string, Record<string, string | null>[]>
  /** By topic, partition and offset. */
  readonly events: RecordedEvent[]
}

export const recordingPath = (name: Source['name']) =>
  fileURLToPath(new URL(`recorded/${name}.json.br`, import.meta.url))

export const readRecording = (name: Source['name']): Recording =>
  JSON.parse(brotliDecompressSync(readFileSync(recordingPath(name))).toString())

/** The events of one connector for one table. */
export const eventsOf = ({ events }: Recording, prefix: string, table: string): RecordedEvent[] =>
  events.filter(({ topic }) => topic.startsWith(`${prefix}.`) && topic.endsWith(`.${table}`))
