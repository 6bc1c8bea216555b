import type { Operator } from '../dsl/pipe-step.ts'
import { type Duration, parseDuration } from '../duration.ts'
import { checkCount, checkKeys } from '../options.ts'
import { callName } from './call-name.ts'
import { operatorOfKind } from './define-operator.ts'
import { snapshot } from './snapshot.ts'

export interface BufferCountOptions {
  /** A buffer that is not full is emitted this long after its first record, by the wall clock. */
  readonly timeout?: Duration | undefined
}

/** Emits each key's values in arrays of `count`. */
export function bufferCount<V>(
  name: string,
  count: number,
  options: BufferCountOptions = {},
): Operator<V, V[], unknown> {
  const call = callName('bufferCount', name)
  checkCount(`${call}: the count`, count)
  checkKeys(call, options, ['timeout'])
  const timeout = options.timeout === undefined ? undefined : parseDuration(`${call}: timeout`, options.timeout, 1)

  return operatorOfKind<V, V[]>('bufferCount', name, (context) => {
    // An entry for each value, so that a commit writes only the new ones.
    const values = context.mapStore<V, number>('values')
    const size = context.store<number>('size')
    const alarm = context.timer('timeout', 'wall', () => release())

    function release(): void {
      context.emit(Array.from({ length: size.get() ?? 0 }, (_, index) => take(index)))
      size.delete()
      alarm.clear()
    }
    function take(index: number): V {
      const value = values.get(index) as V
      values.delete(index)
      return value
    }

    return (value) => {
      const held = size.get() ?? 0
      values.set(held, snapshot(value))
      size.set(held + 1)
      if (held + 1 >= count) release()
      else if (held === 0 && timeout !== undefined) alarm.set(context.now() + timeout)
    }
  })
}
