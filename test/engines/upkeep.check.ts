// npm run engines: what a commit reads and writes, after 100 commits and after 10,000.
import { randomUUID } from 'node:crypto'
import { silentLogger, stringifyJson, systemClock } from '@millrace/core'
import { MemoryBucket } from '@millrace/s3'
import { expect, it } from 'vitest'
import { applyChange, firstMetadata } from '../../packages/iceberg/src/catalog/apply-change.ts'
import { Storage } from '../../packages/iceberg/src/catalog/storage.ts'
import { TableCommitter } from '../../packages/iceberg/src/commit/committer.ts'
import { settingsOf } from '../../packages/iceberg/src/settings.ts'

it('a commit moves about as many bytes after 10,000 commits as after 100', async () => {
  const bucket = new MemoryBucket()
  let bytes = 0
  const store = bucket.connect(async ({ operation, key }, apply) => {
    const result = apply()
    if (operation !== 'delete') bytes += bucket.objects.get(key).body.length
    return result
  })
  const storage = new Storage(async (location) => [store, location])
  const schema = { type: 'struct', 'schema-id': 0, fields: [{ id: 1, name: 'id', type: 'long', required: true }] }
  let metadata = firstMetadata({ schema, spec: { 'spec-id': 0, fields: [] }, properties: {} }, 'uuid', 't', 0)
  const catalog = {
    async load(name) {
      bytes += stringifyJson(metadata).length
      return { name, metadata, storage }
    },
    async update(_, change) {
      metadata = applyChange(metadata, change, Date.now())
      return metadata
    },
  }
  const task = { app: 'app', sink: 'sink', clock: systemClock, logger: silentLogger, token: randomUUID, wrote() {} }
  const { signal } = new AbortController()
  const committer = new TableCommitter(catalog, settingsOf({ table: 'db.t' }), { ...task, signal })
  const file = { v: 1, table: 'db.t', uuid: 'uuid', schemaId: 0, specId: 0, partition: [], rows: 1, bytes: 1 }
  const costs = []
  for (let offset = 0; offset < 10_200; offset++) {
    bytes = 0
    const prepared = {
      ...file,
      path: `t/${randomUUID()}`,
      columns: [[1, 1, 1, 0, null, null, null]],
      writtenAt: Date.now(),
    }
    await committer.commit([{ offset, prepared }], { id: 'list' })
    costs.push(bytes)
  }
  const meanFrom = (from) => Math.round(costs.slice(from, from + 200).reduce((sum, cost) => sum + cost) / 200)
  console.log(`Bytes for each commit: ${meanFrom(100)} after 100, ${meanFrom(10_000)} after 10,000`)
  expect(meanFrom(10_000)).toBeLessThan(1.25 * meanFrom(100))
  expect(bucket.objects.size).toBeLessThan(300)
  expect(metadata.snapshots.at(-1).summary['total-records']).toBe('10200')
})
