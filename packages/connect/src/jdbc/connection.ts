import { checkTimezone, suggest } from '@millrace/core'
import { type JdbcConnectionOptions, parseUrl } from '@millrace/jdbc'
import { type Settings, words } from '../config/settings.ts'

const DIALECTS = ['PostgreSql', 'MySql', 'Sqlite', 'Generic'].map((name) => `${name}DatabaseDialect`)
const DEFAULT_CREDENTIALS = 'io.confluent.connect.jdbc.util.DefaultJdbcCredentialsProvider'

export const CONNECTION_NAMES = { timeout: 'millrace.timeout.ms', timezone: 'db.timezone' }

export interface Connection {
  readonly url: string
  readonly options: JdbcConnectionOptions
  /** Names that the config gives without quotes mean their lower-case form, as they do to PostgreSQL. */
  readonly foldsNames: boolean
  /** On MySQL and MariaDB, where a catalog is a database: the one that the URL names, or the empty text. */
  readonly catalog: string | undefined
}

interface Keys {
  readonly url: string
  readonly user: string
  readonly timezone: string
  readonly quotes: boolean
}

function connectionOf(settings: Settings, { url, user, timezone, quotes }: Keys): Connection {
  const address = settings.attempt('connection.url', () => parseUrl(url))
  return {
    url,
    options: {
      user: settings.text(user),
      password: settings.text('connection.password'),
      timezone: settings.parsed(timezone, (zone) => checkTimezone('it', zone)),
      timeout: settings.integer(CONNECTION_NAMES.timeout, 1),
    },
    foldsNames: !quotes && address?.kind === 'postgresql',
    catalog: address?.kind === 'mysql' || address?.kind === 'mariadb' ? (address.database ?? '') : undefined,
  }
}

/** The keys of Confluent's connectors. The `connection.*` keys that they hand to the driver become parameters of the URL. */
export function readConnection(settings: Settings): Connection {
  const own = settings.under('connection')
  own.ignore(['attempts', 'backoff.ms'])
  const given = own.required('url')
  const parameters = own
    .keys()
    .filter((key) => key === 'ssl' || !suggest(key, words('url user password attempts backoff.ms')))
    .map((key) => `${key}=${encodeURIComponent(own.text(key) ?? '')}`)
  settings.choice('dialect.name', DIALECTS, 'GenericDatabaseDialect')
  settings.refuse('jdbc.credentials.provider.class', 'Give connection.password.', DEFAULT_CREDENTIALS)
  return connectionOf(settings, {
    url: [given, parameters.join('&')].filter(Boolean).join(given.includes('?') ? '&' : '?'),
    user: 'connection.user',
    timezone: 'db.timezone',
    quotes: settings.choice('quote.sql.identifiers', ['always', 'never'], 'always') === 'always',
  })
}

/** The keys of Debezium's sink. */
export function readDebeziumConnection(settings: Settings): Connection {
  const idle = 'provider pool.min_size pool.max_size pool.acquire_increment pool.timeout restart.on.errors'
  settings.under('connection').ignore(words(idle))
  return connectionOf(settings, {
    url: settings.required('connection.url'),
    user: 'connection.username',
    timezone: settings.either('use.time.zone', 'database.time_zone'),
    quotes: settings.flag('quote.identifiers', false),
  })
}

/** Drops the catalog of `catalog.schema.table`: it can only be the database that the URL names. */
export const withoutCatalog = (name: string): string => name.replace(/^[^."`]+\.(?=[^."`]+\.[^."`]+$)/, '')
