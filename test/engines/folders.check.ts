// npm run engines: Spark on a folder of Parquet files that s3() wrote.
import { rolling, TimeOfDay, topology } from 'millrace'
import { parquet, s3 } from 'millrace/s3'
import { testDriver } from 'millrace/testing'
import { expect, it, onTestFinished } from 'vitest'
import { s3Properties, startCatalog } from '../servers/iceberg.ts'
import { startMinio } from '../servers/minio.ts'
import { temporaryFolder } from '../servers/process.ts'
import { engines } from './engines.ts'

it('Spark reads a folder with an empty partition value, a time of day and a number that outgrew its column', async () => {
  const minio = await startMinio({ buckets: ['lake'] })
  onTestFinished(() => minio.stop())
  const catalog = await startCatalog(minio)
  onTestFinished(() => catalog.stop())
  const { spark } = engines({ uri: catalog.url, ...s3Properties(minio) })

  const root = temporaryFolder()
  const sink = s3(`file:${root}`, { format: parquet(), partitionBy: ['c'], onError: 'skip' })
  const values = [
    { n: 1.5, c: '' },
    { n: 2, c: 'a/b' },
    { n: 2n ** 60n + 1n, c: 'big' },
    { n: 3, c: null },
  ]
  const app = topology('app')
  app
    .stream<number>('t')
    .map((at) => ({ ...values[at], clock: new TimeOfDay('10:00:00') }))
    .window(rolling({ flushSize: 1 }))
    .to(sink)
  const driver = await testDriver(app, { partitions: 1 })
  for (const value of values.keys()) await driver.send('t', [{ value }])
  await driver.close()
  await spark(`CREATE TEMPORARY VIEW files USING parquet OPTIONS (path '${root}')`)
  expect(await spark('SELECT n, c, clock FROM files ORDER BY n')).toEqual([
    { n: 1.5, c: '__EMPTY__', clock: '10:00:00' },
    { n: 2, c: 'a/b', clock: '10:00:00' },
    { n: 3, c: null, clock: '10:00:00' },
  ])
})
