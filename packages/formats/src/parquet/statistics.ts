import { unscaledFromBytes } from '../avro/decimal-bytes.ts'
import type { Leaf } from './leaf.ts'

/** A value as it is stored. A 64-bit integer and a decimal's unscaled value are bigints, and text is its UTF-8. */
export type Bound = boolean | number | bigint | Buffer

/** What one column of a row group holds. The bounds leave NaN out, and are missing if there is no other value. */
export interface Statistics {
  readonly nulls: number
  readonly hasNaN: boolean
  readonly min: Bound | undefined
  readonly max: Bound | undefined
}

/** Whether the value at one place of a leaf's `data` sorts before that at another. */
type Before = (a: number, b: number) => boolean

function bytesBefore(leaf: Leaf): Before {
  const { data, view, width } = leaf
  const skip = width === 0 ? 4 : 0
  const signed = leaf.element.converted_type === 'DECIMAL'
  return (a, b) => {
    if (signed && data[a] !== data[b]) return view.getInt8(a) < view.getInt8(b)
    const left = leaf.sizeAt(a)
    const right = leaf.sizeAt(b)
    for (let i = skip, end = Math.min(left, right); i < end; i++) {
      if (data[a + i] !== data[b + i]) return data[a + i]! < data[b + i]!
    }
    return left < right
  }
}

function orderOf(leaf: Leaf): [before: Before, read: (at: number) => Bound] {
  const { data, view, element } = leaf
  switch (element.type) {
    case 'BOOLEAN':
      return [(a, b) => data[a]! < data[b]!, (at) => data[at] === 1]
    case 'INT32': {
      const read = (at: number) => view.getInt32(at, true)
      return [(a, b) => read(a) < read(b), element.converted_type === 'DECIMAL' ? (at) => BigInt(read(at)) : read]
    }
    case 'INT64': {
      const before: Before = (a, b) => {
        const high = view.getInt32(a + 4, true) - view.getInt32(b + 4, true)
        return high === 0 ? view.getUint32(a, true) < view.getUint32(b, true) : high < 0
      }
      return [before, (at) => view.getBigInt64(at, true)]
    }
    case 'FLOAT':
      return [(a, b) => view.getFloat32(a, true) < view.getFloat32(b, true), (at) => view.getFloat32(at, true)]
    case 'DOUBLE':
      return [(a, b) => view.getFloat64(a, true) < view.getFloat64(b, true), (at) => view.getFloat64(at, true)]
    default: {
      // A copy, since the next row group takes the leaf's memory.
      const read = (at: number) => Buffer.from(data.subarray(at + (leaf.width ? 0 : 4), at + leaf.sizeAt(at)))
      return [bytesBefore(leaf), element.converted_type === 'DECIMAL' ? (at) => unscaledFromBytes(read(at)) : read]
    }
  }
}

/** Whether a column holds floats or doubles. */
export const isFloating = ({ element }: Leaf): boolean => element.type === 'FLOAT' || element.type === 'DOUBLE'

/** `places` are those of the distinct values, where they are known. */
export function statisticsOf(leaf: Leaf, places?: Int32Array): Statistics {
  const [before, read] = orderOf(leaf)
  const floating = isFloating(leaf)
  let hasNaN = false
  let least = -1
  let most = -1
  for (let i = 0, next = 0, count = places?.length ?? leaf.present; i < count; i++) {
    const at = places ? places[i]! : next
    next = at + leaf.sizeAt(at)
    if (floating && Number.isNaN(read(at))) hasNaN = true
    else if (least < 0) least = most = at
    else if (before(most, at)) most = at
    else if (before(at, least)) least = at
  }
  const nulls = leaf.count - leaf.present
  if (least < 0) return { nulls, hasNaN, min: undefined, max: undefined }
  const [min, max] = [read(least), read(most)]
  // The two zeros compare as equal here, but some readers sort -0 first.
  return { nulls, hasNaN, min: floating && min === 0 ? -0 : min, max: floating && max === 0 ? 0 : max }
}
