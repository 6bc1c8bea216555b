// The partition transforms of the specification. Readers prune by them, so each must agree with theirs to the bit.
import { DAY } from '@millrace/core'
import type { Primitive } from './schema.ts'
import { bytesOf, type Value } from './values.ts'

export interface Transform {
  readonly result: Primitive
  /** Undefined where the result is outside the range of its type. */
  apply(value: Value): Value | null | undefined
}

const INT: Primitive = { kind: 'int' }
const LONG: Primitive = { kind: 'long' }
const HOUR_US = 3_600_000_000
const DAY_US = 24 * HOUR_US

const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits))
const scramble = (word: number) => Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593)

/** MurmurHash3 for 32 bits, with the seed 0. */
function murmur3(bytes: Buffer): number {
  const rest = bytes.length & 3
  const whole = bytes.length - rest
  let hash = 0
  for (let at = 0; at < whole; at += 4) {
    hash = (Math.imul(rotate(hash ^ scramble(bytes.readInt32LE(at)), 13), 5) + 0xe6546b64) | 0
  }
  if (rest > 0) hash ^= scramble(bytes.readUIntLE(whole, rest))
  hash ^= bytes.length
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return hash ^ (hash >>> 16)
}

function bucket(source: Primitive, count: number): Transform | undefined {
  if (['boolean', 'float', 'double'].includes(source.kind)) return undefined
  // An int is hashed as a long, so that promoting a column moves no row.
  const hashed = source.kind === 'int' || source.kind === 'date' ? LONG : source
  return { result: INT, apply: (value) => (murmur3(bytesOf(hashed, value)) & 0x7fffffff) % count }
}

const roundDown = (value: bigint, step: bigint) => value - (((value % step) + step) % step)

/** The first characters of text, counted in code points. */
export function firstCharacters(text: string, count: number): string {
  return text.length <= count ? text : [...text.slice(0, 2 * count)].slice(0, count).join('')
}

function truncate(source: Primitive, width: number): Transform | undefined {
  const { kind } = source
  if (kind === 'string') return { result: source, apply: (value) => firstCharacters(value as string, width) }
  if (kind === 'binary') return { result: source, apply: (value) => (value as Buffer).subarray(0, width) }
  if (kind !== 'int' && kind !== 'long' && kind !== 'decimal') return undefined
  const least = kind === 'decimal' ? 1n - 10n ** BigInt(source.precision) : kind === 'int' ? -(2n ** 31n) : -(2n ** 63n)
  const step = BigInt(width)
  return {
    result: source,
    apply(value) {
      const rounded = roundDown(BigInt(value as number), step)
      return rounded < least ? undefined : kind === 'int' ? Number(rounded) : rounded
    },
  }
}

function wholeUnits(count: Value, unit: number): number {
  if (typeof count === 'number') return (count - (((count % unit) + unit) % unit)) / unit
  return Number(roundDown(count as bigint, BigInt(unit)) / BigInt(unit))
}

function ofTime(name: string, { kind }: Primitive): Transform | undefined {
  if (kind !== 'timestamp' && kind !== 'timestamptz' && (kind !== 'date' || name === 'hour')) return undefined
  const daysOf = (value: Value) => (kind === 'date' ? (value as number) : wholeUnits(value, DAY_US))
  if (name === 'day') return { result: { kind: 'date' }, apply: daysOf }
  function units(value: Value): number {
    if (name === 'hour') return wholeUnits(value, HOUR_US)
    const date = new Date(daysOf(value) * DAY)
    const years = date.getUTCFullYear() - 1970
    return name === 'year' ? years : years * 12 + date.getUTCMonth()
  }
  return {
    result: INT,
    apply(value) {
      const count = units(value)
      return (count | 0) === count ? count : undefined
    },
  }
}

export const isOfTime = (transform: string): boolean => /^(?:year|month|day|hour)$/.test(transform)

/** By its name in a partition spec, such as `bucket[16]`. Undefined if it is unknown, or cannot be used for the type. */
export function transformOf(transform: string, source: Primitive): Transform | undefined {
  // Java's Iceberg expects a length before a fixed value in a manifest, which Avro has not. No manifest suits all readers.
  if (transform === 'identity' && source.kind === 'fixed') return undefined
  if (transform === 'identity') return { result: source, apply: (value) => value }
  if (transform === 'void') return { result: source, apply: () => null }
  if (isOfTime(transform)) return ofTime(transform, source)
  const [, name, count] = /^(bucket|truncate)\[([1-9]\d*)\]$/.exec(transform) ?? []
  if (!name) return undefined
  return (name === 'bucket' ? bucket : truncate)(source, Number(count))
}
