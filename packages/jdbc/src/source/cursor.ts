import { Decimal, MillraceError, show } from '@millrace/core'
import type { Dialect, Parameter } from '../database/dialect.ts'
import { attempt } from '../values/setting.ts'
import type { Ordering, Relation } from './relation.ts'

export type RawRow = readonly unknown[]

/** A value of the order as the database gave it, in a form that JSON keeps. */
type Mark = string | number | { readonly digits: string } | { readonly hex: string }

/** The place of a row in the order. */
export type Cursor = readonly Mark[]

export interface Position {
  readonly version: number
  /** The order that `after` belongs to. */
  readonly order: string
  readonly after: Cursor | null
  /** What `since` stood for on the first run. */
  readonly since?: string | undefined
}

const VERSION = 1

const orderOf = ({ order }: Relation) => order.map(({ sql }) => sql).join(', ')

export const positionOf = (relation: Relation, after: Cursor | null, since?: string): Position => ({
  version: VERSION,
  order: orderOf(relation),
  after,
  since,
})

/** The place to go on from. A place in another order would skip or repeat rows, so that is refused. */
export function resume(position: Position | undefined, relation: Relation): Cursor | null {
  if (position && position.version !== VERSION) {
    const reason = `The position of a SQL source has version ${position.version}, and this release reads ${VERSION}.`
    throw new MillraceError('MR_FORMAT_VERSION', `${reason} Upgrade millrace.`)
  }
  if (!position?.after || position.order === orderOf(relation)) return position?.after ?? null
  const reason = `jdbcSource: its position is in the order (${position.order}), and it now reads by (${orderOf(relation)}).`
  throw new MillraceError(
    'MR_SQL_POSITION',
    `${reason} Undo the change, or give the source a new name to read from the start.`,
  )
}

function markOf(raw: unknown, { column }: Ordering, dialect: Dialect): Mark {
  if (typeof raw === 'bigint') return { digits: String(raw) }
  if (dialect.name === 'sqlite' && Buffer.isBuffer(raw) && column.type.kind !== 'bytes') {
    throw new MillraceError(
      'MR_VALUE',
      `jdbcSource: the column ${show(column.name)} holds text in a foreign encoding: ${show(raw)}.`,
    )
  }
  if (raw instanceof ArrayBuffer || Buffer.isBuffer(raw)) return { hex: Buffer.from(raw as Buffer).toString('hex') }
  // MySQL would compare a number with text as two doubles.
  const isNumber = dialect.name === 'mysql' && (column.type.kind === 'integer' || column.type.kind === 'decimal')
  return isNumber ? { digits: String(raw) } : (raw as string | number)
}

/** `row` ends with the values of the order. */
export const cursorOf = (row: RawRow, { order }: Relation, dialect: Dialect): Cursor =>
  order.map((ordering, at) => markOf(row[row.length - order.length + at], ordering, dialect))

export const wholeOf = (raw: unknown): bigint | undefined => attempt(() => BigInt(String(raw).replace(/\.0+$/, '')))

/** The id in a cursor of the mode `incrementing`. */
export function idOf(cursor: Cursor | null): bigint | undefined {
  const mark = cursor?.[0]
  return wholeOf(typeof mark === 'object' && 'digits' in mark ? mark.digits : mark)
}

function parameterOf(mark: Mark): Parameter {
  if (typeof mark !== 'object') return mark
  if ('hex' in mark) return Buffer.from(mark.hex, 'hex')
  return mark.digits.includes('.') ? new Decimal(mark.digits) : BigInt(mark.digits)
}

/** The conditions for the rows after a cursor, written so that an index on the order serves them. */
export function conditionsAfter(
  { order }: Relation,
  after: Cursor | null,
  dialect: Dialect,
  parameters: Parameter[],
): string[] {
  const present = order.map(({ sql }) => `${sql} IS NOT NULL`)
  if (!after) return present
  const marks = after.map((mark) => dialect.bind(parameters, parameterOf(mark)))
  const names = order.map(({ sql }) => sql)
  if (dialect.name !== 'mysql') return [...present, `(${names.join(', ')}) > (${marks.join(', ')})`]
  const later = names.map((name, at) =>
    [...names.slice(0, at).map((it, i) => `${it} = ${marks[i]}`), `${name} > ${marks[at]}`].join(' AND '),
  )
  return [...present, `(${later.join(' OR ')})`]
}
