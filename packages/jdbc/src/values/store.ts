import { CalendarDate, Instant, MillraceError, show, stringifyJson, TimeOfDay } from '@millrace/core'
import { hasFields } from '@millrace/formats'
import type { Parameter } from '../database/dialect.ts'
import type { SqlColumn, SqlType } from '../database/table.ts'
import { arrayElement } from '../postgres/array-literal.ts'
import { castFor } from './casts.ts'
import { JsonText, type Rule, type ValueSetting } from './setting.ts'
import { decimalRule, floatRule, holdsBinaryNumbers, integerRule, numberRule, toBinaryNumber } from './store-number.ts'
import { otherRule } from './store-other.ts'
import { dateRule, timeRule, timestampRule } from './store-time.ts'

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i

/** What SQLite would turn into a number. */
const LOOKS_NUMERIC = /^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i

/** A date or time as its ISO 8601 text, which is all that JSON would have kept of it. */
function temporalText(value: unknown): string | undefined {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : value.toISOString()
  return value instanceof Instant || value instanceof CalendarDate || value instanceof TimeOfDay
    ? value.toString()
    : undefined
}

function countCharacters(text: string): number {
  let count = 0
  for (const _ of text) count++
  return count
}

function textRule(type: Extract<SqlType, { kind: 'text' }>, setting: ValueSetting, where: string): Rule<Parameter> {
  const { characters = Infinity, bytes = Infinity, padded, refusesNul } = type
  // SQLite's own JSON is TEXT.
  const takesJson = setting.dialect === 'sqlite' && !setting.inferred
  const limits = [
    characters < Infinity && `at most ${characters} characters`,
    bytes < 2 ** 30 && `at most ${bytes} bytes`,
    padded && 'no space at the end',
    refusesNul && 'no U+0000',
    'no lone surrogate',
  ]
  return [
    `text with ${limits.filter(Boolean).join(', ')}`,
    (value) => {
      if (takesJson && typeof value === 'object' && (Array.isArray(value) || hasFields(value)))
        return stringifyJson(value, where)
      const text = typeof value === 'string' ? value : temporalText(value)
      if (text === undefined || !text.isWellFormed() || (refusesNul && text.includes('\0'))) return undefined
      if (text.length > characters && countCharacters(text) > characters) return undefined
      if (text.length * 3 > bytes && Buffer.byteLength(text) > bytes) return undefined
      return padded && text.endsWith(' ') ? undefined : text
    },
  ]
}

/** JSON carries bytes as base64, so a column that somebody declared for bytes takes that too. */
function toBytes(value: unknown, { inferred }: ValueSetting): Buffer | undefined {
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length)
  if (typeof value !== 'string' || inferred) return undefined
  const bytes = Buffer.from(value, 'base64')
  return bytes.toString('base64') === value ? bytes : undefined
}

function arrayRule(element: SqlType, setting: ValueSetting, where: string): Rule<Parameter> {
  const [expected, convert] = ruleOf(element, setting, where)
  const print = (value: unknown): string | undefined => {
    if (!Array.isArray(value) && !(value instanceof Set)) return undefined
    const items = Array.from(value as Iterable<unknown>, (item) => {
      if (item === null) return 'NULL'
      // PostgreSQL would take [[]] for [].
      if (Array.isArray(item) && element.kind !== 'json') return item.length > 0 ? print(item) : undefined
      const parameter = convert(item)
      return parameter === undefined ? undefined : arrayElement(parameter)
    })
    return items.includes(undefined) ? undefined : `{${items.join(',')}}`
  }
  return [`an array, each element ${expected}`, print]
}

function anyValue(value: unknown, numeric: boolean): Parameter | undefined {
  if (typeof value === 'string')
    return value.isWellFormed() && !(numeric && LOOKS_NUMERIC.test(value)) ? value : undefined
  if (value instanceof Uint8Array) return Buffer.from(value)
  if (typeof value === 'boolean') return value
  return Number.isSafeInteger(value) ? BigInt(value as number) : (temporalText(value) ?? toBinaryNumber(value))
}

function exactRuleOf(type: SqlType, setting: ValueSetting, where: string): Rule<Parameter> {
  switch (type.kind) {
    case 'boolean':
      return ['a boolean', (value) => (typeof value === 'boolean' ? value : undefined)]
    case 'integer':
      if (!setting.inferred) return integerRule(type, setting)
      return type.booleans === 'meant'
        ? ruleOf({ kind: 'boolean' }, setting, where)
        : integerRule({ ...type, booleans: undefined }, setting)
    case 'decimal':
      return decimalRule(type, setting)
    case 'float':
      return floatRule(type)
    case 'number':
      return numberRule(setting)
    case 'text':
      return textRule(type, setting, where)
    case 'enum':
      return [`one of ${show(type.choices)}`, (value) => type.choices.find((choice) => choice === value)]
    case 'uuid':
      return ['a UUID', (value) => (typeof value === 'string' && UUID.test(value) ? value.toLowerCase() : undefined)]
    case 'bytes': {
      const { bytes: most = Infinity, padded } = type
      return [
        `bytes or base64${most < 2 ** 30 ? `, ${padded ? 'exactly' : 'at most'} ${most} bytes long` : ''}`,
        (value) => {
          const bytes = toBytes(value, setting)
          return bytes && (padded ? bytes.length === most : bytes.length <= most) ? bytes : undefined
        },
      ]
    }
    case 'date':
      return dateRule(setting)
    case 'time':
      return timeRule(type)
    case 'timestamp':
      return timestampRule(type, setting)
    case 'json':
      return [
        'JSON whose numbers are 64-bit integers or doubles',
        (value) => {
          const json = value instanceof JsonText ? value.text : stringifyJson(value, where)
          const isBinary = type.binary === 'all' || (type.binary === 'alone' && /^[-\d]/.test(json))
          return !isBinary || holdsBinaryNumbers(json, type.binary === 'all') ? json : undefined
        },
      ]
    case 'array':
      return arrayRule(type.element, setting, where)
    case 'any':
      return [
        `a number, bytes or text${type.numeric ? ' that SQLite would not turn into a number' : ''}`,
        (value) => anyValue(value, type.numeric),
      ]
    case 'other':
      return otherRule(type, setting)
  }
}

function ruleOf(type: SqlType, setting: ValueSetting, where: string): Rule<Parameter> {
  const [expected, convert] = exactRuleOf(type, setting, where)
  const cast = castFor(type, setting)
  if (!cast) return [expected, convert]
  const isJson = type.kind === 'json'
  return [
    isJson ? 'JSON' : expected,
    (value) => {
      const exact = isJson && typeof value === 'string' ? undefined : convert(value)
      const other = exact === undefined ? cast(value) : undefined
      return other === undefined ? exact : convert(other)
    },
  ]
}

/**
 * Compiles the check of a value against a column. It gives the parameter to send, and throws `MR_VALUE`, naming
 * `where` and the value, for what the database would round, cut or coerce. `advice` may add a sentence to that error.
 */
export function storerFor(
  column: SqlColumn,
  setting: ValueSetting,
  where: string,
  advice?: (value: unknown) => string | undefined,
): (value: unknown) => Parameter {
  const [expected, convert] = ruleOf(column.type, setting, where)
  const takesNull = column.nullable || (column.autoIncrement && setting.dialect !== 'postgresql')
  return (value) => {
    const parameter = value === null ? (takesNull ? null : undefined) : convert(value)
    if (parameter !== undefined) return parameter
    const place = `the column ${show(column.name)} (${column.declared || 'no type'})`
    const fault = `${where} ${value === null ? `is null, and ${place} takes no null` : `must be ${expected} for ${place}`}`
    const help = advice?.(value) ?? ''
    const got = value === null ? '' : `, got ${show(value)}`
    throw new MillraceError('MR_VALUE', `${fault}${got}.${help}`, { summary: `${fault}.${help}` })
  }
}
