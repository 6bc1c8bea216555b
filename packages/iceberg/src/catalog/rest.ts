// A catalog that speaks Iceberg's REST protocol.
import { MillraceError, stringifyJson } from '@millrace/core'
import type { BucketOptions } from '@millrace/s3'
import type { Properties, TableMetadata } from '../format/metadata.ts'
import type { CatalogOptions } from '../options.ts'
import { ADDRESS_HELP, type Answer, isRetriableStatus, type Request, saidIn, send } from './http.ts'
import { loginOf } from './login.ts'
import type { Catalog } from './port.ts'
import { type Loaded, storages } from './vended.ts'

const CHECK_MS = 8000
const [NOT_FOUND, CONFLICT] = [404, 409]
/** 419 is the protocol's own status for a token that has expired. */
const isUnauthorized = ({ status }: Answer) => status === 401 || status === 419

function identifierOf(table: string): { namespace: string[]; name: string } {
  const namespace = table.split('.')
  return { name: namespace.pop()!, namespace }
}

/** `url` has no slash at its end. */
export function restCatalog(url: string, options: CatalogOptions, storage: BucketOptions, timeout: number): Catalog {
  const login = loginOf(url, options, timeout)
  const headers = {
    accept: 'application/json',
    ...(!storage.credentials && { 'x-iceberg-access-delegation': 'vended-credentials' }),
    ...Object.fromEntries(Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])),
  }

  // A header may be a login, with or without a scheme before it. Short words would blot out much else.
  const secrets = Object.values(options.headers ?? {}).flatMap((value) => String(value).match(/\S{8,}/g) ?? [])

  async function call(path: string, body?: object, signal?: AbortSignal, limit = timeout): Promise<Answer> {
    const request: Request = {
      method: body ? 'POST' : 'GET',
      url: `${url}/v1/${path}`,
      headers: body ? { ...headers, 'content-type': 'application/json' } : headers,
      body: body && stringifyJson(body),
      secrets,
    }
    const answer = await send(await login.sign(request), limit, signal)
    if (!isUnauthorized(answer) || !login.forget) return answer
    login.forget()
    return send(await login.sign(request), limit, signal)
  }

  function refusal(doing: string, answer: Answer, help = ''): MillraceError {
    const reason = `Cannot ${doing} at ${url}: ${saidIn(answer)}.`
    if (isUnauthorized(answer) || answer.status === 403) {
      const rights = `Check the option ${login.option}, and what the catalog allows that login.`
      return new MillraceError('MR_ICEBERG_DENIED', `${reason} ${rights}`)
    }
    return new MillraceError('MR_ICEBERG_CATALOG', `${reason} ${help}`.trimEnd(), {
      retryable: isRetriableStatus(answer.status),
    })
  }

  let config: Properties | undefined

  async function configured(signal?: AbortSignal, limit?: number): Promise<Properties> {
    if (config) return config
    const { warehouse, prefix } = options
    const query = warehouse === undefined ? '' : `?warehouse=${encodeURIComponent(warehouse)}`
    const answer = await call(`config${query}`, undefined, signal, limit)
    const { defaults, overrides } = (answer.json ?? {}) as Record<string, Properties | undefined>
    if (answer.status !== 200 || !(defaults ?? overrides)) {
      const help = `${ADDRESS_HELP} The URL ends before /v1. Some catalogs need the option warehouse.`
      throw refusal("read an Iceberg catalog's settings", answer, help)
    }
    config = { ...defaults, ...(prefix && { prefix }), ...overrides }
    return config
  }

  /** The paths of the namespaces, of the tables in this one's namespace, and of this table. */
  async function pathsOf(table: string, signal?: AbortSignal) {
    const { prefix, 'namespace-separator': separator = '%1F' } = await configured(signal)
    const { namespace, name } = identifierOf(table)
    const namespaces = prefix ? `${prefix.replace(/\/+$/, '')}/namespaces` : 'namespaces'
    const tables = `${namespaces}/${namespace.map(encodeURIComponent).join(separator)}/tables`
    return { namespaces, tables, table: `${tables}/${encodeURIComponent(name)}` }
  }

  /** A proxy in front of a catalog that is away may answer 404 too, but not in the protocol's form. */
  function isMissing(answer: Answer): boolean {
    if (answer.status !== NOT_FOUND || answer.json) return answer.status === NOT_FOUND
    const reason = `${url} answers 404, but not as an Iceberg catalog does.`
    throw new MillraceError('MR_ICEBERG_CATALOG', `${reason} ${ADDRESS_HELP}`, { retryable: true })
  }

  async function fetchTable(table: string, signal?: AbortSignal): Promise<Loaded | undefined> {
    const answer = await call((await pathsOf(table, signal)).table, undefined, signal)
    if (isMissing(answer)) return undefined
    if (answer.status !== 200 || !answer.json?.metadata) throw refusal(`load the table ${table}`, answer)
    const loaded = answer.json as unknown as Loaded
    return { ...loaded, config: { ...config, ...loaded.config } }
  }

  const storageOf = storages(storage, fetchTable)

  return {
    description: url,
    check: async () => void (await configured(undefined, Math.min(timeout, CHECK_MS))),
    async load(name, signal) {
      const loaded = await fetchTable(name, signal)
      if (!loaded) return undefined
      const { metadata, 'metadata-location': metadataLocation } = loaded
      return { name, metadata, metadataLocation, storage: storageOf(name, loaded) }
    },
    async create(table, { schema, spec, properties }, signal) {
      const paths = await pathsOf(table, signal)
      const { namespace, name } = identifierOf(table)
      const body = { name, schema, 'partition-spec': spec, properties: { ...properties, 'format-version': '2' } }
      let answer = await call(paths.tables, body, signal)
      if (isMissing(answer)) {
        let made = answer
        // The login may lack the right to create an outer namespace that exists, so only the last answer counts.
        for (let depth = 1; depth <= namespace.length; depth++) {
          made = await call(paths.namespaces, { namespace: namespace.slice(0, depth), properties: {} }, signal)
        }
        if (made.status >= 300 && made.status !== CONFLICT) {
          throw refusal(`create the namespace ${namespace.join('.')}`, made)
        }
        answer = await call(paths.tables, body, signal)
      }
      if (answer.status >= 300 && answer.status !== CONFLICT) throw refusal(`create the table ${table}`, answer)
    },
    async update(table, change, signal) {
      const path = (await pathsOf(table, signal)).table
      const answer = await call(path, { identifier: identifierOf(table), ...change }, signal)
      if (answer.status === CONFLICT || isMissing(answer)) return undefined
      if (answer.status !== 200 || !answer.json?.metadata) throw refusal(`commit to the table ${table}`, answer)
      return answer.json.metadata as TableMetadata
    },
  }
}
