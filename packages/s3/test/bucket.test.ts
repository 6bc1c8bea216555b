import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import { inspect } from 'node:util'
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { freePort } from '../../../test/servers/process.ts'
import { bucketStore } from '../src/stores/bucket.ts'
import { bucketSettings } from '../src/stores/bucket-settings.ts'
import { all, objectAt } from './store-conformance.ts'

const credentials = { accessKeyId: 'testkey', secretAccessKey: 'testsecret', sessionToken: 'testsession' }
const storeAt = (endpoint, { bucket = 'lake', ...options } = {}) =>
  bucketStore(bucket, bucketSettings({ endpoint, region: 'us-east-1', credentials, ...options }))
const fault = (status, code) => [status, `<Error><Code>${code}</Code><Message>It says no.</Message></Error>`]
const pending = { key: 'a', id: 'id', token: 'mine', parts: ['tag'], bytes: 1 }

const USUAL = {
  create: [200, '<InitiateMultipartUploadResult><UploadId>id</UploadId></InitiateMultipartUploadResult>'],
  part: [200, '', { etag: '"tag"' }],
  complete: [200, '<CompleteMultipartUploadResult><Key>a</Key></CompleteMultipartUploadResult>'],
  head: [404, ''],
  abort: [204, ''],
  put: [200, ''],
}

function operationOf({ method, url }) {
  if (method === 'POST') return /[?&]uploads\b/.test(url) ? 'create' : 'complete'
  if (method === 'PUT') return url.includes('partNumber') ? 'part' : 'put'
  return { HEAD: 'head', DELETE: 'abort', GET: 'list' }[method]
}

/** A server that gives the answers of the S3 API reference that MinIO cannot be made to give. */
async function scripted(answers = {}, options = {}) {
  const requests = []
  const server = createServer(async (request, response) => {
    const operation = operationOf(request)
    const body = Buffer.concat(await all(request))
    requests.push({ operation, url: request.url, headers: request.headers, body })
    const answer = answers[operation] ?? USUAL[operation]
    const [status, text, headers] = typeof answer === 'function' ? answer(request) : answer
    if (status) response.writeHead(status, headers).end(text)
  })
  const port = await freePort()
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  return { requests, store: await storeAt(`http://127.0.0.1:${port}`, options) }
}

afterEach(() => vi.unstubAllEnvs())

describe('a bucket', () => {
  it.each([
    [503, 'SlowDown', 'MR_S3', true],
    [500, 'InternalError', 'MR_S3', true],
    [200, 'InternalError', 'MR_S3', true],
    [429, 'TooManyRequests', 'MR_S3', true],
    [400, 'RequestTimeout', 'MR_S3', true],
    [400, 'ExpiredToken', 'MR_S3', true],
    [501, 'NotImplemented', 'MR_S3', false],
    [400, 'EntityTooSmall', 'MR_S3', false],
    [403, 'AccessDenied', 'MR_S3_DENIED', false],
    [404, 'NoSuchBucket', 'MR_S3_BUCKET', false],
    [301, 'PermanentRedirect', 'MR_S3_BUCKET', false],
  ])('takes %i %s to a completion as %s, retryable: %s', async (status, name, code, retryable) => {
    vi.stubEnv('AWS_MAX_ATTEMPTS', '1')
    const { store } = await scripted({ complete: fault(status, name) })
    const error = await store.complete(pending).catch((error) => error)
    expect(error).toMatchObject({ code, retryable, message: expect.stringContaining(name) })
    expect(inspect(error, { depth: 20 })).not.toMatch(/testsecret|testsession/)
  })

  it.each([
    ['an error and a line end', `${fault(200, 'InternalError')[1]}\n`],
    ['only the padding', '<?xml version="1.0" encoding="UTF-8"?>\n   '],
  ])('does not take a 200 with %s for a completion', async (_, body) => {
    const { store } = await scripted({ complete: [200, body] })
    await expect(store.complete(pending)).rejects.toMatchObject({ code: 'MR_S3', retryable: true })
  })

  it.each([
    [1, 'completed'],
    [Infinity, 'gone'],
  ])('takes an upload whose completion conflicts %d times as %s', async (conflicts, answer) => {
    let tries = 0
    const complete = () => (tries++ < conflicts ? fault(409, 'ConditionalRequestConflict') : USUAL.complete)
    expect(await (await scripted({ complete })).store.complete(pending)).toBe(answer)
  })

  it('sends a throttled part again, whole', async () => {
    let tries = 0
    const { store, requests } = await scripted({ part: () => (++tries < 3 ? fault(503, 'SlowDown') : USUAL.part) })
    expect((await store.upload(objectAt('a'), [Buffer.from('body')])).parts).toEqual(['tag'])
    const md5 = createHash('md5').update('body').digest('base64')
    const sent = requests.slice(1).map(({ body, headers }) => [String(body), headers['content-md5']])
    expect(sent).toEqual(Array(3).fill(['body', md5]))
    expect(requests[1].headers).toMatchObject({
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
      authorization: expect.stringMatching(/SignedHeaders=\S*content-md5/),
    })
  })

  it('aborts an upload whose part fails', async () => {
    const { store, requests } = await scripted({ part: fault(403, 'AccessDenied') })
    await expect(store.upload(objectAt('a'), [Buffer.from('x')])).rejects.toThrow('MR_S3_DENIED')
    expect(requests.map(({ operation }) => operation)).toEqual(['create', 'part', 'abort'])
  })

  it('cuts equal parts, reads at most one ahead, and grows them for an object of 100 GB', async () => {
    const MB = 1024 * 1024
    const { store, requests } = await scripted({}, { partSize: '5MB' })
    const sizes = () => requests.filter(({ operation }) => operation === 'part').map(({ body }) => body.length / MB)
    let ahead = 0
    function* chunks(count) {
      for (let made = 1; made <= count; made++) {
        ahead = Math.max(ahead, made - 5 * sizes().length)
        yield Buffer.alloc(MB)
      }
    }
    await store.upload(objectAt('a'), chunks(22))
    expect(sizes()).toEqual([5, 5, 5, 5, 2])
    expect(ahead).toBeLessThanOrEqual(11)
    await store.upload({ ...objectAt('a'), expectedBytes: 100_000 * MB }, chunks(22))
    expect(sizes().slice(5)).toEqual([20, 2])
  })

  it('holds no part-sized buffer for a small object', async () => {
    const before = process.memoryUsage().arrayBuffers
    let most = 0
    const part = () => {
      most = Math.max(most, process.memoryUsage().arrayBuffers - before)
      return USUAL.part
    }
    const { store } = await scripted({ part }, { partSize: '64MB' })
    await Promise.all(Array.from({ length: 50 }, (_, n) => store.upload(objectAt(`${n}`), [Buffer.from('small')])))
    expect(most).toBeLessThan(32 * 1024 * 1024)
  })

  it('does not overwrite an object on a store that ignores If-None-Match', async () => {
    const { store, requests } = await scripted({ head: [200, '', { 'x-amz-meta-millrace-token': 'theirs' }] })
    expect(await store.complete(pending)).toBe('exists')
    await store.mark('a')
    expect(requests.map(({ operation }) => operation)).toEqual(['head', 'head'])
  })

  it("is redirected to the bucket's region once, and then signs for that region", async () => {
    const regionOf = ({ headers }) => /Credential=\w+\/\d+\/([\w-]+)/.exec(headers.authorization)[1]
    const head = (request) =>
      regionOf(request) === 'eu-west-1' ? [404, ''] : [301, '', { 'x-amz-bucket-region': 'eu-west-1' }]
    const { store, requests } = await scripted({ head })
    for (let n = 0; n < 30; n++) expect(await store.whose(pending)).toBe('none')
    expect(requests.map(regionOf)).toEqual(['us-east-1', ...Array(30).fill('eu-west-1')])
  })

  it('gives a directory bucket a signed hash in place of Content-MD5, and lists it by whole folders', async () => {
    vi.stubEnv('AWS_S3_DISABLE_EXPRESS_SESSION_AUTH', 'true')
    const contents = ['a/bc', 'a/x'].map((key) => `<Contents><Key>${key}</Key><Size>1</Size></Contents>`)
    const list = [200, `<ListBucketResult>${contents.join('')}</ListBucketResult>`]
    const { store, requests } = await scripted({ list }, { bucket: 'lake--use1-az4--x-s3' })
    await store.upload(objectAt('a'), [Buffer.from('body')])
    await store.mark('b')
    expect(requests.filter(({ headers }) => headers['content-md5'])).toEqual([])
    expect(requests[1].headers['x-amz-content-sha256']).toBe(createHash('sha256').update('body').digest('hex'))
    expect(await all(store.list('a/b'))).toEqual([{ key: 'a/bc', bytes: 1 }])
    expect(requests.at(-1).url).toMatch(/prefix=a%2F$/)
  })

  it('does not take a refused look for a missing object', async () => {
    const { store } = await scripted({ head: [403, ''] })
    await expect(store.whose(pending)).rejects.toThrow('MR_S3_DENIED')
  })

  it('follows a listing through its pages, an empty one too', async () => {
    const page = (keys, next) =>
      `<ListBucketResult>${keys.map((key) => `<Contents><Key>${key}</Key><Size>1</Size></Contents>`).join('')}` +
      `<IsTruncated>${Boolean(next)}</IsTruncated><NextContinuationToken>${next}</NextContinuationToken></ListBucketResult>`
    const pages = { first: page(['a', 'b'], 'second'), second: page([], 'third'), third: page(['c'], '') }
    const { store } = await scripted({ list: ({ url }) => [200, pages[/token=(\w+)/.exec(url)?.[1] ?? 'first']] })
    expect((await all(store.list(''))).map(({ key }) => key)).toEqual(['a', 'b', 'c'])
  })

  it("sends one's own key with every request about an object", async () => {
    const customerKey = Buffer.alloc(32, 7)
    const { store, requests } = await scripted({}, { encryption: { customerKey } })
    const upload = await store.upload(objectAt('a'), [])
    await store.complete(upload)
    await store.whose(upload)
    await store.mark('b')
    const name = 'x-amz-server-side-encryption-customer-key'
    const expected = [customerKey.toString('base64'), createHash('md5').update(customerKey).digest('base64')]
    expect(requests.map(({ headers }) => [headers[name], headers[`${name}-md5`]])).toEqual(Array(7).fill(expected))
  })

  it('names a KMS key, a storage class and an ACL when it creates an object', async () => {
    const encryption = { kmsKeyId: 'alias/lake', bucketKey: true }
    const options = { encryption, storageClass: 'STANDARD_IA', acl: 'bucket-owner-full-control' }
    const { store, requests } = await scripted({}, options)
    await store.upload(objectAt('a'), [])
    expect(requests[0].headers).toMatchObject({
      'x-amz-server-side-encryption': 'aws:kms',
      'x-amz-server-side-encryption-aws-kms-key-id': 'alias/lake',
      'x-amz-server-side-encryption-bucket-key-enabled': 'true',
      'x-amz-storage-class': 'STANDARD_IA',
      'x-amz-acl': 'bucket-owner-full-control',
    })
  })

  it.each([
    [200, '<!doctype html><html><body>A console</body></html>'],
    [200, '{"status":"ok"}'],
    [404, 'Not found'],
  ])('names a server that is not S3 and answers %i %s', async (status, text) => {
    const { store } = await scripted({ list: [status, text] })
    await expect(store.check('')).rejects.toThrow(/MR_S3_UNREACHABLE: The server at http:.* does not answer as S3/)
  })

  it('gives up on a silent server, and may try again', async () => {
    const { store } = await scripted({ list: [] }, { timeout: 100 })
    await expect(store.check('')).rejects.toMatchObject({ code: 'MR_S3_UNREACHABLE', retryable: true })
  })
})
