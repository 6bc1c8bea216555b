import { checkName } from '../options.ts'

/** A further output of an operator, with values `T`. */
export interface SideOutput<T> {
  readonly kind: 'side-output'
  readonly name: string
  /** Only to carry the type. */
  readonly type?: T
}

/**
 * Names a further output for `defineOperator`. List it in the operator's `outputs`, write to it with `emitTo`, and read
 * it with the stream's `sideOutput`.
 *
 * @example
 * const outliers = sideOutput<number>('outliers')
 * readings.pipe(smooth).sideOutput(outliers).to(topic('outliers'))
 */
export const sideOutput = <T>(name: string): SideOutput<T> =>
  Object.freeze({ kind: 'side-output', name: checkName('sideOutput: the name', name) })
