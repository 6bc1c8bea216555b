import { keyId, keyOf } from '../codec/index.ts'
import type { ProcessorContext } from '../ports/processor.ts'
import type { AnyRecord } from '../record.ts'
import { Deadlines } from './deadlines.ts'
import { accumulate, type Fold, type Stamped } from './fold.ts'
import { keep } from './kept-record.ts'
import type { OpenWindows } from './open-windows.ts'
import { snapshot } from './snapshot.ts'
import { arrivals, ordinal, prefix, readOrdinal } from './store-keys.ts'
import type { Windows } from './windows.ts'

interface Member {
  readonly record: AnyRecord
  readonly arrival: number
  /** It came too late for the windows that had closed by this. */
  readonly closedUpTo: number
}

/**
 * Sliding windows. A record has a left window, which ends at it, and a right window, which starts just after it and
 * exists once another record falls in it. A new window is summed from the records themselves, which are kept for as
 * long as one could still need them.
 */
export function slidingWindows(context: ProcessorContext, { size, grace, emit }: Windows, fold: Fold): OpenWindows {
  const final = emit === 'final'
  const totals = context.store<Stamped>('windows')
  const members = context.store<Member>('records')
  const nextArrival = arrivals(context)
  const endOf = (start: number) => start + size + 1
  const give = (key: unknown, start: number, value: unknown, timestamp: number) =>
    context.emit({ key, value, timestamp, window: { start, end: start + size } })

  const deadlines = new Deadlines(context, {
    grace,
    emits: final,
    close(id, end) {
      const start = end - size - 1
      const at = prefix(id) + ordinal(start)
      const total = totals.get(at)
      if (!total) return
      totals.delete(at)
      if (final) give(keyOf(id), start, total[0], total[1])
    },
  })
  const expiry = context.timers('expiry', { clock: 'event', housekeeping: true, fire: (at) => members.delete(at) })

  /** The starts of the windows that a record at `time` brings about, if they are not there yet. */
  function startsAround(time: number, near: readonly Member[]) {
    const early = time >= 0 && time < size
    let previous = -Infinity
    let followed = false
    for (const { record } of near) {
      if (record.timestamp < time) previous = record.timestamp
      else if (record.timestamp > time) followed = true
    }
    const afterPrevious = previous + 1 + size >= time ? [previous + 1] : []
    const right = followed ? [time + 1] : []
    return { early, starts: early ? [...right, ...afterPrevious, 0] : [...afterPrevious, time - size, ...right] }
  }

  return {
    add(record) {
      const { key, timestamp: time } = record
      const id = keyId(key)
      const head = prefix(id)
      const closedUpTo = deadlines.closedUpTo
      const isOpen = (start: number) => endOf(start) > closedUpTo
      const save = (start: number, total: Stamped) => {
        totals.set(head + ordinal(start), total)
        if (!final) give(key, start, snapshot(total[0]), total[1])
      }

      const near = Array.from(
        members.range(head + ordinal(time - size - 1), head + ordinal(time + size + 2)),
        ([, member]) => member,
      )
      const existing = new Map<number, Stamped>()
      for (const [at, total] of totals.range(head + ordinal(time - size), head + ordinal(time + 2))) {
        existing.set(readOrdinal(at, head.length), total)
      }
      const { early, starts } = startsAround(time, near)
      const fresh = [...new Set(starts)].filter((start) => isOpen(start) && !existing.has(start))
      const changed = [...existing.keys()].filter((start) => start <= time && isOpen(start))
      if (changed.length === 0 && !fresh.some((start) => start <= time)) return false

      const member = { record: keep(record), arrival: nextArrival(), closedUpTo }
      const at = head + ordinal(time) + ordinal(member.arrival)
      members.set(at, member)
      expiry.set(at, endOf(time + 1) + grace)
      near.sort((a, b) => a.arrival - b.arrival).push(member)

      // The order of the updates is that of Kafka Streams, which takes the first `size` after 1970 the other way round.
      for (const start of early ? changed : changed.reverse()) {
        if (early && start === 0) continue
        save(start, accumulate(fold, existing.get(start), record))
      }
      for (const start of fresh) {
        let total: Stamped | undefined
        for (const { record: other, closedUpTo } of near) {
          const inside = other.timestamp >= start && other.timestamp < endOf(start)
          if (inside && endOf(start) > closedUpTo) total = accumulate(fold, total, other)
        }
        if (!total) continue
        save(start, total)
        deadlines.set(id, endOf(start))
      }
      if (early && changed.includes(0)) save(0, accumulate(fold, existing.get(0), record))
      return true
    },
    hold: (watermark) => deadlines.openAfter(watermark) - size,
  }
}
