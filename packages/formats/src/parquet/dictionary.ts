import type { Leaf } from './leaf.ts'

/** The distinct values of a column, and for each value its number among them. */
export interface Dictionary {
  /** Where each distinct value first lies in the leaf's `data`. */
  readonly places: Int32Array
  readonly indexes: Int32Array
  /** What the distinct values take in the plain encoding. */
  readonly bytes: number
}

/** A column whose first values are all but distinct, such as one of ids, is not searched further. */
const SAMPLE = 2048
/** Values that were made to collide would take quadratic time. */
const MOST_PROBES = 256

function hashOf(view: DataView, start: number, size: number): number {
  const end = start + size
  let hash = 0
  let at = start
  for (; at + 4 <= end; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1)
    hash ^= hash >>> 15
  }
  for (; at < end; at++) hash = Math.imul(hash ^ view.getUint8(at), 0x9e3779b1)
  return Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
}

/** Lengths come first, so values of different sizes differ before either ends. */
function same(view: DataView, a: number, b: number, size: number): boolean {
  let i = 0
  for (; i + 4 <= size; i += 4) if (view.getInt32(a + i, true) !== view.getInt32(b + i, true)) return false
  for (; i < size; i++) if (view.getUint8(a + i) !== view.getUint8(b + i)) return false
  return true
}

/** A column's dictionary, if that at least halves it. */
export function dictionaryOf(leaf: Leaf): Dictionary | undefined {
  const { view, present, length } = leaf
  if (leaf.element.type === 'BOOLEAN' || present < 2) return undefined
  const shift = Math.clz32(present)
  /** Each slot holds a distinct value's number plus one. */
  const table = new Int32Array(2 ** (32 - shift))
  const places = new Int32Array(present)
  const indexes = new Int32Array(present)
  let distinct = 0
  let bytes = 0
  for (let value = 0, at = 0; value < present; value++) {
    const size = leaf.sizeAt(at)
    let slot = hashOf(view, at, size) >>> shift
    for (let probes = 0; table[slot] !== 0 && !same(view, places[table[slot]! - 1]!, at, size); probes++) {
      if (probes === MOST_PROBES) return undefined
      slot = (slot + 1) & (table.length - 1)
    }
    if (table[slot] === 0) {
      places[distinct++] = at
      table[slot] = distinct
      bytes += size
      if (2 * bytes > length || (distinct === SAMPLE && value < SAMPLE * 1.02)) return undefined
    }
    indexes[value] = table[slot]! - 1
    at += size
  }
  const indexBytes = (present * (32 - Math.clz32(distinct - 1))) / 8
  return 2 * (bytes + indexBytes) <= length ? { places: places.subarray(0, distinct), indexes, bytes } : undefined
}

/** The distinct values in the plain encoding. */
export function dictionaryPage(leaf: Leaf, { places, bytes }: Dictionary): Buffer {
  const page = Buffer.allocUnsafe(bytes)
  const { data } = leaf
  let to = 0
  for (const place of places) {
    for (let from = place, end = place + leaf.sizeAt(place); from < end; ) page[to++] = data[from++]!
  }
  return page
}
