import { type Headers, parseJson, type SourceSchema } from '@millrace/core'
import {
  type EventType,
  eventTypeOf,
  fieldOf,
  hasFields,
  type SourceField,
  setField,
  unwrapped,
} from '@millrace/formats'
import { attempt } from '../../values/setting.ts'
import type { Fields } from '../parts.ts'

/** The key of a change event, as Debezium wrote it. */
export interface EventKey {
  readonly fields: Fields
  readonly type: EventType | undefined
}

export const headerOf = (headers: Headers, name: string): string | undefined =>
  headers.findLast(([key]) => key === name)?.[1]?.toString()

/** A topic's keys are text by default, so JSON in them is read here. A key with no fields is named `alone`. */
export function readKey(key: unknown, keySchema: SourceSchema | undefined, alone: string): EventKey | undefined {
  const parsed = typeof key === 'string' && key.startsWith('{') ? (attempt(() => parseJson(key)) ?? key) : key
  const [value, schema] = unwrapped(parsed, keySchema)
  if (value === null || value === undefined) return undefined
  return hasFields(value)
    ? { fields: value, type: eventTypeOf(schema) }
    : { fields: { [alone]: value }, type: undefined }
}

/** The key that a key change leads to. Connect writes the header as JSON, but leaves control characters unescaped. */
export function newKeyIn(headers: Headers): Fields | undefined {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  const text = headerOf(headers, '__debezium.newkey')?.replace(/[\0-\x1f]/g, (it) => JSON.stringify(it).slice(1, -1))
  const [key] = unwrapped(text && attempt(() => parseJson(text)))
  return hasFields(key) ? key : undefined
}

/** The source's column of this name, by the first of these schemas that has it. */
export function sourceFieldOf(name: string, ...types: (EventType | undefined)[]): SourceField | undefined {
  for (const type of types) {
    const field = type?.row.named.get(name)
    if (field) return field
  }
  return undefined
}

/** Exact values for a key. One that has no schema of its own takes the types of the row. */
export function decodeKey(fields: Fields, ofKey: EventType | undefined, ofValue: EventType | undefined): Fields {
  const decoded: Fields = {}
  for (const name in fields) {
    const value = fieldOf(fields, name) ?? null
    const field = sourceFieldOf(name, ofKey, ofValue)
    setField(decoded, name, field ? field.decode(value, 'key', true) : value)
  }
  return decoded
}
