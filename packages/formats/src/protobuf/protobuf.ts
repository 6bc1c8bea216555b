import { badOption, checkChoice, checkKeys, MillraceError, type Serde } from '@millrace/core'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { hasFields } from '../columns/column.ts'
import type { RegistryOptions } from '../registry/options.ts'
import { registryOption, type SchemaDocument } from '../registry/registry.ts'
import { GivenSchema } from '../serde/given-schema.ts'
import { schemaSerde } from '../serde/schema-serde.ts'
import { validationOf } from '../serde/validate.ts'
import { type ProtobufSchema, protobufLanguage, soleMessage } from './language.ts'
import { WELL_KNOWN } from './well-known.ts'

export interface ProtobufOptions<T = unknown> {
  /** The text of a `.proto` file, to write by and to read by. With a registry it may be left out. */
  readonly schema?: string | undefined
  /** The text of each file that it imports, by the path in the `import`. Google's well-known files need none. */
  readonly imports?: Readonly<Record<string, string>> | undefined
  /** Which of the file's messages the records are. By default it is the one that no other contains. */
  readonly message?: string | undefined
  /** With one, each value on a topic begins with the id of its schema and the indexes of its message. */
  readonly registry?: string | RegistryOptions | undefined
  /** Checks each value, and gives the stream its type. */
  readonly validate?: StandardSchemaV1<unknown, T> | undefined
  /** For a time that is finer than a microsecond. By default its record goes to `onError`. */
  readonly nanos?: 'error' | 'truncate' | undefined
  /** The well-known types to keep as plain messages, such as `'google.protobuf.Timestamp'`. */
  readonly raw?: readonly string[] | undefined
}

function documentOf({ schema, imports = {} }: ProtobufOptions): SchemaDocument | undefined {
  if (!hasFields(imports) || Object.values(imports).some((text) => typeof text !== 'string')) {
    throw badOption('protobuf: imports', 'an object with the text of each file', imports)
  }
  if (schema === undefined) return undefined
  if (typeof schema !== 'string' || /^\S+\.proto$/.test(schema)) {
    throw badOption('protobuf: schema', "the text of a .proto file, as readFileSync(path, 'utf8') gives it", schema)
  }
  const withoutMark = (text: string) => text.replace(/^\ufeff/, '')
  const files = Object.entries(imports).map(([name, text]) => [name, withoutMark(text)] as const)
  return { text: withoutMark(schema), imports: new Map(files) }
}

/**
 * Protobuf, for keys and values. Fields keep the names of the `.proto`, and a `Timestamp` is an `Instant`.
 *
 * @example
 * app.stream('orders', { value: protobuf<Order>({ registry: 'http://localhost:8081' }) })
 *   .to(topic('copies', { value: protobuf({ schema: readFileSync('order.proto', 'utf8') }) }))
 */
export function protobuf<T = unknown>(options: ProtobufOptions<T>): Serde<T> {
  checkKeys('protobuf', options, ['schema', 'imports', 'message', 'registry', 'validate', 'nanos', 'raw'])
  const { message, raw = [] } = options
  if (message !== undefined && typeof message !== 'string') throw badOption('protobuf: message', 'a name', message)
  if (!Array.isArray(raw)) throw badOption('protobuf: raw', 'a list of names', raw)
  for (const name of raw) checkChoice('protobuf: raw', name, WELL_KNOWN)
  const truncate = checkChoice('protobuf: nanos', options.nanos ?? 'error', ['error', 'truncate']) === 'truncate'
  const [document, registry] = [documentOf(options), registryOption('protobuf', options)]
  if (!document && !registry) throw new MillraceError('MR_OPTION', 'protobuf() needs a registry, a schema or both.')
  const language = protobufLanguage({ given: document, message, raw, truncate })
  const given = document && new GivenSchema(language, registry)
  const parsed = given?.parseEarly()
  // With no registry, a record cannot say which message it is.
  if (!registry) soleMessage(parsed!, message)
  const validation = options.validate && validationOf('protobuf: validate', options.validate)
  return schemaSerde<ProtobufSchema, T>({ language, given, registry, validation })
}
