import {
  badValue,
  calendarBucket,
  MillraceError,
  type SinkRecord,
  type SinkTask,
  show,
  type WindowBounds,
} from '@millrace/core'
import type { Settings } from '../settings.ts'
import { hiveLevel } from './hive.ts'
import { keyFault } from './key-limits.ts'
import { parsePattern, timeFolders } from './pattern.ts'

const REMEMBERED = 4096
/** A window rolls at this many buckets. */
const MOST_PARTS = 10_000
const YEAR = 366 * 86_400_000

/** Chooses the folders of one task. A folder has no prefix, and no delimiter at its end. */
export class Folders {
  private readonly timeFolder: (time: number) => string
  private readonly levels: readonly ((value: unknown) => string)[]
  private readonly checked = new Map<string, string>()

  constructor(
    private readonly settings: Pick<Settings, 'path' | 'partitionBy' | 'names'>,
    private readonly task: Pick<SinkTask, 'topic' | 'partition' | 'window'>,
  ) {
    const { path, partitionBy } = settings
    const { topic, partition, window } = task
    const pattern = typeof path === 'string' ? path : timeFolders(path ? undefined : window.partitionDuration)
    const twice = partitionBy.find((field) => `/${pattern}`.includes(`/${field}=`))
    if (twice !== undefined) {
      const help = 'Set a path with other names, or rename the field.'
      throw new MillraceError('MR_OPTION', `s3: partitionBy has ${show(twice)}, and so has ${pattern}. ${help}`)
    }
    this.timeFolder = parsePattern(pattern).at({ topic, partition, timezone: window.timezone })
    this.levels = partitionBy.map(hiveLevel)
  }

  /** It throws for a record whose key no store would take, while `onError` can still deal with it. */
  of(record: SinkRecord, time: WindowBounds | undefined): string {
    const { path, names } = this.settings
    const { topic, partition, window } = this.task
    let folder =
      typeof path === 'function'
        ? path(record.value, record, { topic, partition, time, timezone: window.timezone })
        : this.timeFolder(time?.start ?? record.timestamp)
    if (typeof folder !== 'string') throw badValue('What path gives', 'text', folder)
    for (const level of this.levels) folder += (folder && names.folderDelimiter) + level(record.value)
    return this.checked.get(folder) ?? this.check(folder)
  }

  /** The time folder of a bucket, and when it ends: later than the bucket, if `path` is coarser. */
  span({ start, end }: WindowBounds): { folder: string; end: number } {
    const folder = this.timeFolder(start)
    const duration = this.task.window.partitionDuration!
    if (this.timeFolder(end) !== folder) return { folder: this.tidy(folder), end }
    let inside = end
    let step = duration
    for (; step < 2 * YEAR && this.timeFolder(inside + step) === folder; step *= 2) inside += step
    let outside = inside + step
    while (outside - inside > 1) {
      const middle = inside + Math.floor((outside - inside) / 2)
      if (this.timeFolder(middle) === folder) inside = middle
      else outside = middle
    }
    // A bucket that starts in the folder belongs to it whole.
    return { folder: this.tidy(folder), end: calendarBucket(inside, duration, this.task.window.timezone).end }
  }

  private tidy(folder: string): string {
    return this.settings.names.keepEmptyLevels ? folder : folder.split('/').filter(Boolean).join('/')
  }

  private check(given: string): string {
    const { names } = this.settings
    const { topic, partition } = this.task
    const folder = this.tidy(given)
    const stem = names.stem(folder, { topic, partition, offset: Number.MAX_SAFE_INTEGER }, MOST_PARTS)
    for (const extension of names.extensions) {
      const fault = keyFault(stem + extension)
      if (!fault) continue
      const summary = `The key for the record's folder ${fault}.`
      throw new MillraceError('MR_S3_KEY', `The key for the folder ${show(folder)} ${fault}.`, { summary })
    }
    if (this.checked.size >= REMEMBERED) this.checked.clear()
    this.checked.set(given, folder)
    return folder
  }
}
