// Compares records with the rows that another writer made of them. That writer may have renamed, converted or left out
// any field. An object's key names its first record, so the fields in which that record equals the first row are used.
import { crc32 } from 'node:zlib'
import { fieldOf, hasFields } from '@millrace/formats'

type Path = readonly string[]

/** Each costs four bytes for every row of an object. */
const MOST_FIELDS = 12

/** Avro and Parquet put a value that has no fields into the column `value`. */
const asRow = (value: unknown) => (hasFields(value) ? value : { value })

function valueAt(row: unknown, path: Path): unknown {
  let value: unknown = asRow(row)
  for (const name of path)
    value = Array.isArray(value) ? value[Number(name)] : hasFields(value) ? fieldOf(value, name) : undefined
  return value
}

function* leavesOf(value: unknown, path: Path = []): Generator<Path> {
  if (!hasFields(value) && !Array.isArray(value)) yield path
  else for (const [name, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, name])
}

/** Undefined for null, and for values such as dates and decimals, of which each writer has its own form. */
function textOf(value: unknown): string | undefined {
  if (typeof value === 'string' || typeof value === 'boolean') return String(value)
  if (Buffer.isBuffer(value)) return value.toString('base64')
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined
  // A column may hold a fraction as a float.
  return String(Number.isInteger(Number(value)) ? Number(value) : Math.fround(Number(value)))
}

const hashOf = (value: unknown) => crc32(textOf(value) ?? '\0')

/** The fields in which `value` equals the first row. Those that tell the next rows from the first are preferred. */
export function sharedFields(value: unknown, rows: readonly unknown[]): Path[] {
  const shared = [...leavesOf(asRow(value))].filter((path) => {
    const text = textOf(valueAt(value, path))
    return text !== undefined && text === textOf(valueAt(rows[0], path))
  })
  const variety = (path: Path) => new Set(rows.slice(0, 100).map((row) => textOf(valueAt(row, path)))).size
  const ranked = shared.map((path) => ({ path, variety: variety(path) })).sort((a, b) => b.variety - a.variety)
  return ranked.slice(0, MOST_FIELDS).map(({ path }) => path)
}

/** A hash of each of some fields, for the rows of one object. */
export class Fingerprints {
  count = 0
  private hashes = new Uint32Array(0)

  constructor(readonly fields: readonly Path[]) {}

  add(rows: readonly unknown[]): void {
    let at = this.count * this.fields.length
    this.count += rows.length
    if (this.count * this.fields.length > this.hashes.length) {
      const grown = new Uint32Array(2 * this.count * this.fields.length)
      grown.set(this.hashes)
      this.hashes = grown
    }
    for (const row of rows) for (const path of this.fields) this.hashes[at++] = hashOf(valueAt(row, path))
  }

  /** How many rows after `from` the value has its row, if that is at most `most`. */
  distanceTo(value: unknown, from: number, most: number): number | undefined {
    const wanted = this.fields.map((path) => {
      const field = valueAt(value, path)
      // The other writer may have put a schema's default in place of a null.
      return field !== undefined && textOf(field) === undefined ? undefined : hashOf(field)
    })
    for (let row = from; row < this.count && row <= from + most; row++) {
      const start = row * wanted.length
      if (wanted.every((hash, at) => hash === undefined || hash === this.hashes[start + at])) return row - from
    }
    return undefined
  }
}
