// Types that the server parses from text, and the values of ours that have such a text.
import { hasFields, type Interval, isInterval } from '@millrace/formats'
import type { Parameter } from '../database/dialect.ts'
import type { SqlType } from '../database/table.ts'
import type { Rule, ValueSetting } from './setting.ts'

/** Well-known binary, and the id of its reference system. */
export interface Geometry {
  readonly wkb: Buffer
  readonly srid?: number | null
}

export const isGeometry = (value: unknown): value is Geometry => hasFields(value) && Buffer.isBuffer(value.wkb)

const HAS_SRID = 0x2000_0000

/** The extended form that PostGIS reads, which has the reference system inside it. */
export function extendedWkb({ wkb, srid }: Geometry): Buffer {
  const isLittle = wkb[0] === 1
  const type = wkb.length < 5 ? HAS_SRID : isLittle ? wkb.readUInt32LE(1) : wkb.readUInt32BE(1)
  if (!srid || type & HAS_SRID) return wkb
  const head = Buffer.alloc(9, wkb[0])
  const write = isLittle ? 'writeUInt32LE' : 'writeUInt32BE'
  head[write]((type | HAS_SRID) >>> 0, 1)
  head[write](srid, 5)
  return Buffer.concat([head, wkb.subarray(5)])
}

function mysqlGeometry({ wkb, srid }: Geometry): Buffer {
  const head = Buffer.alloc(4)
  head.writeUInt32LE(srid ?? 0)
  return Buffer.concat([head, wkb])
}

/** ISO 8601, with a sign on each part, which PostgreSQL reads alike under every IntervalStyle. */
export function intervalText({ months, days, microseconds }: Interval): string {
  const sign = microseconds < 0 ? '-' : ''
  const size = BigInt(microseconds < 0 ? -microseconds : microseconds)
  const fraction = `.${String(size % 1_000_000n).padStart(6, '0')}`.replace(/\.?0+$/, '')
  const seconds = `${sign}${(size / 1_000_000n) % 60n}${fraction}S`
  return `P${months}M${days}DT${sign}${size / 3_600_000_000n}H${sign}${(size / 60_000_000n) % 60n}M${seconds}`
}

function hstoreText(value: unknown): string | undefined {
  const entries = value instanceof Map ? [...value] : hasFields(value) ? Object.entries(value) : undefined
  if (!entries?.every(([key, item]) => typeof key === 'string' && (item === null || typeof item === 'string'))) return
  const quoted = (text: string | null) => (text === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`)
  return entries.map(([key, item]) => `${quoted(key)}=>${quoted(item)}`).join(', ')
}

const vectorText = (value: unknown) =>
  Array.isArray(value) && value.every(Number.isFinite) ? `[${value.join()}]` : undefined

function sparseVectorText(value: unknown): string | undefined {
  if (!hasFields(value) || !hasFields(value.vector)) return undefined
  return `{${Object.entries(value.vector).map(([at, item]) => `${at}:${item}`)}}/${value.dimensions}`
}

const bitText = (value: unknown) => (typeof value === 'boolean' ? String(Number(value)) : undefined)
const postgisText = (value: unknown) => (isGeometry(value) ? extendedWkb(value).toString('hex') : undefined)

const POSTGRESQL: Record<string, (value: unknown) => string | undefined> = {
  interval: (value) => (isInterval(value) ? intervalText(value) : undefined),
  point: (value) =>
    hasFields(value) && typeof value.x === 'number' && typeof value.y === 'number' && !value.srid
      ? `(${value.x},${value.y})`
      : undefined,
  hstore: hstoreText,
  bit: bitText,
  varbit: bitText,
  geometry: postgisText,
  geography: postgisText,
  vector: vectorText,
  halfvec: vectorText,
  sparsevec: sparseVectorText,
}

export function otherRule({ name = '' }: Extract<SqlType, { kind: 'other' }>, setting: ValueSetting): Rule<Parameter> {
  const isMysql = setting.dialect === 'mysql'
  const print = !isMysql && Object.hasOwn(POSTGRESQL, name) ? POSTGRESQL[name] : undefined
  return [
    'text',
    (value) => {
      if (isMysql && name === 'geometry' && isGeometry(value)) return mysqlGeometry(value)
      if (isMysql && name === 'vector' && Array.isArray(value) && vectorText(value))
        return Buffer.from(Float32Array.from(value).buffer)
      const text = typeof value === 'string' ? value : print?.(value)
      return text?.isWellFormed() && !text.includes('\0') ? text : undefined
    },
  ]
}
