import type { Operator } from '../dsl/pipe-step.ts'
import { type Duration, parseDuration } from '../duration.ts'
import { checkFunction, checkKeys } from '../options.ts'
import type { StreamRecord } from '../record.ts'
import { callName } from './call-name.ts'
import { operatorOfKind } from './define-operator.ts'
import { checkInitial, checkTotal } from './fold.ts'
import { snapshot } from './snapshot.ts'

export interface ScanOptions<V, A, K, R = unknown> {
  readonly initial: () => A
  readonly add: (total: A, value: V, record: StreamRecord<V, K> & R) => A
  /** A key starts afresh once event time has moved on this far since its last record. */
  readonly ttl?: Duration | undefined
}

/** Emits each key's running total after each of its records. */
export function scan<V, A, K, R>(name: string, options: ScanOptions<V, A, K, R>): Operator<V, A, K> {
  const call = callName('scan', name)
  checkKeys(call, options, ['initial', 'add', 'ttl'])
  const where = `${call}: add`
  const initial = checkInitial(call, options.initial)
  const add = checkFunction(where, options.add)
  const ttl = options.ttl === undefined ? undefined : parseDuration(`${call}: ttl`, options.ttl, 1)

  return operatorOfKind<V, A, K>('scan', name, (context) => {
    const total = context.store<A>('total', { ttl })
    return (value, record) => {
      const sofar = total.get()
      const next = checkTotal(
        where,
        add(sofar === undefined ? initial() : sofar, snapshot(value), record as StreamRecord<V, K> & R),
      )
      total.set(next)
      context.emit(next)
    }
  })
}
