// What is tried at a start, so that a mistake shows then and not at the first roll.
import { randomUUID } from 'node:crypto'
import { MillraceError } from '@millrace/core'
import { ColumnResolver } from '@millrace/formats'
import type { Catalog, Table } from './catalog/port.ts'
import { pathOf } from './catalog/storage.ts'
import { locationOf, refsOf, schemaOf, specOf } from './format/metadata.ts'
import { partitioningOf } from './format/partitioning.ts'
import { respecify } from './partition-by.ts'
import type { Settings } from './settings.ts'
import { checkSupported, noTable } from './table-checks.ts'
import { newTable } from './write/new-table.ts'

async function checkStorage({ name, metadata, metadataLocation, storage }: Table): Promise<void> {
  if (metadataLocation && pathOf(metadataLocation) && !(await storage.has(metadataLocation))) {
    const reason = `The table ${name} is in the folder ${metadata.location}, which this machine does not have.`
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Mount it here, or give the catalog a warehouse on S3.`)
  }
  const probe = locationOf(metadata, 'metadata', `millrace-check-${randomUUID()}.avro`)
  await storage.write(probe, [], 0)
  // Only upkeep needs the right to delete.
  await storage.delete(probe).catch(() => {})
}

async function checkTable(catalog: Catalog, settings: Settings, name: string): Promise<void> {
  const { partitionBy, schema, extras } = settings
  const table = await catalog.load(name)
  if (!table) {
    if (!settings.autoCreate) throw noTable(catalog, name)
    const { columns, declared } = new ColumnResolver({ extras }).layout(schema)
    if (declared?.open === false && extras.every(({ type }) => type)) newTable(name, settings, columns, new Set())
    return
  }
  checkSupported(table)
  const { metadata } = table
  partitioningOf(name, schemaOf(metadata)!, specOf(metadata)!)
  if (partitionBy) respecify(name, metadata, partitionBy, settings.autoEvolve)
  const branch = settings.branchOf(name)
  if (refsOf(metadata).get(branch)?.type === 'tag') {
    throw new MillraceError('MR_ICEBERG_TABLE', `${branch} is a tag of ${name}. Give the option branch another name.`)
  }
  await checkStorage(table)
}

export async function check(catalog: Catalog, settings: Settings): Promise<void> {
  await catalog.check()
  for (const name of settings.tables ?? []) await checkTable(catalog, settings, name)
}
