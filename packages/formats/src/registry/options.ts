import type { ConnectionOptions } from 'node:tls'
import {
  badOption,
  checkChoice,
  checkCount,
  checkKeys,
  type Duration,
  MillraceError,
  parseDuration,
  type SerdeContext,
} from '@millrace/core'

/** What a schema uses and another subject defines. */
export interface SchemaReference {
  /** The full name of an Avro type, the path in a Protobuf `import`, or the URI in a JSON Schema's `$ref`. */
  readonly name: string
  readonly subject: string
  /** The latest by default. */
  readonly version?: number | undefined
}

/** A Confluent-compatible Schema Registry. */
export interface RegistryOptions {
  /** Several, as a list or with commas between them, are tried in turn. A URL may hold `user:password@`. */
  readonly url: string | readonly string[]
  readonly username?: string | undefined
  readonly password?: string | undefined
  /** A bearer token. A function is asked before each request. */
  readonly token?: string | (() => string | Promise<string>) | undefined
  readonly headers?: Readonly<Record<string, string>> | undefined
  /** Node's TLS options, such as `ca`, `cert` and `key`. */
  readonly ssl?: ConnectionOptions | undefined
  /** For one request. 10 seconds by default. */
  readonly timeout?: Duration | undefined
  /** Whether a new schema is registered. True by default. */
  readonly autoRegister?: boolean | undefined
  /** `'topic'`, the default, is `<topic>-key` or `<topic>-value`; `'record'` is the type's full name. */
  readonly subject?: 'topic' | 'record' | 'topic-record' | ((context: SerdeContext) => string) | undefined
  readonly references?: readonly SchemaReference[] | undefined
  /** The registry's context that holds the subjects, such as `'.staging'`. */
  readonly context?: string | undefined
  /** Where a written record names its schema: before the payload, by default, or in a header. Both are read. */
  readonly schemaId?: 'prefix' | 'header' | undefined
  /** The names of a schema's rules that may go unapplied. An encryption rule never may. */
  readonly skipRules?: readonly string[] | undefined
}

/** An address, apart from the credentials that its URL held. */
export interface Endpoint {
  readonly url: string
  readonly login: string | undefined
}

export interface RegistrySettings extends Omit<RegistryOptions, 'url' | 'timeout'> {
  /** What messages call the serde. */
  readonly call: string
  readonly endpoints: readonly Endpoint[]
  readonly timeout: number
}

const KEYS = [
  'url',
  'username',
  'password',
  'token',
  'headers',
  'ssl',
  'timeout',
  'autoRegister',
  'subject',
  'references',
  'context',
  'schemaId',
  'skipRules',
]

/** Unlike `badOption`, it does not show the value, which may hold a secret. */
const refused = (option: string, expected: string) => new MillraceError('MR_OPTION', `${option} must be ${expected}.`)

function decoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

function endpointOf(where: string, text: unknown): Endpoint {
  const url = typeof text === 'string' && URL.canParse(text.trim()) ? new URL(text.trim()) : undefined
  if (!url || !/^https?:$/.test(url.protocol))
    throw refused(where, 'a URL such as http://localhost:8081, or have a url')
  const login = url.username || url.password ? `${decoded(url.username)}:${decoded(url.password)}` : undefined
  return { url: url.origin + url.pathname.replace(/\/+$/, ''), login }
}

export function registrySettings(call: string, given: string | RegistryOptions): RegistrySettings {
  const where = `${call}: registry`
  const options = typeof given === 'string' ? { url: given } : given
  checkKeys(where, options, KEYS)
  const { url, username, password, token, subject = 'topic', references = [], autoRegister = true } = options
  const urls = typeof url === 'string' ? url.split(/,(?=\s*https?:)/) : url
  const endpoints = (Array.isArray(urls) && urls.length > 0 ? urls : [undefined]).map((it) => endpointOf(where, it))
  if ((username ?? password) !== undefined && (typeof username !== 'string' || typeof password !== 'string')) {
    throw refused(`${where}.username and password`, 'both text')
  }
  if (!['undefined', 'string', 'function'].includes(typeof token)) throw refused(`${where}.token`, 'text or a function')
  if (token !== undefined && username !== undefined)
    throw refused(`${where}.token`, 'left out when there is a username')
  if (typeof autoRegister !== 'boolean') throw badOption(`${where}.autoRegister`, 'a boolean', autoRegister)
  if (typeof subject !== 'function') checkChoice(`${where}.subject`, subject, ['topic', 'record', 'topic-record'])
  if (!Array.isArray(references)) throw badOption(`${where}.references`, 'a list', references)
  for (const reference of references) {
    checkKeys(`${where}.references`, reference, ['name', 'subject', 'version'])
    if (typeof reference.name !== 'string' || typeof reference.subject !== 'string') {
      throw badOption(`${where}.references`, 'a list of { name, subject, version }', reference)
    }
    if (reference.version !== undefined) checkCount(`${where}.references: version`, reference.version)
  }
  const timeout = parseDuration(`${where}.timeout`, options.timeout ?? '10s', 1)
  const { context, schemaId = 'prefix', skipRules = [] } = options
  if (context !== undefined && (typeof context !== 'string' || !/^\.[^:]*$/.test(context))) {
    throw badOption(`${where}.context`, "a name that begins with a dot, such as '.staging'", context)
  }
  checkChoice(`${where}.schemaId`, schemaId, ['prefix', 'header'])
  if (!Array.isArray(skipRules)) throw badOption(`${where}.skipRules`, 'a list of names', skipRules)
  return { ...options, call, subject, references, autoRegister, endpoints, timeout }
}
