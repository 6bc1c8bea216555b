import { inspect } from 'node:util'
import { closest, distance } from 'fastest-levenshtein'
import { MillraceError } from './errors.ts'

/** A short, one-line rendering of a value for a message. */
export function show(value: unknown): string {
  const text =
    typeof value === 'string'
      ? JSON.stringify(value.slice(0, 200))
      : inspect(value, { depth: 1, breakLength: Infinity })
  return text.length > 120 ? `${text.slice(0, 117)}...` : text
}

/** ` Did you mean "x"?` when one of `known` is near `word`, and otherwise nothing. */
export function suggest(word: string, known: readonly string[]): string {
  if (known.length === 0) return ''
  const best = closest(word, known)
  return distance(word.toLowerCase(), best.toLowerCase()) <= Math.max(2, word.length / 3)
    ? ` Did you mean "${best}"?`
    : ''
}

/** The error for a wrong option. `where` names the call and the option, as in `rolling: flushSize`. */
export const badOption = (where: string, expected: string, got: unknown): MillraceError =>
  new MillraceError('MR_OPTION', `${where} must be ${expected}, got ${show(got)}.`)

/** In Kafka Connect these are settings of the sink, so that is where people look for them. */
const rollingHint = (key: string, known: readonly string[]): string =>
  /^(flushSize|flushBytes|rotateInterval|rotateSchedule|partitionDuration)$/.test(key) && known.includes('onError')
    ? ` It belongs to a rolling window: .window(rolling({ ${key}: ... })).to(sink).`
    : ''

/** Refuses options that `call` does not know: `millrace run` does not check types, so a typo would pass unseen. */
export function checkKeys(call: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw badOption(`${call}: the options`, 'an object', options)
  }
  for (const key of Object.keys(options)) {
    if (known.includes(key)) continue
    const help = rollingHint(key, known) || suggest(key, known) || ` It takes ${known.join(', ')}.`
    throw new MillraceError('MR_OPTION', `${call} has no option "${key}".${help}`)
  }
}

export function checkCount(where: string, value: unknown, least = 1): number {
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= least) return value
  throw badOption(where, `a whole number of at least ${least}`, value)
}

/** An option that is on or off, and off when it is left out. */
export function checkSwitch(where: string, value: unknown = false): boolean {
  if (typeof value === 'boolean') return value
  throw badOption(where, 'true or false', value)
}

export function checkChoice<const T extends string>(where: string, value: unknown, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value)
  if (choice !== undefined) return choice
  throw badOption(where, `one of ${choices.map((name) => `'${name}'`).join(', ')}`, value)
}

export function checkFunction<T>(where: string, value: T): T {
  if (typeof value === 'function') return value
  throw badOption(where, 'a function', value)
}

/** Names become part of topic names, so they keep to Kafka's alphabet. */
export function checkName(where: string, name: unknown, longest = 100): string {
  if (typeof name === 'string' && /^[\w.-]+$/.test(name) && !/^\.\.?$/.test(name) && name.length <= longest) return name
  throw badOption(where, `1 to ${longest} letters, digits, dots, dashes or underscores`, name)
}

export const checkTopic = (where: string, name: unknown): string => checkName(where, name, 249)
