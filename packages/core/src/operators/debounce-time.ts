import type { Operator } from '../dsl/pipe-step.ts'
import { type Duration, parseDuration } from '../duration.ts'
import type { Headers } from '../record.ts'
import { callName } from './call-name.ts'
import { operatorOfKind } from './define-operator.ts'
import { snapshot } from './snapshot.ts'

/** A run of records with no pause as long as the duration, and the newest of them. */
interface Burst<V> {
  first: number
  last: number
  value: V
  headers: Headers
}

/** Emits a record once its key has had no newer one for `duration` of event time, or of silence on the input. */
export function debounceTime<V>(name: string, duration: Duration): Operator<V, V, unknown> {
  const pause = parseDuration(`${callName('debounceTime', name)}: the duration`, duration, 1)

  return operatorOfKind<V, V>(
    'debounceTime',
    name,
    (context) => {
      // A key has several while one partition runs ahead of another, whose records may yet fill the pause.
      const bursts = context.store<(Burst<V> & { due: number })[]>('bursts')
      const alarm = context.timer('pause', 'event', ({ at }) => {
        const all = bursts.get() ?? []
        for (const { due, value, last, headers } of all) {
          if (due === at) context.emit(value, { timestamp: last, headers })
        }
        const rest = all.filter(({ due }) => due !== at)
        if (rest.length > 0) bursts.set(rest)
        else bursts.delete()
      })

      return (value, { timestamp, headers }) => {
        let merged: Burst<V> = snapshot({ first: timestamp, last: timestamp, value, headers })
        const apart = []
        for (const burst of bursts.get() ?? []) {
          if (burst.first - timestamp >= pause || timestamp - burst.last >= pause) {
            apart.push(burst)
            continue
          }
          alarm.clear(burst.due)
          merged = { ...(burst.last > merged.last ? burst : merged), first: Math.min(burst.first, merged.first) }
        }
        bursts.set([...apart, { ...merged, due: merged.last + pause }])
        alarm.set(merged.last + pause)
      }
    },
    { idleTimeout: pause, holdBack: pause },
  )
}
