import { isUtf8 } from 'node:buffer'
import { MillraceError } from '../errors.ts'
import type { Serde, SerdeContext } from '../ports/serde.ts'
import { MOST_SHORT_ASCII, readAscii } from '../values/ascii.ts'
import { badValue } from '../values/bad-value.ts'

function isAscii(bytes: Buffer, start: number, end: number): boolean {
  let bits = 0
  for (let at = start; at < end; at++) bits |= bytes[at]!
  return bits < 0x80
}

/** Reads `bytes[start, end)` as UTF-8. It throws where `toString` would put in replacement characters. */
export function readUtf8(bytes: Buffer, start: number, end: number, context: SerdeContext): string {
  if (end - start <= MOST_SHORT_ASCII && isAscii(bytes, start, end)) return readAscii(bytes, start, end)
  const decoded = bytes.toString(undefined, start, end)
  // The search costs nothing on ASCII, which V8 knows cannot hold this character.
  if (!decoded.includes('\ufffd') || isUtf8(bytes.subarray(start, end))) return decoded
  const opening = bytes.toString('hex', start, Math.min(end, start + 16))
  const advice =
    bytes[start] === 0 ? 'It may begin with a schema id: try a serde with a registry.' : 'Read it with bytes().'
  throw new MillraceError('MR_DECODE', `${context.part} is not UTF-8 text (it begins 0x${opening}). ${advice}`)
}

const serde: Serde<string> = Object.freeze({
  decode: (bytes: Buffer, context: SerdeContext) => readUtf8(bytes, 0, bytes.length, context),
  decodeRange: readUtf8,
  encode(value: string, { part }: SerdeContext) {
    if (typeof value !== 'string') throw badValue(part, 'a string for text(); json() takes other types', value)
    if (!value.isWellFormed()) throw badValue(part, 'whole characters, with no lone surrogate', value)
    return value
  },
})

/** UTF-8 text, the default for keys. Bytes that are not UTF-8 are an error, since replacing them would merge keys. */
export const text = (): Serde<string> => serde
