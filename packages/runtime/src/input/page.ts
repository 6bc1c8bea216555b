import { type Fetched, LogRecord } from '@millrace/core'

/** A record's five whole numbers: its four bounds, and the index of its model. */
const INTEGERS = 5
const RECORD_OVERHEAD = 100

/**
 * The records of one fetch, while they wait for their turn. They are kept as numbers outside the heap. As objects they
 * would be most of what survives in the young generation, and the garbage collector would copy each of them.
 */
export class Page {
  readonly next: number
  readonly epoch: number | undefined
  private readonly length: number
  /** About the memory that its records take. */
  readonly bytes: number
  /** Each record that has other `bytes` or `headers` than the one before it. */
  private readonly models: LogRecord[] = []
  private readonly integers: Int32Array
  /** The offset and the timestamp of each record. */
  private readonly doubles: Float64Array
  private index = 0
  private made: LogRecord | undefined

  constructor({ records, next, epoch }: Fetched) {
    const { length } = records
    const memory = new ArrayBuffer(length * (16 + 4 * INTEGERS))
    const doubles = new Float64Array(memory, 0, 2 * length)
    const integers = new Int32Array(memory, doubles.byteLength)
    let bytes = length * RECORD_OVERHEAD
    let model: LogRecord | undefined
    for (let index = 0, at = 0; index < length; index++) {
      const record = records[index]!
      if (record.bytes !== model?.bytes || record.headers !== model.headers) {
        model = record
        this.models.push(model)
      }
      doubles[2 * index] = record.offset
      doubles[2 * index + 1] = record.timestamp
      integers[at++] = this.models.length - 1
      integers[at++] = record.keyStart
      integers[at++] = record.keyEnd
      integers[at++] = record.valueStart
      integers[at++] = record.valueEnd
      bytes += record.keyEnd - record.keyStart + record.valueEnd - record.valueStart
    }
    this.next = next
    this.epoch = epoch
    this.length = length
    this.bytes = bytes
    this.integers = integers
    this.doubles = doubles
  }

  /** The first record that has not been passed. It is the same object until then. */
  get front(): LogRecord | undefined {
    if (this.made !== undefined || this.index === this.length) return this.made
    const { index, integers, doubles } = this
    const at = index * INTEGERS
    const { bytes, headers } = this.models[integers[at]!]!
    const offset = doubles[2 * index]!
    this.made = new LogRecord(
      // V8 keeps a number that it knows to be a small integer without a box.
      offset < 2 ** 30 ? offset | 0 : offset,
      doubles[2 * index + 1]!,
      bytes,
      integers[at + 1]!,
      integers[at + 2]!,
      integers[at + 3]!,
      integers[at + 4]!,
      headers,
    )
    return this.made
  }

  pass(): void {
    this.index++
    this.made = undefined
  }
}
