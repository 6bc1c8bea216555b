import { type SavedStreamTime, savedTime, timeOf } from '../checkpoint/format.ts'

const MOST_AHEAD = 16

/**
 * The greatest timestamp so far in one partition. A timestamp that is ahead of the wall clock would make punctual records
 * late, so it counts only once the wall clock has passed it and the partition has been read to its end.
 */
export class StreamTime {
  #value: number
  /** Ascending. */
  readonly #ahead: number[]

  constructor(saved: SavedStreamTime | undefined) {
    this.#value = timeOf(saved?.time)
    this.#ahead = [...(saved?.ahead ?? [])]
  }

  get value(): number {
    return this.#value
  }

  /** The least timestamp that is waiting for the wall clock, or Infinity. */
  get next(): number {
    return this.#ahead[0] ?? Infinity
  }

  /** Says whether the stream time moved. */
  observe(timestamp: number, now: number): boolean {
    if (timestamp <= this.#value) return false
    if (timestamp > now) {
      this.#remember(timestamp)
      return false
    }
    this.#value = timestamp
    return true
  }

  /** Lets the timestamps count that are no later than `time`. Says whether the stream time moved. */
  release(time: number): boolean {
    const before = this.#value
    while (this.#ahead.length > 0 && this.next <= time) this.#value = Math.max(this.#value, this.#ahead.shift()!)
    return this.#value > before
  }

  save(): SavedStreamTime {
    return { time: savedTime(this.#value), ahead: this.#ahead.length > 0 ? [...this.#ahead] : undefined }
  }

  /** Past the limit, the one that is nearest to its successor goes, so the greatest always stays. */
  #remember(timestamp: number): void {
    const ahead = this.#ahead
    while (this.next <= this.#value) ahead.shift()
    const place = ahead.findLastIndex((other) => other <= timestamp)
    if (ahead[place] === timestamp) return
    ahead.splice(place + 1, 0, timestamp)
    if (ahead.length <= MOST_AHEAD) return
    let nearest = 0
    for (let at = 1; at < MOST_AHEAD; at++)
      if (ahead[at + 1]! - ahead[at]! < ahead[nearest + 1]! - ahead[nearest]!) nearest = at
    ahead.splice(nearest, 1)
  }
}
