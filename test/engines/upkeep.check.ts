// npm run engines: the requests and bytes of a commit, after 100 commits and after 10,000.
import { randomUUID } from 'node:crypto'
import { silentLogger, stringifyJson, systemClock } from '@millrace/core'
import { MemoryBucket } from '@millrace/s3'
import { expect, it } from 'vitest'
import { applyChange, firstMetadata } from '../../packages/iceberg/src/catalog/apply-change.ts'
import { Storage } from '../../packages/iceberg/src/catalog/storage.ts'
import { TableCommitter } from '../../packages/iceberg/src/commit/committer.ts'
import { settingsOf } from '../../packages/iceberg/src/settings.ts'

/** Merges and expiry come every few commits, so a cost is the mean of this many. */
const SPAN = 200

it('a commit takes about as many requests and bytes after 10,000 commits as after 100', async () => {
  const bucket = new MemoryBucket()
  let cost = { requests: 0, bytes: 0 }
  let isMeasuring = false
  const store = bucket.connect(async ({ operation, key }, apply) => {
    const result = apply()
    cost.requests++
    if (operation !== 'delete') cost.bytes += bucket.objects.get(key).body.length
    return result
  })
  const storage = new Storage(async (location) => [store, location])
  const schema = { type: 'struct', 'schema-id': 0, fields: [{ id: 1, name: 'id', type: 'long', required: true }] }
  let metadata = firstMetadata({ schema, spec: { 'spec-id': 0, fields: [] }, properties: {} }, 'uuid', 't', 0)
  function answer() {
    cost.requests++
    if (isMeasuring) cost.bytes += stringifyJson(metadata).length
    return metadata
  }
  const catalog = {
    load: async (name) => ({ name, metadata: answer(), storage }),
    async update(_, change) {
      metadata = applyChange(metadata, change, Date.now())
      return answer()
    },
  }
  const task = { app: 'app', sink: 'sink', clock: systemClock, logger: silentLogger, token: randomUUID, wrote() {} }
  const { signal } = new AbortController()
  const committer = new TableCommitter(catalog, settingsOf({ table: 'db.t' }), { ...task, signal })
  const file = { v: 1, table: 'db.t', uuid: 'uuid', schemaId: 0, specId: 0, partition: [], rows: 1, bytes: 1 }
  let offset = 0
  async function commitUpTo(count) {
    for (; offset < count; offset++) {
      const columns = [[1, 1, 1, 0, null, null, null]]
      const prepared = { ...file, path: `t/${randomUUID()}`, columns, writtenAt: Date.now() }
      await committer.commit([{ offset, prepared }], { id: 'list' })
    }
  }
  async function costAfter(count) {
    await commitUpTo(count)
    cost = { requests: 0, bytes: 0 }
    isMeasuring = true
    const before = process.cpuUsage()
    await commitUpTo(count + SPAN)
    const { user, system } = process.cpuUsage(before)
    isMeasuring = false
    const [requests, bytes] = [cost.requests / SPAN, Math.round(cost.bytes / SPAN)]
    const cpu = ((user + system) / 1000 / SPAN).toFixed(1)
    console.log(`After ${count} commits, one takes ${requests} requests, ${bytes} bytes and ${cpu} ms of CPU.`)
    return { requests, bytes }
  }
  const early = await costAfter(100)
  // These commits include the largest merge so far, of ten manifests with 1,000 files each.
  const late = await costAfter(10_000)
  expect(late.requests).toBeLessThan(1.25 * early.requests)
  expect(late.bytes).toBeLessThan(1.25 * early.bytes)
  expect(bucket.objects.size).toBeLessThan(300)
  expect(metadata.snapshots.at(-1).summary['total-records']).toBe('10200')
})
