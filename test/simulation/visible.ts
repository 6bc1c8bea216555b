import type { LogRecord } from '@millrace/core'
import type { Branch, Row } from './scenario.ts'
import type { World } from './world.ts'

// What a reader of each server would see now.

/** Each partition's committed records, up to its first open transaction. */
export function committed({ cluster }: World, topic: string): (readonly LogRecord[])[] {
  return (cluster.topics.get(topic)?.partitions ?? []).map((partition) => {
    const records: LogRecord[] = []
    // A read ends where the leader changed.
    for (let offset = 0; offset < partition.bounds.stable; ) {
      const fetched = partition.read(offset, Infinity)
      records.push(...fetched.records)
      offset = fetched.next
    }
    return records
  })
}

/** The rows of a branch's sink, in lists that each have an order. */
export function visibleRows(world: World, { name, outlet }: Branch): Row[][] {
  switch (outlet.kind) {
    case 'plain':
      return (world.posted.get(name) ?? []).map((row) => [row])
    case 'iceberg':
      return world.warehouse.rows(name)
    case 'sql':
      return [
        world.database.tables.get(name)!.rows.map((row) => ({ ...(row as unknown as Row), seq: Number(row.seq) })),
      ]
    case 's3': {
      const runs = new Map<string, Row[]>()
      for (const key of [...world.bucket.objects.keys()].filter((key) => key.startsWith(`${name}/`)).sort()) {
        const run = key.slice(0, key.lastIndexOf('+'))
        const lines = String(world.bucket.objects.get(key)!.body).split('\n').slice(0, -1)
        runs.set(run, [...(runs.get(run) ?? []), ...lines.map((line) => JSON.parse(line))])
      }
      return [...runs.values()]
    }
    default:
      return committed(world, name).map((records) => records.map(({ value }) => JSON.parse(String(value))))
  }
}

/** The input records in a topic of late records or dead letters, with the path that threw, if one did. */
export function setAside(world: World, topic: string): { readonly id: string; readonly path: string }[] {
  return committed(world, topic)
    .flat()
    .map(({ value, headers }) => {
      const text = String(value)
      const message = String(headers.find(([name]) => name === 'millrace.error.message')?.[1])
      return { id: text[0] === '!' ? text.slice(1) : JSON.parse(text).id, path: /path\d+/.exec(message)?.[0] ?? '' }
    })
}
