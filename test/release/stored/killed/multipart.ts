// Multipart uploads that were committed and not completed. The sample holds MinIO's data folder too.
import { rmSync } from 'node:fs'
import { request } from 'node:http'
import { resolve } from 'node:path'
import { rolling, topology } from 'millrace'
import { type S3Options, s3 } from 'millrace/s3'
import { until } from '../../../servers/process.ts'
import { ordersIn, ordersOf, upTo } from './input.ts'
import { listen } from './listen.ts'
import type { Sample } from './sample.ts'
import { jsonLinesIn, type Site } from './site.ts'

/** Each line says which run uploaded it, so an upload that was made again would show. */
function uploader(run: string, server: S3Options) {
  const app = topology('uploader')
  ordersIn(app)
    .map(({ id }) => ({ id, run }))
    .window(rolling({ flushSize: 2 }))
    .to(s3('s3://lake/raw', server))
  return app
}

async function minioOn(site: Site, buckets: string[] = []) {
  // The AWS SDK is slow to load, and no other sample needs it.
  const { startMinio } = await import('../../../servers/minio.ts')
  // By default MinIO removes an incomplete upload after a day.
  const env = { MINIO_API_STALE_UPLOADS_EXPIRY: '876000h' }
  return startMinio({ data: resolve(site.path, 'minio'), buckets, env })
}

export const multipart: Sample = {
  name: 'multipart',
  stateless: true,
  async write(site) {
    const minio = await minioOn(site, ['lake'])
    await site.create({ orders: 3 })
    await site.produce('orders', ordersOf(0))
    await site.run(uploader('first', minio.options))

    let completions = 0
    const proxy = await listen((asked, response) => {
      const { method, headers, url } = asked
      if (method === 'POST' && /\/orders.*uploadId=/.test(url!)) return void completions++
      const passed = request(minio.endpoint + url, { method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers))
      })
      asked.pipe(passed)
    })
    await site.produce('orders', ordersOf(1))
    await site.start(uploader('killed', { ...minio.options, endpoint: proxy.url }))
    await until(() => completions === 3)
    await minio.kill()
    // MinIO makes these again. They hold its deleted files, and a path of this machine.
    for (const name of ['tmp', 'pool.bin']) rmSync(resolve(site.path, 'minio/.minio.sys', name), { recursive: true })
  },
  async goOn(site) {
    const minio = await minioOn(site)
    const objects = async () => {
      const keys = await minio.keys('lake')
      return Object.fromEntries(
        await Promise.all(keys.map(async (key) => [key, jsonLinesIn(await minio.read('lake', key))])),
      )
    }
    try {
      const before = await objects()
      await site.produce('orders', ordersOf(2))
      await site.run(uploader('next', minio.options))
      return { before, after: await objects() }
    } finally {
      await minio.stop()
    }
  },
  right: { before: objectsOf(['first']), after: objectsOf(['first', 'killed', 'next']) },
}

/** Each run wrote the orders of one minute, as one object for each partition. */
function objectsOf(runs: string[]) {
  const objects = runs.flatMap((run, minute) =>
    upTo(3).map((partition) => [
      `raw/orders+${partition}+000000000${2 * minute}.jsonl`,
      [0, 3].map((nth) => ({ id: 6 * minute + partition + nth, run })),
    ]),
  )
  return Object.fromEntries(objects)
}
