// The Iceberg sink on a catalog and a storage in memory, beside another engine that rewrites and expires snapshots.
import { MillraceError } from '@millrace/core'
import { parquetWriter, readAvroFile } from '@millrace/formats'
import type { ObjectStore } from '@millrace/s3'
import { parquetReadObjects } from 'hyparquet'
import type { Sink } from 'millrace'
import { applyChange, firstMetadata } from '../../packages/iceberg/src/catalog/apply-change.ts'
import type { Catalog } from '../../packages/iceberg/src/catalog/port.ts'
import { Storage } from '../../packages/iceberg/src/catalog/storage.ts'
import { refsOf, snapshotOf, type TableMetadata, type Update } from '../../packages/iceberg/src/format/metadata.ts'
import { tableSink } from '../../packages/iceberg/src/iceberg.ts'
import { settingsOf } from '../../packages/iceberg/src/settings.ts'
import type { Life } from './life.ts'
import type { Row } from './scenario.ts'
import type { World } from './world.ts'

// A module that loads during a run would let real time in.
await parquetWriter({ codec: 'none' })

interface Listed {
  readonly manifest_path?: string
  readonly data_file?: { readonly file_path: string }
}

/** The catalog's tables, and each file with what a reader finds in it. */
export class Warehouse {
  readonly tables = new Map<string, TableMetadata>()
  readonly files = new Map<string, { readonly bytes: Buffer; readonly records: readonly unknown[] }>()

  constructor(private readonly world: World) {}

  /** The rows of each data file of a table. */
  rows(name: string): Row[][] {
    const metadata = this.tables.get(`db.${name}`)
    const head = metadata && snapshotOf(metadata, refsOf(metadata).get('main')?.['snapshot-id'])
    return head ? this.under(head['manifest-list']) : []
  }

  /** Every snapshot must be whole at every moment. */
  check(): void {
    for (const { snapshots = [] } of this.tables.values())
      for (const each of snapshots) this.under(each['manifest-list'])
  }

  /** As a compaction and an expiry by another engine: one snapshot of its own is all that remains. */
  rewrite(name: string): void {
    const metadata = this.tables.get(name)
    const head = metadata && snapshotOf(metadata, refsOf(metadata).get('main')?.['snapshot-id'])
    if (!head) return
    const sequence = metadata['last-sequence-number'] + 1
    const list = `${name}/theirs-${sequence}.avro`
    this.files.set(list, this.files.get(head['manifest-list'])!)
    const own = { 'snapshot-id': sequence, 'sequence-number': sequence, 'manifest-list': list }
    const snapshot = { ...head, ...own, 'parent-snapshot-id': head['snapshot-id'], summary: { operation: 'replace' } }
    const updates: Update[] = [
      { action: 'add-snapshot', snapshot },
      { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': sequence },
      { action: 'remove-snapshots', 'snapshot-ids': metadata.snapshots!.map((each) => each['snapshot-id']) },
    ]
    this.tables.set(name, applyChange(metadata, { requirements: [], updates }, this.world.clock.now())!)
    for (const each of metadata.snapshots!) this.files.delete(each['manifest-list'])
    this.world.count('table rewritten by another engine')
  }

  private under(path: string): Row[][] {
    const records = this.files.get(path)?.records
    if (!records) this.world.violate(`nothing dropped: a snapshot needs ${path}, which is gone`)
    if (path.endsWith('.parquet')) return [(records ?? []) as Row[]]
    return ((records ?? []) as Listed[]).flatMap((each) => this.under(each.manifest_path ?? each.data_file!.file_path))
  }
}

function storageOf(life: Life): Storage {
  const { warehouse } = life.world
  const { files } = warehouse
  const lost = () => new MillraceError('MR_S3', 'The bucket did not answer.', { retryable: true })
  const store: Pick<ObjectStore, 'put' | 'read' | 'delete' | 'whose'> = {
    async put({ key }, chunks) {
      const all: Buffer[] = []
      for await (const chunk of chunks) all.push(chunk)
      const bytes = Buffer.concat(all)
      const isProbe = bytes.length === 0
      if (isProbe) return 0
      const records = key.endsWith('.parquet')
        ? await parquetReadObjects({ file: new Uint8Array(bytes).buffer })
        : (await readAvroFile(bytes)).records
      await life.request(`put ${key}`, 1, lost, () => files.set(key, { bytes, records }))
      return bytes.length
    },
    async *read(key) {
      const file = await life.request(`read ${key}`, 1, lost, () => files.get(key))
      if (!file) throw new MillraceError('MR_S3', `There is no object ${key}.`)
      yield file.bytes
    },
    delete: (key) =>
      life.request('delete', 1, lost, () => {
        if (files.delete(key)) warehouse.check()
      }),
    whose: ({ key }) => life.request(`head ${key}`, 1, lost, () => (files.has(key) ? 'other' : 'none')),
  }
  return new Storage(async (location) => [store as ObjectStore, location])
}

function catalogOf(life: Life): Catalog {
  const { world } = life
  const { warehouse, clock, random } = world
  const { tables } = warehouse
  const storage = storageOf(life)
  const lost = () => new MillraceError('MR_ICEBERG_CATALOG', 'The catalog did not answer.', { retryable: true })
  return {
    description: 'the simulation',
    check: () => life.request('catalog', 1, lost, () => {}),
    load: (name) =>
      life.request(`load ${name}`, 1, lost, () => {
        const metadata = tables.get(name)
        if (random.chance(0.03)) warehouse.rewrite(name)
        return metadata && { name, metadata, metadataLocation: undefined, storage }
      }),
    create: (name, table) =>
      life.request(`create ${name}`, 4, lost, () => {
        if (!tables.has(name)) tables.set(name, firstMetadata(table, world.token(), name, clock.now()))
      }),
    update: (name, change) =>
      life.request(`commit to ${name}`, 8, lost, () => {
        if (random.chance(0.1)) warehouse.rewrite(name)
        const next = applyChange(tables.get(name)!, change, clock.now())
        world.count(next ? 'table commit' : 'table conflict')
        if (!next) return undefined
        const [before, after] = [tables.get(name)!, next].map((each) => refsOf(each).get('main')?.['snapshot-id'])
        if (after !== before && snapshotOf(next, after)!['parent-snapshot-id'] !== before) {
          world.violate(`nothing dropped: a commit to ${name} has undone the one before it`)
        }
        tables.set(name, next)
        warehouse.check()
        // A proxy may send a request twice, and give the second answer.
        return random.chance(0.05) ? undefined : next
      }),
  }
}

export function icebergSink(name: string, life: Life): Sink<Row, string | null> {
  const options = { table: `db.${name}`, autoCreate: true, keepSnapshots: 2, codec: 'none' } as const
  const settings = settingsOf({ ...options, partitionBy: ['bucket(2, id)'] })
  return tableSink(catalogOf(life), settings, { name, commitInterval: 200 })
}
