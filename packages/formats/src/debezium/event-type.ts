import type { SourceSchema } from '@millrace/core'
import { hasFields } from '../columns/column.ts'
import { sourceSchemaOf } from '../columns/declared.ts'
import { type FieldSchema, fieldSchemaOf } from './field-schema.ts'
import { meaningOf } from './meanings.ts'
import { RowType } from './row-type.ts'

/** What a schema says of an envelope, a flattened row or a key. */
export interface EventType {
  /** As Debezium gave it, in Connect's terms. */
  readonly original: FieldSchema
  readonly isEnvelope: boolean
  /** Its names show that it is Debezium's. */
  readonly isDebezium: boolean
  /** The values of this schema have been decoded already. */
  readonly isDecoded: boolean
  readonly row: RowType
  /** The schema of the `ChangeEvent` that is made of such a value. */
  readonly event: SourceSchema
  /** The schema of the decoded row alone. */
  readonly flat: SourceSchema
}

/** The schema of decoded values, which keeps the one that it was made from. */
interface TypedSchema extends FieldSchema {
  readonly debezium?: FieldSchema
}

/** Debezium names a schema by its topic, which has a prefix, a database or schema, and a table. */
const OWN_NAME = /^[^.]+\.[^.]+\..+\.(Value|Key)$/

const hasOwnType = (schema: FieldSchema | undefined): boolean =>
  schema !== undefined && (schema?.name?.startsWith('io.debezium.') || hasOwnType(schema?.items))

function compile(given: TypedSchema): EventType | undefined {
  const original = given.debezium ?? given
  if (original.type !== 'struct' || !Array.isArray(original.fields)) return undefined
  const fields: readonly FieldSchema[] = original.fields
  const member = (name: string) => fields.find((field) => field?.field === name)
  const isEnvelope = member('after')?.type === 'struct' && member('op') !== undefined
  const isMysql = /^io\.debezium\.connector\.(mysql|mariadb)\./.test(member('source')?.name ?? '')
  const row = new RowType(isEnvelope ? member('after')! : original, isEnvelope && isMysql)
  const image = (field: string) => ({ ...row.typed(true), field, optional: true })
  const others = isEnvelope
    ? fields
        .filter((field) => field?.field !== 'before' && field?.field !== 'after')
        .map((field) => ({ ...meaningOf(field ?? {}).typed, field: field?.field, optional: true }))
    : [{ field: 'op', type: 'string' }]
  const unavailable = { field: 'unavailable', type: 'array', items: { type: 'string' } }
  const typed = (schema: FieldSchema) =>
    sourceSchemaOf('The schema', { kind: 'connect', schema: { ...schema, debezium: original } })
  return {
    original,
    isEnvelope,
    isDebezium: isEnvelope || OWN_NAME.test(original.name ?? '') || fields.some(hasOwnType),
    isDecoded: original !== given,
    row,
    event: typed({ type: 'struct', fields: [image('before'), image('after'), ...others, unavailable] }),
    flat: typed(row.typed(false)),
  }
}

const compiled = new WeakMap<SourceSchema, EventType | undefined>()

/** Undefined unless the schema is Connect's or Avro's, and that of a struct. */
export function eventTypeOf(source: SourceSchema | undefined): EventType | undefined {
  if (!source) return undefined
  if (!compiled.has(source)) {
    const schema = fieldSchemaOf(source)
    compiled.set(source, schema && compile(schema))
  }
  return compiled.get(source)
}

/** Takes off the `{ schema, payload }` that Connect's JsonConverter adds. */
export function unwrapped(value: unknown, schema?: SourceSchema): [value: unknown, schema: SourceSchema | undefined] {
  const isWrapped = hasFields(value) && 'schema' in value && 'payload' in value && Object.keys(value).length === 2
  if (!isWrapped) return [value, schema]
  if (value.schema === null) return [value.payload, undefined]
  return [value.payload, sourceSchemaOf('The schema', { kind: 'connect', schema: value.schema })]
}
