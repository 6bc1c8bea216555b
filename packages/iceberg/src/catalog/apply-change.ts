// What a catalog does with a change, for the catalogs that have no server to do it.
import {
  type Change,
  NO_PARTITION_ID,
  type PartitionSpec,
  type Requirement,
  refsOf,
  type TableMetadata,
  type Update,
} from '../format/metadata.ts'
import { lastIdOf } from '../format/schema.ts'
import type { NewTable } from './port.ts'

const lastPartitionId = ({ fields }: PartitionSpec, before: number) =>
  Math.max(before, ...fields.map((field) => field['field-id']))

export function firstMetadata(table: NewTable, uuid: string, location: string, now: number): TableMetadata {
  const { schema, spec, properties } = table
  return {
    'format-version': 2,
    'table-uuid': uuid,
    location,
    'last-sequence-number': 0,
    'last-updated-ms': now,
    'last-column-id': lastIdOf(schema),
    'current-schema-id': schema['schema-id'],
    schemas: [schema],
    'default-spec-id': spec['spec-id'],
    'partition-specs': [spec],
    'last-partition-id': lastPartitionId(spec, NO_PARTITION_ID),
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties,
    'current-snapshot-id': -1,
    refs: {},
    snapshots: [],
    'snapshot-log': [],
    'metadata-log': [],
  }
}

function holds(metadata: TableMetadata, requirement: Requirement): boolean {
  switch (requirement.type) {
    case 'assert-table-uuid':
      return metadata['table-uuid'] === requirement.uuid
    case 'assert-ref-snapshot-id':
      return (refsOf(metadata).get(requirement.ref)?.['snapshot-id'] ?? null) === requirement['snapshot-id']
    case 'assert-current-schema-id':
      return metadata['current-schema-id'] === requirement['current-schema-id']
    case 'assert-last-assigned-field-id':
      return metadata['last-column-id'] === requirement['last-assigned-field-id']
    case 'assert-default-spec-id':
      return metadata['default-spec-id'] === requirement['default-spec-id']
    case 'assert-last-assigned-partition-id':
      return metadata['last-partition-id'] === requirement['last-assigned-partition-id']
  }
}

/** The parts of the metadata that an update changes. */
function changed(metadata: TableMetadata, update: Update): Partial<TableMetadata> {
  const { snapshots = [], 'snapshot-log': log = [], schemas, 'partition-specs': specs } = metadata
  const refs = refsOf(metadata)
  switch (update.action) {
    case 'add-snapshot': {
      const { snapshot } = update
      return {
        snapshots: [...snapshots, snapshot],
        'last-sequence-number': snapshot['sequence-number']!,
        'last-updated-ms': Math.max(metadata['last-updated-ms'], snapshot['timestamp-ms']),
      }
    }
    case 'set-snapshot-ref': {
      const { action, 'ref-name': name, ...ref } = update
      const moved = { refs: Object.fromEntries(refs.set(name, ref)) }
      if (name !== 'main') return moved
      const entry = { 'snapshot-id': ref['snapshot-id'], 'timestamp-ms': metadata['last-updated-ms'] }
      return { ...moved, 'current-snapshot-id': ref['snapshot-id'], 'snapshot-log': [...log, entry] }
    }
    case 'remove-snapshot-ref':
      refs.delete(update['ref-name'])
      return { refs: Object.fromEntries(refs) }
    case 'remove-snapshots': {
      const isRemoved = (each: (typeof log)[number]) => update['snapshot-ids'].includes(each['snapshot-id'])
      // A log with a gap would give the wrong snapshot for a time within it.
      return {
        snapshots: snapshots.filter((snapshot) => !isRemoved(snapshot)),
        'snapshot-log': log.slice(log.findLastIndex(isRemoved) + 1),
      }
    }
    case 'set-properties':
      return { properties: { ...metadata.properties, ...update.updates } }
    case 'add-schema':
      return { schemas: [...schemas, update.schema], 'last-column-id': update['last-column-id'] }
    case 'set-current-schema':
      return { 'current-schema-id': schemas.at(-1)!['schema-id'] }
    case 'add-spec':
      return {
        'partition-specs': [...specs.filter((spec) => spec['spec-id'] !== update.spec['spec-id']), update.spec],
        'last-partition-id': lastPartitionId(update.spec, metadata['last-partition-id']),
      }
    case 'set-default-spec':
      return { 'default-spec-id': specs.at(-1)!['spec-id'] }
  }
}

/** The metadata after a change, or undefined if the change was made for an earlier state. */
export function applyChange(metadata: TableMetadata, change: Change, now: number): TableMetadata | undefined {
  if (!change.requirements.every((requirement) => holds(metadata, requirement))) return undefined
  let next: TableMetadata = { ...metadata, 'last-updated-ms': Math.max(now, metadata['last-updated-ms']) }
  for (const update of change.updates) {
    // After a rollback a branch is where it was, and only the sequence number shows that a snapshot is stale.
    if (update.action === 'add-snapshot' && update.snapshot['sequence-number']! <= next['last-sequence-number']) {
      return undefined
    }
    next = { ...next, ...changed(next, update) }
  }
  return next
}
