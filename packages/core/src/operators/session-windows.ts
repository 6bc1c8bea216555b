import { keyId, keyOf } from '../codec/index.ts'
import type { ProcessorContext } from '../ports/processor.ts'
import { Deadlines } from './deadlines.ts'
import type { Fold } from './fold.ts'
import type { OpenWindows } from './open-windows.ts'
import { snapshot } from './snapshot.ts'
import { endOfPrefix, ORDINAL_LENGTH, ordinal, prefix, readOrdinal } from './store-keys.ts'
import type { Windows } from './windows.ts'

type Session = readonly [start: number, last: number, total: unknown]

/** Session windows, stored by key and then by the time of their last record. */
export function sessionWindows(context: ProcessorContext, windows: Windows, fold: Fold): OpenWindows {
  const { size: gap, grace } = windows
  const final = windows.emit === 'final'
  const sessions = context.store<Session>('sessions')
  const endOf = (last: number) => last + gap + 1
  const give = (key: unknown, start: number, last: number, value: unknown) =>
    context.emit({ key, value, timestamp: last, window: { start, end: last } })

  const deadlines = new Deadlines(context, {
    grace,
    emits: final,
    close(startAndId, end) {
      const id = startAndId.slice(ORDINAL_LENGTH)
      const at = prefix(id) + ordinal(end - gap - 1)
      const session = sessions.get(at)
      if (session?.[0] !== readOrdinal(startAndId)) return
      sessions.delete(at)
      if (final) give(keyOf(id), ...session)
    },
  })

  return {
    add(record) {
      const { key, timestamp: time } = record
      const id = keyId(key)
      const head = prefix(id)
      const firstOpen = deadlines.closedUpTo - gap

      const absorbed: Session[] = []
      let start = time
      let last = time
      for (const [, session] of sessions.range(head + ordinal(Math.max(time - gap, firstOpen)), endOfPrefix(head))) {
        if (session[0] > time + gap) break
        absorbed.push(session)
        start = Math.min(start, session[0])
        last = Math.max(last, session[1])
      }
      if (last < firstOpen) return false

      let total: unknown
      for (const [from, to, part] of absorbed) {
        total = total === undefined ? part : fold.merge!(total, part, record)
        sessions.delete(head + ordinal(to))
        deadlines.delete(ordinal(from) + id, endOf(to))
        if (!final && start !== last) give(key, from, to, null)
      }
      total = absorbed.length === 0 ? fold.first(record) : fold.add(total, record)
      sessions.set(head + ordinal(last), [start, last, total])
      deadlines.set(ordinal(start) + id, endOf(last))
      if (!final) give(key, start, last, snapshot(total))
      return true
    },
    hold: (watermark) => deadlines.openAfter(watermark) - gap,
  }
}
