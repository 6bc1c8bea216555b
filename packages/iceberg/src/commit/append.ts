// One snapshot that appends files to a branch.
import type { CommitterTask } from '@millrace/core'
import type { Table } from '../catalog/port.ts'
import { writeManifestList } from '../format/manifest-list.ts'
import {
  type Change,
  locationOf,
  type Properties,
  refsOf,
  type Snapshot,
  sameTable,
  snapshotOf,
} from '../format/metadata.ts'
import { uniqueName, type WrittenFile } from '../stored.ts'
import { WRITER } from './expiry.ts'
import { nextManifests } from './manifests.ts'

export const sumOf = (files: readonly WrittenFile[], what: 'rows' | 'bytes'): number =>
  files.reduce((sum, file) => sum + file[what], 0)

function summaryOf(parent: Snapshot | undefined, files: readonly WrittenFile[]): Properties {
  const added = { 'data-files': files.length, records: sumOf(files, 'rows'), 'files-size': sumOf(files, 'bytes') }
  const unchanged = { 'delete-files': 0, 'position-deletes': 0, 'equality-deletes': 0 }
  const summary: Record<string, string> = { operation: 'append' }
  for (const [name, count] of Object.entries(added)) summary[`added-${name}`] = String(count)
  for (const [name, count] of Object.entries({ ...added, ...unchanged })) {
    const before = parent ? parent.summary?.[`total-${name}`] : '0'
    if (before && /^\d+$/.test(before)) summary[`total-${name}`] = String(BigInt(before) + BigInt(count))
  }
  return summary
}

/**
 * Stores the manifests and their list, and gives the change that commits them. Each call names its files afresh, so
 * that no attempt touches those of one that may have succeeded.
 */
export async function append(
  table: Table,
  branch: string,
  files: readonly WrittenFile[],
  task: Pick<CommitterTask, 'app' | 'sink' | 'token' | 'signal' | 'clock'>,
): Promise<Change & { readonly snapshot: Snapshot }> {
  const { metadata, storage } = table
  const refs = refsOf(metadata)
  const ref = refs.get(branch)
  // A new branch starts from main.
  const parent = snapshotOf(metadata, (ref ?? refs.get('main'))?.['snapshot-id'])
  const name = uniqueName(task.token())
  // 52 bits, which no JSON reader rounds.
  const id = Number.parseInt(name.slice(0, 13), 16) + 1
  const sequence = metadata['last-sequence-number'] + 1
  const snapshot: Snapshot = {
    'snapshot-id': id,
    'parent-snapshot-id': parent?.['snapshot-id'],
    'sequence-number': sequence,
    // Readers refuse a history that goes back in time.
    'timestamp-ms': Math.max(Math.floor(task.clock.now()), metadata['last-updated-ms']),
    'manifest-list': locationOf(metadata, 'metadata', `snap-${id}-${name}.avro`),
    'schema-id': metadata['current-schema-id'],
    summary: { ...summaryOf(parent, files), [WRITER]: `${task.app}/${task.sink}` },
  }
  const manifests = await nextManifests(table, parent, { id, sequence }, files, task)
  await storage.write(snapshot['manifest-list'], writeManifestList(snapshot, manifests), 0, task.signal)
  return {
    snapshot,
    requirements: [
      sameTable(metadata),
      { type: 'assert-ref-snapshot-id', ref: branch, 'snapshot-id': ref?.['snapshot-id'] ?? null },
    ],
    updates: [
      { action: 'add-snapshot', snapshot },
      { action: 'set-snapshot-ref', 'ref-name': branch, ...ref, type: 'branch', 'snapshot-id': id },
    ],
  }
}
