// The Iceberg table of a chaos run: its catalog, the faults that strike that, and what pyiceberg finds in it.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { plannedFiles } from '../readers/iceberg.ts'
import { s3Properties, startCatalog } from '../servers/iceberg.ts'
import type { Minio } from '../servers/minio.ts'
import type { Fault } from './faults.ts'
import { startProxy } from './proxy.ts'

/** Not that of the other objects, which must never be deleted. */
const BUCKET = 'tables'

export async function startTable(minio: Minio) {
  await minio.createBucket(BUCKET)
  const catalog = await startCatalog(minio, BUCKET)
  const proxy = await startProxy(() => Number(new URL(catalog.url).port))
  return {
    catalog,
    proxy,
    url: `http://127.0.0.1:${proxy.port}`,
    /** Copies each file that a scan would read. One that the table lists twice is copied twice. */
    async download(folder: string): Promise<void> {
      mkdirSync(folder, { recursive: true })
      const files = await plannedFiles({ name: 'chaos.drawn', catalog: { uri: catalog.url, ...s3Properties(minio) } })
      for (const [index, path] of files.entries()) {
        writeFileSync(join(folder, `${index}.parquet`), await minio.read(BUCKET, path.slice(`s3://${BUCKET}/`.length)))
      }
    },
    stop: () => Promise.all([catalog.stop(), proxy.stop()]),
  }
}

export const CATALOG_FAULTS: readonly Fault[] = [
  {
    name: 'kill the catalog',
    lane: 'catalog',
    weight: 2,
    async strike({ world, lasts }) {
      await world.table!.catalog.stop()
      await sleep(lasts / 4)
      await world.table!.catalog.restart()
    },
  },
  {
    name: "lose the catalog's replies",
    lane: 'catalog',
    weight: 1,
    async strike({ world, lasts }) {
      const { proxy } = world.table!
      proxy.set({ hold: 'replies' })
      await sleep(lasts)
      proxy.cut()
      proxy.set({})
    },
  },
]
