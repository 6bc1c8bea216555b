import { badValue, CalendarDate, Decimal, fieldAt, Instant, TimeOfDay } from '@millrace/core'

const NULL = '__HIVE_DEFAULT_PARTITION__'
/** Spark refuses a folder that has the level `field=`, and Hive's way, to write null for it, would lose the value. */
const EMPTY = '__EMPTY__'

// biome-ignore lint/suspicious/noControlCharactersInRegex: Hive escapes them
const SPECIAL = /[\x00-\x1f\x7f"#%'*/:=?\\{[\]^]/g

const percent = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`
const escaped = (text: string) => text.replace(SPECIAL, percent)

function textOf(field: string, value: unknown): string {
  if (value === null || value === undefined) return NULL
  if (typeof value === 'string') {
    if (value === '') return EMPTY
    // These words stand for null or the empty text, unless a letter is escaped.
    return value === NULL || value === EMPTY || /^null$/i.test(value) ? percent(value) + value.slice(1) : escaped(value)
  }
  if (Number.isFinite(value) || typeof value === 'bigint' || typeof value === 'boolean') return String(value)
  if (value instanceof Date && !Number.isNaN(value.getTime())) return escaped(value.toISOString())
  if ([Decimal, CalendarDate, Instant, TimeOfDay].some((type) => value instanceof type)) return escaped(String(value))
  throw badValue(`value.${field}, which names a folder,`, 'text, a number, a boolean, a date or null', value)
}

/** Gives a value's folder for one field, such as `country=DE`. */
export function hiveLevel(field: string): (value: unknown) => string {
  const label = `${escaped(field)}=`
  return (value) => label + textOf(field, fieldAt(value, field))
}
