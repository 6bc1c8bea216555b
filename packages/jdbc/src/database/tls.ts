import { readFileSync } from 'node:fs'
import { isIPv4 } from 'node:net'
import type { ConnectionOptions as TlsOptions } from 'node:tls'
import { MillraceError, reasonOf } from '@millrace/core'
import type { ConnectionSettings } from './connection-options.ts'
import type { ServerAddress, SslMode } from './url.ts'

export interface Tls {
  readonly options: TlsOptions | undefined
  /** A server that has no TLS is accepted. */
  readonly optional: boolean
  readonly checksName: boolean
}

function readPem(path: string | undefined): string | undefined {
  try {
    return path === undefined || path === 'system' ? undefined : readFileSync(path, 'utf8')
  } catch (error) {
    throw new MillraceError('MR_OPTION', `A TLS file that the database URL names cannot be read: ${reasonOf(error)}.`)
  }
}

/** By the name alone, since whoever answers a name lookup could also answer as the server. */
const isThisMachine = (host: string) =>
  /^(\/.*|localhost\.?|::1)$/i.test(host) || (isIPv4(host) && host.startsWith('127.'))

/** A server on another machine must show a certificate that checks. On this one, TLS is used if it is offered. */
function defaultMode({ host, sslFiles, wantsTls }: ServerAddress): SslMode {
  if (sslFiles.ca || !isThisMachine(host)) return 'verify-full'
  if (wantsTls) return 'require'
  return host.startsWith('/') ? 'disable' : 'prefer'
}

/** What to do when a server on another machine has no TLS, or a certificate from an authority that is not known. */
export function remoteTlsAdvice({ address, ssl }: ConnectionSettings, error: unknown): string | undefined {
  if (address.kind === 'sqlite' || ssl !== undefined || isThisMachine(address.host)) return undefined
  if (address.sslFiles.ca || (address.sslMode ?? 'verify-full') !== 'verify-full') return undefined
  if (!isTlsError(String((error as { code?: string }).code), reasonOf(error))) return undefined
  return ' A database on another machine must use TLS, with a certificate that can be checked. Name the file of its certificate authority in the URL, as in ?sslrootcert=ca.pem. On a network that you trust, sslmode=require skips the check and sslmode=disable turns TLS off.'
}

/** The option `ssl` comes first, then the URL, then the default. */
export function tlsOf({ address, ssl }: ConnectionSettings<ServerAddress>): Tls {
  if (ssl !== undefined) {
    const options = ssl === true ? {} : ssl || undefined
    return {
      options,
      optional: false,
      checksName: options?.rejectUnauthorized !== false && !options?.checkServerIdentity,
    }
  }
  const { sslFiles } = address
  const mode = address.sslMode ?? defaultMode(address)
  if (mode === 'disable') return { options: undefined, optional: false, checksName: false }
  const checksName = mode === 'verify-full'
  const options = {
    ca: readPem(sslFiles.ca),
    cert: readPem(sslFiles.cert),
    key: readPem(sslFiles.key),
    rejectUnauthorized: checksName || mode === 'verify-ca' || (mode === 'require' && sslFiles.ca !== undefined),
    ...(checksName ? {} : { checkServerIdentity: () => undefined }),
  }
  return { options, optional: mode === 'prefer', checksName }
}

/** Whether a driver's error is about a certificate or the handshake, which waiting will not cure. */
export const isTlsError = (code: string, message: string): boolean =>
  /CERT|SSL|TLS|UNABLE_TO_/.test(code) || /certificate|does not support (SSL|secure)/i.test(message)
