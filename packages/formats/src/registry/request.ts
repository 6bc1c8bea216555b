import { MillraceError, reasonOf } from '@millrace/core'
import type { Agent } from 'undici'
import type { Endpoint, RegistrySettings } from './options.ts'

/** What a registry said, short of failing as a whole. */
export interface Answer<T> {
  readonly status: number
  readonly body: T & { readonly error_code?: number; readonly message?: string }
}

const MAX_ANSWER_BYTES = 32 << 20
const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json'
const TLS_FAULT = /CERT|SSL|TLS|EPROTO|UNABLE_TO/

/** The HTTP requests to one registry. */
export class Requests {
  private agent: Agent | undefined

  constructor(private readonly settings: RegistrySettings) {}

  /**
   * Asks each address in turn until one answers. If none does, the error is retryable. With `'any 404'`, a registry
   * that does not know the path at all gives an answer too.
   */
  async ask<T>(path: string, payload?: object, missing?: 'any 404'): Promise<Answer<T>> {
    let failure: unknown
    for (const endpoint of this.settings.endpoints) {
      try {
        const response = await this.exchange(endpoint, path, payload)
        if (missing && response.status === 404) return { status: 404, body: {} as Answer<T>['body'] }
        return interpret<T>(endpoint.url, path, response)
      } catch (cause) {
        if (cause instanceof MillraceError && !cause.retryable) throw cause
        const code = String((cause as NodeJS.ErrnoException)?.code)
        if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') throw notARegistry(endpoint.url, path, 'more than 32 MB')
        const tls = TLS_FAULT.test(code)
        const advice = tls ? 'Check the scheme of its URL, and registry.ssl.' : 'Check that it is up, and its URL.'
        const reason = `The schema registry at ${endpoint.url} cannot be reached (${reasonOf(cause)}). ${advice}`
        failure = new MillraceError('MR_REGISTRY', reason, { cause, retryable: !tls })
      }
    }
    throw failure
  }

  private async exchange(endpoint: Endpoint, path: string, payload: object | undefined) {
    const { settings } = this
    const { Agent, request } = await import('undici')
    this.agent ??= new Agent({ connect: { ...(settings.ssl as object) }, maxResponseSize: MAX_ANSWER_BYTES })
    const credentials = await authorization(settings, endpoint)
    const own = Object.entries(settings.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
    const { statusCode, body } = await request(endpoint.url + path, {
      dispatcher: this.agent,
      signal: AbortSignal.timeout(settings.timeout),
      method: payload ? 'POST' : 'GET',
      body: payload ? JSON.stringify(payload) : null,
      headers: {
        accept: `${MEDIA_TYPE}, application/json`,
        ...(payload && { 'content-type': MEDIA_TYPE }),
        ...(credentials && { authorization: credentials }),
        ...Object.fromEntries(own),
      },
    })
    return { status: statusCode, text: await body.text() }
  }
}

async function authorization({ username, password, token }: RegistrySettings, endpoint: Endpoint) {
  if (token !== undefined) return `Bearer ${typeof token === 'function' ? await token() : token}`.trim()
  const login = username === undefined ? endpoint.login : `${username}:${password}`
  return login && `Basic ${Buffer.from(login).toString('base64')}`
}

const notARegistry = (url: string, path: string, answer: string) =>
  new MillraceError(
    'MR_REGISTRY',
    `${url} answered ${path} with ${answer}, as no Confluent-compatible schema registry would. Check the URL; Apicurio's ends in /apis/ccompat/v6 or v7.`,
  )

function interpret<T>(url: string, path: string, { status, text }: { status: number; text: string }): Answer<T> {
  if (status === 401 || status === 403) {
    const advice = status === 401 ? 'Check registry.username and password, or token.' : 'Grant this user access to it.'
    throw new MillraceError('MR_REGISTRY_AUTH', `The schema registry at ${url} refused ${path} (${status}). ${advice}`)
  }
  if (status >= 500 || status === 408 || status === 429) throw new Error(`HTTP ${status}`)
  let body: Answer<T>['body'] | undefined
  try {
    body = JSON.parse(text)
  } catch {
    body = undefined
  }
  // A plain 404 is a wrong URL. Taking it for a missing schema would send every record to onError.
  const understood = status === 404 ? Number(body?.error_code) >= 40401 : status < 300 || status >= 400
  if (typeof body !== 'object' || body === null || !understood) throw notARegistry(url, path, `HTTP ${status}`)
  return { status, body }
}
