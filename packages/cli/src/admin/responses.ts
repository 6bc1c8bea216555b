// What every route of the admin server has in common: its headers, its check of the caller and its errors.
import type { HttpBindings } from '@hono/node-server'
import { isRetryable, MillraceError, reasonOf } from '@millrace/core'
import type { Context, MiddlewareHandler } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { type Access, checkAccess, refuseOtherSites } from './access.ts'

export type NodeEnv = { Bindings: HttpBindings }

export const METRICS_HEADERS = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
}

const STATUS_CODES: Record<string, ContentfulStatusCode> = {
  MR_OPTION: 400,
  MR_CONFIG: 400,
  MR_LOAD: 400,
  MR_UNAUTHORIZED: 401,
  MR_FORBIDDEN: 403,
  MR_NOT_FOUND: 404,
  MR_NO_SUCH_SINK: 404,
  MR_NO_SUCH_TABLE: 404,
  MR_NO_SUCH_STEP: 404,
  MR_METHOD: 405,
  MR_PAUSED: 409,
  MR_KEY_ELSEWHERE: 421,
  MR_NOT_RUNNING: 503,
  MR_STOPPED: 503,
}

export const commonHeaders: MiddlewareHandler<NodeEnv> = (context, next) => {
  for (const [name, value] of Object.entries(HEADERS)) context.header(name, value)
  return next()
}

export const authorized =
  (access: Access): MiddlewareHandler<NodeEnv> =>
  async ({ env, req }, next) => {
    await checkAccess(env.incoming, access)
    if (req.method !== 'GET' && req.method !== 'HEAD') refuseOtherSites(env.incoming)
    await next()
  }

/** Connect's REST API has a form of its own for errors. */
export function errorResponse(error: Error, context: Context, form: 'millrace' | 'connect' = 'millrace'): Response {
  const code = error instanceof MillraceError ? error.code : 'MR_INTERNAL'
  const status = STATUS_CODES[code] ?? (isRetryable(error) ? 503 : 500)
  if (status === 401) context.header('www-authenticate', 'Bearer')
  const message = reasonOf(error)
  return context.json(form === 'connect' ? { error_code: status, message } : { error: { code, message } }, status)
}
