// The ways to log in to a REST catalog.
import { createHash } from 'node:crypto'
import { MillraceError, reasonOf } from '@millrace/core'
import type { CatalogOptions, OAuthOptions, SigV4Options } from '../options.ts'
import { isRetriableStatus, type Request, saidIn, send, shown } from './http.ts'

export interface Login {
  /** The option that a refusal should send the user to. */
  readonly option: string
  /** The request, with the headers that prove who sends it. */
  sign(request: Request): Promise<Request>
  /** Forgets a token that the catalog has refused. */
  forget?(): void
}

function bearing(request: Request, token: unknown): Request {
  // The error that `fetch` has for such a header would show it.
  if (typeof token !== 'string' || !/^[\x21-\x7e]+$/.test(token.trim())) {
    throw new MillraceError('MR_ICEBERG_DENIED', 'iceberg: the token must be text with no space or line break in it.')
  }
  const headers = { ...request.headers, authorization: `Bearer ${token.trim()}` }
  return { ...request, headers, secrets: [...request.secrets, token.trim()] }
}

/** OAuth 2's client credentials. A token is renewed when most of its time has passed. */
function oauth(catalog: string, options: OAuthOptions, timeout: number): Login {
  const { clientId, clientSecret, scope = 'catalog', audience, resource, url = `${catalog}/v1/oauth/tokens` } = options
  const form = { grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret, scope }
  const given = Object.entries({ ...form, audience, resource }).filter((pair): pair is [string, string] => !!pair[1])
  const headers = { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' }
  const body = String(new URLSearchParams(given))
  const secrets = [/client_secret=([^&]*)/.exec(body)![1]!, clientSecret]
  let token: Promise<unknown> | undefined
  let renewAt = 0

  async function fetchToken(): Promise<unknown> {
    renewAt = Infinity
    try {
      const answer = await send({ method: 'POST', url, headers, body, secrets }, timeout)
      if (answer.status === 200 && answer.json?.access_token) {
        renewAt = Date.now() + 800 * (Number(answer.json.expires_in) || 3600)
        return answer.json.access_token
      }
      const reason = `${shown(url)} gives no token: ${saidIn(answer)}.`
      if (isRetriableStatus(answer.status)) throw new MillraceError('MR_ICEBERG_CATALOG', reason, { retryable: true })
      throw new MillraceError('MR_ICEBERG_DENIED', `${reason} Check oauth's clientId, clientSecret, scope and url.`)
    } catch (error) {
      renewAt = 0
      throw error
    }
  }

  return {
    option: 'oauth',
    async sign(request) {
      if (Date.now() >= renewAt) token = fetchToken()
      return bearing(request, await token)
    },
    forget() {
      if (renewAt !== Infinity) renewAt = 0
    },
  }
}

function sigv4({ service, region, credentials }: SigV4Options): Login {
  let provider = typeof credentials === 'object' ? async () => credentials : credentials
  return {
    option: 'sigv4',
    async sign(request) {
      const { default: aws4 } = await import('aws4')
      provider ??= (await import('@aws-sdk/credential-provider-node')).defaultProvider()
      const keys = await provider().catch((cause) => {
        const reason = `There are no AWS credentials for the catalog: ${reasonOf(cause)}.`
        const help = 'Set sigv4.credentials, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'
        throw new MillraceError('MR_ICEBERG_DENIED', `${reason} ${help}`, { retryable: true })
      })
      const { method, body = '' } = request
      const { host, pathname, search } = new URL(request.url)
      const headers = { ...request.headers, 'x-amz-content-sha256': createHash('sha256').update(body).digest('hex') }
      const signed = aws4.sign({ service, region, method, host, path: pathname + search, headers, body }, keys)
      // `fetch` sets these two itself.
      const { Host, 'Content-Length': length, ...rest } = signed.headers as Record<string, string>
      const secrets = keys.sessionToken ? [...request.secrets, keys.sessionToken] : request.secrets
      return { ...request, headers: rest, secrets }
    },
  }
}

export function loginOf(catalog: string, options: CatalogOptions, timeout: number): Login {
  const { token } = options
  if (options.oauth) return oauth(catalog, options.oauth, timeout)
  if (options.sigv4) return sigv4(options.sigv4)
  if (token === undefined) return { option: 'token, oauth or sigv4', sign: async (request) => request }
  return {
    option: 'token',
    sign: async (request) => bearing(request, typeof token === 'function' ? await token() : token),
  }
}
