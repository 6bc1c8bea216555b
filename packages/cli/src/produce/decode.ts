import { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js'
import { badOption } from '@millrace/core'
import { badLine, countLineEnds } from './item.ts'
import { atLeast, peek } from './peek.ts'

export const ENCODING_HELP =
  'Name its encoding, as in --encoding windows-1252 (usual for Excel) or utf-16le. A workbook has to be saved as CSV, and a gzip or zip file unpacked.'

/** The input as text, in the encoding of its byte order mark, or else `given`. A byte that does not fit is an error. */
export async function* decode(input: AsyncIterable<Buffer>, given = 'utf-8'): AsyncGenerator<string> {
  if (!normalizeEncoding(given)) {
    throw badOption('--encoding', 'a name from the WHATWG Encoding Standard, such as windows-1252 or shift_jis', given)
  }
  const { head, all } = await peek(input, (chunks) => atLeast(3)(chunks) || chunks[0]?.at(-1) === 10)
  const decoder = new TextDecoder(getBOMEncoding(Buffer.concat(head)) ?? given, { fatal: true })
  let line = 1
  let last = ''
  const linesIn = (text: string) => countLineEnds(last + text) - countLineEnds(last)
  const take = (chunk?: Buffer) => {
    try {
      const text = decoder.decode(chunk, { stream: chunk !== undefined })
      line += linesIn(text)
      last = text.at(-1) ?? last
      return text
    } catch {
      // Only to find the line. The chunk may start inside a character.
      const [good] = /^\ufffd{0,3}[^\ufffd]*/.exec(legacyHookDecode(chunk ?? Buffer.of(), decoder.encoding))!
      const at = line + (line === 1 && good[0] === '\ufffd' ? 0 : linesIn(good))
      throw badLine(at, `the text is not ${decoder.encoding}. ${ENCODING_HELP}`)
    }
  }
  for await (const chunk of all) yield take(chunk)
  yield take()
}
