import { Properties } from 'properties-file/parser'
import { badLine, readConfigText, refuseUndecoded } from './text.ts'

const BAD_ESCAPE = /^(?!\s*[#!])(?:[^\\]|\\.)*?\\u(?![\da-fA-F]{4})/

function entriesOf(text: string, path: string) {
  try {
    return new Properties(text).getProperties()
  } catch {
    // The library fails only at a bad escape. Its message has no line, and quotes what may be a password.
    const line = text.split(/\r\n?|\n/).findIndex((each) => BAD_ESCAPE.test(each)) + 1
    throw badLine(path, line, '\\u needs four hex digits. Write a backslash as \\\\.')
  }
}

/** The keys of the `.properties` file at `path`, which holds `text`. Of two entries with one key, the last counts. */
export function parseProperties(text: string, path: string): Record<string, string> {
  // A line with only a backslash gives an entry that holds nothing.
  const entries = entriesOf(text, path).filter(({ key, value }) => key || value)
  for (const { rawLines, startingLineNumber } of entries) refuseUndecoded(rawLines, path, startingLineNumber)
  return Object.fromEntries(entries.map(({ key, value }) => [key, value]))
}

/** Reads a Java `.properties` file: `readProperties('client.properties')['bootstrap.servers']`. */
export const readProperties = (path: string): Record<string, string> => parseProperties(readConfigText(path), path)
