import { hasBranches } from './branch.ts'

const CAPACITY = 64 << 10
/** The longest numeral, and some punctuation. */
const SLACK = 64
const DEEPEST = 32
/** From this length on, V8 escapes and encodes a string faster than a loop here. */
const LONG_STRING = 256
const MOST_NAMES = 4096
const LONGEST_NAME = 100
const MOST_VIEWS = 1024
const LONGEST_REST = 1024
/** Each step gives the place after what it wrote, or this. */
const NO = -1

const QUOTE = 0x22
const COMMA = 0x2c
const ZERO = 0x30
const BACKSLASH = 0x5c

const scratch = Buffer.allocUnsafeSlow(CAPACITY + SLACK)
const wide = new DataView(scratch.buffer)
/** By length. Making a view costs as much as writing several fields. */
const views: (Buffer | undefined)[] = new Array(MOST_VIEWS).fill(undefined)
/** Counts the values begun, to notice one that a getter wrote in the middle of another. */
let begun = 0

/** What stands before a field's value, `,"name":`, four bytes to a word. */
class Lead {
  readonly words: number[]
  readonly length: number
  /** The field that came after it last time, and the first field within it. They most likely will again. */
  next: Lead | undefined = undefined
  inner: Lead | undefined = undefined

  constructor(readonly name: string) {
    const bytes = Buffer.from(`,${JSON.stringify(name)}:   `)
    this.words = Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readInt32LE(4 * index))
    this.length = bytes.length - 3
  }
}

const leads = new Map<string, Lead>()

/** Undefined for a new name once there are too many, as when names are data. */
function leadOf(name: string): Lead | undefined {
  const known = leads.get(name)
  if (known || leads.size >= MOST_NAMES || name.length > LONGEST_NAME) return known
  return leads.set(name, new Lead(name)).get(name)
}

/**
 * Writes what `JSON.stringify` would, straight to UTF-8, for less than it costs to check a value, make the text and
 * encode that. It gives undefined for a large value, and for any that holds more than plain objects, arrays, strings,
 * finite numbers, booleans and null, which the caller then writes in its own way.
 */
export class JsonWriter {
  private readonly root = new Lead('')
  /** After each miss in a row it stays out of the way for longer, so that values of another kind cost little more. */
  private resting = 0
  private rest = 0

  /** The bytes are valid until any writer writes again. They begin with `mark`, if there is one. */
  write(value: unknown, mark?: number): Buffer | undefined {
    if (this.resting > 0) return void this.resting--
    const own = ++begun
    scratch[0] = mark ?? 0
    const end = putValue(value, mark === undefined ? 0 : 1, this.root, 0)
    if (end === NO || own !== begun) {
      this.resting = this.rest
      this.rest = Math.min(2 * this.rest + 1, LONGEST_REST)
      return undefined
    }
    this.rest = 0
    if (end >= MOST_VIEWS) return scratch.subarray(0, end)
    views[end] ??= scratch.subarray(0, end)
    return views[end]
  }
}

function putValue(value: unknown, at: number, within: Lead, depth: number): number {
  if (at > CAPACITY) return NO
  if (typeof value === 'string') return putString(value, at)
  if (typeof value === 'number') return putNumber(value, at)
  if (typeof value === 'boolean' || value === null) return putAscii(String(value), at)
  if (typeof value !== 'object' || depth > DEEPEST || hasBranches(value)) return NO
  if ((value as { toJSON?: unknown }).toJSON !== undefined) return NO
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype) return putObject(value as Record<string, unknown>, at, within, depth + 1)
  return prototype === Array.prototype && Array.isArray(value) ? putArray(value, at, within, depth + 1) : NO
}

function putObject(fields: Record<string, unknown>, start: number, within: Lead, depth: number): number {
  let at = start
  let last: Lead | undefined
  for (const name in fields) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this form free inside for-in
    if (!Object.prototype.hasOwnProperty.call(fields, name)) return NO
    let lead = last === undefined ? within.inner : last.next
    if (lead === undefined || lead.name !== name) {
      lead = leadOf(name)
      if (lead === undefined) return NO
      if (last === undefined) within.inner = lead
      else last.next = lead
    }
    if (at + lead.length > CAPACITY) return NO
    const { words } = lead
    for (let index = 0; index < words.length; index++) wide.setInt32(at + 4 * index, words[index]!, true)
    const item = fields[name]
    at = typeof item === 'string' ? putString(item, at + lead.length) : putValue(item, at + lead.length, lead, depth)
    if (at === NO) return NO
    last = lead
  }
  return enclose(start, at, 0x7b)
}

function putArray(items: readonly unknown[], start: number, within: Lead, depth: number): number {
  let at = start
  for (let index = 0; index < items.length; index++) {
    scratch[at] = COMMA
    at = putValue(items[index], at + 1, within, depth)
    if (at === NO) return NO
  }
  return enclose(start, at, 0x5b)
}

/** The opening bracket takes the first comma's place. The closing one is two characters on in ASCII. */
function enclose(start: number, end: number, open: number): number {
  if (end > CAPACITY) return NO
  const at = end === start ? end + 1 : end
  scratch[start] = open
  scratch[at] = open + 2
  return at + 1
}

function putString(text: string, start: number): number {
  const { length } = text
  if (length >= LONG_STRING || start + 3 * length > CAPACITY) return putQuoted(text, start)
  const bytes = scratch
  let at = start
  bytes[at++] = QUOTE
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index)
    if (code < 0x80) {
      if (code <= QUOTE ? code < 0x20 || code === QUOTE : code === BACKSLASH) return putQuoted(text, start)
      bytes[at++] = code
      continue
    }
    if (code < 0x800) bytes[at++] = 0xc0 | (code >> 6)
    else if (code >> 11 === 0xd800 >> 11) return putQuoted(text, start)
    else {
      bytes[at++] = 0xe0 | (code >> 12)
      bytes[at++] = 0x80 | ((code >> 6) & 0x3f)
    }
    bytes[at++] = 0x80 | (code & 0x3f)
  }
  bytes[at] = QUOTE
  return at + 1
}

/** For text that is long, or has surrogates or characters to escape. */
function putQuoted(text: string, at: number): number {
  if (at + 3 * text.length > CAPACITY) return NO
  const quoted = JSON.stringify(text)
  return at + 3 * quoted.length > CAPACITY ? NO : at + scratch.write(quoted, at)
}

function putNumber(number: number, at: number): number {
  if (number > 0 && Number.isSafeInteger(number)) {
    if (number < 1e9) return putDigits(number | 0, at, lengthOf(number | 0))
    // In two halves, so that the digits come from 32-bit arithmetic.
    const high = Math.floor(number / 1e8) | 0
    return putDigits((number - high * 1e8) | 0, putDigits(high, at, lengthOf(high)), 8)
  }
  return Number.isFinite(number) && !Object.is(number, -0) ? putAscii(String(number), at) : NO
}

function lengthOf(number: number): number {
  let length = 1
  for (let bound = 10; bound <= number; bound *= 10) length++
  return length
}

function putDigits(number: number, start: number, length: number): number {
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
