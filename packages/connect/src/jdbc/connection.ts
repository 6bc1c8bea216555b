import { checkTimezone, suggest } from '@millrace/core'
import { type JdbcConnectionOptions, parseUrl } from '@millrace/jdbc'
import type { Settings } from '../config/settings.ts'

const OWN = ['url', 'user', 'password', 'attempts', 'backoff.ms']
const DIALECTS = ['PostgreSql', 'MySql', 'Sqlite', 'Generic'].map((name) => `${name}DatabaseDialect`)

export interface Connection {
  readonly url: string
  readonly options: JdbcConnectionOptions
  /** Names that the config gives without quotes mean their lower-case form, as they do to PostgreSQL. */
  readonly foldsNames: boolean
}

/** The `connection.*` keys. Those that Connect hands to the driver become parameters of the URL. */
export function readConnection(settings: Settings): Connection {
  const own = settings.under('connection')
  own.ignore(OWN)
  const given = own.required('url')
  const parameters = own
    .keys()
    .filter((key) => !OWN.includes(key) && !suggest(key, OWN))
    .map((key) => `${key}=${encodeURIComponent(own.text(key) ?? '')}`)
  const url = [given, parameters.join('&')].filter(Boolean).join(given.includes('?') ? '&' : '?')
  const address = own.attempt('url', () => parseUrl(url))
  settings.choice('dialect.name', DIALECTS, 'GenericDatabaseDialect')
  const unquoted = settings.choice('quote.sql.identifiers', ['always', 'never'], 'always') === 'never'
  return {
    url,
    options: {
      user: own.text('user'),
      password: own.text('password'),
      timezone: settings.parsed('db.timezone', (zone) => checkTimezone('it', zone)),
    },
    foldsNames: unquoted && address?.kind === 'postgresql',
  }
}

/** Drops the catalog of `catalog.schema.table`: it can only be the database that the URL names. */
export const withoutCatalog = (name: string): string => name.replace(/^[^."`]+\.(?=[^."`]+\.[^."`]+$)/, '')
