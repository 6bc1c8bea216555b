import { isRetryable, type ResetPosition } from '@millrace/core'
import { countRecords } from './read-object.ts'
import type { Settings } from './settings.ts'
import type { ListedObject } from './stores/port.ts'
import type { Target } from './target.ts'

const MOST = 10

/** Names some objects that hold records at or after `from`, or may do so. */
export async function collisions(
  target: Target,
  { names, format }: Settings,
  from: readonly ResetPosition[],
): Promise<string[]> {
  const store = await target.open()
  const partitions = from.map((position) => ({ ...position, parse: names.parser(position) }))
  const latestBefore = new Map<(typeof partitions)[number], ListedObject & { first: number }>()
  const found: string[] = []
  for await (const object of store.list(target.prefix)) {
    for (const partition of partitions) {
      const parsed = partition.parse(object.key)
      if (!parsed) continue
      if (parsed.offset >= partition.offset) found.push(target.base + object.key)
      else if (parsed.extension === names.extensions[0] && parsed.offset > (latestBefore.get(partition)?.first ?? -1)) {
        latestBefore.set(partition, { ...object, first: parsed.offset })
      }
    }
    if (found.length >= MOST) return found
  }
  // A key names only the first record. A count does not give the last, since other folders and gaps take offsets too.
  for (const [{ offset, windowStart }, { key, bytes, first }] of latestBefore) {
    if (first >= windowStart) {
      found.push(`${target.base}${key} and the objects before it, whose names do not show where they end`)
      continue
    }
    // Another writer's object is not bound by our windows.
    const count = await countRecords((start) => store.read(key, start), bytes, format).catch((error) => {
      if (isRetryable(error)) throw error
      return 1
    })
    if (first + count > offset) found.push(target.base + key)
  }
  return found
}
