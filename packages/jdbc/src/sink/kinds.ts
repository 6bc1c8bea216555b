// The kinds of value that an inferred column keeps apart, such as numbers and text.
import { CalendarDate, Decimal, Instant, TimeOfDay } from '@millrace/core'
import type { SqlColumn } from '../database/table.ts'

/** Whatever nests is of the kind `json`. */
export function kindOfValue(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal) return 'number'
  if (typeof value === 'string') return 'text'
  if (typeof value === 'boolean') return 'boolean'
  if (value instanceof Date || value instanceof Instant) return 'timestamp'
  if (value instanceof CalendarDate) return 'date'
  if (value instanceof TimeOfDay) return 'time'
  return value instanceof Uint8Array ? 'bytes' : 'json'
}

export function kindOfColumn({ type }: SqlColumn): string {
  if (type.kind === 'integer') return type.booleans === 'meant' ? 'boolean' : 'number'
  return type.kind === 'decimal' || type.kind === 'float' ? 'number' : type.kind
}
