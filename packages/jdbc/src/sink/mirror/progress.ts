import type { Row } from '../row.ts'
import { type Facts, factsOf } from './facts.ts'

/**
 * The part of a partition that has been applied beyond its committed position: every row up to the offset `through`,
 * but for those that are `waiting`. After a crash the next owner reads them all again, and applies only the rest.
 */
export interface Progress {
  readonly through: number
  readonly waiting: readonly string[]
}

/** Names a row in its partition, alike in every process. */
export const nameOf = ({ place, ordinal }: Facts) => (ordinal ? `${place}.${ordinal}` : String(place))

/** Follows one pass over a window. */
export class ProgressTracker {
  /** How many rows the pass has been given. */
  given = 0
  /** A record that is no change event has no name by which it could be noted as applied. */
  hasUnnamed = false
  readonly #waiting: Set<string>
  #last = -1

  constructor(private readonly before: Progress | undefined) {
    this.#waiting = new Set(before?.waiting)
  }

  *remaining(rows: Iterable<Row>): Generator<Row> {
    for (const row of rows) {
      const facts = factsOf(row)
      if (!facts) this.hasUnnamed = true
      else {
        this.#last = facts.place
        if (this.before && facts.place <= this.before.through && !this.#waiting.delete(nameOf(facts))) continue
      }
      this.given++
      yield row
    }
  }

  /** The progress after the pass. Undefined once the committed position says it all. */
  after(waiting: Iterable<{ readonly facts: Facts }>): Progress | undefined {
    const through = Math.max(this.#last, this.before?.through ?? -1)
    const own = Array.from(waiting, ({ facts }) => nameOf(facts))
    if (own.length === 0 && through === this.#last) return undefined
    return { through, waiting: [...own, ...this.#waiting] }
  }
}
