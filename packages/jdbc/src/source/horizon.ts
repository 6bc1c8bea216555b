// How far a source may read without passing a row that is still on its way. This file does no I/O.
// Times are microseconds since 1970, and a row's place is its id or its time.
import type { Activity, ZoneOffsets } from './activity/activity.ts'

const SECOND = 1_000_000n
const HOUR = 3600n * SECOND

/** With no `delay`, the time that an application may take from reading its clock to starting its transaction. */
export const DEFAULT_MARGIN = 1000

const MOST_SIGHTINGS = 1000

/** No zone is further behind UTC. */
const WESTERNMOST = -12n * HOUR

/** What the source reads by. `tick` is the least difference between two times that the column can hold. */
export type Scale =
  | { readonly kind: 'id' }
  /** Times in a known zone, with that zone's offset from UTC at any time. */
  | { readonly kind: 'time'; readonly tick: bigint; offsetAt(time: bigint): bigint }
  /** Clock readings in the writers' zone, which may be UTC, the server's (`zone`) or any other. */
  | { readonly kind: 'reading'; readonly tick: bigint; readonly zone: ZoneOffsets }

export interface Observation extends Pick<Activity, 'now' | 'open'> {
  readonly scale: Scale
  /** The highest committed id or reading, asked for before `now`. */
  readonly highest?: bigint | undefined
}

const least = (a: bigint, b: bigint) => (a < b ? a : b)
const greatest = (a: bigint, b: bigint) => (a > b ? a : b)
const micros = (seconds: number) => BigInt(seconds) * SECOND
const NEVER = -(2n ** 64n)

/** The latest reading that is not in the future. While daylight saving ends, it is that of the clock after the change. */
export const presentReading = (now: bigint, [before, present, after]: ZoneOffsets): bigint =>
  now + micros(before > after ? after : Math.max(0, present))

export class Horizon {
  /** Rows before this place are safe to read. */
  #limit = NEVER
  /** Rows up to this place must be read before the source has caught up. */
  #target: bigint | undefined
  #byId = false
  #now = NEVER
  /** All work that began before this time has ended. */
  #settled = NEVER
  #starts = new Map<string, bigint>()
  /** When each highest place was first seen, in rising order. */
  readonly #sightings: { readonly time: bigint; readonly highest: bigint }[] = []
  readonly #delay: bigint | undefined

  /** `delay` is in milliseconds. */
  constructor(delay: number | undefined) {
    this.#delay = delay === undefined ? undefined : BigInt(Math.ceil(delay)) * 1000n
  }

  observe({ now, open, scale, highest }: Observation): void {
    this.#settle(now, open)
    if (highest !== undefined && highest > (this.#sightings.at(-1)?.highest ?? NEVER)) {
      if (this.#sightings.length === MOST_SIGHTINGS) this.#sightings.pop()
      this.#sightings.push({ time: this.#now, highest })
    }
    this.#byId = scale.kind === 'id'
    const delay = this.#delay ?? 0n
    if (scale.kind === 'id') {
      this.#limit = this.#passSightings(this.#settled - delay)
      this.#target ??= highest ?? NEVER
      return
    }
    const { tick } = scale
    const margin = BigInt(DEFAULT_MARGIN) * 1000n
    const until = this.#settled - (this.#delay ?? margin)
    const wholeTicks = (time: bigint) => (time / tick) * tick
    if (scale.kind === 'time') {
      // The two passes of a repeated hour look alike, so each row in it waits for the second.
      const setBack = until > NEVER ? scale.offsetAt(until - HOUR) - scale.offsetAt(until + HOUR) : 0n
      this.#limit = wholeTicks(until - greatest(0n, setBack))
      this.#target ??= now - delay
      return
    }
    // A reading is safe once it is old in every zone, or once it has been in sight for the whole delay. Under a long
    // delay it is enough that it has been in sight for the margin, and is old both in UTC and in the server's zone.
    const { zone } = scale
    const oldEverywhere = wholeTicks(until + WESTERNMOST)
    const oldHere = least(wholeTicks(until + micros(Math.min(0, ...zone))), this.#seenBy(this.#settled - margin - tick))
    this.#limit = greatest(greatest(oldEverywhere, oldHere), this.#passSightings(until - tick))
    this.#target ??= least(highest ?? NEVER, presentReading(now, zone) - delay)
  }

  /** How many of these places, which follow `after` in order, are safe. No id can come between two adjacent ones. */
  countSafe(places: readonly bigint[], after: bigint | undefined): number {
    const firstUnsafe = places.findIndex((place, at) => {
      const previous = at === 0 ? after : places[at - 1]
      return place >= this.#limit && !(this.#byId && previous !== undefined && place <= previous + 1n)
    })
    return firstUnsafe < 0 ? places.length : firstUnsafe
  }

  /** Whether a row that was held back keeps the source from having caught up. */
  isDue(place: bigint): boolean {
    return place <= (this.#target ?? NEVER)
  }

  /** The source has caught up, so the next observation sets a new target. */
  rest(): void {
    this.#target = undefined
  }

  /** Work whose start is hidden began after the last observation that did not list it. */
  #settle(now: bigint, open: Activity['open']): void {
    const startOf = ({ id, start, continues }: Activity['open'][number]) =>
      start ?? this.#starts.get(id) ?? (continues ? this.#settled : this.#now)
    this.#starts = new Map(open.map((work) => [work.id, startOf(work)]))
    // Observations must keep their order even if the server's clock is set back.
    this.#now = greatest(now, this.#now + 1n)
    this.#settled = [...this.#starts.values()].reduce(least, this.#now)
  }

  /** The place after the highest that had been seen by `time`. Whatever began later gets a higher one. */
  #seenBy(time: bigint): bigint {
    return (this.#sightings.findLast((sighting) => sighting.time <= time)?.highest ?? NEVER) + 1n
  }

  /** As `#seenBy`, and forgets the earlier sightings. */
  #passSightings(time: bigint): bigint {
    const last = this.#sightings.findLastIndex((sighting) => sighting.time <= time)
    this.#sightings.splice(0, Math.max(0, last))
    return this.#seenBy(time)
  }
}
