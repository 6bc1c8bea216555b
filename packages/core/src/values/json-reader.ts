import { MOST_SHORT_ASCII, readAscii } from './ascii.ts'

const QUOTE = 0x22
const COMMA = 0x2c
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const BACKSLASH = 0x5c

/** Past this size V8's own parser has repaid the cost of calling it. */
const MOST_BYTES = 2048
/** The same goes for more strings than this with escapes or beyond ASCII, each of which takes a call of its own. */
const MOST_WIDE_STRINGS = 2
const DEEPEST = 32
/** A whole number of this many digits is exact in a double, and so dividing it by a power of ten rounds rightly. */
const MOST_DIGITS = 15
const POWERS = Array.from({ length: MOST_DIGITS + 1 }, (_, power) => Number(`1e${power}`))
/** Objects whose names are data would otherwise be learnt without end. */
const MOST_FORKS = 16
const MOST_LAYOUTS = 1000
const LONGEST_REST = 1024
const LEAD = /^[{,] ?"([ !#-[\]-~]*)": ?/
const LONGEST_LEAD = 100

/**
 * A copy of the value in hand, followed by a zero, at which every step stops. V8 reads a buffer that never changes
 * faster than one that is passed in, and this one has a view for reading four bytes at a time.
 */
const bytes = Buffer.allocUnsafeSlow(MOST_BYTES + LONGEST_LEAD + 8)
const wide = new DataView(bytes.buffer)

/** The fields of an object so far. `lead` is the text between the last value but one and the last: `,"name":`. */
class Layout {
  readonly next: Layout[] = []
  /** Where the objects within the last field begin. */
  inner: Layout | undefined = undefined
  /** How many fields the last object had that began here. */
  usualSize = 0
  make: ((values: unknown[]) => object) | undefined = undefined

  /** The lead, four bytes to a word. The last word may overlap the one before it. */
  readonly words: number[] = []
  readonly length: number

  constructor(
    lead = '',
    readonly names: readonly string[] = [],
  ) {
    this.length = lead.length
    const text = Buffer.from(lead)
    for (let at = 0; at < lead.length; at += 4) this.words.push(text.readInt32LE(Math.min(at, lead.length - 4)))
  }

  standsAt(at: number): boolean {
    const { words, length } = this
    const last = words.length - 1
    for (let index = 0; index < last; index++) if (wide.getInt32(at + 4 * index, true) !== words[index]) return false
    return wide.getInt32(at + length - 4, true) === words[last] && bytes[at + length] !== 0x20
  }
}

/** Its lowest bit lies in the first of four bytes that is a quote, a backslash, a control character or beyond ASCII. */
const stopsIn = (word: number): number =>
  (word | (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & 0x80808080

/**
 * Reads the small, regular JSON that topics are full of, straight from its bytes. It learns the orders in which fields
 * come, so a name is only compared, and an object is made in one step. What it gives is what `parseJson` would.
 * It gives undefined for all else, such as long numerals, line breaks and bad syntax, which the caller then parses.
 */
export class JsonReader {
  private readonly root = new Layout()
  private layouts = 0
  private at = 0
  private end = 0
  private wideStrings = 0
  /** After each miss in a row it stays out of the way for longer, so that JSON of another kind costs little more. */
  private resting = 0
  private rest = 0

  read(source: Buffer, start: number, end: number): unknown {
    if (end - start > MOST_BYTES) return undefined
    if (this.resting > 0) return void this.resting--
    this.end = source.copy(bytes, 0, start, end)
    bytes[this.end] = 0
    this.at = 0
    this.wideStrings = 0
    const value = this.value(this.root, 0)
    if (value !== undefined && this.at === this.end) {
      this.rest = 0
      return value
    }
    this.resting = this.rest
    this.rest = Math.min(2 * this.rest + 1, LONGEST_REST)
    return undefined
  }

  private value(within: Layout, depth: number): unknown {
    const first = bytes[this.at]!
    if (first === QUOTE) return this.string()
    if (first <= ZERO + 9) return this.number()
    if (first === 0x74) return this.word('true', true)
    if (first === 0x66) return this.word('false', false)
    if (first === 0x6e) return this.word('null', null)
    if (depth >= DEEPEST) return undefined
    if (first === 0x5b) return this.array(within, depth + 1)
    within.inner ??= new Layout()
    return first === 0x7b ? this.object(within.inner, depth + 1) : undefined
  }

  private object(empty: Layout, depth: number): object | undefined {
    if (bytes[this.at + 1] === 0x7d) return this.word('{}', {})
    const values: unknown[] = new Array(empty.usualSize)
    let size = 0
    let layout: Layout | undefined = empty
    do {
      layout = this.follow(layout) ?? this.learn(layout)
      if (layout === undefined) return undefined
      const value = bytes[this.at] === QUOTE ? this.string() : this.value(layout, depth)
      if (value === undefined) return undefined
      values[size++] = value
    } while (bytes[this.at] === COMMA)
    if (bytes[this.at++] !== 0x7d) return undefined
    empty.usualSize = size
    layout.make ??= maker(layout.names)
    return layout.make(values)
  }

  private follow({ next }: Layout): Layout | undefined {
    for (let fork = 0; fork < next.length; fork++) {
      const layout = next[fork]!
      if (!layout.standsAt(this.at)) continue
      this.at += layout.length
      return layout
    }
    return undefined
  }

  private learn({ next, names }: Layout): Layout | undefined {
    if (next.length >= MOST_FORKS || this.layouts >= MOST_LAYOUTS) return undefined
    const [lead, name] = LEAD.exec(bytes.toString('latin1', this.at, Math.min(this.end, this.at + LONGEST_LEAD))) ?? []
    // In an object literal, that name would set the prototype.
    if (!lead || name === '__proto__' || bytes[this.at + lead.length] === 0x20) return undefined
    const layout = new Layout(lead, [...names, name!])
    next.push(layout)
    this.layouts++
    this.at += lead.length
    return layout
  }

  private array(within: Layout, depth: number): unknown[] | undefined {
    if (bytes[this.at + 1] === 0x5d) return this.word('[]', [])
    const items: unknown[] = []
    do {
      this.at += bytes[this.at + 1] === 0x20 ? 2 : 1
      const item = this.value(within, depth)
      if (item === undefined) return undefined
      items.push(item)
    } while (bytes[this.at] === COMMA)
    // A copy has no spare room, which would stay with a value that is kept in state.
    return bytes[this.at++] === 0x5d ? items.slice() : undefined
  }

  private string(): string | undefined {
    const start = this.at + 1
    let at = start
    let stops = stopsIn(wide.getInt32(at, true))
    while (stops === 0) {
      at += 4
      stops = stopsIn(wide.getInt32(at, true))
    }
    at += (31 - Math.clz32(stops & -stops)) >> 3
    if (bytes[at] === QUOTE) {
      this.at = at + 1
      return at - start <= MOST_SHORT_ASCII ? readAscii(bytes, start, at) : bytes.toString('latin1', start, at)
    }
    return this.wideString()
  }

  private wideString(): string | undefined {
    if (++this.wideStrings > MOST_WIDE_STRINGS) return undefined
    const { at: start, end } = this
    let at = start + 1
    while (at < end && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1
    this.at = at + 1
    const quoted = bytes.toString('utf8', start, Math.min(this.at, end))
    try {
      return quoted.includes('\ufffd') ? undefined : JSON.parse(quoted)
    } catch {
      return undefined
    }
  }

  private number(): number | undefined {
    const negative = bytes[this.at] === MINUS
    const start = negative ? this.at + 1 : this.at
    let at = start
    let point = -1
    let digits = 0
    for (let byte = bytes[at]!; ; byte = bytes[++at]!) {
      if (byte >= ZERO && byte <= ZERO + 9) digits = digits * 10 + (byte - ZERO)
      else if (byte === POINT && point < 0) point = at
      else break
    }
    this.at = at
    const whole = (point < 0 ? at : point) - start
    const decimals = point < 0 ? 0 : at - point - 1
    if (whole === 0 || (whole > 1 && bytes[start] === ZERO) || point === at - 1) return undefined
    if (whole + decimals > MOST_DIGITS) return undefined
    const size = point < 0 ? digits : digits / POWERS[decimals]!
    if (negative) return -size
    // V8 keeps a number that it knows to be a small integer without a box.
    return point < 0 && size < 2 ** 30 ? size | 0 : size
  }

  private word<T>(word: string, value: T): T | undefined {
    for (let index = 0; index < word.length; index++) if (bytes[this.at++] !== word.charCodeAt(index)) return undefined
    return value
  }
}

/** An object literal with these names, which reach the code only as JSON string literals. */
function maker(names: readonly string[]): (values: unknown[]) => object {
  const fields = names.map((name, index) => `${JSON.stringify(name)}: values[${index}]`)
  try {
    return new Function('values', `return { ${fields.join(', ')} }`) as (values: unknown[]) => object
  } catch {
    // Node was started with --disallow-code-generation-from-strings.
    return (values) => Object.fromEntries(names.map((name, index) => [name, values[index]]))
  }
}
