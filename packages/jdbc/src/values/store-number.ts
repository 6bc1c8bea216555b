import { Decimal, parseJson } from '@millrace/core'
import { scalarConverter } from '@millrace/formats'
import type { Parameter } from '../database/dialect.ts'
import type { SqlType } from '../database/table.ts'
import { attempt, type Rule, type ValueSetting } from './setting.ts'

type Of<K extends SqlType['kind']> = Extract<SqlType, { kind: K }>

/** With a leading zero or a plus sign, text would not come back as it was. */
const NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/
const WHOLE = /^(?:0|-?[1-9]\d{0,19})$/

const toDouble = scalarConverter({ kind: 'double' }, '')
const toFloat = scalarConverter({ kind: 'float' }, '')

const isInt64 = (value: bigint) => BigInt.asIntN(64, value) === value

export function integerRule({ min, max, booleans }: Of<'integer'>, { isKey }: ValueSetting): Rule<Parameter> {
  const [least, most] = [Number(min), Number(max)]
  return [
    `${booleans === 'meant' ? 'a boolean or ' : ''}a whole number from ${min} to ${max}`,
    (value) => {
      if (typeof value === 'number')
        return Number.isSafeInteger(value) && value >= least && value <= most ? value + 0 : undefined
      if (typeof value === 'boolean') return booleans ? Number(value) : undefined
      const whole =
        value instanceof Decimal
          ? value.unscaledAt(0)
          : isKey && typeof value === 'string' && WHOLE.test(value)
            ? BigInt(value)
            : value
      return typeof whole === 'bigint' && whole >= min && whole <= max ? whole : undefined
    },
  ]
}

function toDecimal(value: unknown, { inferred }: ValueSetting): Decimal | undefined {
  if (value instanceof Decimal) return value
  const numeral =
    typeof value === 'string'
      ? !inferred && NUMERAL.test(value)
      : typeof value === 'number' || typeof value === 'bigint'
  return numeral ? attempt(() => new Decimal(value as string)) : undefined
}

/** The same number with no zeros at the end of its fraction, so that equal numbers have equal text. */
export const trimmed = (value: Decimal): string =>
  value.scale > 0 ? value.toString().replace(/\.?0*$/, '') : value.toString()

export function decimalRule({ precision, scale = 0, special }: Of<'decimal'>, setting: ValueSetting): Rule<Parameter> {
  if (precision === undefined) {
    // SQLite keeps these as text, and compares keys as such.
    const asText = setting.dialect === 'sqlite'
    return [
      'a number',
      (value) => {
        if (typeof value === 'number' && !asText) return special || Number.isFinite(value) ? value : undefined
        const exact = toDecimal(value, setting)
        return asText && exact ? trimmed(exact) : exact
      },
    ]
  }
  const bound = 10n ** BigInt(precision)
  const step = 10n ** BigInt(Math.max(0, -scale))
  // A double prints as any 15 digits that it was read from, so most numbers need no Decimal to be checked.
  const isQuick = setting.dialect === 'postgresql' && scale >= 0 && scale <= 15
  const [unit, quickBound] = [10 ** scale, 10 ** Math.min(precision, 15)]
  return [
    `a number of at most ${precision} digits, ${scale} of them after the point`,
    (value) => {
      if (isQuick && typeof value === 'number') {
        const units = Math.round(value * unit)
        if (Math.abs(units) < quickBound && units / unit === value) return value
      }
      if (special && Number.isNaN(value)) return Number.NaN
      const unscaled = toDecimal(value, setting)?.unscaledAt(scale)
      if (unscaled === undefined || unscaled >= bound || unscaled <= -bound) return undefined
      return new Decimal(unscaled * step, Math.max(0, scale))
    },
  ]
}

export function floatRule({ bits, scale, special }: Of<'float'>): Rule<Parameter> {
  return [
    `a number that ${bits === 32 ? 'a 32-bit float' : 'a double'} holds exactly`,
    (value) => {
      const number =
        bits === 64 && typeof value === 'number'
          ? value
          : (attempt(() => (bits === 32 ? toFloat : toDouble)(value)) as number | undefined)
      if (number === undefined) return undefined
      if (!Number.isFinite(number)) return special ? number : undefined
      return scale === undefined || new Decimal(number).scale <= scale ? number : undefined
    },
  ]
}

/** A 64-bit integer or a double, as SQLite's NUMERIC and MySQL's JSON keep numbers. */
export function toBinaryNumber(value: unknown): number | bigint | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? value : undefined
  const whole = value instanceof Decimal ? value.unscaledAt(0) : value
  if (typeof whole === 'bigint' && isInt64(whole)) return whole
  return attempt(() => toDouble(value) as number)
}

export const numberRule = (setting: ValueSetting): Rule<Parameter> => [
  'a 64-bit integer, or a number that a double holds exactly',
  (value) => toBinaryNumber(typeof value === 'string' ? toDecimal(value, setting) : value),
]

/** Whether every number in this JSON is a 64-bit integer, which in MySQL may be `unsigned`, or a double. */
export function holdsBinaryNumbers(json: string, unsigned: boolean): boolean {
  const holds = (value: unknown): boolean => {
    if (unsigned && typeof value === 'bigint' && BigInt.asUintN(64, value) === value) return true
    if (typeof value === 'bigint' || value instanceof Decimal) return toBinaryNumber(value) !== undefined
    return typeof value !== 'object' || value === null || Object.values(value).every(holds)
  }
  return !/[\d.]{16}/.test(json) || holds(parseJson(json))
}
