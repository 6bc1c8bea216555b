// Single values, as partitions and statistics hold them.
import { unscaledToBytes } from '@millrace/formats'
import type { Primitive } from './schema.ts'

/** A date or a time is its count of days or microseconds, a decimal its unscaled bigint, and a UUID its bytes. */
export type Value = boolean | number | bigint | string | Buffer

function fixedWidth(size: number, write: (bytes: Buffer) => void): Buffer {
  const bytes = Buffer.alloc(size)
  write(bytes)
  return bytes
}

/** The specification's binary single-value serialization. Text may be given as its UTF-8. */
export function bytesOf({ kind }: Primitive, value: Value): Buffer {
  switch (kind) {
    case 'boolean':
      return Buffer.of(value ? 1 : 0)
    case 'int':
    case 'date':
      return fixedWidth(4, (bytes) => bytes.writeInt32LE(value as number))
    case 'long':
    case 'time':
    case 'timestamp':
    case 'timestamptz':
      return fixedWidth(8, (bytes) => bytes.writeBigInt64LE(BigInt(value as number)))
    case 'float':
      return fixedWidth(4, (bytes) => bytes.writeFloatLE(value as number))
    case 'double':
      return fixedWidth(8, (bytes) => bytes.writeDoubleLE(value as number))
    case 'decimal':
      return unscaledToBytes(value as bigint)
    default:
      return Buffer.from(value as string)
  }
}

/** Text sorts by its UTF-8, and -0 before 0. Neither value is NaN. */
export function isBefore(a: Value, b: Value): boolean {
  if (typeof a === 'string' || Buffer.isBuffer(a)) return Buffer.from(a as string).compare(Buffer.from(b as string)) < 0
  return (a as number) < (b as number) || (Object.is(a, -0) && Object.is(b, 0))
}

/** Text that `valueOfText` turns back into the same value. */
export function textOf(value: Value): string {
  if (typeof value === 'object') return value.toString('hex')
  return Object.is(value, -0) ? '-0' : String(value)
}

export function valueOfText({ kind }: Primitive, text: string): Value {
  if (kind === 'string') return text
  if (kind === 'boolean') return text === 'true'
  if (kind === 'uuid' || kind === 'fixed' || kind === 'binary') return Buffer.from(text, 'hex')
  return kind === 'int' || kind === 'date' || kind === 'float' || kind === 'double' ? Number(text) : BigInt(text)
}
