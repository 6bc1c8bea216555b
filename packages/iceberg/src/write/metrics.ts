// The statistics of a data file's columns, by which readers skip it.
import type { WrittenColumn } from '@millrace/formats'
import type { Properties } from '../format/metadata.ts'
import { fieldsIn, type Primitive, primitiveOf, type Schema } from '../format/schema.ts'
import { firstCharacters } from '../format/transforms.ts'
import { bytesOf, isBefore, type Value } from '../format/values.ts'
import type { ColumnMetrics } from '../stored.ts'

/** A file's statistics travel in one Kafka record, so even the mode `full` cuts a bound here. */
const LONGEST_BOUND = 256
const PREFIX = 'write.metadata.metrics.'

/** A column that has statistics. Its bounds have at most `width` characters or bytes; with 0 it has only counts. */
interface Measured {
  readonly type: Primitive
  readonly width: number
}

/** The columns that the table's properties want statistics of, by id. Those in lists and maps have none. */
export function measuredColumns(schema: Schema, properties: Properties = {}): Map<number, Measured> {
  const most = Number(properties[`${PREFIX}max-inferred-column-defaults`] ?? 100)
  const leaves = fieldsIn(schema).filter(({ type, repeated }) => typeof type === 'string' && !repeated)
  const measured = new Map<number, Measured>()
  for (const [index, { id, path, type }] of leaves.entries()) {
    const given = properties[`${PREFIX}column.${path}`] ?? properties[`${PREFIX}default`]
    const mode = given?.toLowerCase() ?? (index < most ? 'truncate(16)' : 'none')
    const width = mode === 'full' ? LONGEST_BOUND : Number(/^truncate\((\d+)\)$/.exec(mode)?.[1] ?? 0)
    if (mode !== 'none') measured.set(id, { type: primitiveOf(type)!, width: Math.min(width, LONGEST_BOUND) })
  }
  return measured
}

/** The least value, no longer than these bytes or characters, that sorts after all that start with them. */
function above(units: number[], greatest: number): number[] | undefined {
  const last = units.findLastIndex((unit) => unit < greatest)
  // Surrogates are not characters.
  return last < 0 ? undefined : [...units.slice(0, last), units[last] === 0xd7ff ? 0xe000 : units[last]! + 1]
}

function boundOf({ type, width }: Measured, value: Value | undefined, isUpper: boolean): Buffer | undefined {
  // Readers disagree on the order of UUIDs.
  if (value === undefined || width === 0 || type.kind === 'uuid') return undefined
  const bytes = bytesOf(type, value)
  if (type.kind === 'binary' && bytes.length > width) {
    const cut = isUpper ? above([...bytes.subarray(0, width)], 0xff) : bytes.subarray(0, width)
    return cut && Buffer.from(cut)
  }
  if (type.kind !== 'string') return bytes.length > LONGEST_BOUND ? undefined : bytes
  const start = Buffer.from(firstCharacters(bytes.toString(undefined, 0, 4 * width), width))
  if (!isUpper || start.length === bytes.length) return start
  const points = above(
    Array.from(String(start), (character) => character.codePointAt(0)!),
    0x10ffff,
  )
  return points && Buffer.from(String.fromCodePoint(...points))
}

interface Totals {
  bytes: number
  values: number
  nulls: number
  hasNaN: boolean
  min?: Value | undefined
  max?: Value | undefined
}

/** Sums up the row groups of one file. */
export class FileMetrics {
  private readonly totals = new Map<number, Totals>()

  constructor(private readonly measured: ReadonlyMap<number, Measured>) {}

  readonly add = ({ leaf, bytes, statistics }: WrittenColumn): void => {
    const id = leaf.element.field_id!
    if (!this.measured.has(id)) return
    const { nulls, hasNaN, min, max } = statistics!
    const total = this.totals.get(id) ?? { bytes: 0, values: 0, nulls: 0, hasNaN: false }
    this.totals.set(id, total)
    total.bytes += bytes
    total.values += leaf.count
    total.nulls += nulls
    total.hasNaN ||= hasNaN
    if (min !== undefined && (total.min === undefined || isBefore(min, total.min))) total.min = min
    if (max !== undefined && (total.max === undefined || isBefore(total.max, max))) total.max = max
  }

  columns(): ColumnMetrics[] {
    return Array.from(this.totals, ([id, { bytes, values, nulls, hasNaN, min, max }]) => {
      const column = this.measured.get(id)!
      const { kind } = column.type
      // SQL sorts NaN above every number, and a reader that went by the bounds would skip it.
      const bound = (value: Value | undefined, isUpper: boolean) =>
        (hasNaN ? undefined : boundOf(column, value, isUpper))?.toString('base64') ?? null
      const nans = (kind === 'float' || kind === 'double') && !hasNaN ? 0 : null
      return [id, bytes, values, nulls, nans, bound(min, false), bound(max, true)]
    })
  }
}
