import fc from 'fast-check'
import { expect, it } from 'vitest'
import { Horizon, presentReading } from '../src/source/horizon.ts'

const SECOND = 1_000_000n
const HOUR = 3600n * SECOND
/** Daylight saving ends here, in the zones that have it. */
const CHANGE = 1_800_000_000n * SECOND

const steps = fc.array(
  fc.record({
    act: fc.constantFrom('begin', 'begin', 'commit', 'prepare', 'poll', 'poll'),
    which: fc.nat(3),
    wait: fc.constantFrom(1n, 400_000n, 2n * SECOND, 1200n * SECOND),
  }),
  { maxLength: 60, size: 'max' },
)

const worlds = fc.record({
  kind: fc.constantFrom('id', 'time', 'reading'),
  tick: fc.constantFrom(1n, SECOND),
  /** The hours from UTC of the server after the change, and whether the writers use UTC instead. */
  hours: fc.constantFrom(-8n, 0n, 1n, 9n),
  changes: fc.boolean(),
  writesUtc: fc.boolean(),
  showsStarts: fc.boolean(),
  delay: fc.constantFrom(undefined, 0, 5000),
})

it('lets every row be read once and in time, whatever the zone, the open transactions and the polls', () => {
  const property = fc.property(worlds, steps, (world, script) => {
    const { kind, tick, hours, changes, writesUtc, showsStarts, delay } = world
    const offsetAt = (time) => hours * HOUR + (changes && time < CHANGE ? HOUR : 0n)
    const horizon = new Horizon(delay)
    let now = CHANGE - 2n * HOUR
    let open = []
    let rows = 0
    let cursor: bigint | undefined
    const committed = []
    const read = new Set()

    function placeNow() {
      if (kind === 'id') return BigInt(rows)
      const time = ((now + tick / 2n) / tick) * tick
      if (kind === 'reading') return writesUtc ? time : time + offsetAt(time)
      // In a known zone, a reading of the repeated hour is taken for its first pass.
      return changes && time >= CHANGE && time < CHANGE + HOUR ? time - HOUR : time
    }

    function poll() {
      const zone = [-HOUR, 0n, HOUR].map((shift) => Number(offsetAt(now + shift) / SECOND))
      const places = committed.map(({ place }) => place).sort((a, b) => Number(a - b))
      horizon.observe({
        now,
        open: open.map(({ id, start, prepared }) => ({
          id: `${id} ${prepared}`,
          start: showsStarts && !prepared ? start : undefined,
          continues: prepared,
        })),
        scale: { kind, tick, zone, offsetAt },
        highest: places.findLast((place) => kind === 'id' || place <= presentReading(now, zone)),
      })
      const page = places.filter((place) => cursor === undefined || place > cursor)
      const safe = page.slice(0, horizon.countSafe(page, cursor))
      for (const row of committed) if (safe.includes(row.place)) read.add(row.id)
      cursor = safe.at(-1) ?? cursor
    }

    for (const { act, which, wait } of script) {
      now += wait
      if (act === 'poll') poll()
      else if (act === 'begin') open.push({ id: ++rows, start: now, place: placeNow(), prepared: false })
      else if (act === 'prepare' && open[which]) open[which].prepared = true
      else committed.push(...open.splice(which, 1))
    }
    committed.push(...open)
    open = []
    for (const wait of [2n * HOUR, 10n * SECOND, 2n * HOUR, 10n * SECOND]) {
      now += wait
      poll()
    }
    expect(read.size).toBe(rows)
  })
  fc.assert(property, { seed: 15, numRuns: 3000 })
})
