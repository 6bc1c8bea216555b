import { type Row, type RowCache, snapshot } from '@millrace/core'

const DEEPEST = 32

/** About the heap that an entry takes. */
const sizeOf = (id: string, row: Buffer) => 50 + id.length + 3 * row.length

/** Whether `snapshot` leaves nothing in common between it and its copy. */
function isCopyable(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'function'
  const prototype = Object.getPrototypeOf(value)
  if (prototype !== Object.prototype && prototype !== Array.prototype) return prototype === Date.prototype
  return depth < DEEPEST && Object.values(value).every((item) => isCopyable(item, depth + 1))
}

interface Decoded {
  readonly row: Buffer
  readonly value: unknown
}

/**
 * The values of those rows of one table that joins have looked up, so that a serde runs once for a row and not for each
 * record. Callbacks may change a value in place, so each gets a copy.
 *
 * It stands before the table's store, and its `RowCache` knows only the row that `row` gave last. So a lookup that it can
 * answer costs one probe of one map.
 */
export class DecodedRows implements RowCache {
  bytes = 0
  private limit = 0
  /** How many rows have found no room since it was last emptied. */
  private refused = 0
  private readonly entries = new Map<string, Decoded>()
  private lastId = ''
  private lastRow: Row | undefined
  private lastValue: unknown

  constructor(private readonly stored: (id: string) => Row | undefined) {}

  /** The present row of a `keyId`. */
  row(id: string): Row | undefined {
    const entry = this.entries.get(id)
    this.lastId = id
    this.lastRow = entry === undefined ? this.stored(id) : entry.row
    this.lastValue = entry?.value
    return this.lastRow
  }

  has(row: Row | null | undefined): boolean {
    return row === this.lastRow && this.lastValue !== undefined
  }

  copy(): unknown {
    return snapshot(this.lastValue)
  }

  add(row: Buffer, value: unknown): void {
    if (row !== this.lastRow) return
    if (this.bytes + sizeOf(this.lastId, row) > this.limit) {
      // What it holds may be out of use.
      if (this.bytes > 0 && ++this.refused > 4 * this.entries.size) this.clear()
    } else if (isCopyable(value, 0)) {
      this.lastValue = snapshot(value)
      this.entries.set(this.lastId, { row, value: this.lastValue })
      this.bytes += sizeOf(this.lastId, row)
    }
  }

  /** The row of a `keyId` is about to change. */
  forget(id: string): void {
    const entry = this.entries.get(id)
    this.lastRow = this.lastValue = undefined
    if (!entry) return
    this.entries.delete(id)
    this.bytes -= sizeOf(id, entry.row)
  }

  /** It may take this much from now on. It fills only most of that, so that a limit which wavers does not empty it. */
  fit(bytes: number): void {
    this.limit = bytes * 0.9
    if (this.bytes > Math.max(bytes, 0)) this.clear()
  }

  private clear(): void {
    this.entries.clear()
    this.bytes = this.refused = 0
  }
}
