import { hasBranches } from './branch.ts'

const CAPACITY = 4096
/** The longest numeral, and some punctuation. */
const SLACK = 64
const DEEPEST = 32
const MOST_NAMES = 4096
const LONGEST_NAME = 100
/** Each step gives the place after what it wrote, or this. */
const NO = -1

const QUOTE = 0x22
const COMMA = 0x2c
const ZERO = 0x30
const BACKSLASH = 0x5c

const scratch = Buffer.allocUnsafeSlow(CAPACITY + SLACK)
const wide = new DataView(scratch.buffer)
/** By length. Making a view costs as much as writing several fields. */
const views: (Buffer | undefined)[] = new Array(CAPACITY + SLACK).fill(undefined)
/** Counts the calls, to notice one that a getter made in the middle of another. */
let calls = 0

/**
 * What `JSON.stringify` gives, as UTF-8 behind an optional `mark` byte, for less than it costs to make the text and
 * then encode it. The bytes are valid until the next call. It is undefined for a large value, and for any
 * that holds more than plain objects, arrays, strings, finite numbers, booleans and null.
 */
export function briefJsonBytes(value: unknown, mark?: number): Buffer | undefined {
  const call = ++calls
  if (mark !== undefined) scratch[0] = mark
  const end = putValue(value, mark === undefined ? 0 : 1, 0)
  if (end === NO || end > CAPACITY || call !== calls) return undefined
  views[end] ??= scratch.subarray(0, end)
  return views[end]
}

function putValue(value: unknown, at: number, depth: number): number {
  if (at > CAPACITY) return NO
  if (typeof value === 'string') return putString(value, at)
  if (typeof value === 'number') return putNumber(value, at)
  if (typeof value === 'boolean' || value === null) return putAscii(String(value), at)
  if (typeof value !== 'object' || depth > DEEPEST || hasBranches(value)) return NO
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype) return putObject(value as Record<string, unknown>, at, depth)
  return prototype === Array.prototype && Array.isArray(value) ? putArray(value, at, depth) : NO
}

/** What stands before a field's value, `,"name":`, four bytes to a word. */
interface Lead {
  readonly name: string
  readonly words: Int32Array
  readonly length: number
  /** What followed it last time, and most likely will again. */
  next: Lead | undefined
}

const leads = new Map<string, Lead>()
let lastLead: Lead | undefined

/** Undefined for a new name once there are too many, as when names are data. */
function leadOf(name: string): Lead | undefined {
  const lead = lastLead?.next?.name === name ? lastLead.next : (leads.get(name) ?? newLead(name))
  if (lastLead && lastLead.next !== lead) lastLead.next = lead
  lastLead = lead
  return lead
}

function newLead(name: string): Lead | undefined {
  if (leads.size >= MOST_NAMES || name.length > LONGEST_NAME) return undefined
  const bytes = Buffer.from(`,${JSON.stringify(name)}:   `)
  const words = Int32Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readInt32LE(4 * index))
  return leads.set(name, { name, words, length: bytes.length - 3, next: undefined }).get(name)
}

function putObject(fields: Record<string, unknown>, start: number, depth: number): number {
  let at = start
  for (const name in fields) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this form free inside for-in
    if (!Object.prototype.hasOwnProperty.call(fields, name)) continue
    const lead = leadOf(name)
    if (!lead || at + lead.length > CAPACITY) return NO
    const { words } = lead
    for (let index = 0; index < words.length; index++) wide.setInt32(at + 4 * index, words[index]!, true)
    at = putValue(fields[name], at + lead.length, depth + 1)
    if (at === NO) return NO
  }
  return enclose(start, at, 0x7b)
}

function putArray(items: readonly unknown[], start: number, depth: number): number {
  let at = start
  for (let index = 0; index < items.length; index++) {
    scratch[at] = COMMA
    at = putValue(items[index], at + 1, depth + 1)
    if (at === NO) return NO
  }
  return enclose(start, at, 0x5b)
}

/** The opening bracket takes the first comma's place. The closing one is two characters on in ASCII. */
function enclose(start: number, end: number, open: number): number {
  const at = Math.max(end, start + 1)
  scratch[start] = open
  scratch[at] = open + 2
  return at + 1
}

function putString(text: string, start: number): number {
  const { length } = text
  if (start + length > CAPACITY) return NO
  const bytes = scratch
  bytes[start] = QUOTE
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index)
    if (code < 0x20 || code > 0x7f || code === QUOTE || code === BACKSLASH) return putEscaped(text, start)
    bytes[start + 1 + index] = code
  }
  bytes[start + 1 + length] = QUOTE
  return start + length + 2
}

function putEscaped(text: string, at: number): number {
  const quoted = JSON.stringify(text)
  return at + quoted.length * 3 > CAPACITY ? NO : at + scratch.write(quoted, at)
}

function putNumber(number: number, at: number): number {
  if (number > 0 && Number.isSafeInteger(number)) {
    // In two halves, so that the digits come from 32-bit arithmetic.
    const high = Math.floor(number / 1e8)
    return high === 0
      ? putDigits(number | 0, at, 1)
      : putDigits((number - high * 1e8) | 0, putDigits(high | 0, at, 1), 8)
  }
  return Number.isFinite(number) && !Object.is(number, -0) ? putAscii(String(number), at) : NO
}

function putDigits(number: number, start: number, least: number): number {
  let length = 1
  for (let bound = 10; length < least || bound <= number; bound *= 10) length++
  for (let at = start + length - 1, rest = number; at >= start; at--) {
    const tens = (rest / 10) | 0
    scratch[at] = ZERO + rest - tens * 10
    rest = tens
  }
  return start + length
}

function putAscii(text: string, at: number): number {
  for (let index = 0; index < text.length; index++) scratch[at + index] = text.charCodeAt(index)
  return at + text.length
}
