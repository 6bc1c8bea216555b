import { hasCode, type LogRecord, MillraceError, type Position } from '@millrace/core'
import pLimit from 'p-limit'
import type { RestoreOptions, StandbyCopy } from '../base/storage.ts'
import { readKey } from './key-bytes.ts'
import type { Change, CopyHeader, LocalCopy, OpenCopy } from './local-copy.ts'
import { deleteRetention, openUsableCopy } from './open-copy.ts'

const KEY_FORMAT = '1'
const FETCH_BYTES = 1 << 20
const RESTORE_WAIT = 500
const STANDBY_WAIT = 30_000
/** A restoration of more offsets than this waits for one of a few turns, since each holds `WRITE_BYTES` of memory. */
const LONG_RESTORE = 5000
const turns = pLimit(4)
/** Restoration writes this much at a time. Each write copies the pages that it touches, so larger is cheaper. */
const WRITE_BYTES = 8 << 20
const CHANGE_BYTES = 200
/** A rebuild is given at least this long, or a short `delete.retention.ms` would have it start over for ever. */
const REBUILD_TIME = 3_600_000
/** LMDB keeps a transaction's pages in a sorted array, so touching many of them at once costs quadratic time. */
const CHANGES_PER_WRITE = 2048
const SPLIT_ABOVE = 8 * CHANGES_PER_WRITE

/** What the keys of one store or set of timers start with, in the changelog and the copy. None starts another. */
export const entryPrefix = (kind: 'store' | 'timers', name: string): string =>
  KEY_FORMAT + kind[0] + JSON.stringify(name)

/** The local copy of one changelog partition, held by one task. */
export class ChangelogCopy implements StandbyCopy {
  private closing: Promise<void> | undefined
  /** Later changes on top of a write that failed would make a copy with a hole in it. */
  private failure: unknown

  private constructor(
    readonly copy: LocalCopy,
    private header: CopyHeader,
    private readonly options: RestoreOptions,
  ) {}

  /** Takes the copy over, as it is. */
  static async open(open: OpenCopy, options: RestoreOptions): Promise<ChangelogCopy> {
    const { log, clock, changelog, partition, signal } = options
    signal.throwIfAborted()
    const [copy, header] = await openUsableCopy(open, { log, clock, topic: changelog, partition })
    return new ChangelogCopy(copy, header, options)
  }

  /** Takes the copy over, and brings it up to the changelog's end. */
  static async restore(open: OpenCopy, options: RestoreOptions): Promise<ChangelogCopy> {
    const local = await ChangelogCopy.open(open, options)
    try {
      await local.catchUp()
      return local
    } catch (error) {
      await local.close()
      throw error
    }
  }

  async follow(caughtUp: () => void): Promise<void> {
    const { clock, changelog, signal } = this.options
    try {
      // What was written during a long restoration would be left for the task's pause, so it reads on while it gains.
      for (let before = Infinity, read = await this.catchUp(); read > LONG_RESTORE && read < before; )
        [before, read] = [read, await this.catchUp()]
      for (let currentAt = this.header.currentAt; !signal.aborted; ) {
        caughtUp()
        const askedAt = clock.now()
        const { changes, end, stable } = await this.read(
          this.position!,
          STANDBY_WAIT,
          currentAt + deleteRetention(changelog),
        )
        if (end.offset >= stable) currentAt = askedAt
        if (end.offset > this.position!.offset) this.apply(changes, end, currentAt)
      }
    } catch (error) {
      if (!hasCode(error, 'MR_FENCED')) throw error
    }
  }

  /** Without an end or a time, the copy keeps the one that it has. */
  apply(changes: readonly Change[], end: Position | undefined, currentAt?: number): void {
    if (changes.length <= SPLIT_ABOVE) {
      this.write(changes, end, currentAt)
      return
    }
    // The offset moves last. After a crash in between, the next restoration applies all of them again.
    const sorted = changes.toSorted((a, b) => (a[0] < b[0] ? -1 : Number(a[0] > b[0])))
    for (let at = 0; at < sorted.length; at += CHANGES_PER_WRITE) this.write(sorted.slice(at, at + CHANGES_PER_WRITE))
    this.write([], end, currentAt)
  }

  close(): Promise<void> {
    this.closing ??= this.copy.close()
    return this.closing
  }

  private write(changes: readonly Change[], end?: Position, currentAt?: number): void {
    if (this.closing) return
    if (this.failure) throw this.failure
    const { name, partition } = this.options
    const { header } = this
    try {
      this.header = this.copy.write(changes, (found) => {
        // Not the epoch alone: lmdb can undo a commit that is made while another process opens the file.
        if (found?.epoch !== header.epoch || found.offsets[partition] !== header.offsets[partition]) {
          const reason = `Another task has taken over the local state of ${name}, partition ${partition}.`
          throw new MillraceError('MR_FENCED', reason, { retryable: true })
        }
        const moved = end && { offsets: { [partition]: end.offset }, leaderEpochs: { [partition]: end.epoch } }
        return { ...header, ...moved, currentAt: currentAt ?? header.currentAt }
      })!
    } catch (error) {
      this.failure = error
      throw error
    }
  }

  /** Undefined for a copy that has not begun. */
  private get position(): Position | undefined {
    const { changelog, partition } = this.options
    const offset = this.header.offsets[partition]
    return offset === undefined
      ? undefined
      : { topic: changelog.name, partition, offset, epoch: this.header.leaderEpochs?.[partition] }
  }

  /** Reads to the changelog's present end, and says how many offsets that was. */
  private async catchUp(): Promise<number> {
    const { log, clock, name, changelog, partition } = this.options
    const place = { topic: changelog.name, partition }
    const startedAt = clock.now()
    // The end, not the stable offset: committed records may lie behind another writer's open transaction.
    const { start, end } = (await log.bounds([place]))[0]!
    const retention = deleteRetention(changelog)
    const deadline = this.position ? this.header.currentAt + retention : startedAt + Math.max(retention, REBUILD_TIME)
    if (!this.position && start > 0) {
      const reason = `the changelog of "${name}" has lost all before this offset, so state restored from it would be wrong. Give the topic cleanup.policy=compact, and run millrace rebuild for "${name}".`
      throw new MillraceError('MR_CHANGELOG_LOST', reason, { origin: { ...place, offset: start } })
    }
    // A copy with entries always has an offset, so that its age is checked.
    if (!this.position) this.write([], { ...place, offset: 0 })
    const restore = () => this.readTo(end, deadline, startedAt)
    const lag = end - this.position!.offset
    await (lag > LONG_RESTORE ? turns(restore) : restore())
    return lag
  }

  private async readTo(end: number, deadline: number, startedAt: number): Promise<void> {
    const { clock, progress } = this.options
    let position = this.position!
    const first = position.offset
    let changes: Change[] = []
    let bytes = 0
    progress(0, end - first)
    while (position.offset < end) {
      const read = await this.read(position, RESTORE_WAIT, deadline)
      for (const change of read.changes) changes.push(change)
      bytes += read.bytes
      position = read.end
      if (bytes >= WRITE_BYTES) {
        this.apply(changes, position)
        changes = []
        bytes = 0
        await clock.yield()
      }
      progress(Math.min(position.offset, end) - first, end - first)
    }
    this.apply(changes, position, startedAt)
  }

  /** `deadline` is when deletes that the copy has not seen may leave the changelog. */
  private async read(from: Position, waitMs: number, deadline: number) {
    const { log, clock, signal, name } = this.options
    signal.throwIfAborted()
    const { records, next, epoch, stable } = await log.fetch(from, { maxBytes: FETCH_BYTES, waitMs, signal })
    signal.throwIfAborted()
    // The copy was young enough when it was opened, but the process may have been frozen since.
    if (next > from.offset && clock.now() > deadline) {
      const reason = `The restoration of ${name} took so long that deletes may have left its changelog. It starts over.`
      throw new MillraceError('MR_STATE_DAMAGED', reason, { retryable: true })
    }
    let bytes = 0
    const changes = records.map((record): Change => {
      bytes += CHANGE_BYTES + record.keyEnd - record.keyStart + record.valueEnd - record.valueStart
      return [this.keyOf(record), record.value]
    })
    return { changes, bytes, stable, end: { ...from, offset: next, epoch } }
  }

  private keyOf({ bytes, keyStart, keyEnd, offset }: LogRecord): string {
    const key = keyStart < 0 ? '' : readKey(bytes, keyStart, keyEnd)
    if (key[0] === KEY_FORMAT && key[2] === '"') return key
    const origin = { topic: this.options.changelog.name, partition: this.options.partition, offset }
    if (/^[2-9][a-z]"/.test(key)) {
      const reason = `This changelog has format ${key[0]}, and this version of millrace reads format ${KEY_FORMAT}. Upgrade millrace.`
      throw new MillraceError('MR_FORMAT_VERSION', reason, { origin })
    }
    const reason = 'This changelog record was not written by millrace. Only millrace may write to its internal topics.'
    throw new MillraceError('MR_DECODE', reason, { origin })
  }
}
