import { MillraceError, parseJson, stringifyJson } from '@millrace/core'
import { hasFields } from '@millrace/formats'
import { parseProperties } from './properties.ts'
import { badLine, readConfigText, refuseUndecoded } from './text.ts'

/** A connector's keys, flat or as `{ name, config }`, the way Connect's REST API takes and gives them. */
export type ConnectorConfig = Readonly<Record<string, unknown>>

export type Entries = ReadonlyMap<string, string>

const BESIDE_CONFIG = ['name', 'config', 'tasks', 'type', 'initial_state', 'offsets']

/** The key for a source's first offsets, which may also stand beside `config` as `offsets`. */
export const OFFSETS_KEY = 'millrace.source.offsets'

const JSON_ADVICE: Record<string, string> = {
  InvalidCommentToken: 'Remove the comment, since JSON has none.',
  CommaExpected: 'A comma is missing before this.',
  UnexpectedEndOfString: 'The closing quote is missing.',
  InvalidEscapeCharacter: 'Write a backslash as \\\\.',
  other: 'Names and text need straight double quotes, and each bracket has to be closed.',
}

export const badConfig = (reason: string): MillraceError => new MillraceError('MR_CONFIG', reason)

/** Says where and why `text` is not JSON. `JSON.parse` often gives no position, and it quotes the text. */
async function jsonFault(text: string, path: string): Promise<MillraceError | undefined> {
  const { printParseErrorCode, visit } = await import('jsonc-parser')
  let fault: MillraceError | undefined
  const onError = (code: number, offset: number, _length: number, line: number, column: number) => {
    const name = printParseErrorCode(code)
    const trailingComma = /^[}\]]/.test(text.slice(offset)) && text.slice(0, offset).trimEnd().endsWith(',')
    const advice = trailingComma ? 'Remove the comma before this bracket.' : (JSON_ADVICE[name] ?? JSON_ADVICE.other)
    fault ??= badLine(path, line + 1, `not valid JSON at column ${column + 1}. ${advice}`)
  }
  visit(text, { onError }, { disallowComments: true })
  return fault
}

export async function readConfig(path: string): Promise<unknown> {
  const text = readConfigText(path)
  const isJson = /\.json$/i.test(path) || (!/\.properties$/i.test(path) && /^\s*[{[]/.test(text))
  if (!isJson) return parseProperties(text, path)
  refuseUndecoded(text.split(/\r\n?|\n/), path, 1)
  try {
    return parseJson(text)
  } catch {
    throw (await jsonFault(text, path)) ?? badConfig(`${path} holds a number or a nesting that is too large to read.`)
  }
}

function textOf(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.every((item) => typeof item === 'string') ? value.join(',') : undefined
  if (hasFields(value)) return undefined
  return typeof value === 'string' ? value : stringifyJson(value)
}

/** Every key with its value as text. What cannot be text is added to `problems`. */
export function flatten(config: unknown, problems: string[]): Entries {
  if (!hasFields(config)) throw badConfig('a connector config must be one object of keys, or { name, config }.')
  let keys = config
  if (hasFields(config.config)) {
    keys = { name: config.name, [OFFSETS_KEY]: config.offsets, ...config.config }
    if (config.name != null && keys.name !== config.name) problems.push('name: it differs from the name in "config".')
    for (const key of Object.keys(config)) {
      if (!BESIDE_CONFIG.includes(key)) problems.push(`${key}: it belongs inside "config".`)
    }
    if (String(config.initial_state ?? 'RUNNING').toUpperCase() !== 'RUNNING') {
      problems.push('initial_state: only RUNNING is supported. Run the config when it should start.')
    }
  }
  const entries = new Map<string, string>()
  for (const [key, value] of Object.entries(keys)) {
    if (value === null || value === undefined) continue
    const text = key === OFFSETS_KEY && typeof value === 'object' ? stringifyJson(value) : textOf(value)
    if (text === undefined) problems.push(`${key}: it must be text, a number or a boolean. Keys are flat, with dots.`)
    else entries.set(key, text)
  }
  return entries
}

/** A config file's keys, flat and as they are written, to change before `loadConnector` gets them. */
export async function readConnectorConfig(path: string): Promise<Record<string, string>> {
  const problems: string[] = []
  const entries = flatten(await readConfig(path), problems)
  if (problems.length > 0) throw badConfig(`${path}: ${problems.join(' ')}`)
  return Object.fromEntries(entries)
}
