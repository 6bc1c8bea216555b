// The text of a config file. It may hold passwords, so a message gives the number of a line and never quotes it.
import { readFileSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { MillraceError, reasonOf } from '@millrace/core'

const LARGEST = 1024 * 1024
const REASONS: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' }

export const badLine = (path: string, line: number, reason: string): MillraceError =>
  new MillraceError('MR_CONFIG', `${path}, line ${line}: ${reason}`)

/** Reads UTF-8, or UTF-16 with a byte order mark. Other bytes become U+FFFD, which does no harm in a comment. */
export function readConfigText(path: string): string {
  let bytes: Buffer
  try {
    bytes = readFileSync(path)
  } catch (cause) {
    const reason = REASONS[(cause as NodeJS.ErrnoException).code ?? ''] ?? reasonOf(cause)
    throw new MillraceError('MR_CONFIG', `cannot read ${path}: ${reason}.`, { cause })
  }
  if (bytes.length > LARGEST)
    throw new MillraceError('MR_CONFIG', `${path} is larger than 1 MB, so it is not a config.`)
  return legacyHookDecode(bytes)
}

/** Refuses lines of `readConfigText` that were in another encoding. `first` is the number of the first line. */
export function refuseUndecoded(lines: readonly string[], path: string, first: number): void {
  const at = lines.findIndex((line) => /[\0\ufffd]/.test(line))
  if (at >= 0) throw badLine(path, first + at, 'the text is not UTF-8. Save the file as UTF-8.')
}
