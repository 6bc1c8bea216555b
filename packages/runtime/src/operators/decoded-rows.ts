import { type RowCache, snapshot } from '@millrace/core'

/** The heap that a decoded value takes for each byte of its row, which the cache holds too. */
const BYTES_FACTOR = 3
const DEEPEST = 32

/** Whether `snapshot` leaves nothing in common between it and its copy. */
function isCopyable(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'function'
  const prototype = Object.getPrototypeOf(value)
  if (prototype !== Object.prototype && prototype !== Array.prototype) return prototype === Date.prototype
  return depth < DEEPEST && Object.values(value).every((item) => isCopyable(item, depth + 1))
}

/**
 * The values of the rows that a task's joins have looked up, so that a serde runs once for a row and not for each record.
 * A row's bytes never change, so the cache knows it by its identity. Callbacks may change a value in place, so each gets a copy.
 */
export class DecodedRows implements RowCache {
  bytes = 0
  private limit = 0
  /** How many rows have found no room since it was last emptied. */
  private refused = 0
  private readonly values = new Map<Buffer, unknown>()

  get(row: Buffer): unknown {
    return snapshot(this.values.get(row))
  }

  add(row: Buffer, value: unknown): void {
    const bytes = row.length * BYTES_FACTOR
    if (this.bytes + bytes > this.limit) {
      // What it holds may have been replaced, or be out of use.
      if (this.bytes > 0 && ++this.refused > 4 * this.values.size) this.clear()
    } else if (isCopyable(value, 0)) {
      this.values.set(row, snapshot(value))
      this.bytes += bytes
    }
  }

  /** It may take this much from now on. It fills only most of that, so that a limit which wavers does not empty it. */
  fit(bytes: number): void {
    this.limit = bytes * 0.9
    if (this.bytes > Math.max(bytes, 0)) this.clear()
  }

  private clear(): void {
    this.values.clear()
    this.bytes = this.refused = 0
  }
}
