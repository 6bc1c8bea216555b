import { badValue, MillraceError, show } from '@millrace/core'
import { fieldOf, hasFields } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'
import { isDebezium } from '../data/debezium.ts'
import { defaultOf } from '../data/from-json.ts'
import type { ConnectRecord } from '../data/record.ts'
import type { Data, Field, Schema } from '../data/schema.ts'

/** Null drops the record. */
export type Transform = (record: ConnectRecord) => ConnectRecord | null

/** A transform of the key or of the value, whichever its class names. */
export type PartTransform = (data: Data, record: ConnectRecord) => Data

/** What a transform needs to know of the sink behind it. */
export interface SinkTraits {
  readonly isTable: boolean
  readonly deletesRows: boolean
  readonly mindsTruncates: boolean
}

export type Fields = Record<string, unknown>

/** Whether a null field reads as its schema's default. */
export const fillsNulls = (settings: Settings): boolean => settings.flag('replace.null.with.default', true)

/** A copy of the fields of a struct, or of an object with no schema. */
export function fieldsOf({ schema, value }: Data, fill: boolean): Fields {
  if (!hasFields(value) || (schema && schema.type !== 'struct')) throw badValue('its input', 'an object', value)
  const fields = { ...value }
  for (const field of (fill && !isDebezium(schema) && schema?.fields) || []) {
    if (field.default !== undefined && fields[field.field] === null) fields[field.field] = defaultOf(field)
  }
  return fields
}

/** A field's value, or null. */
export const valueAt = (fields: Fields, name: string): unknown => fieldOf(fields, name) ?? null

export function fieldNamed(schema: Schema, name: string): Field {
  const field = schema.fields?.find(({ field }) => field === name)
  if (field) return field
  throw new MillraceError('MR_VALUE', `the schema has no field ${show(name)}.`)
}

/** A list of `a:b` pairs. */
export function pairsOf(settings: Settings, key: string, example: string): Map<string, string> {
  const pairs = settings.list(key).map((item) => item.split(':').map((part) => part.trim()))
  if (pairs.some((pair) => pair.length !== 2 || pair.includes(''))) settings.mustBe(key, `a list such as ${example}`)
  return new Map(pairs as [string, string][])
}
