import { type Bounds, type Fetched, type Headers, LogRecord, type Position } from '@millrace/core'

/** A record before it has an offset. */
export interface Unwritten {
  readonly topic: string
  readonly partition: number
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly timestamp: number
  readonly headers: Headers
}

interface Entry {
  readonly record: LogRecord
  readonly transaction: object
  readonly writtenAt: number
}

/** One partition of a `MemoryCluster`. Markers and aborted records leave gaps in its offsets. */
export class MemoryPartition {
  /** Fetches that wait for the stable offset to move. */
  readonly waiters = new Set<() => void>()
  private entries: Entry[] = []
  private start = 0
  private end = 0
  /** The first offset of each open transaction. */
  private readonly open = new Map<object, number>()
  /** The first offset of each leader epoch. An epoch whose records were all lost begins where the next one does. */
  private epochStarts = [0]

  get epoch(): number {
    return this.epochStarts.length - 1
  }

  get bounds(): Bounds {
    return { start: this.start, stable: Math.max(this.start, Math.min(this.end, ...this.open.values())), end: this.end }
  }

  /** Gives the offset after the record. */
  append(transaction: object, { key, value, timestamp, headers }: Unwritten, now: number): number {
    if (!this.open.has(transaction)) this.open.set(transaction, this.end)
    this.entries.push({ record: LogRecord.of(this.end, timestamp, key, value, headers), transaction, writtenAt: now })
    return ++this.end
  }

  /** Writes the marker that ends a transaction. */
  finish(transaction: object, committed: boolean): void {
    if (!committed) this.entries = this.entries.filter((entry) => entry.transaction !== transaction)
    this.open.delete(transaction)
    this.end++
    this.wake()
  }

  wake(): void {
    for (const waiter of [...this.waiters]) waiter()
  }

  /** A new leader takes over, which has only what lies before `offset`. */
  truncate(offset: number): void {
    this.end = Math.max(this.start, Math.min(this.end, offset))
    this.entries.length = this.indexOf(this.end)
    for (const [transaction, first] of this.open) if (first >= this.end) this.open.delete(transaction)
    this.epochStarts = [...this.epochStarts.map((start) => Math.min(start, this.end)), this.end]
    this.wake()
  }

  diverges({ offset, epoch }: Position): number | undefined {
    if (epoch === undefined) return undefined
    const end = epoch > this.epoch ? 0 : (this.epochStarts[epoch + 1] ?? this.end)
    return end < offset ? end : undefined
  }

  read(from: number, maxBytes: number): Fetched {
    const { stable } = this.bounds
    if (from >= stable) return { records: [], next: from, stable }
    const epoch = this.epochStarts.findLastIndex((start) => start <= from)
    const end = Math.min(stable, this.epochStarts[epoch + 1] ?? stable)
    const records: LogRecord[] = []
    let bytes = 0
    for (let index = this.indexOf(from); index < this.entries.length; index++) {
      const { record } = this.entries[index]!
      if (record.offset >= end) break
      bytes += record.bytes.length + 8
      if (bytes > maxBytes && records.length > 0) return { records, next: record.offset, epoch, stable }
      records.push(record)
    }
    return { records, next: end, epoch, stable }
  }

  offsetAt(timestamp: number): number {
    const { stable } = this.bounds
    return Math.min(stable, this.entries.find(({ record }) => record.timestamp >= timestamp)?.record.offset ?? stable)
  }

  trim(offset: number): void {
    this.start = Math.max(this.start, offset)
    this.entries.splice(0, this.indexOf(this.start))
  }

  /** Keeps each key's last stable record, unless that is a tombstone written at or before `horizon`. */
  compact(horizon: number): void {
    const { stable } = this.bounds
    const seen = new Set<string | undefined>()
    const keeps = ({ record, writtenAt }: Entry) => {
      if (record.offset >= stable) return true
      const key = record.key?.toString('latin1')
      if (seen.has(key)) return false
      seen.add(key)
      return record.valueStart >= 0 || writtenAt > horizon
    }
    this.entries = this.entries.reverse().filter(keeps).reverse()
  }

  private indexOf(offset: number): number {
    let low = 0
    let high = this.entries.length
    while (low < high) {
      const middle = (low + high) >>> 1
      if (this.entries[middle]!.record.offset < offset) low = middle + 1
      else high = middle
    }
    return low
  }
}
