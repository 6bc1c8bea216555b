import type { SchemaElement } from './schema.ts'

const WIDTHS = { BOOLEAN: 1, INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, BYTE_ARRAY: 0 }
const FIRST_BYTES = 64
/** Up to this size a loop copies faster than a call into Node. */
const SHORT = 48

const grown = <T extends Uint8Array>(from: T, to: T): T => {
  to.set(from)
  return to
}

/**
 * One column of a row group: Parquet's levels, and the values that are not null in its plain encoding, except that a
 * boolean takes a whole byte. No value becomes an object on its way here.
 */
export class Leaf {
  readonly element: SchemaElement
  /** The bytes of each value, or 0 where four bytes before each give its length. */
  readonly width: number
  /** How many levels it has, and how many of them have a value. */
  count = 0
  present = 0
  /** A kind of level whose greatest is 0 is left empty. */
  definitions: Uint8Array
  repetitions: Uint8Array
  data: Buffer = Buffer.allocUnsafeSlow(FIRST_BYTES)
  view = new DataView(this.data.buffer)
  /** How much of `data` is used. */
  length = 0

  /** `path` leads from the top-level column down to this one. */
  constructor(
    readonly path: readonly SchemaElement[],
    readonly maxDefinition: number,
    readonly maxRepetition: number,
  ) {
    this.element = path.at(-1)!
    this.width = this.element.type_length ?? WIDTHS[this.element.type as keyof typeof WIDTHS]
    this.definitions = new Uint8Array(maxDefinition > 0 ? FIRST_BYTES : 0)
    this.repetitions = new Uint8Array(maxRepetition > 0 ? FIRST_BYTES : 0)
  }

  level(definition: number, repetition: number): void {
    const at = this.count++
    // Whatever repeats may be absent too.
    if (this.maxDefinition === 0) return
    if (at === this.definitions.length) this.growLevels()
    this.definitions[at] = definition
    if (this.maxRepetition > 0) this.repetitions[at] = repetition
  }

  /** Adds a value of this many bytes, and gives their place in `data`. Read `data` and `view` only afterwards. */
  add(bytes: number, repetition: number): number {
    this.level(this.maxDefinition, repetition)
    this.present++
    const at = this.length
    this.length += bytes
    if (this.length > this.data.length) this.growData()
    return at
  }

  /** Adds a value whose bytes lie in `source`. */
  copy(source: Buffer, start: number, size: number, repetition: number): void {
    const prefix = this.width === 0 ? 4 : 0
    const at = this.add(prefix + size, repetition) + prefix
    const { data } = this
    if (prefix > 0) this.view.setUint32(at - 4, size, true)
    if (size > SHORT) source.copy(data, at, start, start + size)
    else for (let i = 0; i < size; i++) data[at + i] = source[start + i]!
  }

  /** The bytes that the value at this place in `data` takes, with its length. */
  sizeAt(at: number): number {
    return this.width || 4 + this.view.getUint32(at, true)
  }

  clear(): void {
    this.count = 0
    this.present = 0
    this.length = 0
  }

  private growLevels(): void {
    this.definitions = grown(this.definitions, new Uint8Array(this.definitions.length * 2))
    this.repetitions = grown(this.repetitions, new Uint8Array(this.repetitions.length * 2))
  }

  private growData(): void {
    this.data = grown(this.data, Buffer.allocUnsafeSlow(Math.max(this.length, this.data.length * 2)))
    this.view = new DataView(this.data.buffer)
  }
}
