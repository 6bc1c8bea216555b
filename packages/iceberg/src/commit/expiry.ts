// Expires a sink's own old snapshots, and deletes the metadata files that only they needed. It never deletes a data file.
import type { Table } from '../catalog/port.ts'
import type { ManifestFile } from '../format/manifest-list.ts'
import {
  ancestry,
  type Change,
  flagIn,
  type Requirement,
  refsOf,
  type Snapshot,
  type SnapshotId,
  type TableMetadata,
  type Update,
} from '../format/metadata.ts'
import { isOurs, manifestsOf } from './manifests.ts'

/** The key in a snapshot's summary that names the app and the sink that wrote it. */
export const WRITER = 'millrace.sink'

/**
 * Our expiry can cut older snapshots of other engines off from the branch. Java's Iceberg before 1.10 takes those for
 * rolled back when it expires them, and deletes their data files though they are live, unless the table has a second
 * ref. This tag is that ref, for as long as there are such snapshots.
 */
const GUARD = 'millrace-expiry-guard'

const idOf = (snapshot: Snapshot) => snapshot['snapshot-id']

export interface Expiry extends Change {
  readonly expired: readonly Snapshot[]
}

/** What expires along with the commit of `next` to `branch`. The table's own settings can only keep more. */
export function expiryOf(metadata: TableMetadata, next: Snapshot, branch: string, keep: number): Expiry {
  const { properties = {} } = metadata
  const snapshots = [...(metadata.snapshots ?? []), next]
  const before = refsOf(metadata)
  const refs = new Map(before).set(branch, { ...before.get(branch), type: 'branch', 'snapshot-id': idOf(next) })
  refs.delete(GUARD)
  const ours = snapshots
    .filter(({ summary }) => summary?.[WRITER] === next.summary![WRITER])
    .sort((a, b) => b['sequence-number']! - a['sequence-number']!)

  const kept = new Set<SnapshotId>(ours.slice(0, keep).map(idOf))
  for (const ref of refs.values()) {
    kept.add(ref['snapshot-id'])
    if (ref.type !== 'branch') continue
    const count = ref['min-snapshots-to-keep'] ?? Number(properties['history.expire.min-snapshots-to-keep'] ?? 1)
    const age = ref['max-snapshot-age-ms'] ?? Number(properties['history.expire.max-snapshot-age-ms'] ?? 0)
    for (const [index, snapshot] of ancestry(snapshots, ref['snapshot-id']).entries()) {
      if (index < count || next['timestamp-ms'] - snapshot['timestamp-ms'] < age) kept.add(idOf(snapshot))
    }
  }
  const old = flagIn(properties, 'gc.enabled', true) ? ours.filter((snapshot) => !kept.has(idOf(snapshot))) : []
  // Finding the files to delete takes a few reads, so several snapshots go at once.
  const expired = old.length >= Math.min(10, keep / 10) ? old.slice(-1000) : []

  const left = snapshots.filter((snapshot) => !expired.includes(snapshot))
  const hasGap = ancestry(left, refs.get('main')?.['snapshot-id']).length < left.length
  // Some catalogs take only one id in an update.
  const updates = expired.map((snapshot): Update => ({ action: 'remove-snapshots', 'snapshot-ids': [idOf(snapshot)] }))
  if (hasGap && expired.length > 0) {
    updates.unshift({ action: 'set-snapshot-ref', 'ref-name': GUARD, type: 'tag', 'snapshot-id': idOf(next) })
  } else if (!hasGap && before.has(GUARD)) updates.unshift({ action: 'remove-snapshot-ref', 'ref-name': GUARD })
  const requirements = [...(updates.length > 0 ? before : [])]
    .filter(([name]) => name !== branch)
    .map(([ref, { 'snapshot-id': id }]): Requirement => ({ type: 'assert-ref-snapshot-id', ref, 'snapshot-id': id }))
  return { expired, requirements, updates }
}

/** Deletes the manifest lists of expired snapshots, and our manifests that no snapshot of `table` still has. */
export async function deleteExpired(table: Table, snapshots: readonly Snapshot[], signal: AbortSignal): Promise<void> {
  const left = table.metadata.snapshots ?? []
  const ids = new Set<unknown>(left.map(idOf))
  const expired = snapshots.filter((snapshot) => !ids.has(idOf(snapshot)))
  const unused = new Map<string, ManifestFile>()
  for (const snapshot of expired) {
    for (const manifest of await manifestsOf(table, snapshot, signal)) {
      if (isOurs(manifest) && !ids.has(manifest.added_snapshot_id)) unused.set(manifest.manifest_path, manifest)
    }
  }
  // A snapshot has a manifest from its parent or from itself. So if any has one of these, one with no parent left does.
  const roots = left.filter((snapshot) => !ids.has(snapshot['parent-snapshot-id']))
  for (const root of roots.sort((a, b) => (b['sequence-number'] ?? 0) - (a['sequence-number'] ?? 0))) {
    if (![...unused.values()].some((manifest) => manifest.sequence_number <= (root['sequence-number'] ?? 0))) break
    for (const manifest of await manifestsOf(table, root, signal)) unused.delete(manifest.manifest_path)
  }
  for (const path of [...unused.keys(), ...expired.map((snapshot) => snapshot['manifest-list'])]) {
    await table.storage.delete(path, signal)
  }
}
