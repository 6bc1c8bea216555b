import type { LogRecord, TopicPartition } from '@millrace/core'
import type { StartingPoint } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import type { InputStatus } from '../status.ts'

interface Page {
  readonly records: readonly LogRecord[]
  readonly next: number
  readonly bytes: number
}

export interface ReaderHooks {
  /** The most that one fetch may bring. */
  maxBytes(): number
  /** Awaited before fetched records are offered. */
  prepare?(records: readonly LogRecord[]): Promise<void> | undefined
  /** Something arrived, or failed. */
  ring(): void
}

/** Reads one partition, one fetch ahead of its consumer. */
export class Reader implements TopicPartition {
  readonly topic: string
  readonly partition: number
  readonly id: string
  /** The next offset to process. */
  position: number
  committed: number
  /** The greatest stable offset heard of. */
  stable: number
  /** The offset after all that has been fetched. */
  fetched: number
  private readonly pages: Page[] = []
  private index = 0
  private fetching = false
  private failure: { readonly error: unknown } | undefined

  constructor(
    private readonly context: Pick<TaskContext, 'app' | 'signal'>,
    start: Pick<StartingPoint, 'topic' | 'partition' | 'id' | 'offset' | 'stable'>,
    private readonly hooks: ReaderHooks,
  ) {
    this.topic = start.topic
    this.partition = start.partition
    this.id = start.id
    this.position = this.committed = this.fetched = start.offset
    this.stable = start.stable
  }

  /** The log has records that are not processed yet. */
  get behind(): boolean {
    return this.position < this.stable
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
      if (this.index < page.records.length) return page.records[this.index]
      this.position = page.next
      this.pages.shift()
      this.index = 0
    }
    return undefined
  }

  /** Passes the record that `peek` gave. */
  skip(record: LogRecord): void {
    this.index++
    this.position = record.offset + 1
  }

  status(): InputStatus {
    const { topic, partition, position, committed } = this
    return { topic, partition, position, committed, end: Math.max(this.stable, position) }
  }

  private async fetch(): Promise<void> {
    const { app, signal } = this.context
    const { topic, partition, fetched: offset } = this
    this.fetching = true
    try {
      const options = { maxBytes: this.hooks.maxBytes(), waitMs: app.host.settings.fetchWait, signal }
      const { records, next, stable } = await app.host.log.fetch({ topic, partition, offset }, options)
      if (records.length > 0) await this.hooks.prepare?.(records)
      if (next > offset) this.pages.push({ records, next, bytes: sizeOf(records) })
      this.fetched = Math.max(next, offset)
      this.stable = Math.max(this.stable, stable, next)
      this.fetching = false
    } catch (error) {
      this.failure = { error }
    }
    this.hooks.ring()
  }
}

const RECORD_OVERHEAD = 100

function sizeOf(records: readonly LogRecord[]): number {
  let bytes = 0
  for (const { keyStart, keyEnd, valueStart, valueEnd } of records) bytes += keyEnd - keyStart + valueEnd - valueStart
  return bytes + records.length * RECORD_OVERHEAD
}

/**
 * Two fetches of each input, and the records made of them, take at most about a quarter of a task's share. The records
 * of larger fetches would wait long enough for the garbage collector to move them twice.
 */
export const fetchBytes = (share: number, inputs: number): number =>
  Math.round(Math.max(Math.min(share / 16, 512 * 1024) / inputs, 16 * 1024))
