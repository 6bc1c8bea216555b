// Keys of different types are sent to different partitions, so a join may have none of the other side's at hand to compare
// with. It then takes one from another partition: of the topics that bring that side in, or, since an internal topic is
// trimmed once it has been processed, of the table's changelog.
import {
  type Entry,
  isInternal,
  keyOf,
  type Layout,
  type Log,
  type LogRecord,
  loadParts,
  type NodeOf,
  partitionsIn,
  partReader,
  ROWS,
  type TopicPartition,
} from '@millrace/core'
import type { Fitted } from '../base/env.ts'
import { coalesce } from '../base/waiting.ts'
import { openEnvelope } from '../repartition/envelope.ts'
import { entriesInto } from '../repartition/lineage.ts'
import { entryPrefix } from '../state/changelog-copy.ts'
import { readKey } from '../state/key-bytes.ts'
import { firstFound } from './first-found.ts'

const ROW_PREFIX = entryPrefix('store', ROWS)

/** A partition, and how to get keys from its records. A record with no key that can be read gives null. */
interface Place extends TopicPartition {
  keysOf(records: readonly LogRecord[], place: TopicPartition): unknown[] | Promise<unknown[]>
}

function keysOfEntry(entry: Entry): Place['keysOf'] {
  if (isInternal(entry) || entry.kind !== 'topics')
    return (records, place) => records.map((raw) => openEnvelope(raw, place)?.record.key)
  return async (records, { topic }) => {
    await loadParts(entry.key, records, { topic, part: 'key' })
    const read = partReader(entry.key, { topic, part: 'key' })
    return records.map((raw) => {
      try {
        return read(raw)
      } catch {
        // The task that reads this partition hands it to onError.
        return null
      }
    })
  }
}

const keysOfRows: Place['keysOf'] = (records) =>
  records.map(({ bytes, keyStart, keyEnd }) => {
    const key = readKey(bytes, keyStart, keyEnd)
    return key.startsWith(ROW_PREFIX) ? keyOf(key.slice(ROW_PREFIX.length)) : null
  })

/** One key of one side of a join, from any partition. */
export class KeySample {
  /** Null until one is known. */
  key: unknown = null
  /** Where the partitions ended when they last had no key. */
  private searched = ''

  constructor(
    private readonly log: Log,
    private readonly places: readonly Place[],
  ) {}

  /** Looks among all that was written before the call. */
  readonly find = coalesce(async () => {
    const { log, places } = this
    if (this.key !== null || places.length === 0) return
    const ends = String(await log.recentEnds(places))
    if (ends === this.searched) return
    const bounds = await log.bounds(places)
    for (const [index, place] of places.entries()) {
      const key = await firstFound(log, place, bounds[index]!, async (records) =>
        (await place.keysOf(records, place)).find((each) => each !== null && each !== undefined),
      )
      this.key ??= key ?? null
      if (this.key !== null) return
    }
    this.searched = ends
  })
}

/** The tasks of a process share their samples. */
const samples = new WeakMap<Layout, Map<string, KeySample>>()

export function keySampleOf(log: Log, { layout, topics }: Fitted, join: NodeOf<'state'>, input: number): KeySample {
  const known = samples.get(layout) ?? new Map<string, KeySample>()
  samples.set(layout, known)
  const id = `${join.id} ${input}`
  if (known.has(id)) return known.get(id)!
  const places = entriesInto(layout, join, input).flatMap((entry) =>
    layout
      .topicsOf(entry)
      .flatMap(partitionsIn)
      .map((place) => ({ ...place, keysOf: keysOfEntry(entry) })),
  )
  const { node: from } = join.inputs[input]!
  const changelog = from.kind === 'state' && from.row ? topics.get(layout.changelogOf(from) ?? '') : undefined
  if (changelog) places.push(...partitionsIn(changelog).map((place) => ({ ...place, keysOf: keysOfRows })))
  known.set(id, new KeySample(log, places))
  return known.get(id)!
}
