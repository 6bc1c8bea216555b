import { keyId, keyOf } from '../codec/index.ts'
import type { ProcessorContext } from '../ports/processor.ts'
import type { WindowBounds } from '../record.ts'
import { Deadlines } from './deadlines.ts'
import { accumulate, type Fold, type Stamped } from './fold.ts'
import type { OpenWindows } from './open-windows.ts'
import { snapshot } from './snapshot.ts'
import { ORDINAL_LENGTH, ordinal, readOrdinal } from './store-keys.ts'
import { coverOf } from './window-grid.ts'
import type { Windows } from './windows.ts'

interface Slot {
  readonly window: WindowBounds
  /** What its store keys begin with. */
  readonly head: string
  /** Its deadline is known to be set. */
  armed: boolean
}

const ROWS_PER_DEADLINE = 2000
const RECENT_COVERS = 8

/** Remembers the last few covers, since records come roughly in order, or from a few partitions that each do. */
export function slotFinder(windows: Windows): (time: number) => Slot[] {
  const recent: { from: number; to: number; slots: Slot[] }[] = []
  return (time) => {
    for (const known of recent) if (time >= known.from && time < known.to) return known.slots
    const cover = coverOf(time, windows)
    const slots = cover.windows.map((window) => ({
      window: Object.freeze({ start: window.start, end: window.end }),
      head: ordinal(window.start),
      armed: false,
    }))
    if (recent.unshift({ from: cover.from, to: cover.to, slots }) > RECENT_COVERS) recent.pop()
    return slots
  }
}

/** The start of the earliest window that holds `time`. Beyond what a Date can hold there is no calendar, and no record. */
export const firstStartAt = (time: number, slotsAt: (time: number) => Slot[]): number =>
  Math.abs(time) < 8e15 ? slotsAt(time)[0]!.window.start : time

/**
 * Hopping windows, and tumbling ones, which advance by their size. Totals are stored by start and then key, so a
 * record costs one read and one write per window, and one deadline closes a window for all keys.
 */
export function hoppingWindows(context: ProcessorContext, windows: Windows, fold: Fold): OpenWindows {
  const final = windows.emit === 'final'
  const totals = context.store<Stamped>('windows')
  const slotsAt = slotFinder(windows)
  const deadlines = new Deadlines(context, {
    grace: windows.grace,
    emits: final,
    close(from, end) {
      const window = Object.freeze({ start: readOrdinal(from), end })
      let rows = 0
      for (const [at, [value, timestamp]] of totals.range(from, ordinal(window.start + 1))) {
        // The rest gets a deadline of its own, already due, so that no single timer emits without bound.
        if (rows++ === ROWS_PER_DEADLINE) return deadlines.set(at, end)
        totals.delete(at)
        if (final) context.emit({ key: keyOf(at.slice(ORDINAL_LENGTH)), value, timestamp, window })
      }
    },
  })

  return {
    add(record) {
      const closedUpTo = deadlines.closedUpTo
      const id = keyId(record.key)
      const slots = slotsAt(record.timestamp)
      for (const slot of slots) {
        const { window, head } = slot
        if (window.end <= closedUpTo) continue
        const at = head + id
        const total = accumulate(fold, totals.get(at), record, slots.length > 1)
        totals.set(at, total)
        if (!slot.armed) deadlines.set(head, window.end)
        slot.armed = true
        if (!final) context.emit({ key: record.key, value: snapshot(total[0]), timestamp: total[1], window })
      }
      return slots[0]!.window.end > closedUpTo
    },
    hold: (watermark) => firstStartAt(deadlines.openAfter(watermark), slotsAt),
  }
}
