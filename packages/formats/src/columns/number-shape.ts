import { Decimal } from '@millrace/core'
import { fits, type ScalarType } from './scalars.ts'

/** Bounds on the numbers that a field has held. They move in large steps, so that they seldom move. */
export interface NumberShape {
  readonly kind: 'number'
  /** Before the point. 19 stands for the range of int64. */
  readonly digits: number
  /** After the point. */
  readonly scale: number
  /** It has held a bigint or a `Decimal`, so a double will not do. */
  readonly exact: boolean
  /** A file has its type, so it takes what that type holds and nothing else. */
  readonly fixed?: boolean
}

const WIDEST = 38
const shape = (digits: number, scale: number, exact: boolean): NumberShape => ({ kind: 'number', digits, scale, exact })
const WHOLE = shape(16, 0, false)
const FRACTION = shape(16, 18, false)
const ANY_DOUBLE = shape(WIDEST + 1, WIDEST + 1, false)
const INT64 = shape(19, 0, true)

/** The least bounds that hold a number. */
export function numberShape(value: number | bigint | Decimal): NumberShape {
  if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) return WHOLE
    const size = Math.abs(value)
    // A double has 17 digits at most, which from 0.01 up end by the 18th place.
    return size < 1e16 && (size >= 0.01 || new Decimal(value).scale <= 18) ? FRACTION : ANY_DOUBLE
  }
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return INT64
  const { unscaled, scale } = Decimal.from(value)
  const digits = String(unscaled < 0n ? -unscaled : unscaled).length - scale
  const step = (steps: number[], least: number) => steps.find((at) => at >= least) ?? Math.min(least, WIDEST + 1)
  if (scale === 0) return shape(step([20], digits), 0, true)
  const room = shape(step([16, 20], digits), step([9, 18], scale), true)
  return room.digits + room.scale <= WIDEST ? room : shape(step([0], digits), step([], scale), true)
}

/** Bounds that hold both. It is `a` itself if that already does and is not fixed. */
export function mergeNumbers(a: NumberShape, b: NumberShape): NumberShape {
  if (!a.fixed && a.digits >= b.digits && a.scale >= b.scale && (a.exact || !b.exact)) return a
  return shape(Math.max(a.digits, b.digits), Math.max(a.scale, b.scale), a.exact || b.exact)
}

/** The plainest type that holds every such number exactly. */
export function numberType({ digits, scale, exact }: NumberShape): ScalarType {
  if (!exact) return { kind: 'double' }
  if (scale === 0 && digits <= 19) return { kind: 'int64' }
  return digits + scale <= WIDEST ? { kind: 'decimal', precision: WIDEST, scale } : { kind: 'numeric' }
}

const checks = new WeakMap<NumberShape, (value: unknown) => boolean>()

/** Whether the type of a fixed shape holds a number exactly. */
export function fitsFixed(shape: NumberShape, value: unknown): boolean {
  if (!checks.has(shape)) checks.set(shape, fits(numberType(shape)))
  return checks.get(shape)!(value)
}
