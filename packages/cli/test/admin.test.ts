import { createServer, request } from 'node:http'
import { text } from 'node:stream/consumers'
import { adminHandler, serveAdmin } from 'millrace/admin'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { until } from '../../../test/servers/process.ts'
import { startShop } from './shop.ts'

let shop
let url
beforeAll(async () => {
  shop = await startShop()
  url = (await serveAdmin(shop.running, { port: 0 })).url
})
afterAll(() => shop.stop())

/** Not `fetch`, which does not let a caller set Host. */
function call(line, { headers, body, base = url } = {}) {
  const [method, path] = line.split(' ')
  return new Promise((resolve, reject) => {
    request(base + path, { method, headers, agent: false }, async (response) => {
      const raw = await text(response)
      const json = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : undefined
      resolve({ status: response.statusCode, headers: response.headers, raw, json })
    })
      .on('error', reject)
      .end(body)
  })
}

const paused = () => shop.running.status().stages.some((stage) => stage.paused)

async function mount(listener) {
  const server = createServer(listener)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  return `http://127.0.0.1:${server.address().port}`
}

test('it binds to loopback, and is healthy and ready', async () => {
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  expect(await call('GET /health')).toMatchObject({ status: 200, json: { phase: 'running' } })
  await until(async () => (await call('GET /ready')).status === 200)
  expect((await call('GET /topology')).json).toEqual(shop.running.outline())
})

test('status shows what waits, and a flush answers once it is written', async () => {
  await shop.send({ country: 'DE' }, { country: 'DE' }, { country: 'a/b ü' })
  const windows = (await call('GET /status')).json.tasks.flatMap((task) => task.window ?? [])
  expect(windows).toMatchObject([{ records: 3 }])
  expect(shop.written).toEqual([])
  expect(await call('POST /flush')).toMatchObject({ status: 200, json: { ok: true } })
  expect(shop.written.splice(0)).toEqual([{ country: 'DE' }, { country: 'DE' }, { country: 'a/b ü' }])
})

test('committed state is read by key', async () => {
  await shop.send({ country: 'x/y é' }, { country: 7 }, { country: 7 })
  const read = async (path) => (await call(`GET /stores/per-country${path}`)).json
  expect(await read(`/${encodeURIComponent('x/y é')}`)).toEqual({ key: 'x/y é', value: 1 })
  expect(await read(`?key=${encodeURIComponent('x/y é')}`)).toEqual({ key: 'x/y é', value: 1 })
  expect(await read('/7?format=json')).toEqual({ key: 7, value: 2 })
})

test('a sink is paused and resumed', async () => {
  await call('POST /pause?sink=lake')
  expect(paused()).toBe(true)
  expect((await call('GET /metrics')).raw).toContain('millrace_sink_paused{sink="lake",app="shop"} 1')
  await call('POST /resume?sink=lake')
  expect(paused()).toBe(false)
})

test.each([
  ['GET /nowhere', 404, 'there is no route GET "/nowhere"'],
  ['GET /flush', 405, '/flush takes POST, not GET'],
  ['POST /status', 405, '/status takes GET, not POST'],
  ['POST /pause?snk=lake', 400, 'there is no parameter "snk". Did you mean "sink"?'],
  ['POST /pause?sink=lake&sink=lake', 400, 'given twice'],
  ['POST /pause?sink=', 404, 'lake'],
  ['POST /pause?sink=pond', 404, 'pond'],
  ['POST /flush?sink=pond', 404, 'pond'],
  ['GET /sample', 400, 'name a step'],
  ['GET /sample?step=laek', 404, 'Did you mean "lake"?'],
  ['GET /sample?step=lake&limit=101', 400, 'at most 100'],
  ['GET /dead-letters/orders', 404, 'orders-dead'],
  ['GET /stores/absent/DE', 404, 'absent'],
  ['GET /stores/per-country', 400, 'name a key'],
  ['GET /stores/per-country/XX', 404, '"per-country" has no key "XX"'],
  ['GET /stores/per-country/%E0%A4%A', 404, 'has no key'],
  ['GET /stores/per-country/{?format=json', 400, 'the key is not JSON'],
])('%s gets a %i with the cause, and the pipeline runs on', async (line, status, message) => {
  expect(await call(line)).toMatchObject({ status, json: { error: { message: expect.stringContaining(message) } } })
  expect([shop.running.status().phase, paused()]).toEqual(['running', false])
})

test('a sink named in the body is refused, not taken for every sink', async () => {
  expect((await call('POST /pause', { body: '{"sink":"lake"}' })).status).toBe(400)
  expect(paused()).toBe(false)
})

describe('access', () => {
  test.each([
    { origin: 'https://other.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1', 'sec-fetch-site': 'same-site' },
    { 'sec-fetch-site': 'cross-site' },
    { host: 'other.example', origin: 'http://other.example', 'sec-fetch-site': 'same-origin' },
    { host: '127.0.0.1.other.example' },
    { 'x-forwarded-for': '192.0.2.1' },
  ])('a request with %o cannot drive it', async (headers) => {
    expect((await call('POST /pause', { headers })).status).toBe(403)
    expect(paused()).toBe(false)
  })

  test('any address but loopback needs a token, and a busy port is named', async () => {
    await expect(serveAdmin(shop.running, { port: 0, host: '0.0.0.0' })).rejects.toThrow(/^MR_ADMIN_TOKEN/)
    await expect(serveAdmin(shop.running, { port: 0, token: '' })).rejects.toThrow(/^MR_ADMIN_TOKEN/)
    await expect(serveAdmin(shop.running, { port: Number(new URL(url).port) })).rejects.toThrow('the port is in use')
  })

  test('a token guards all but the probes and the page itself', async () => {
    const { url: base, close } = await serveAdmin(shop.running, { port: 0, token: 'sesame' })
    onTestFinished(close)
    const codes = (lines, headers) =>
      Promise.all(lines.map(async (line) => (await call(line, { base, headers })).status))
    const guarded = ['GET /status', 'GET /topology', 'GET /metrics', 'GET /page/view.json', 'POST /resume']
    expect(await codes(['GET /health', 'GET /ready', 'GET /', 'GET /page/main.js'])).toEqual([200, 200, 200, 200])
    const ofRecords = ['GET /stores/per-country/DE', 'GET /sample?step=lake', 'GET /dead-letters/orders-dead']
    expect(await codes([...guarded, ...ofRecords])).toEqual(Array(8).fill(401))
    expect(await codes(guarded, { authorization: 'Bearer wrong' })).toEqual([401, 401, 401, 401, 401])
    expect(await codes(guarded, { authorization: 'Bearer sesame', host: 'shop' })).toEqual([200, 200, 200, 200, 200])
  })
})

describe('in a server of one’s own', () => {
  test('it lies under basePath, behind the owner’s check', async () => {
    const authorize = ({ headers }) => headers.cookie === 'role=operator'
    const base = await mount(adminHandler(shop.running, { basePath: '/ops/millrace', authorize }))
    const headers = { cookie: 'role=operator' }
    expect((await call('GET /ops/millrace/status', { base, headers })).json.app).toBe('shop')
    expect((await call('GET /ops/millrace/status', { base })).status).toBe(403)
    expect((await call('GET /ops/millrace', { base })).headers.location).toBe('./millrace/')
    expect((await call('GET /ops/millrace/', { base })).raw).toContain('<title>millrace</title>')
  })

  test('it works where the framework strips the path', async () => {
    const handler = adminHandler(shop.running)
    const base = await mount((incoming, response) => {
      Object.assign(incoming, { originalUrl: incoming.url, url: incoming.url.slice('/ops'.length) || '/' })
      handler(incoming, response)
    })
    expect((await call('GET /ops', { base })).headers.location).toBe('./ops/')
    expect((await call('GET /ops/status', { base })).json.app).toBe('shop')
  })
})

test('its own server ends with the pipeline, and a mounted one says so', async () => {
  const base = await mount(adminHandler(shop.running))
  await shop.running.stop()
  expect((await call('GET /health', { base })).status).toBe(503)
  expect((await call('POST /flush', { base })).status).toBe(503)
  await expect(call('GET /health')).rejects.toMatchObject({ code: 'ECONNREFUSED' })
})
