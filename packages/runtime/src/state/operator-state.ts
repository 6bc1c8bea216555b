import {
  badOption,
  encodeValue,
  MillraceError,
  NO_HEADERS,
  type Outbox,
  type Payload,
  type Position,
  reasonOf,
  type Store,
  show,
  type TimerOptions,
  type Timers,
} from '@millrace/core'
import type { OperatorState, RestoreOptions } from '../base/storage.ts'
import { Cache, type Entry } from './cache.ts'
import { type ChangelogCopy, entryPrefix } from './changelog-copy.ts'
import { keyPayload } from './key-bytes.ts'
import { TimerSet, timerKey } from './timer-set.ts'
import { WriteBehind } from './write-behind.ts'

/** Eviction goes a little further than asked, so that it is not needed again after every batch. */
const SHRINK_TO = 0.9

interface Section {
  readonly kind: 'store' | 'timers'
  /** For messages. */
  readonly label: string
  readonly cache: Cache
}

/** An operator's stores and timers, each a cache over its own keys of one local copy. */
export class CachedState implements OperatorState {
  private readonly sections: Section[] = []
  private readonly timerSets: Record<'event' | 'wall', TimerSet[]> = { event: [], wall: [] }
  private readonly behind: WriteBehind

  constructor(
    private readonly local: ChangelogCopy,
    private readonly options: RestoreOptions,
  ) {
    this.behind = new WriteBehind(local)
  }

  store<V>(name: string): Store<V> {
    const { cache, label } = this.find('store', name) ?? this.declare('store', name)
    const text = (key: string) => {
      if (typeof key === 'string') return key
      throw badOption(`${label}: a key`, 'a string', key)
    }
    return {
      get: (key) => cache.get(text(key)) as V | undefined,
      set(key, value) {
        if (value === undefined) throw badValue(label, key, 'undefined is not a value. Store null, or delete the key.')
        cache.set(text(key), value)
      },
      delete: (key) => cache.delete(text(key)),
      range: (from, to, options) =>
        cache.range(text(from), text(to), options?.reverse ?? false) as Iterable<readonly [string, V]>,
    }
  }

  timers(name: string, options: TimerOptions): Timers {
    const twin = this.find('timers', name)
    if (twin) throw new MillraceError('MR_OPTION', `${twin.label} are declared twice. Give each set its own name.`)
    const { cache, label } = this.declare('timers', name)
    const timers = new TimerSet(cache, options, label)
    this.timerSets[options.clock].push(timers)
    return timers
  }

  fire(clock: 'event' | 'wall', upTo: number, limit = Infinity): boolean {
    const sets = clock === 'event' ? this.timerSets.event : this.timerSets.wall
    for (let fired = 0; ; fired++) {
      let due: TimerSet | undefined
      for (const set of sets) if (due ? set.next < due.next : set.next <= upTo) due = set
      if (!due || fired >= limit) return due !== undefined
      due.fireNext()
    }
  }

  nextTimer(clock: 'event' | 'wall'): number {
    let next = Infinity
    for (const set of this.timerSets[clock]) {
      if ((clock === 'wall' || !set.options.housekeeping) && set.next < next) next = set.next
    }
    return next
  }

  lastEventTimer(): number {
    const times = this.timerSets.event.filter((set) => !set.options.housekeeping).map((set) => set.last)
    return Math.max(...times.filter((time) => !Number.isNaN(time)))
  }

  get dirty(): boolean {
    return this.sections.some(({ cache }) => cache.changed.length > 0)
  }

  seal(outbox: Outbox): (written: readonly Position[]) => void {
    const { changelog, partition, clock } = this.options
    const now = clock.now()
    const sealed = this.sections.map((section) => {
      const { cache } = section
      const entries = cache.seal()
      const values = entries.map((entry) => {
        if (entry.value === undefined && !entry.stored) return undefined
        entry.stored = entry.value !== undefined
        const key = keyPayload(cache.prefix + entry.key)
        const value = entry.stored ? this.encode(section, entry, key) : null
        outbox.append(changelog.name, partition, key, value, now, NO_HEADERS)
        return value
      })
      return { cache, entries, values }
    })
    return (written) => {
      const end = written.find((position) => position.topic === changelog.name && position.partition === partition)
      this.behind.add(sealed, end, now)
    }
  }

  committed(store: string, key: string): unknown {
    this.behind.flush()
    const cache = this.find('store', store)?.cache ?? new Cache(entryPrefix('store', store), this.local.copy)
    const bytes = this.local.copy.get(cache.prefix + key)
    return bytes && cache.decode(bytes)
  }

  *committedRange(store: string, from: string, to: string): Iterable<readonly [string, unknown]> {
    this.behind.flush()
    const { copy } = this.local
    const cache = this.find('store', store)?.cache ?? new Cache(entryPrefix('store', store), copy)
    const { prefix } = cache
    for (let limit = 1; from < to; limit = Math.min(limit * 4, 256)) {
      const page: [string, unknown][] = []
      copy.scan(
        prefix + from,
        prefix + to,
        false,
        (key, bytes) => page.push([key.slice(prefix.length), cache.decode(bytes)]) < limit,
      )
      yield* page
      if (page.length < limit) return
      from = `${page.at(-1)![0]}\0`
    }
  }

  get dirtyBytes(): number {
    return this.sections.reduce((sum, { cache }) => sum + cache.pinnedBytes, 0)
  }

  get cacheBytes(): number {
    return this.sections.reduce((sum, { cache }) => sum + cache.bytes, 0)
  }

  get storedBytes(): number {
    return this.local.copy.bytes
  }

  shrink(bytes: number): void {
    if (this.cacheBytes > bytes) this.behind.flush()
    const { cacheBytes, dirtyBytes } = this
    if (cacheBytes <= bytes || cacheBytes === dirtyBytes) return
    const share = (cacheBytes - bytes * SHRINK_TO) / (cacheBytes - dirtyBytes)
    for (const { cache } of this.sections) cache.evict(share * (cache.bytes - cache.pinnedBytes))
  }

  close(): Promise<void> {
    try {
      this.behind.flush()
    } catch {
      // The copy stays where it was, and its next owner reads the rest from the changelog.
    }
    return this.local.close()
  }

  private find(kind: Section['kind'], name: string): Section | undefined {
    const prefix = entryPrefix(kind, name)
    return this.sections.find(({ cache }) => cache.prefix === prefix)
  }

  private declare(kind: Section['kind'], name: string): Section {
    const label = `${this.options.name}, ${kind} ${show(name)}`
    const section = { kind, label, cache: new Cache(entryPrefix(kind, name), this.local.copy) }
    this.sections.push(section)
    return section
  }

  private encode({ kind, label, cache }: Section, entry: Entry, key: Payload): Payload {
    const { name, maxRecordBytes } = this.options.changelog
    let value: Payload
    try {
      value = encodeValue(entry.value)
    } catch (cause) {
      throw badValue(label, entry.key, reasonOf(cause), cause)
    }
    cache.resize(entry, cache.sizes.measured(entry.value, value.length))
    if ((key.length + value.length) * 3 <= maxRecordBytes) return value
    const size = Buffer.byteLength(key) + Buffer.byteLength(value)
    if (size <= maxRecordBytes) return value
    throw badValue(
      label,
      kind === 'timers' ? timerKey(entry.key) : entry.key,
      `the entry takes ${size} bytes, and a record of the changelog "${name}" holds ${maxRecordBytes}. ` +
        "Spread it over several keys, or raise the topic's max.message.bytes.",
    )
  }
}

const badValue = (label: string, key: string, reason: string, cause?: unknown) =>
  new MillraceError('MR_STATE_VALUE', `${label}, key ${show(key)}: ${reason}`, { cause })
