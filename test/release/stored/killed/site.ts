import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type LogRecord, type Payload, partitionFor } from '@millrace/core'
import type { Running } from 'millrace'
import { SampleFolder } from '../sample-folder.ts'
import { type Row, upTo } from './input.ts'

export type Partitioner = (key: Payload, partitions: number) => number

const bytesOf = (value: unknown) => (value === null || Buffer.isBuffer(value) ? value : JSON.stringify(value))

/** A sample's folder, as the producers and readers around the app see it. */
export class Site extends SampleFolder {
  partitionsOf(topic: string): Promise<number> {
    return this.withLog(async (log) => (await log.describeTopics([topic])).get(topic)!.partitions)
  }

  /** Writes the rows in one commit. By default they are placed as Kafka's Java client places them. */
  async produce(topic: string, rows: readonly Row[], place: Partitioner = partitionFor): Promise<void> {
    const partitions = await this.partitionsOf(topic)
    await this.append(
      topic,
      rows.map((row) => ({ ...row, value: bytesOf(row.value), partition: place(row.key, partitions) })),
    )
  }

  /** A topic's records, partition by partition. */
  async partitions(topic: string): Promise<LogRecord[][]> {
    return Promise.all(upTo(await this.partitionsOf(topic)).map((partition) => this.read(topic, partition)))
  }

  /** Each key's values, in the order of their writing. */
  async results(topic: string): Promise<Record<string, unknown[]>> {
    const results: Record<string, unknown[]> = {}
    for (const { key, value } of (await this.partitions(topic)).flat()) {
      results[String(key)] = [...(results[String(key)] ?? []), value && JSON.parse(String(value))]
    }
    return results
  }

  /** The table that a topic spells out: each key's last value, unless that is a tombstone. */
  async table(topic: string): Promise<Record<string, unknown>> {
    const last = Object.entries(await this.results(topic)).map(([key, values]) => [key, values.at(-1)])
    return Object.fromEntries(last.filter(([, value]) => value !== null))
  }

  /** The paths of the files in a sink's folder, hidden ones too. */
  files(folder: string): string[] {
    const root = join(this.path, folder)
    return readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name).slice(root.length + 1))
      .sort()
  }

  /** The JSON Lines under a sink's folder, by their `id`. */
  lines(folder: string): { id: number }[] {
    return this.files(folder)
      .flatMap((file) => jsonLinesIn(readFileSync(join(this.path, folder, file))))
      .sort((a, b) => a.id - b.id)
  }
}

export const jsonLinesIn = (bytes: Buffer) =>
  String(bytes)
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

/** What `store` answers for these keys. */
export const stored = (running: Running, table: string, keys: readonly unknown[]) =>
  Promise.all(keys.map((key) => running.store(table).get(key)))
