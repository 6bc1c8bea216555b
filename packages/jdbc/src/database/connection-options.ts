import type { ConnectionOptions as TlsOptions } from 'node:tls'
import { checkCount, checkTimezone, type Duration, MillraceError, parseDuration } from '@millrace/core'
import { type Address, parseUrl } from './url.ts'

/** How to reach a database, beyond what its URL says. */
export interface JdbcConnectionOptions {
  readonly user?: string | undefined
  readonly password?: string | undefined
  /** `true` checks the server's certificate and name; an object is passed to `tls.connect`. It overrides the URL. */
  readonly ssl?: boolean | TlsOptions | undefined
  /** The zone of timestamp columns that have none of their own. UTC by default, never that of the process. */
  readonly timezone?: string | undefined
  /** How long one statement may take. One minute by default. */
  readonly timeout?: Duration | undefined
}

export const CONNECTION_OPTIONS = ['user', 'password', 'ssl', 'timezone', 'timeout']

export interface ConnectionSettings<A extends Address = Address> {
  readonly address: A
  readonly ssl: boolean | TlsOptions | undefined
  readonly timezone: string
  readonly timeout: number
  /** After this long without a word from us, the server ends our transaction and frees its locks. */
  readonly transactionTimeout: number
  readonly connections: number
  /** A missing SQLite file is created. */
  readonly creates: boolean
}

/** How long a server may take to let us in. */
export const CONNECT_TIMEOUT = 8000

const LONGEST_TIMEOUT = 86_400_000

export function checkConnection(
  call: string,
  url: string,
  options: JdbcConnectionOptions & {
    connections?: number | undefined
    transactionTimeout?: Duration | undefined
    autoCreate?: boolean | undefined
  },
): ConnectionSettings {
  const address = parseUrl(url)
  // These may hold secrets, so the wrong value is not shown.
  for (const name of ['user', 'password'] as const) {
    const value = options[name] ?? ''
    if (typeof value !== 'string') throw new MillraceError('MR_OPTION', `${call}: ${name} must be text.`)
  }
  const { ssl } = options
  if (ssl === null || !['undefined', 'boolean', 'object'].includes(typeof ssl)) {
    throw new MillraceError('MR_OPTION', `${call}: ssl must be true, false or the options of tls.connect.`)
  }
  const timezone = options.timezone ?? 'UTC'
  checkTimezone(`${call}: timezone`, timezone)
  const duration = (name: string, value: Duration) =>
    Math.min(LONGEST_TIMEOUT, parseDuration(`${call}: ${name}`, value, 1))
  const connections = checkCount(`${call}: connections`, options.connections ?? 4)
  return {
    address:
      address.kind === 'sqlite'
        ? address
        : { ...address, user: options.user ?? address.user, password: options.password ?? address.password },
    ssl,
    timezone,
    timeout: duration('timeout', options.timeout ?? '1m'),
    transactionTimeout: duration('transactionTimeout', options.transactionTimeout ?? '20s'),
    connections: address.kind === 'sqlite' ? 1 : connections,
    creates: options.autoCreate === true,
  }
}
