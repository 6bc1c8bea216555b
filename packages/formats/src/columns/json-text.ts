import { Decimal, jsonNull, parseJson, stringifyJson } from '@millrace/core'

/** Parsing loses what a database keeps, such as the zero of 1.10, so each object remembers the text that it came from. */
const texts = new WeakMap<object, string>()

/** The value of a JSON column. JSON's own null is `jsonNull`, since null stands for SQL's NULL. */
export function parseJsonColumn(text: string): unknown {
  const value = parseJson(text)
  if (value === null) return jsonNull
  if (typeof value === 'number') return /^-?\d+\.\d*0$/.test(text) ? new Decimal(text) : value
  if (typeof value === 'object') texts.set(value, text)
  return value
}

/** The text of a JSON column: the source's own, unless the value has changed since it was parsed. */
export function printJsonColumn(value: unknown, where: string): string {
  const printed = stringifyJson(value, where)
  const original = typeof value === 'object' && value !== null ? texts.get(value) : undefined
  if (original === undefined || original === printed) return printed
  return stringifyJson(parseJson(original)) === printed ? original : printed
}
