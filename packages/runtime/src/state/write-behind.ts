import type { Payload, Position } from '@millrace/core'
import type { Cache, Entry } from './cache.ts'
import type { ChangelogCopy } from './changelog-copy.ts'
import type { Change } from './local-copy.ts'

const MOST_COMMITS = 8
const MOST_ENTRIES = 12_000

/** One cache's part of a commit. A value is null for a delete, and undefined where the changelog needed no record. */
export interface Sealed {
  readonly cache: Cache
  readonly entries: readonly Entry[]
  readonly values: readonly (Payload | null | undefined)[]
}

/**
 * Brings committed changes to the local copy, several commits at a time. A key that changes in each is then written
 * once, one that comes and goes not at all, and many tasks with little to do share out the cost of a write. Waiting
 * entries stay pinned in their cache, and after a crash the copy gets them from the changelog.
 */
export class WriteBehind {
  private readonly waiting = new Map<Cache, Entry[]>()
  private count = 0
  private commits = 0
  private last: { readonly end: Position | undefined; readonly at: number } | undefined

  constructor(private readonly local: ChangelogCopy) {}

  /** `end` is the changelog's end after this commit, which was sealed at the time `at`. */
  add(parts: readonly Sealed[], end: Position | undefined, at: number): void {
    let size = 0
    for (const { cache, entries, values } of parts) {
      const waiting = this.waiting.get(cache) ?? []
      this.waiting.set(cache, waiting)
      for (let index = 0; index < entries.length; index++) {
        const entry = entries[index]!
        const value = values[index]
        if (value === undefined || entry.unwritten !== undefined) cache.settle(entry)
        else {
          waiting.push(entry)
          this.count++
        }
        if (value === undefined) continue
        entry.unwritten = value
        size++
      }
    }
    if (size > 0) this.last = { end: end ?? this.last?.end, at }
    if (++this.commits >= MOST_COMMITS || this.count >= MOST_ENTRIES) this.flush()
  }

  flush(): void {
    if (!this.last) return
    const changes: Change[] = []
    for (const [{ prefix }, entries] of this.waiting) {
      for (const { key, unwritten, copied } of entries) {
        if (unwritten !== null || copied) changes.push([prefix + key, unwritten as Payload | null])
      }
    }
    this.local.apply(changes, this.last.end, this.last.at)
    for (const [cache, entries] of this.waiting) {
      for (const entry of entries) {
        entry.copied = entry.unwritten !== null
        entry.unwritten = undefined
        cache.settle(entry)
      }
    }
    this.waiting.clear()
    this.count = this.commits = 0
    this.last = undefined
  }
}
