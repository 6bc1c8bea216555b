import { isRetryable, MillraceError, reasonOf, type SinkTask } from '@millrace/core'
import { countRecords } from '../read-object.ts'
import type { Settings } from '../settings.ts'
import type { Adopted } from '../stored.ts'
import type { ListedObject, ObjectStore } from '../stores/port.ts'

/** A task and where it writes. */
export interface Site {
  readonly store: ObjectStore
  /** What stands before a key in messages. */
  readonly base: string
  readonly task: SinkTask
  readonly settings: Settings
}

/** Far more than a connector uploads between two offset commits, and few enough for a checkpoint. */
const MOST_OBJECTS = 2000

export function cannotAdopt(base: string, keys: readonly string[], reason: string, help = ''): MillraceError {
  const more = keys.length > 20 ? ` and ${keys.length - 20} more` : ''
  const names = keys.slice(0, 20).map((key) => base + key)
  return new MillraceError(
    'MR_S3_TAKEOVER',
    `Another writer left objects beyond its committed offset, and which records they hold cannot be told: ${reason}. ` +
      `Move them away, and their records are written again: ${names.join(', ')}${more}.${help}`,
  )
}

/** Finds this partition's objects that start at `offset` or later, and counts their records. */
export async function findUncommitted({ store, base, task, settings }: Site, offset: number): Promise<Adopted[]> {
  const { names, adopt, format, siblings, tombstones } = settings
  const { topic, partition, signal } = task
  const parse = names.parser({ topic, partition })
  const stems = new Map<string, { folder: string; first: number; files: ListedObject[] }>()
  const keys: string[] = []
  for await (const object of store.list(names.prefix + (adopt?.under?.({ topic, partition }) ?? ''), signal)) {
    const parsed = parse(object.key)
    if (!parsed || parsed.offset < offset) continue
    const id = `${parsed.offset}/${parsed.part}/${parsed.folder}`
    if (!stems.has(id)) stems.set(id, { folder: parsed.folder, first: parsed.offset, files: [] })
    stems.get(id)!.files[names.extensions.indexOf(parsed.extension)] = object
    keys.push(object.key)
    if (stems.size > MOST_OBJECTS) throw cannotAdopt(base, keys, `over ${MOST_OBJECTS} start at ${offset} or later`)
  }

  const formats = [format, ...siblings.map((sibling) => sibling.format)]
  const found: Adopted[] = []
  for (const { folder, first, files } of stems.values()) {
    const index = files.findIndex(Boolean)
    const { key, bytes } = files[index]!
    const missing = names.extensions.find((_, at) => !files[at] && !(at === 0 && tombstones === 'siblings'))
    if (missing !== undefined) throw cannotAdopt(base, keys, `${key} has no ${missing} beside it`)
    try {
      const left = bytes && (await countRecords((start) => store.read(key, start, signal), bytes, formats[index]!))
      if (left <= 0) throw new Error('it is empty')
      found.push({ key, folder, first, left, last: first - 1 })
    } catch (error) {
      if (isRetryable(error)) throw error
      throw cannotAdopt(base, keys, `the records of ${key} cannot be counted (${reasonOf(error)})`)
    }
  }
  return found.sort((a, b) => a.first - b.first)
}
