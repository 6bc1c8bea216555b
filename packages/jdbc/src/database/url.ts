import { MillraceError, suggest } from '@millrace/core'

/** PostgreSQL's words. `prefer` and `require` encrypt without checking who answers. */
export type SslMode = 'disable' | 'prefer' | 'require' | 'verify-ca' | 'verify-full'

const CHANNEL_BINDINGS = ['disable', 'prefer', 'require'] as const
export type ChannelBinding = (typeof CHANNEL_BINDINGS)[number]

/** What a URL says about a database server. */
export interface ServerAddress {
  readonly kind: 'postgresql' | 'mysql' | 'mariadb'
  /** A name, an address, or the path of a socket. */
  readonly host: string
  readonly port: number
  readonly database?: string | undefined
  readonly user?: string | undefined
  readonly password?: string | undefined
  readonly searchPath?: string | undefined
  readonly serverOptions?: string | undefined
  readonly applicationName?: string | undefined
  /** Only if the URL says whether the certificate is checked, or that there is no TLS. */
  readonly sslMode?: SslMode | undefined
  /** The URL asks for TLS, and does not say whether the certificate is checked. */
  readonly wantsTls?: boolean | undefined
  readonly channelBinding?: ChannelBinding | undefined
  readonly sslFiles: {
    readonly ca?: string | undefined
    readonly cert?: string | undefined
    readonly key?: string | undefined
  }
}

export type Address = ServerAddress | { readonly kind: 'sqlite'; readonly path: string }

const KINDS = new Map<string, Address['kind']>([
  ['postgres', 'postgresql'],
  ['postgresql', 'postgresql'],
  ['mysql', 'mysql'],
  ['mariadb', 'mariadb'],
  ['sqlite', 'sqlite'],
])

const SSL_MODES = new Map<string, SslMode>([
  ['disable', 'disable'],
  ['disabled', 'disable'],
  ['allow', 'prefer'],
  ['prefer', 'prefer'],
  ['preferred', 'prefer'],
  ['require', 'require'],
  ['required', 'require'],
  ['trust', 'require'],
  ['no-verify', 'require'],
  ['verify-ca', 'verify-ca'],
  ['verify-full', 'verify-full'],
  ['verify-identity', 'verify-full'],
])

/** In lower case, without dashes and underscores. */
const PARAMETERS = `user password host port socket socketpath dbname currentschema options applicationname ssl usessl
  requiressl verifyservercertificate sslmode sslrootcert sslca serversslcert sslcert sslkey channelbinding
  sslfactory trustservercertificate enabledtlsprotocols tlsversions`.split(/\s+/)

const SERVER = /^\/\/(?:([^/?]*)@)?(\[[\da-f:.]+\]|[\w.%-]*)(?::(\d{1,5}))?(?:\/([^?@]*))?$/i
const LONGEST = 8192

/** No message quotes the URL: in a malformed one, any part may be the password. */
const badUrl = (problem: string) => new MillraceError('MR_OPTION', `The database URL ${problem}.`)

function unescaped(text: string): string {
  try {
    const plain = decodeURIComponent(text)
    if (!plain.includes('\0')) return plain
  } catch {}
  throw badUrl('has a wrong escape. Write a percent sign as %25')
}

function readParameters(query: string, plusIsSpace: boolean): Map<string, string> {
  const parameters = new Map<string, string>()
  for (const pair of query.split('&').filter(Boolean)) {
    const [, name, value = 'true'] = /^([\w.-]+)(?:=(.*))?$/s.exec(pair) ?? []
    if (!name) throw badUrl('has a malformed parameter. In a password, write @ / ? & as %40 %2F %3F %26')
    const plain = name.toLowerCase().replace(/[_-]/g, '')
    if (PARAMETERS.includes(plain)) {
      parameters.set(plain, unescaped(plusIsSpace ? value.replaceAll('+', ' ') : value))
    } else if (/ssl|tls|cert|truststore|keystore/.test(plain) && pair.includes('=')) {
      // The Java drivers have hundreds of tuning parameters, which are harmless to leave out. These are not.
      throw badUrl(
        `has the TLS parameter "${name}", which is not supported.${suggest(plain, PARAMETERS)} Use sslmode, sslrootcert, sslcert and sslkey, or the option ssl`,
      )
    }
  }
  return parameters
}

function tlsWishOf(
  parameters: Map<string, string>,
  kind: ServerAddress['kind'],
): Pick<ServerAddress, 'sslMode' | 'wantsTls'> {
  const factory = parameters.get('sslfactory')
  if (factory && !factory.startsWith('org.postgresql.ssl.')) throw badUrl('names a Java class in sslfactory')
  // Node speaks TLS 1.2 or 1.3, whichever is the newest that the server has.
  const versions = parameters.get('enabledtlsprotocols') ?? parameters.get('tlsversions')
  if (versions && !versions.includes('TLSv1.2')) throw badUrl('must allow TLSv1.2 if it lists versions of TLS')
  const named = parameters.get('sslmode')
  if (named !== undefined) {
    const mode = SSL_MODES.get(named.toLowerCase().replace('_', '-'))
    if (mode) return { sslMode: mode }
    throw badUrl('has an unknown sslmode. Use disable, prefer, require, verify-ca or verify-full')
  }
  const flag = (name: string) => {
    const value = parameters.get(name)?.toLowerCase()
    if (value === undefined || /^(true|false|1|0)$/.test(value)) return value && (value === 'true' || value === '1')
    throw badUrl(`must have true or false for ${name}`)
  }
  if (flag('ssl') === false || flag('usessl') === false) return { sslMode: 'disable' }
  if (flag('verifyservercertificate')) return { sslMode: 'verify-ca' }
  const wantsTls = Boolean(flag('ssl') || flag('usessl') || flag('requiressl'))
  const trustsAnyone = flag('trustservercertificate') || parameters.get('sslfactory')?.endsWith('NonValidatingFactory')
  if (trustsAnyone || flag('verifyservercertificate') === false) return { sslMode: wantsTls ? 'require' : 'prefer' }
  return flag('ssl') || (flag('usessl') && kind === 'mariadb') ? { sslMode: 'verify-full' } : { wantsTls }
}

function channelBindingOf(parameters: Map<string, string>, kind: ServerAddress['kind']): ChannelBinding | undefined {
  const given = parameters.get('channelbinding')?.toLowerCase()
  if (given === undefined) return undefined
  const known = CHANNEL_BINDINGS.find((choice) => choice === given)
  if (known && kind === 'postgresql') return known
  throw badUrl('may have channel_binding only for PostgreSQL, as disable, prefer or require')
}

function sqlitePath(rest: string): string {
  const [location = '', query = ''] = rest.split('?', 2)
  const path = location.startsWith('file:') ? unescaped(location.slice(5)) : location
  if (/(^|&)(mode=(?!rwc?(&|$))|password=|key=)/.test(query))
    throw badUrl('has a SQLite parameter that is not supported')
  const file = path.replace(/^\/\//, '')
  if (file === '' || file.includes('\0')) throw badUrl('must name a file, as in jdbc:sqlite:shop.db')
  return file
}

/** Reads a JDBC URL, or a driver's own. Throws `MR_OPTION`. */
export function parseUrl(url: unknown): Address {
  if (typeof url !== 'string' || url.length > LONGEST) {
    throw badUrl(`must be text of at most ${LONGEST} characters${url === undefined ? ', and is undefined' : ''}`)
  }
  const [, jdbc, scheme = '', rest = ''] = /^(jdbc:)?(\w+):(.*)$/is.exec(url.trim()) ?? []
  const kind = KINDS.get(scheme.toLowerCase())
  if (!kind)
    throw badUrl('must start with jdbc:postgresql://, postgres://, jdbc:mysql://, jdbc:mariadb:// or jdbc:sqlite:')
  if (kind === 'sqlite') return { kind, path: sqlitePath(rest) }

  const mark = rest.includes('?') ? rest.indexOf('?') : rest.length
  const location = rest.slice(0, mark)
  // PostgreSQL's Java driver also takes jdbc:postgresql:shop.
  const match = SERVER.exec(jdbc && /^[\w-]+$/.test(location) ? `///${location}` : location)
  // Only the Java drivers take a slash for part of the database's name.
  if (!match || (!jdbc && match[4]?.includes('/'))) {
    throw badUrl(
      `must look like ${kind}://user:password@host:port/database, with one host. In a password, write / and ? as %2F and %3F`,
    )
  }
  const [, credentials, host = '', port, database] = match
  const [, user, password] = /^([^:]*)(?::(.*))?$/s.exec(credentials ?? '')!
  const parameters = readParameters(rest.slice(mark + 1), jdbc !== undefined)
  const first = (...names: string[]) => names.map((name) => parameters.get(name)).find(Boolean)
  const portNumber = Number(first('port') ?? port ?? (kind === 'postgresql' ? 5432 : 3306))
  if (!Number.isInteger(portNumber) || portNumber < 1 || portNumber > 65_535)
    throw badUrl('must have a port from 1 to 65535')
  return {
    kind,
    host: first('host', 'socket', 'socketpath') ?? (unescaped(host).replace(/^\[|\]$/g, '') || 'localhost'),
    port: portNumber,
    database: first('dbname') ?? (database ? unescaped(database) : undefined),
    user: first('user') ?? (user ? unescaped(user) : undefined),
    password: first('password') ?? (password ? unescaped(password) : undefined),
    searchPath: first('currentschema'),
    serverOptions: first('options'),
    applicationName: first('applicationname'),
    ...tlsWishOf(parameters, kind),
    channelBinding: channelBindingOf(parameters, kind),
    sslFiles: { ca: first('sslrootcert', 'sslca', 'serversslcert'), cert: first('sslcert'), key: first('sslkey') },
  }
}

const PRODUCTS = { postgresql: 'PostgreSQL', mysql: 'MySQL', mariadb: 'MariaDB' }

/** The database in words, without credentials. */
export function describeAddress(address: Address): string {
  if (address.kind === 'sqlite') return `SQLite at ${address.path}`
  const host = address.host.includes(':') ? `[${address.host}]` : address.host
  return `${PRODUCTS[address.kind]} at ${host}:${address.port}${address.database ? `/${address.database}` : ''}`
}
