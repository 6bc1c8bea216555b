import { createHash, createHmac } from 'node:crypto'
import { describe, expect, it } from 'vitest'
import { freePort } from '../../../test/servers/process.ts'
import { catalogOf } from '../src/catalog/catalog-of.ts'
import { iceberg } from '../src/index.ts'
import { gateway, refused } from './gateway.ts'
import { drive } from './rig.ts'

const config = (overrides = {}) => ({ status: 200, body: { defaults: {}, overrides } })

/** A catalog with no tables, that lets in the requests which `admits`. */
const emptyCatalog = (admits, overrides = {}) =>
  gateway(undefined, async (request) => {
    const answer = await admits(request)
    if (answer !== true) return answer || refused(401, 'Not authorized')
    return request.url.startsWith('/v1/config') ? config(overrides) : refused(404, 'No such table')
  })

/** Signature Version 4, step by step as AWS describes it for services other than S3. */
function signatureOf({ method, url, headers, body }, secret) {
  const [, scope, names] = /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization)
  const sha256 = (text) => createHash('sha256').update(text).digest('hex')
  const [path, query = ''] = url.split('?')
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`)
  const canonical = [
    method,
    path.split('/').map(encodeURIComponent).join('/'),
    query,
    lines.join(''),
    names,
    sha256(body),
  ]
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical.join('\n'))].join('\n')
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest()
  return [...scope.split('/'), text].reduce(hmac, `AWS4${secret}`).toString('hex')
}

describe("a REST catalog's login", () => {
  it('is a bearer token, which a function may renew', async () => {
    const seen = []
    const url = await emptyCatalog(({ headers }) => seen.push([headers.authorization, headers['x-realm']]) > 0)
    await catalogOf(url, { token: async () => `t${seen.length}\n`, headers: { 'X-Realm': 'eu' } }).load('db.t')
    expect(seen).toEqual([
      ['Bearer t0', 'eu'],
      ['Bearer t1', 'eu'],
    ])
  })

  it("is OAuth's client credentials, whose token is kept until the catalog refuses it", async () => {
    const forms = []
    let valid = 'token-1'
    const url = await emptyCatalog(({ url: path, headers, body }) => {
      if (path !== '/v1/oauth/tokens') return headers.authorization === `Bearer ${valid}`
      forms.push(Object.fromEntries(new URLSearchParams(body)))
      return { status: 200, body: { access_token: `token-${forms.length}`, expires_in: 3600 } }
    })
    const catalog = catalogOf(url, { oauth: { clientId: 'me', clientSecret: 'a&b=c' } })
    await Promise.all([catalog.load('db.t'), catalog.load('db.u')])
    valid = 'token-2'
    expect(await catalog.load('db.t')).toBeUndefined()
    const form = { grant_type: 'client_credentials', client_id: 'me', client_secret: 'a&b=c', scope: 'catalog' }
    expect(forms).toEqual([form, form])
  })

  it('is a SigV4 signature, over encoded paths, a query and a body', async () => {
    const warehouse = 'arn:aws:s3tables:eu-west-1:123:bucket/lake'
    const seen = []
    const url = await emptyCatalog(
      (request) => {
        const { authorization, 'x-amz-security-token': session } = request.headers
        seen.push([request.method, request.url, session, authorization.includes('/eu-west-1/s3tables/aws4_request')])
        return authorization.endsWith(`Signature=${signatureOf(request, 'secret')}`)
      },
      { prefix: encodeURIComponent(warehouse) },
    )
    const credentials = { accessKeyId: 'KEY', secretAccessKey: 'secret', sessionToken: 'session' }
    const catalog = catalogOf(url, { warehouse, sigv4: { service: 's3tables', region: 'eu-west-1', credentials } })
    await catalog.load('a.b.größe')
    await catalog.update('a.t', { requirements: [], updates: [{ action: 'set-properties', updates: { a: 'é' } }] })
    const arn = encodeURIComponent(warehouse)
    expect(seen).toEqual([
      ['GET', `/v1/config?warehouse=${arn}`, 'session', true],
      ['GET', `/v1/${arn}/namespaces/a%1Fb/tables/gr%C3%B6%C3%9Fe`, 'session', true],
      ['POST', `/v1/${arn}/namespaces/a/tables/t`, 'session', true],
    ])
  })
})

describe('a start names', () => {
  const start = (url, options = {}) =>
    drive(iceberg(url, { table: 'db.t', ...options })).catch(({ message }) => message)

  it('a wrong login, and not its secret', async () => {
    const url = await emptyCatalog(({ url: path, body }) =>
      path.includes('oauth') ? { status: 400, body: { error: 'invalid_client', error_description: body } } : false,
    )
    const messages = [await start(url, { token: 'hush' }), await start(url, { oauth: { clientSecret: 'hush' } })]
    expect(messages).toEqual([
      expect.stringMatching(/MR_ICEBERG_DENIED.*Not authorized \(401\). Check the option token/),
      expect.stringMatching(/MR_ICEBERG_DENIED.*gives no token.*Check oauth's clientId/),
    ])
    expect(messages.join()).not.toContain('hush')
  })

  it.each([
    { token: 'hush-hush' },
    { headers: { Authorization: 'Basic hush-hush' } },
    { oauth: { clientSecret: 'hush/hush' } },
    {
      sigv4: {
        service: 's',
        region: 'r',
        credentials: { accessKeyId: 'k', secretAccessKey: 's3', sessionToken: 'hush' },
      },
    },
  ])('a refusal that quotes the login %j, without the secret', async (login) => {
    const url = await gateway(undefined, ({ headers, body }) =>
      refused(403, `Cannot parse ${headers['x-amz-security-token'] ?? headers.authorization ?? body}`),
    )
    const message = await start(url, login)
    expect(message).toMatch(/MR_ICEBERG_DENIED.*Cannot parse .*\*\*\*/)
    expect(message).not.toContain('hush')
  })

  it('a server that is not a catalog, one that is away, and a missing table', async () => {
    const page = await gateway(undefined, () => ({ status: 200, body: '<html>' }))
    expect(await start(page)).toMatch(/MR_ICEBERG_CATALOG.*Cannot read an Iceberg catalog's settings at http/)
    expect(await start(`http://127.0.0.1:${await freePort()}`)).toMatch(/Cannot reach .*ECONNREFUSED/)
    expect(await start(await emptyCatalog(() => true))).toMatch(/There is no table db.t in http/)
  })
})
