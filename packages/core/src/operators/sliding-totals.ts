// Sums the records of a sliding window when it closes, without going over all of them for each window.
import type { Store } from '../ports/processor.ts'
import type { AnyRecord } from '../record.ts'
import { accumulate, type Fold, type Stamped } from './fold.ts'
import { snapshot } from './snapshot.ts'
import { ordinal } from './store-keys.ts'

/** A record that is kept for the sliding windows that it falls in, by key, time and arrival. */
export interface Member {
  readonly record: AnyRecord
  readonly arrival: number
  /** It came too late for the windows that had closed by this. */
  readonly closedUpTo: number
}

/** The total of a span of time. It holds for every window that ends after `closedUpTo`. */
interface Part {
  readonly total: Stamped | undefined
  readonly closedUpTo: number
  /** One of the records, for a callback that takes one. */
  readonly record: AnyRecord | undefined
}

/** A span with no more records than this is summed from them. */
const FEW = 12
const MOST_REMEMBERED = 50_000

/**
 * Time is halved again and again into spans, and the totals of busy spans are remembered. A window is then a few
 * whole spans and the records at its edges. Only memory holds those totals, and any of them can be summed again.
 */
export class SlidingTotals {
  readonly #parts = new Map<string, Part>()
  readonly #widest: number

  constructor(
    private readonly members: Pick<Store<Member>, 'range'>,
    private readonly fold: Fold,
    private readonly size: number,
    /** Whether the fold's `merge` may be used. */
    private readonly merges: boolean,
  ) {
    this.#widest = 2 ** Math.ceil(Math.log2(size + 1))
  }

  /** The total of the window `[start, start + size]` of the key whose store keys begin with `head`. */
  of(head: string, start: number): Stamped | undefined {
    const end = start + this.size + 1
    const first = Math.floor(start / this.#widest) * this.#widest
    const whole = this.#sumIfFew(head, start, end, end, !this.merges)
    if (whole) return whole.total
    const [earlier, later] = [first, first + this.#widest].map((from) =>
      this.#span(head, from, this.#widest, start, end),
    )
    return this.#join(earlier!, later!).total
  }

  /** A record has been added at a time that a closed window covered. */
  changed(head: string, time: number): void {
    if (this.#parts.size === 0) return
    for (let width = this.#widest; width >= 1; width /= 2)
      this.#parts.delete(`${head}${Math.floor(time / width) * width} ${width}`)
  }

  /** The part of `[from, from + width)` that lies in the window `[start, end)`. Nothing else holds its total. */
  #span(head: string, from: number, width: number, start: number, end: number): Part {
    const [low, high] = [Math.max(from, start), Math.min(from + width, end)]
    if (low >= high) return { total: undefined, closedUpTo: -Infinity, record: undefined }
    const name = high - low === width ? `${head}${from} ${width}` : undefined
    const known = name === undefined ? undefined : this.#parts.get(name)
    if (known && known.closedUpTo < end) return { ...known, total: snapshot(known.total) }

    const half = width / 2
    const few = this.#sumIfFew(head, low, high, end, width === 1)
    const part =
      few ?? this.#join(this.#span(head, from, half, start, end), this.#span(head, from + half, half, start, end))
    if (name !== undefined && part.closedUpTo < end) {
      if (this.#parts.size >= MOST_REMEMBERED) this.#parts.clear()
      this.#parts.set(name, { ...part, total: snapshot(part.total) })
    }
    return part
  }

  #sumIfFew(head: string, from: number, to: number, windowEnd: number, evenIfMany: boolean): Part | undefined {
    const found: Member[] = []
    for (const [, member] of this.members.range(head + ordinal(from), head + ordinal(to))) {
      if (found.push(member) > FEW && !evenIfMany) return undefined
    }
    let total: Stamped | undefined
    let closedUpTo = -Infinity
    for (const member of found) {
      closedUpTo = Math.max(closedUpTo, member.closedUpTo)
      if (member.closedUpTo < windowEnd) total = accumulate(this.fold, total, member.record, true)
    }
    return { total, closedUpTo, record: found.at(-1)?.record }
  }

  #join(earlier: Part, later: Part): Part {
    const [a, b] = [earlier.total, later.total]
    const record = later.record ?? earlier.record
    const total: Stamped | undefined = a && b ? [this.fold.merge!(a[0], b[0], record!), b[1]] : (a ?? b)
    return { total, closedUpTo: Math.max(earlier.closedUpTo, later.closedUpTo), record }
  }
}
