// A table's metadata and the changes to it, in the words of the specification and of its REST protocol.
import type { Schema } from './schema.ts'

/** It has 64 bits, and is a bigint only where a number would round it. */
export type SnapshotId = number | bigint

export type Properties = Readonly<Record<string, string>>

export interface PartitionField {
  readonly 'source-id': number
  readonly 'field-id': number
  readonly name: string
  readonly transform: string
}

export interface PartitionSpec {
  readonly 'spec-id': number
  readonly fields: readonly PartitionField[]
}

export interface Snapshot {
  readonly 'snapshot-id': SnapshotId
  readonly 'parent-snapshot-id'?: SnapshotId | null | undefined
  readonly 'sequence-number'?: number
  readonly 'timestamp-ms': number
  readonly 'manifest-list': string
  readonly 'schema-id'?: number
  readonly summary?: Properties
}

/** A branch or a tag. */
export interface Ref {
  readonly 'snapshot-id': SnapshotId
  readonly type: 'branch' | 'tag'
  readonly 'min-snapshots-to-keep'?: number
  readonly 'max-snapshot-age-ms'?: number
}

export interface TableMetadata {
  readonly 'format-version': number
  readonly 'table-uuid': string
  readonly location: string
  readonly 'last-sequence-number': number
  readonly 'last-updated-ms': number
  readonly 'last-column-id': number
  readonly 'current-schema-id': number
  readonly schemas: readonly Schema[]
  readonly 'default-spec-id': number
  readonly 'partition-specs': readonly PartitionSpec[]
  readonly 'last-partition-id': number
  readonly 'default-sort-order-id': number
  readonly 'sort-orders': readonly object[]
  readonly properties?: Properties
  readonly 'current-snapshot-id'?: SnapshotId | null
  readonly refs?: Readonly<Record<string, Ref>>
  readonly snapshots?: readonly Snapshot[]
  readonly 'snapshot-log'?: readonly { readonly 'snapshot-id': SnapshotId; readonly 'timestamp-ms': number }[]
  readonly 'metadata-log'?: readonly { readonly 'metadata-file': string; readonly 'timestamp-ms': number }[]
}

/** What must still be so for a change to be made. */
export type Requirement =
  | { readonly type: 'assert-table-uuid'; readonly uuid: string }
  | { readonly type: 'assert-ref-snapshot-id'; readonly ref: string; readonly 'snapshot-id': SnapshotId | null }
  | { readonly type: 'assert-current-schema-id'; readonly 'current-schema-id': number }
  | { readonly type: 'assert-last-assigned-field-id'; readonly 'last-assigned-field-id': number }
  | { readonly type: 'assert-default-spec-id'; readonly 'default-spec-id': number }
  | { readonly type: 'assert-last-assigned-partition-id'; readonly 'last-assigned-partition-id': number }

/** An id of -1 stands for the schema or spec that the same change has added. */
export type Update =
  | { readonly action: 'add-snapshot'; readonly snapshot: Snapshot }
  | ({ readonly action: 'set-snapshot-ref'; readonly 'ref-name': string } & Ref)
  | { readonly action: 'remove-snapshot-ref'; readonly 'ref-name': string }
  | { readonly action: 'remove-snapshots'; readonly 'snapshot-ids': readonly SnapshotId[] }
  | { readonly action: 'set-properties'; readonly updates: Properties }
  | { readonly action: 'add-schema'; readonly schema: Schema; readonly 'last-column-id': number }
  | { readonly action: 'set-current-schema'; readonly 'schema-id': -1 }
  | { readonly action: 'add-spec'; readonly spec: PartitionSpec }
  | { readonly action: 'set-default-spec'; readonly 'spec-id': -1 }

/** The updates are made together, or not at all. */
export interface Change {
  readonly requirements: readonly Requirement[]
  readonly updates: readonly Update[]
}

/** Partition fields are numbered from the next id on. */
export const NO_PARTITION_ID = 999

/** A property that is true or false, in any case, as Java reads it. Python writes `False`. */
export const flagIn = (properties: Properties | undefined, name: string, fallback: boolean): boolean =>
  (properties?.[name] ?? String(fallback)).toLowerCase() === 'true'

export const sameTable = (metadata: TableMetadata): Requirement => ({
  type: 'assert-table-uuid',
  uuid: metadata['table-uuid'],
})

export const schemaOf = (metadata: TableMetadata, id = metadata['current-schema-id']): Schema | undefined =>
  metadata.schemas.find((schema) => schema['schema-id'] === id)

export const specOf = (metadata: TableMetadata, id = metadata['default-spec-id']): PartitionSpec | undefined =>
  metadata['partition-specs'].find((spec) => spec['spec-id'] === id)

export const snapshotOf = ({ snapshots }: TableMetadata, id: SnapshotId | undefined): Snapshot | undefined =>
  snapshots?.find((snapshot) => snapshot['snapshot-id'] === id)

/** The branches and tags. Older writers name the head of `main` only as the current snapshot. */
export function refsOf({ refs = {}, 'current-snapshot-id': current }: TableMetadata): Map<string, Ref> {
  const all = new Map(Object.entries(refs ?? {}))
  if (!all.has('main') && (current ?? -1) !== -1) all.set('main', { 'snapshot-id': current!, type: 'branch' })
  return all
}

/** A snapshot and its ancestors, newest first, as far as they are among `snapshots`. */
export function ancestry(snapshots: readonly Snapshot[], head: SnapshotId | undefined): Snapshot[] {
  const byId = new Map<unknown, Snapshot>(snapshots.map((snapshot) => [snapshot['snapshot-id'], snapshot]))
  const line: Snapshot[] = []
  for (let next = byId.get(head); next; next = byId.get(next['parent-snapshot-id'])) {
    line.push(next)
    byId.delete(next['snapshot-id'])
  }
  return line
}

/** Where a new data or metadata file goes. */
export function locationOf({ location, properties }: TableMetadata, kind: 'data' | 'metadata', file: string): string {
  const plain = (folder: string) => folder.replace(/\/+$/, '')
  return `${plain(properties?.[`write.${kind}.path`] ?? `${plain(location)}/${kind}`)}/${file}`
}
