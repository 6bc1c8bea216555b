import {
  badOption,
  checkKeys,
  conformJson,
  isStandardSchema,
  json as plainJson,
  type Serde,
  validatorOf,
} from '@millrace/core'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { hasFields } from '../columns/column.ts'
import { sourceSchemaOf } from '../columns/declared.ts'
import type { RegistryOptions } from '../registry/options.ts'
import { registryOption } from '../registry/registry.ts'
import { GivenSchema } from '../serde/given-schema.ts'
import { schemaSerde } from '../serde/schema-serde.ts'
import type { Validation } from '../serde/validate.ts'
import { describeStandard } from './describe.ts'
import { jsonLanguage, type ParsedJsonSchema } from './language.ts'

export interface JsonOptions {
  /** With one, each value on a topic begins with the id of its JSON Schema. */
  readonly registry?: string | RegistryOptions | undefined
  /** With `false`, a JSON Schema only describes the values, and they are not checked against it. */
  readonly check?: boolean | undefined
}

const WHERE = 'json: the schema'

/** The same checks as with no registry. */
function validationOf(schema: StandardSchemaV1): Validation {
  const [validate, plain] = [validatorOf(WHERE, schema), plainJson(schema)]
  return {
    source: sourceSchemaOf(WHERE, schema),
    conform(value, code, root) {
      if (code === 'MR_VALUE') return plain.encode(value, { topic: '', part: root as 'key' | 'value' })
      return value === null ? null : conformJson(validate, value, code, root)
    },
  }
}

/**
 * JSON, the default for values. Integers past 2^53 are bigints and longer fractions are `Decimal`s, both ways.
 * With a Standard Schema or a JSON Schema, values are checked as they are read and written, and with the former they
 * take its output type. With a registry, they are in Confluent's wire format for JSON Schema.
 *
 * @example
 * app.stream('orders', { value: json(z.object({ id: z.string(), amount: z.number() })) })
 * app.stream('orders', { value: json<Order>() }) // typed, and not checked
 * app.stream('orders', { value: json<Order>(undefined, { registry }) }) // checked by each record's own schema
 */
export function json<S extends StandardSchemaV1>(
  schema: S,
  options?: JsonOptions,
): Serde<StandardSchemaV1.InferOutput<S>>
export function json<T = unknown>(schema?: Readonly<Record<string, unknown>>, options?: JsonOptions): Serde<T>
export function json(schema?: unknown, options: JsonOptions = {}): Serde<unknown> {
  checkKeys('json', options, ['registry', 'check'])
  const { check = true } = options
  if (typeof check !== 'boolean') throw badOption('json: check', 'a boolean', check)
  const registry = registryOption('json', options)
  const standard = isStandardSchema(schema) ? schema : undefined
  if (!registry && (standard || schema === undefined)) return standard ? plainJson(standard) : plainJson()
  if (!standard && schema !== undefined) checkIsJsonSchema(schema)
  const document = standard ? describeStandard(standard, 'draft-07') : schema
  // A Standard Schema checks what is read itself, and may take more than it would write.
  const language = jsonLanguage(document, { reads: check && !standard, writes: check })
  const given = document === undefined ? undefined : new GivenSchema(language, registry)
  given?.parseEarly()
  const validation = standard && validationOf(standard)
  return schemaSerde<ParsedJsonSchema, unknown>({ language, given, registry, validation })
}

const KEYWORDS = ['$schema', '$ref', 'type', 'properties', 'oneOf', 'anyOf', 'allOf', 'enum', 'const']

/** Any object is a JSON Schema that allows everything, so `json({ registry })` or a bare shape would check nothing. */
function checkIsJsonSchema(schema: unknown): void {
  if (hasFields(schema) && KEYWORDS.some((key) => key in schema) && !Object.values(schema).some(isStandardSchema))
    return
  const advice =
    hasFields(schema) && 'registry' in schema ? ' (options come second: json(undefined, { registry }))' : ''
  // The options may hold a password.
  throw badOption(
    WHERE,
    `a Standard Schema, such as one from zod, or a JSON Schema${advice}`,
    advice ? 'options' : schema,
  )
}
