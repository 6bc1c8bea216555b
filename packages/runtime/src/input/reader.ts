import type { LogRecord, Position, TopicPartition } from '@millrace/core'
import type { Env } from '../base/env.ts'
import type { InputStatus } from '../base/status.ts'
import { Page } from './page.ts'
import type { StartingPoint } from './starting-points.ts'

export interface ReaderHooks {
  /** The most that one fetch may bring. */
  maxBytes(): number
  /** Awaited before fetched records are offered. */
  prepare?(records: readonly LogRecord[], reader: Reader): Promise<void> | undefined
  /** Something arrived, or failed. */
  wake(): void
}

/** Reads one partition, one fetch ahead of its consumer. */
export class Reader implements TopicPartition {
  readonly topic: string
  readonly partition: number
  readonly id: string
  /** The next offset to process. */
  position: number
  /** The position in the last commit that was sent, and in the last that is durable. */
  sealed: number
  committed: number
  /** The greatest stable offset heard of. */
  stable: number
  /** The offset after all that has been fetched. */
  fetched: number
  /** For now, it gives no record at or past this offset. */
  limit = Infinity
  private epoch: number | undefined
  private fetchedEpoch: number | undefined
  private readonly pages: Page[] = []
  private fetching = false
  private failure: { readonly error: unknown } | undefined

  constructor(
    private readonly env: Env,
    start: Pick<StartingPoint, 'topic' | 'partition' | 'id' | 'offset' | 'epoch' | 'stable'>,
    private readonly hooks: ReaderHooks,
  ) {
    this.topic = start.topic
    this.partition = start.partition
    this.id = start.id
    this.position = this.sealed = this.committed = this.fetched = start.offset
    this.epoch = this.fetchedEpoch = start.epoch
    this.stable = start.stable
  }

  /** The log has records that are not processed yet. */
  get lags(): boolean {
    return this.position < this.stable
  }

  /** It has records to give, once they have been fetched. */
  get expects(): boolean {
    return this.position < Math.min(this.stable, this.limit)
  }

  /** Whether a record past its position has been fetched. It fetches on, and leaves any failure to `poll`. */
  get hasMore(): boolean {
    const more = this.pages.some((page) => page.front !== undefined)
    if (!more && !this.fetching) void this.fetch()
    return more
  }

  get bytes(): number {
    return this.pages.reduce((sum, page) => sum + page.bytes, 0)
  }

  /** Throws what a fetch met, and fetches if there is room. Called between batches. */
  poll(): void {
    if (this.failure) throw this.failure.error
    this.peek()
    if (!this.fetching && this.pages.length < 2) void this.fetch()
  }

  peek(): LogRecord | undefined {
    for (let page = this.pages[0]; page; page = this.pages[0]) {
      const record = page.front
      if (record && record.offset < this.limit) return record
      if (record || page.next > this.limit) {
        // The epoch of a record that was passed over unseen is not known.
        if (this.limit > this.position) [this.position, this.epoch] = [this.limit, undefined]
        return undefined
      }
      this.position = page.next
      this.epoch = page.epoch
      this.pages.shift()
    }
    return undefined
  }

  /** Passes the record that `peek` gave. */
  skip(record: LogRecord): void {
    this.pages[0]!.pass()
    this.position = record.offset + 1
    this.epoch = this.pages[0]!.epoch
  }

  save(): Position & { readonly id: string } {
    const { topic, partition, id, position: offset, epoch } = this
    return { topic, partition, id, offset, epoch }
  }

  status(): InputStatus {
    const { topic, partition, position, committed } = this
    return { topic, partition, position, committed, end: Math.max(this.stable, position) }
  }

  private async fetch(): Promise<void> {
    const { log, settings, signal } = this.env
    const { topic, partition } = this
    this.fetching = true
    try {
      // A fetch that brings nothing is no reason to wake the task.
      for (let news = false; !news && !signal.aborted; ) {
        const from = { topic, partition, offset: this.fetched, epoch: this.fetchedEpoch }
        const options = { maxBytes: this.hooks.maxBytes(), waitMs: settings.fetchWait, signal }
        const fetched = await log.fetch(from, options)
        const { records, next, stable, epoch } = fetched
        if (records.length > 0) await this.hooks.prepare?.(records, this)
        news = next > from.offset || stable > this.stable
        this.stable = Math.max(this.stable, stable, next)
        if (next <= from.offset) continue
        this.pages.push(new Page(fetched))
        this.fetched = next
        this.fetchedEpoch = epoch
      }
      this.fetching = false
    } catch (error) {
      this.failure = { error }
    }
    this.hooks.wake()
  }
}

/** Two fetches of each input, and the records made of them, take at most about a quarter of a task's share. */
export const fetchBytes = (share: number, inputs: number): number =>
  Math.round(Math.max(Math.min(share / 16, 512 * 1024) / inputs, 16 * 1024))
