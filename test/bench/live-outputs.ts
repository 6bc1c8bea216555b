import { Digest } from './digest.ts'
import { addTransformed } from './expected.ts'
import type { Order } from './orders.ts'

/** Follows what a live job was sent and what it has written. Times are event times, from `from` up to `to`. */
export interface LiveOutput {
  readonly rows: number
  sent(order: Order): void
  /** Gives the row's event time, and the earliest moment at which it could have been written. */
  got(key: string, row: never): { time: number; due: number }
  complete(from: number, to: number): boolean
  /** Throws unless the rows are right. Gives the share of the records that they account for. */
  check(from: number, to: number, mayDrop?: boolean): number
}

/** It judges every order, whatever its time, so the feed must have ended. */
export class TransformedOrders implements LiveOutput {
  readonly #expected = new Digest()
  readonly #got = new Digest()

  get rows(): number {
    return this.#got.rows
  }

  sent(order: Order): void {
    addTransformed(this.#expected, order)
  }

  got(key: string, row: Order) {
    this.#got.add(key, row)
    return { time: row.time, due: row.time }
  }

  complete(): boolean {
    return this.#got.rows >= this.#expected.rows
  }

  check(): number {
    this.#got.mustEqual(this.#expected)
    return 1
  }
}

interface Total {
  readonly start: number
  readonly count: number
  readonly cents: number
}

export class WindowTotals implements LiveOutput {
  rows = 0
  readonly #windows = new Map<string, { expected: Total; readonly got: Total[] }>()

  constructor(
    private readonly sizeMs: number,
    private readonly graceMs: number,
  ) {}

  sent({ product, cents, time }: Order): void {
    const window = this.#window(product, time - (time % this.sizeMs))
    const { expected } = window
    window.expected = { ...expected, count: expected.count + 1, cents: expected.cents + cents }
  }

  got(key: string, row: Total) {
    this.rows++
    this.#window(key, row.start).got.push(row)
    return { time: row.start, due: row.start + this.sizeMs + this.graceMs }
  }

  complete(from: number, to: number): boolean {
    return this.#between(from, to).every(({ got }) => got.length > 0)
  }

  check(from: number, to: number, mayDrop = false): number {
    let [counted, sent] = [0, 0]
    for (const { expected, got } of this.#between(from, to)) {
      const { count = 0, cents = 0 } = got[0] ?? {}
      const right = count === expected.count ? cents === expected.cents : mayDrop && count < expected.count
      if (!right || got.length > 1)
        throw new Error(`A window has ${JSON.stringify(got)}, not ${JSON.stringify(expected)}.`)
      counted += count
      sent += expected.count
    }
    return counted / sent
  }

  #window(key: string, start: number) {
    const window = this.#windows.get(`${start} ${key}`) ?? { expected: { start, count: 0, cents: 0 }, got: [] }
    this.#windows.set(`${start} ${key}`, window)
    return window
  }

  #between(from: number, to: number) {
    return [...this.#windows.values()].filter(({ expected: { start } }) => start >= from && start < to)
  }
}
