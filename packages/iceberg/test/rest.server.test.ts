import { parseJson, stringifyJson } from '@millrace/core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { appendByPyiceberg, byPyiceberg, rewriteByPyiceberg } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { s3Properties, startCatalog } from '../../../test/servers/iceberg.ts'
import { startMinio } from '../../../test/servers/minio.ts'
import { iceberg } from '../src/index.ts'
import { gateway, refused } from './gateway.ts'
import { byId, drive, idsOf, range, warehouse } from './rig.ts'

describeWith(['catalog', 'minio', 'tableReaders'], "Apache Iceberg's REST catalog, with MinIO", () => {
  let minio
  let catalog
  beforeAll(async () => {
    minio = await startMinio({ buckets: ['lake'] })
    catalog = await startCatalog(minio)
  })
  afterAll(() => Promise.all([minio?.stop(), catalog?.stop()]))
  const at = (name) => ({ name, catalog: { uri: catalog.url, ...s3Properties(minio) } })
  const rows = (count, from = 0) => range(count, from).map((id) => ({ id }))

  it('creates a table and its namespaces, and evolves its schema and partitions, with vended credentials', async () => {
    const { 's3.access-key-id': id, 's3.secret-access-key': secret, ...config } = s3Properties(minio)
    const vended = {
      prefix: 's3://lake/warehouse/a',
      config: { 's3.access-key-id': id, 's3.secret-access-key': secret },
    }
    const wrong = { prefix: 's3://lake', config: { 's3.access-key-id': 'no', 's3.secret-access-key': 'no' } }
    const url = await gateway(catalog.url, async ({ method, url: path, headers }, forward) => {
      const answer = await forward()
      if (method !== 'GET' || !path.includes('/tables/') || answer.status !== 200) return answer
      const credentials = headers['x-iceberg-access-delegation'] === 'vended-credentials' ? [wrong, vended] : [wrong]
      const body = { ...parseJson(answer.body), config, 'storage-credentials': credentials }
      return { status: 200, body: stringifyJson(body) }
    })
    const options = { table: 'a.b.orders', autoCreate: true, autoEvolve: true, keepSnapshots: 2 }
    const driver = await drive(iceberg(url, { ...options, partitionBy: ['to.city', 'bucket(2, id)'] }), {
      partitions: 2,
    })
    await driver.land(range(4).map((id) => ({ to: { city: 'Oslo' }, id })))
    await driver.land([{ id: 4, to: { city: 'Bern', zip: '3000' }, paid: true }])
    await driver.restart(iceberg(url, { ...options, partitionBy: ['paid', 'to.city'] }))
    await driver.land([{ id: 5, paid: false }])
    expect(byId(await byPyiceberg(at('a.b.orders'), 'id >= 3'))).toEqual([
      { id: 3, to: { city: 'Oslo', zip: null }, paid: null },
      { id: 4, to: { city: 'Bern', zip: '3000' }, paid: true },
      { id: 5, to: null, paid: false },
    ])
    const metadata = await warehouse(catalog.url).metadata('a.b.orders')
    expect([metadata.snapshots.length, metadata['default-spec-id']]).toEqual([2, 1])
    expect((await minio.keys('lake', 'warehouse/a')).filter((key) => key.includes('/snap-'))).toHaveLength(2)
  })

  it('has each record once after lost replies, beside another writer that compacts and expires all', async () => {
    await warehouse(catalog.url).create({ id: 'long' })
    const faults = []
    const url = await gateway(catalog.url, ({ method }, forward) =>
      ((method === 'POST' && faults.shift()) || ((send) => send()))(forward),
    )
    const driver = await drive(iceberg(url, { table: 'db.t', storage: minio.options }), { partitions: 2 })
    const all = [
      (send) => send().then(() => undefined),
      (send) => send().then(() => send()),
      () => refused(503, 'Restarting'),
      (send) => appendByPyiceberg(at('db.t'), [{ id: -1 }]).then(() => send()),
      (send) => send().then(() => rewriteByPyiceberg(at('db.t')).then(() => refused(504, 'Timed out'))),
      (send) => send(),
    ]
    for (const [step, fault] of all.entries()) {
      faults.push(fault)
      await driver.land(rows(2, 2 * step))
    }
    expect(idsOf(await byPyiceberg(at('db.t')))).toEqual(range(13, -1))
    const { snapshots } = await warehouse(catalog.url).metadata()
    expect(snapshots.map(({ summary }) => summary['millrace.sink'])).toEqual([undefined, 'app/iceberg-db.t'])
  })

  it('names at the start a storage that refuses the login', async () => {
    await warehouse(catalog.url).create({ id: 'long' }, { name: 'db.denied' })
    const storage = { ...minio.options, credentials: { accessKeyId: 'no', secretAccessKey: 'no' } }
    await expect(drive(iceberg(catalog.url, { table: 'db.denied', storage }))).rejects.toThrow(/MR_S3_DENIED/)
  })
})
