import type { SourceSchema } from '@millrace/core'
import { json } from '@millrace/formats'
import { type Settings, words } from '../config/settings.ts'
import { toJson } from '../data/to-json.ts'
import type { Converter } from './converter.ts'
import { fromJsonSchema } from './from-json-schema.ts'
import { readRegistry, registryConverter, usesLatest } from './registry.ts'
import { toJsonSchema } from './to-json-schema.ts'

/** Confluent's JsonSchemaConverter. */
export function jsonSchemaConverter(
  settings: Settings,
  { part }: { readonly part: string },
): Omit<Converter, 'className'> {
  const registry = readRegistry(settings, part, 'JsonSchemaConverter')
  const options = { registry, check: settings.flag('json.fail.invalid.schema', false) }
  const numeric = settings.choice('decimal.format', ['BASE64', 'NUMERIC'], 'BASE64') === 'NUMERIC'
  const fill = !settings.flag('ignore.default.for.nullables', false)
  const closed = !settings.flag('object.additional.properties', true)
  settings.refuse('generalized.sum.type.support', '', 'false')
  settings.ignore(words('use.optional.for.nonrequired ignore.modern.dialects json.fail.unknown.properties'))
  const latest = usesLatest(settings)
  return registryConverter({
    className: 'JsonSchemaConverter',
    reader: settings.attempt('schema.registry.url', () => json(undefined, options))!,
    toConnect: (source) => fromJsonSchema(source as SourceSchema & { kind: 'json' }, fill),
    fromConnect: (schema) => ({
      schema: json(latest ? undefined : toJsonSchema({ ...schema, optional: false }, closed), options),
      convert: (value) => toJson(schema, value, { numeric, fill }),
    }),
  })
}
