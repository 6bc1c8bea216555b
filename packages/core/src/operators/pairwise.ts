import type { Operator } from '../dsl/pipe-step.ts'
import { operatorOfKind } from './define-operator.ts'
import { snapshot } from './snapshot.ts'

/** Emits `[previous, current]` for each of a key's records but the first. */
export const pairwise = <V>(name: string): Operator<V, [V, V], unknown> =>
  operatorOfKind<V, [V, V]>('pairwise', name, (context) => {
    const last = context.store<V>('last')
    return (value) => {
      const previous = last.get()
      last.set(snapshot(value))
      if (previous !== undefined) context.emit([previous, value])
    }
  })
