import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { readConnectorConfig } from '../src/config/read.ts'

const folder = temporaryFolder('config')
const latin1 = (text) => Buffer.from(text, 'latin1')
const utf16 = (text) => Buffer.from(text, 'utf16le')

function read(name, contents) {
  writeFileSync(join(folder, name), contents)
  return readConnectorConfig(join(folder, name)).catch((error) => error.message.replace(`${folder}/`, ''))
}

it("follows Java's rules for properties", async () => {
  const text = '! no\na\\ b:c\\\n   d\nx \\u00e9\\t\nempty\nx2==y\nx2\\\r\n  3 = z '
  expect(await read('a.properties', text)).toEqual({ 'a b': 'cd', x: 'é\t', empty: '', x2: '=y', x23: 'z ' })
})

it.each([
  ['UTF-8', 'password=sésame'],
  ['UTF-8 with a byte order mark', '\ufeffpassword=sésame'],
  ['UTF-16', utf16('\ufeffpassword=sésame\r\n')],
  ['big-endian UTF-16', utf16('\ufeffpassword=sésame').swap16()],
  ['Latin-1 in a comment alone', latin1('# Zürich\npassword=s\\u00e9same')],
])('reads %s', async (_, contents) => {
  expect(await read('a.properties', contents)).toEqual({ password: 'sésame' })
})

const NOT_UTF8 = 'the text is not UTF-8. Save the file as UTF-8.'
const QUOTES = 'Names and text need straight double quotes, and each bracket has to be closed.'

it.each([
  ['a.properties', latin1('a=1\npassword=\\\n  sésame'), 3, NOT_UTF8],
  ['a.properties', utf16('a=1'), 1, NOT_UTF8],
  [
    'a.properties',
    '# C:\\users\na=\\\\u\npassword=C:\\users',
    3,
    '\\u needs four hex digits. Write a backslash as \\\\.',
  ],
  ['a.json', latin1('{\n"password": "sésame"}'), 2, NOT_UTF8],
  ['a.json', '{\r\n"a": "1",\r\n}', 3, 'not valid JSON at column 1. Remove the comma before this bracket.'],
  ['a.json', '{\n  // why\n"a": 1}', 2, 'not valid JSON at column 3. Remove the comment, since JSON has none.'],
  ['a.json', '{"a": 1\n"b": 2}', 2, 'not valid JSON at column 1. A comma is missing before this.'],
  ['a.json', '{\n"a": "secret\n}', 2, 'not valid JSON at column 6. The closing quote is missing.'],
  ['a.json', '{\n"a": "C:\\data"}', 2, 'not valid JSON at column 6. Write a backslash as \\\\.'],
  ['a.json', '{\n\n"password": secret}', 3, `not valid JSON at column 13. ${QUOTES}`],
  ['a.json', '{\n“a”: 1}', 2, `not valid JSON at column 1. ${QUOTES}`],
  ['a.json', '{\n"a": 1', 2, `not valid JSON at column 7. ${QUOTES}`],
])('gives the line of a fault in %s, and quotes none of it (%#)', async (name, contents, line, reason) => {
  expect(await read(name, contents)).toBe(`MR_CONFIG: ${name}, line ${line}: ${reason}`)
})
