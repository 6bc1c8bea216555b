import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { freePort, temporaryFolder } from '../../../test/servers/process.ts'
import { formatTableName } from '../src/database/table-name.ts'
import { jdbc, jdbcSource, parseTableName, parseUrl } from '../src/index.ts'

const seeded = { seed: 7, numRuns: 3000 }
const text = fc.string({ unit: 'grapheme', minLength: 1 }).filter((it) => !it.includes('\0'))

describe('database URLs', () => {
  it.each([
    [
      'jdbc:postgresql://db/shop?user=u&password=a+b%26&currentSchema=s&tcpKeepAlive=true',
      { kind: 'postgresql', host: 'db', port: 5432, database: 'shop', user: 'u', password: 'a b&', searchPath: 's' },
    ],
    [
      'postgres://u:p@ss@[::1]:6432/shop?sslmode=verify-full',
      { host: '::1', port: 6432, user: 'u', password: 'p@ss', sslMode: 'verify-full' },
    ],
    ['postgresql:///shop?host=/run/postgresql', { host: '/run/postgresql', database: 'shop' }],
    ['jdbc:postgresql:shop', { host: 'localhost', database: 'shop' }],
    ['jdbc:mysql://db/shop?useSSL=false&serverTimezone=UTC', { kind: 'mysql', port: 3306, sslMode: 'disable' }],
    ['jdbc:mariadb://db/shop?useSsl=true&trustServerCertificate=true', { sslMode: 'require' }],
    [
      'jdbc:postgresql://db/a/b?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory',
      { database: 'a/b', sslMode: 'require' },
    ],
    ['jdbc:mysql://db/shop?sslMode=VERIFY_IDENTITY', { sslMode: 'verify-full' }],
    [' jdbc:mariadb://db:3307/shop?useSsl=true\n', { kind: 'mariadb', port: 3307, sslMode: 'verify-full' }],
    ['jdbc:sqlite:data/my shop.db', { kind: 'sqlite', path: 'data/my shop.db' }],
    ['jdbc:sqlite::memory:', { path: ':memory:' }],
    ['sqlite:///var/shop.db', { path: '/var/shop.db' }],
  ])('%j is read', (url, address) => expect(parseUrl(url)).toMatchObject(address))

  it.each([
    [undefined, 'is undefined'],
    ['jdbc:oracle:thin:@db', 'must start with'],
    ['postgres://a,b/shop', 'one host'],
    ['postgres://db:99999/shop', 'port'],
    ['postgres://u:100%@db/shop', 'escape'],
    ['postgres://db/shop?sslmod=require', 'Did you mean "sslmode"?'],
    ['jdbc:mysql://db/shop?trustCertificateKeyStoreUrl=x', 'TLS parameter'],
    ['jdbc:sqlite:', 'must name a file'],
    [`postgres://${'a'.repeat(1e6)}`, 'at most 8192'],
  ])('a wrong one is refused (%#)', (url, reason) => expect(() => parseUrl(url)).toThrow(reason))

  it('give back any user, password and database that were escaped', () => {
    const property = fc.property(text, text, text, fc.boolean(), (user, password, database, inQuery) => {
      const [u, p, d] = [user, password, database].map(encodeURIComponent)
      const url = inQuery ? `jdbc:mysql://db/${d}?user=${u}&password=${p}` : `postgres://${u}:${p}@db/${d}`
      expect(parseUrl(url)).toMatchObject({ host: 'db', user, password, database })
    })
    fc.assert(property, seeded)
  })

  it('give an address or MR_OPTION for any text, and never show a password', () => {
    const piece = fc.oneof(
      fc.constantFrom(...':/?@&=%#[],;+ \0\n', '//', '%2F', '%zz', 'db', '5432', 'ssl', 'password=', 'file:'),
      fc.string({ unit: 'binary', maxLength: 3 }),
    )
    const noise = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(''))
    const start = fc.constantFrom('postgres://', 'jdbc:mysql://', 'jdbc:postgresql:', 'jdbc:', '')
    const property = fc.property(start, noise, noise, noise, (scheme, before, after, rest) => {
      let shown: string
      try {
        shown = jdbc(`${scheme}user:${before}hunter2${after}@db/shop${rest}`).description
      } catch (error) {
        expect(error.code).toBe('MR_OPTION')
        shown = error.message
      }
      expect(shown).not.toContain('hunter2')
    })
    fc.assert(property, { ...seeded, numRuns: 5000 })
  })

  it('end quickly on the longest repetitions', () => {
    for (const piece of ['@', ':', '/', '?', '&a', '%', '[', 'a@', ':@']) {
      for (const start of ['postgres://', 'postgres://db/shop?', 'jdbc:sqlite:file:']) {
        try {
          expect(parseUrl(`${start}${piece.repeat(8000 / piece.length)}\\`)).toHaveProperty('kind')
        } catch (error) {
          expect(error.code).toBe('MR_OPTION')
        }
      }
    }
  })
})

it('table names come back from their text', () => {
  const part = fc.string({ unit: fc.constantFrom(...'a."` '), minLength: 1 })
  const property = fc.property(fc.option(part, { nil: undefined }), part, (schema, name) => {
    expect(parseTableName('table', formatTableName({ schema, name }))).toEqual({ schema, name })
  })
  fc.assert(property, seeded)
})

describe('options', () => {
  const url = 'postgres://user:hunter2@db/shop'

  it.each([
    [{ tabel: 't' }, 'Did you mean "table"?'],
    [{ table: 'a.b.c' }, 'jdbc: table must be a name'],
    [{ insertMode: 'upsert' }, 'needs a key'],
    [{ deleteEnabled: true, pkFields: ['id'] }, `needs pkMode 'record_key'`],
    [{ pkMode: 'kafka', pkFields: ['id'] }, 'three pkFields'],
    [{ timezone: 'Mars/Olympus' }, 'timezone'],
  ])('jdbc refuses %j', (options, reason) => expect(() => jdbc(url, options)).toThrow(reason))

  it.each([
    [{ mode: 'bulk' }, 'either table or query'],
    [{ query: 'SELECT 1' }, 'a query needs incrementing or timestamp'],
    [{ table: 't', mode: 'timestamp' }, 'needs timestamp'],
    [{ table: 't', mode: 'bulk', delay: '1s' }, 'delay has no use'],
  ])('jdbcSource refuses %j', (options, reason) => expect(() => jdbcSource(url, options)).toThrow(reason))

  it('name a sink and a source by the table alone', () => {
    expect(jdbc(url, { table: 'revenue' })).toMatchObject({
      name: 'jdbc-revenue',
      description: 'insert into revenue of PostgreSQL at db:5432/shop',
    })
    expect(jdbcSource(url, { table: 'orders', mode: 'bulk' }).name).toBe('jdbc-source-orders')
  })

  it('the check names a server that is not there, and a file that is not', async () => {
    const port = await freePort()
    for (const scheme of ['postgres', 'mysql']) {
      await expect(jdbc(`${scheme}://u@127.0.0.1:${port}/shop`).check()).rejects.toThrow(
        new RegExp(`MR_SQL_CONNECTION.*:${port}/shop.*ECONNREFUSED`),
      )
    }
    await expect(jdbc(`jdbc:sqlite:${temporaryFolder()}/typo.db`, { table: 't' }).check()).rejects.toThrow(
      'typo.db: there is no such file',
    )
  })
})
