import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { MillraceError } from '@millrace/core'

export interface Access {
  /** Callers must send `Authorization: Bearer <token>`. With no token and no `authorize`, only this machine is served. */
  readonly token?: string | undefined
  /** Your own check, such as a session's, in place of a token. */
  readonly authorize?: ((request: IncomingMessage) => boolean | Promise<boolean>) | undefined
}

export const isLoopback = (host: string): boolean =>
  /^(?:localhost|(?:::ffff:)?127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(host)

export function checkToken(token: unknown): void {
  if (token === undefined || (typeof token === 'string' && /^[!-~]+$/.test(token))) return
  throw new MillraceError('MR_ADMIN_TOKEN', 'the admin token must be printable ASCII with no spaces, and not empty.')
}

const digest = (text: string) => createHash('sha256').update(text).digest()

/** Throws unless the caller may read and drive the pipeline. */
export async function checkAccess(request: IncomingMessage, { token, authorize }: Access): Promise<void> {
  const { headers, socket } = request
  if (authorize && (await authorize(request))) return
  if (token !== undefined) {
    const given = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]
    if (given !== undefined && timingSafeEqual(digest(given), digest(token))) return
    const fault = given === undefined ? 'a token is needed' : 'the token is wrong'
    throw new MillraceError('MR_UNAUTHORIZED', `${fault}. Send the admin token as "Authorization: Bearer <token>".`)
  }
  if (authorize) throw new MillraceError('MR_FORBIDDEN', 'this request was not authorized.')
  // The Host header gives away a site whose name was pointed at this machine, and the others a proxy on it.
  const named = (headers.host ?? '').replace(/:\d+$/, '')
  const proxied = 'x-forwarded-for' in headers || 'forwarded' in headers
  if (isLoopback(socket.remoteAddress ?? '') && isLoopback(named) && !proxied) return
  throw new MillraceError(
    'MR_FORBIDDEN',
    'with no token, only requests from this machine to localhost or 127.0.0.1 are served. Set an admin token.',
  )
}

/** Throws for a request that another site's page made. Programs send neither header. */
export function refuseOtherSites({ headers }: IncomingMessage): void {
  const site = headers['sec-fetch-site']
  const { origin, host } = headers
  if (site ? site === 'same-origin' : origin === undefined || origin.replace(/^https?:\/\//, '') === host) return
  throw new MillraceError('MR_FORBIDDEN', "another site's page may not drive this pipeline.")
}
