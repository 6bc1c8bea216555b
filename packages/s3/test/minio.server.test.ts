import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
} from '@aws-sdk/client-s3'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { duckdb } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { type Minio, startMinio } from '../../../test/servers/minio.ts'
import { freePort, until } from '../../../test/servers/process.ts'
import { millrace, project } from '../../../test/support/cli.ts'
import { s3 } from '../src/index.ts'
import { bucketStore } from '../src/stores/bucket.ts'
import { bucketSettings } from '../src/stores/bucket-settings.ts'
import { drive, range } from './rig.ts'
import { describeObjectStore, objectAt } from './store-conformance.ts'

/** A pipeline that kills its own process at the moment that DIE names. */
const PIPELINE = `
import { rolling, topology } from 'millrace'
import { parquet, s3 } from 'millrace/s3'

const { ADOPT, DIE, GONE, SPLIT, TARGET } = process.env
const dieAt = (moment) => DIE === moment && process.kill(process.pid, 'SIGKILL')
const sink = s3(TARGET, { name: 'lake', format: parquet(), adopt: !!ADOPT, path: SPLIT && (({ n }) => 'part' + (n % 2)) })
const app = topology('app')
app
  .stream('t')
  .filter(({ n }) => String(n) !== GONE)
  .window(rolling({ flushSize: 1000, rotateSchedule: '5s' }))
  .to({
    ...sink,
    async writer(task) {
      const writer = await sink.writer(task)
      return {
        ...writer,
        prepare: (batch, lost) => writer.prepare(batch, lost).finally(() => dieAt('uploaded')),
        commit: (prepared) => dieAt('committed') || writer.commit(prepared).finally(() => dieAt('completed')),
      }
    },
  })
export default app
`

describeWith(['minio', 'readers'], 'on MinIO', () => {
  let minio: Minio
  let buckets = 0
  beforeAll(async () => {
    const env = { MINIO_KMS_SECRET_KEY: `test:${Buffer.alloc(32, 1).toString('base64')}` }
    minio = await startMinio({ env, buckets: ['lake'] })
  })
  afterAll(() => minio?.stop())
  const storeOf = (bucket) => bucketStore(bucket, bucketSettings(minio.options))

  describeObjectStore('MinIO', async () => {
    const bucket = `bucket-${++buckets}`
    await minio.createBucket(bucket)
    return () => storeOf(bucket)
  })

  it('names a missing bucket, wrong keys, a wrong storage class and a wrong endpoint', async () => {
    const check = (url, options = {}) => s3(url, { ...minio.options, ...options }).check()
    await check('s3://lake/checked')
    expect(await minio.keys('lake', 'checked')).toEqual([])
    await expect(check('s3://nowhere/raw')).rejects.toThrow(/MR_S3_BUCKET: .*s3:\/\/nowhere\/raw.*Create the bucket/)
    const credentials = { accessKeyId: 'testkey', secretAccessKey: 'mistyped' }
    await expect(check('s3://lake', { credentials })).rejects.toThrow(/MR_S3_DENIED.*AWS_SECRET_ACCESS_KEY/)
    await expect(check('s3://lake', { storageClass: 'COLD' })).rejects.toThrow('InvalidStorageClass')
    const endpoint = `http://127.0.0.1:${await freePort()}`
    await expect(check('s3://lake', { endpoint })).rejects.toThrow(
      `MR_S3_UNREACHABLE: Cannot list s3://lake/ at ${endpoint}`,
    )
  })

  it('publishes an upload whose first completion was cut short at any moment, and leaves no spare behind', async () => {
    const store = await storeOf('lake')
    const uploads = await Promise.all(range(40).map((n) => store.upload(objectAt(`cut/${n}`), [Buffer.from(`${n}`)])))
    await minio.client.send(new AbortMultipartUploadCommand({ Bucket: 'lake', Key: 'cut/0', UploadId: uploads[0].id }))
    for (const [n, { key: Key, id: UploadId, parts }] of uploads.entries()) {
      const MultipartUpload = { Parts: [{ PartNumber: 1, ETag: parts[0] }] }
      const request = new CompleteMultipartUploadCommand({ Bucket: 'lake', Key, UploadId, MultipartUpload })
      await minio.client.send(request, { abortSignal: AbortSignal.timeout(n >> 1) }).catch(() => {})
    }
    for (const [n, upload] of uploads.entries()) {
      await store.complete(upload)
      const left = await minio.client.send(new ListMultipartUploadsCommand({ Bucket: 'lake', Prefix: upload.key }))
      expect([String(await minio.read('lake', upload.key)), left.Uploads ?? []]).toEqual([`${n}`, []])
    }
  })

  it('stores encryption, class, type and tags', async () => {
    const tags = ({ firstOffset, lastOffset }) => ({ offsets: `${firstOffset}-${lastOffset}`, 'a b': 'x=y+z' })
    const options = { ...minio.options, encryption: 'AES256', storageClass: 'REDUCED_REDUNDANCY', tags }
    const driver = await drive(s3('s3://lake/tagged', options), {})
    await driver.send('t', [{ value: 1 }, { value: 2 }])
    await driver.flush()
    const place = { Bucket: 'lake', Key: 'tagged/t+0+0000000000.jsonl' }
    expect(String(await minio.read('lake', place.Key))).toBe('1\n2\n')
    expect(await minio.client.send(new HeadObjectCommand(place))).toMatchObject({
      ServerSideEncryption: 'AES256',
      StorageClass: 'REDUCED_REDUNDANCY',
      ContentType: 'application/x-ndjson',
    })
    const { TagSet } = await minio.client.send(new GetObjectTaggingCommand(place))
    expect(Object.fromEntries(TagSet.map(({ Key, Value }) => [Key, Value]))).toEqual({ offsets: '0-1', 'a b': 'x=y+z' })
  })

  describe('a pipeline in a process of its own', () => {
    function pipeline(prefix) {
      const cwd = project({ 'app.ts': PIPELINE })
      return {
        async produce(...numbers) {
          const input = numbers.map((n) => `{"n":${n}}\n`).join('')
          expect(await millrace(['produce', 't', '--partitions', '1'], { cwd, input })).toMatchObject({ code: 0 })
        },
        run: (env = {}) =>
          millrace(['run', 'app.ts', '--until-idle'], {
            cwd,
            env: { ...minio.env, TARGET: `s3://lake/${prefix}`, ...env },
          }),
        reset: (to) =>
          millrace(['reset', 'app.ts', '--to', String(to), '--yes'], {
            cwd,
            env: { ...minio.env, TARGET: `s3://lake/${prefix}` },
          }),
        async objects() {
          const files = `${await minio.download('lake', `${prefix}/`)}/${prefix}/*`
          const sql = `select list(n::int order by n) ns from read_parquet('${files}', filename = true) group by filename`
          return (await duckdb(`${sql} order by filename`)).map(({ ns }) => ns)
        },
      }
    }

    it('has each record in one object after kill -9 before the commit, after it, and after the completion', async () => {
      const { produce, run, objects } = pipeline('killed')
      for (const [round, DIE] of ['uploaded', 'committed', 'completed'].entries()) {
        await produce(...range(3, 3 * round))
        const { signal, stderr } = await run({ DIE })
        expect(signal, stderr).toBe('SIGKILL')
        expect(await minio.keys('lake', 'killed/')).toHaveLength(DIE === 'completed' ? 1 : 0)
      }
      const first = await minio.read('lake', 'killed/t+0+0000000000.parquet')
      expect(await run()).toMatchObject({ code: 0 })
      expect(await objects()).toEqual([range(6), range(3, 6)])
      expect(await minio.read('lake', 'killed/t+0+0000000000.parquet')).toEqual(first)
    })

    it('takes over an object that lacks one record, and has another that no longer comes', async () => {
      const other = pipeline('taken')
      await other.produce(0, 1, 3, 4, 5)
      await other.run()
      const { produce, run, objects } = pipeline('taken')
      await produce(...range(8))
      const { code, stderr } = await run({ ADOPT: 'yes', GONE: '4' })
      expect(code, stderr).toBe(0)
      expect(await objects()).toEqual([
        [0, 1, 3, 4, 5],
        [2, 6, 7],
      ])
    })

    it('is not reset into a window that went to several folders', async () => {
      const { produce, run, reset } = pipeline('reset')
      await produce(...range(6))
      await run({ SPLIT: 'yes' })
      // The objects begin at 0 and 1 with three records each, and reach to 4 and 5.
      expect((await reset(5)).stderr).toMatch(/MR_RESET.*t\+0\+0000000001.parquet.*millrace backfill/)
      expect(await reset('latest')).toMatchObject({ code: 0 })
      await produce(6, 7)
      expect(await reset(7)).toMatchObject({ code: 0 })
    })

    it('writes a committed upload that is gone again, under the same key', async () => {
      const { produce, run } = pipeline('lost')
      const place = { Bucket: 'lake', Key: 'lost/t+0+0000000000.parquet' }
      await produce(0, 1, 2)
      await run({ DIE: 'committed' })
      const { Uploads } = await minio.client.send(
        new ListMultipartUploadsCommand({ Bucket: 'lake', Prefix: place.Key }),
      )
      for (const { UploadId } of Uploads)
        await minio.client.send(new AbortMultipartUploadCommand({ ...place, UploadId }))
      await produce(3, 4)

      const { code } = await run()
      const keys = await minio.keys('lake', 'lost/')
      expect([code, keys.length, keys[0]]).toEqual([0, 2, place.Key])
      const files = await minio.download('lake', 'lost/')
      const counts = await duckdb(
        `SELECT count(*) AS n FROM read_parquet('${files}/lost/*', filename = true) GROUP BY filename ORDER BY filename`,
      )
      expect(counts).toEqual([{ n: 3 }, { n: 2 }])
    })
  })

  it('completes an upload after the server was killed, and finds one that it has expired gone', async () => {
    const store = await storeOf('lake')
    const kept = await store.upload(objectAt('kept'), [Buffer.from('x')])
    const expired = await store.upload(objectAt('expired'), [Buffer.from('x')])
    await minio.kill()
    await expect(store.complete(kept)).rejects.toMatchObject({ code: 'MR_S3_UNREACHABLE', retryable: true })
    await minio.restart()
    expect([await store.complete(kept), await store.whose(kept)]).toEqual(['completed', 'ours'])

    await minio.restart({ MINIO_API_STALE_UPLOADS_EXPIRY: '1s', MINIO_API_STALE_UPLOADS_CLEANUP_INTERVAL: '1s' })
    const listing = new ListMultipartUploadsCommand({ Bucket: 'lake', Prefix: 'expired' })
    await until(async () => !(await minio.client.send(listing)).Uploads?.length, { interval: 250 })
    expect([await store.complete(expired), await store.whose(expired)]).toEqual(['gone', 'none'])
  })
})
