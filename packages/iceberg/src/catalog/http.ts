// One request to a catalog or to its token server.
import { MillraceError, parseJson, reasonOf } from '@millrace/core'

export interface Request {
  readonly method: 'GET' | 'POST'
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly body?: string | undefined
  /** What it holds that no message may show. */
  readonly secrets: readonly string[]
}

export interface Answer {
  readonly status: number
  /** Undefined unless the body is a JSON object. Its 64-bit numbers are exact. */
  readonly json: Record<string, unknown> | undefined
  /** Those of its request. */
  readonly secrets: readonly string[]
}

export const ADDRESS_HELP = "Check the catalog's URL, and that the server is running."

/** A URL for messages. A query may hold a secret. */
export const shown = (url: string): string => url.replace(/\?.*/, '')

function objectIn(text: string): Answer['json'] {
  try {
    const value = parseJson(text)
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined
  } catch {
    return undefined
  }
}

/** It follows no redirect, which would take the login elsewhere. */
export async function send(
  { url, secrets, ...request }: Request,
  timeout: number,
  signal?: AbortSignal,
): Promise<Answer> {
  signal?.throwIfAborted()
  const controller = new AbortController()
  const abort = () => controller.abort(new Error(`there was no answer within ${timeout} ms`))
  const timer = setTimeout(abort, timeout)
  signal?.addEventListener('abort', abort)
  try {
    const response = await fetch(url, { ...request, redirect: 'manual', signal: controller.signal })
    return { status: response.status, json: objectIn(await response.text()), secrets }
  } catch (error) {
    signal?.throwIfAborted()
    const cause = (error as Error).cause ?? error
    const code = String((cause as NodeJS.ErrnoException).code)
    const untrusted = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)
    const help = untrusted ? "Name the server's CA in NODE_EXTRA_CA_CERTS." : ADDRESS_HELP
    throw new MillraceError('MR_ICEBERG_CATALOG', `Cannot reach ${shown(url)}: ${reasonOf(cause)}. ${help}`, {
      retryable: !untrusted,
    })
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
  }
}

export const isRetriableStatus = (status: number): boolean => status >= 500 || status === 408 || status === 429

/** What a refusal says, in the form of a catalog, of OAuth or of AWS. Servers quote a login that they cannot parse. */
export function saidIn({ status, json = {}, secrets }: Answer): string {
  const { error, error_description, message } = json
  const text = [Object(error).message, error_description, error, message].find((each) => typeof each === 'string')
  if (!text) return `the status is ${status}`
  const [line] = secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text as string).split('\n')
  return `${line!.slice(0, 300).replace(/\.?\s*$/, '')} (${status})`
}
