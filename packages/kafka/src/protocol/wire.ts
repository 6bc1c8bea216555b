import { MillraceError } from '@millrace/core'

const TWO_32 = 2 ** 32
/** Bytes from this size on go to the socket as they are, without a copy. */
const LARGE = 4096

/** Exact up to 2^53. */
export const readInt64 = (bytes: Buffer, at: number): number =>
  bytes.readInt32BE(at) * TWO_32 + bytes.readUInt32BE(at + 4)

export function writeInt64(bytes: Buffer, value: number, at: number): void {
  const high = Math.floor(value / TWO_32)
  bytes.writeInt32BE(high, at)
  bytes.writeUInt32BE(value - high * TWO_32, at + 4)
}

/** Reads a message. In a `flexible` one, lengths are varints and structures end in tagged fields. */
export class WireReader {
  #at = 0

  constructor(
    readonly bytes: Buffer,
    readonly flexible: boolean,
    readonly version = 0,
  ) {}

  get left(): number {
    return this.bytes.length - this.#at
  }

  /** Passes `size` bytes, and gives the place where they begin. */
  take(size: number): number {
    if (size < 0 || size > this.left) throw new RangeError(`it has no ${size} bytes at byte ${this.#at}`)
    this.#at += size
    return this.#at - size
  }

  varint(): number {
    let value = 0
    for (let scale = 1; scale < TWO_32; scale *= 128) {
      const byte = this.bytes[this.take(1)]!
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
    throw new RangeError(`a number does not end at byte ${this.#at}`)
  }

  /** The length of a string, bytes or an array; -1 for null. */
  length(width: 2 | 4): number {
    const length = this.flexible ? this.varint() - 1 : this.bytes.readIntBE(this.take(width), width)
    if (length < -1 || length > this.left) throw new RangeError(`it has a length of ${length} at byte ${this.#at}`)
    return length
  }

  /** Passes the tagged fields that end a structure. `found` gets the bytes of each. */
  skipTags(found?: (tag: number, bytes: Buffer) => void): void {
    if (!this.flexible) return
    for (let count = this.varint(); count > 0; count--) {
      const tag = this.varint()
      const at = this.take(this.varint())
      found?.(tag, this.bytes.subarray(at, this.#at))
    }
  }
}

/** Writes a message as a list of buffers. */
export class WireWriter {
  readonly #parts: Buffer[] = []
  #start = 0
  #at = 0
  bytes = Buffer.allocUnsafe(512)

  constructor(
    readonly flexible: boolean,
    readonly version = 0,
  ) {}

  /** Makes room for `size` bytes and gives their place. It may replace `bytes`, so call it first. */
  reserve(size: number): number {
    if (this.#at + size > this.bytes.length) {
      this.#cut()
      this.bytes = Buffer.allocUnsafe(Math.max(size, 2048))
      this.#start = this.#at = 0
    }
    this.#at += size
    return this.#at - size
  }

  int(value: number, width: 1 | 2 | 4): void {
    const at = this.reserve(width)
    this.bytes.writeIntBE(value, at, width)
  }

  length(length: number, width: 2 | 4): void {
    if (width === 2 && length > 32_767) {
      throw new MillraceError('MR_KAFKA_REFUSED', `Kafka takes names and texts of up to 32767 bytes, not ${length}.`)
    }
    if (this.flexible) {
      let rest = length + 1
      for (; rest > 127; rest >>>= 7) this.int((rest & 127) - 128, 1)
      this.int(rest, 1)
    } else this.int(length, width)
  }

  raw(bytes: Buffer): void {
    if (bytes.length < LARGE) {
      const at = this.reserve(bytes.length)
      this.bytes.set(bytes, at)
    } else {
      this.#cut()
      this.#parts.push(bytes)
    }
  }

  finish(): Buffer[] {
    this.#cut()
    return this.#parts
  }

  #cut(): void {
    if (this.#at > this.#start) this.#parts.push(this.bytes.subarray(this.#start, this.#at))
    this.#start = this.#at
  }
}
