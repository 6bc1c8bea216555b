// The items of `add.fields` and `add.headers`, such as `op`, `source.lsn` or `table:origin`.
import { fieldOf, hasFields } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'
import { type Schema, unnamed } from '../data/schema.ts'
import type { Fields } from './transform.ts'

const OF_ENVELOPE = ['op', 'ts_ms', 'ts_us', 'ts_ns']
const OF_TRANSACTION = ['id', 'data_collection_order', 'total_order']

/** A field of the envelope, of its source or of its transaction, under the name that it is added as. */
export interface EnvelopeField {
  readonly name: string
  readonly field: string
  /** Undefined if such envelopes do not have the field. */
  schemaIn(envelope: Schema): Schema | undefined
  valueIn(envelope: Fields): unknown
}

const member = (schema: Schema | undefined, name: string) => schema?.fields?.find(({ field }) => field === name)

function envelopeField(
  prefix: string,
  first: string,
  second: string | undefined,
  alias: string | undefined,
): EnvelopeField {
  const field = second ?? first
  const implied = OF_ENVELOPE.includes(field) ? undefined : OF_TRANSACTION.includes(field) ? 'transaction' : 'source'
  const parent = second === undefined ? implied : first
  return {
    name: prefix + (alias ?? (second === undefined ? field : `${first}_${second}`)),
    field,
    schemaIn(envelope) {
      const found = member(parent === undefined ? envelope : member(envelope, parent), field) ?? member(envelope, field)
      return found && { ...unnamed(found), optional: true, default: undefined }
    },
    valueIn(envelope) {
      const holder = parent === undefined ? envelope : fieldOf(envelope, parent)
      if (!hasFields(holder)) return null
      return (Object.hasOwn(holder, field) ? holder[field] : fieldOf(envelope, field)) ?? null
    },
  }
}

/** `key` is `add.fields` or `add.headers`. */
export function readEnvelopeFields(settings: Settings, key: string): EnvelopeField[] {
  const prefix = settings.exact(`${key}.prefix`)?.trim() ?? '__'
  return settings.list(key).flatMap((item) => {
    const [, first, second, alias] = /^([^.:]+)(?:\.([^.:]+))?(?::([^:]+))?$/.exec(item) ?? []
    if (first) return envelopeField(prefix, first, second, alias)
    return settings.mustBe(key, 'a list such as op,source.ts_ms,table:origin') ?? []
  })
}
