import { keyId } from '../codec/index.ts'
import type { Operator } from '../dsl/pipe-step.ts'
import { type Duration, parseDuration } from '../duration.ts'
import { checkFunction, checkKeys } from '../options.ts'
import type { StreamRecord } from '../record.ts'
import { callName } from './call-name.ts'
import { operatorOfKind } from './define-operator.ts'

export interface DistinctOptions<V, K, R = unknown> {
  /** What makes two records of one key the same. By default the whole value. */
  readonly by?: ((value: V, record: StreamRecord<V, K> & R) => unknown) | undefined
  /** How long, in event time, a record that passed keeps its like out. By default for ever. */
  readonly within?: Duration | undefined
}

/** Passes the first of each key's equal records, and counts the others as `duplicates`. */
export function distinct<V, K, R>(name: string, options: DistinctOptions<V, K, R> = {}): Operator<V, V, K> {
  const call = callName('distinct', name)
  checkKeys(call, options, ['by', 'within'])
  const by = checkFunction(`${call}: by`, options.by ?? ((value: V) => value))
  const ttl = options.within === undefined ? undefined : parseDuration(`${call}: within`, options.within, 1)

  return operatorOfKind<V, V, K>('distinct', name, (context) => {
    const seen = context.mapStore<true>('seen', { ttl })
    const duplicates = context.counter('duplicates')
    return (value, record) => {
      // In an array, because null is a value here and not a key.
      const identity = keyId([by(value, record as StreamRecord<V, K> & R) ?? null])
      if (seen.get(identity)) return duplicates.add()
      seen.set(identity, true)
      context.emit(value)
    }
  })
}
