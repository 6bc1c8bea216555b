import type { StandardSchemaV1 } from '@standard-schema/spec'
import { MillraceError, reasonOf } from '../errors.ts'
import { show } from '../options.ts'
import type { Serde, SerdeContext, SourceSchema } from '../ports/serde.ts'
import { Decimal } from '../values/decimal.ts'
import { JsonReader } from '../values/json-reader.ts'
import { parseJson } from '../values/parse-json.ts'
import { stringifyJson } from '../values/stringify-json.ts'
import { describeIssues, type Validator, validatorOf } from './standard-schema.ts'
import { readUtf8 } from './text.ts'

const MOST_READERS = 256
/** By topic, since each has fields of its own. */
const readers = new Map<string, JsonReader>()

function readerFor(topic: string): JsonReader | undefined {
  const reader = readers.get(topic)
  if (reader || readers.size >= MOST_READERS) return reader
  return readers.set(topic, new JsonReader()).get(topic)
}

function read(bytes: Buffer, start: number, end: number, context: SerdeContext): unknown {
  const value = readerFor(context.topic)?.read(bytes, start, end)
  return value === undefined ? parse(bytes, start, end, context) : value
}

function parse(bytes: Buffer, start: number, end: number, context: SerdeContext): unknown {
  const source = readUtf8(bytes, start, end, context)
  try {
    return parseJson(source)
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause
    const advice = source.startsWith('\0')
      ? ' It may begin with a schema id: give avro(), protobuf() or json() a registry.'
      : ''
    const reason = reasonOf(cause).replace(/, .* is not valid JSON$/s, '')
    throw new MillraceError('MR_DECODE', `${context.part} is not JSON (${reason}), got ${show(source)}.${advice}`, {
      cause,
    })
  }
}

const unchecked: Serde<unknown> = Object.freeze({
  decode: (bytes: Buffer, context: SerdeContext) => read(bytes, 0, bytes.length, context),
  decodeRange: read,
  encode: (value: unknown, context: SerdeContext) => stringifyJson(value, context.part),
  plainJson: true,
})

/** A schema that says `number` asks for a double, so a fraction with more digits than that is read as the nearest. */
function withDoubles(value: unknown): unknown {
  if (value instanceof Decimal) return value.valueOf()
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(withDoubles)
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withDoubles(item)]))
}

/** Checks parsed JSON against a schema, and gives the schema's output. */
export function conformJson<T>(
  validate: Validator<T>,
  value: unknown,
  code: 'MR_DECODE' | 'MR_VALUE',
  root: string,
): T {
  const exact = validate(value)
  if (!exact.issues) return exact.value
  const rounded = validate(withDoubles(value))
  if (!rounded.issues) return rounded.value
  throw new MillraceError(code, describeIssues(root, value, rounded.issues))
}

const sourceSchemas = new WeakMap<object, SourceSchema>()

/**
 * JSON, the default for values. Integers past 2^53 are bigints and longer fractions are `Decimal`s, both ways.
 * With a Standard Schema, values are checked as they are read and written, and take the schema's output type.
 *
 * @example
 * app.stream('orders', { value: json(z.object({ id: z.string(), amount: z.number() })) })
 * app.stream('orders', { value: json<Order>() }) // typed, and not checked
 */
export function json<T = unknown>(): Serde<T>
export function json<S extends StandardSchemaV1>(schema: S): Serde<StandardSchemaV1.InferOutput<S>>
export function json(schema?: StandardSchemaV1): Serde<unknown> {
  if (schema === undefined) return unchecked
  const validate = validatorOf('json: the schema', schema)
  const source = sourceSchemas.get(schema) ?? { kind: 'standard', schema }
  sourceSchemas.set(schema, source)
  const decodeRange = (bytes: Buffer, start: number, end: number, context: SerdeContext) => {
    const value = read(bytes, start, end, context)
    // JSON's null is a tombstone, with a schema as without.
    return value === null ? null : conformJson(validate, value, 'MR_DECODE', context.part)
  }
  return {
    decode: (bytes, context) => decodeRange(bytes, 0, bytes.length, context),
    decodeRange,
    encode(value, { part }) {
      const written = stringifyJson(value, part)
      // A schema that transforms may refuse its own output; what counts is that a reader accepts the text.
      if (validate(value).issues) conformJson(validate, parseJson(written), 'MR_VALUE', part)
      return written
    },
    schemaOf: () => source,
  }
}
