import type { Leaf } from './leaf.ts'

const PAGE_BYTES = 1 << 20

/** A part of a column that begins with a row. Each range runs up to, and not including, its second number. */
export interface Page {
  readonly levels: readonly [number, number]
  /** Among the values that are not null. */
  readonly values: readonly [number, number]
  /** In the leaf's `data`. */
  readonly bytes: readonly [number, number]
  readonly rows: number
}

/** Cuts a column into pages of about a megabyte, or `mostLevels`. */
export function pagesOf(leaf: Leaf, mostLevels = Infinity): Page[] {
  const { count, definitions, repetitions, maxDefinition, maxRepetition } = leaf
  if (leaf.length <= PAGE_BYTES && count <= mostLevels && maxRepetition === 0) {
    return [{ levels: [0, count], values: [0, leaf.present], bytes: [0, leaf.length], rows: count }]
  }
  const pages: Page[] = []
  for (let level = 0, value = 0, byte = 0; level < count; ) {
    const start = { level, value, byte }
    let rows = 0
    for (; level < count; level++) {
      if (maxRepetition === 0 || repetitions[level] === 0) {
        if (byte - start.byte >= PAGE_BYTES || level - start.level >= mostLevels) break
        rows++
      }
      if (maxDefinition > 0 && definitions[level] !== maxDefinition) continue
      value++
      byte += leaf.sizeAt(byte)
    }
    pages.push({ levels: [start.level, level], values: [start.value, value], bytes: [start.byte, byte], rows })
  }
  return pages
}

/** A page's values in the plain encoding. Spark cannot read booleans in the other one, which has runs. */
export function plainValues({ data, element }: Leaf, { bytes: [start, end] }: Page): Buffer {
  if (element.type !== 'BOOLEAN') return data.subarray(start, end)
  const bits = Buffer.alloc(Math.ceil((end - start) / 8))
  for (let i = 0; i < end - start; i++) bits[i >> 3]! |= data[start + i]! << (i & 7)
  return bits
}
