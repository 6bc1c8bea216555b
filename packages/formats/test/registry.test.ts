import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { join } from 'node:path'
import { afterEach, describe, expect, it } from 'vitest'
import { findProgram, temporaryFolder } from '../../../test/servers/process.ts'
import { avro } from '../src/index.ts'

const context = { topic: 'orders', part: 'value' }
const one = Buffer.of(0, 0, 0, 0, 1, 2)
const reply = (status, body) => (_, response) => response.writeHead(status).end(JSON.stringify(body))
const integer = reply(200, { schema: '"int"' })
const servers = []

async function listen(server) {
  servers.push(server)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return `127.0.0.1:${server.address().port}`
}

/** A registry that gives these answers in turn. */
async function scripted(...answers) {
  const requests = []
  const server = createServer((request, response) => answers[requests.push(request) - 1](request, response))
  return { url: `http://${await listen(server)}`, requests }
}

async function readOne(serde) {
  await serde.load([one, one], context)
  return serde.decode(one, context)
}

afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections()
})

describe('the schema registry client', () => {
  it('asks for an id once, with a fresh token and its headers', async () => {
    const { url, requests } = await scripted(integer)
    const serde = avro({ registry: { url, token: async () => 'abc', headers: { 'target-sr-cluster': 'one' } } })
    expect([await readOne(serde), await readOne(serde)]).toEqual([1, 1])
    expect(requests.map(({ url, headers }) => [url, headers.authorization, headers['target-sr-cluster']])).toEqual([
      ['/schemas/ids/1?subject=orders-value', 'Bearer abc', 'one'],
    ])
  })

  it.each([
    ['an error', reply(503, {})],
    ['a dropped connection', (request) => request.socket.destroy()],
    ['silence', () => {}],
  ])('may be tried again after %s', async (name, failure) => {
    const { url } = await scripted(failure)
    const serde = avro({ registry: { url, timeout: name === 'silence' ? 50 : '60s' } })
    await expect(readOne(serde)).rejects.toMatchObject({ code: 'MR_REGISTRY', retryable: true })
  })

  it('goes on to the next address', async () => {
    const [down, up] = [await scripted(reply(500, {})), await scripted(integer)]
    expect(await readOne(avro({ registry: `${down.url}, ${up.url}` }))).toBe(1)
  })

  it('asks again for an id that was missing', async () => {
    const { url } = await scripted(reply(404, { error_code: 40403 }), integer)
    const serde = avro({ registry: url })
    await expect(readOne(serde)).rejects.toThrow('MR_DECODE')
    expect(await readOne(serde)).toBe(1)
  })

  it('says when a schema is not Avro', async () => {
    const { url } = await scripted(reply(200, { schemaType: 'PROTOBUF', schema: 'message A {}' }))
    await expect(readOne(avro({ registry: url }))).rejects.toThrow(
      /^MR_DECODE: .*is PROTOBUF, and not AVRO. Use protobuf\(\)/,
    )
  })

  it.skipIf(!findProgram('openssl'))('trusts only the certificates that it is given', async () => {
    const folder = temporaryFolder('tls')
    const [key, cert] = [join(folder, 'key'), join(folder, 'cert')]
    const subject = ['-subj', '/CN=registry', '-addext', 'subjectAltName=IP:127.0.0.1']
    const curve = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes']
    execFileSync('openssl', ['req', '-x509', ...curve, ...subject, '-keyout', key, '-out', cert], { stdio: 'ignore' })
    const ca = readFileSync(cert)
    const url = `https://${await listen(createSecureServer({ key: readFileSync(key), cert: ca }, integer))}`
    await expect(readOne(avro({ registry: url }))).rejects.toMatchObject({ code: 'MR_REGISTRY', retryable: false })
    expect(await readOne(avro({ registry: { url, ssl: { ca } } }))).toBe(1)
  })

  it('keeps a password out of the message for a wrong URL', () => {
    expect(() => avro({ registry: 'ann:secret@localhost:8081' })).toThrow(/^(?!.*secret).*must be a URL/)
  })
})
