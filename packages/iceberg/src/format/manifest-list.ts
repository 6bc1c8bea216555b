// A manifest list: the manifests that make up one snapshot.
import { readAvroFile } from '@millrace/formats'
import { optional, required, writeAvro } from './avro-file.ts'
import type { Snapshot, SnapshotId } from './metadata.ts'

/** What the values of one partition field span in a manifest. */
export interface FieldSummary {
  readonly contains_null: boolean
  readonly contains_nan: boolean | null
  readonly lower_bound: Buffer | null
  readonly upper_bound: Buffer | null
}

export interface ManifestFile {
  readonly manifest_path: string
  readonly manifest_length: number
  readonly partition_spec_id: number
  /** 0 for data files, 1 for delete files. */
  readonly content: number
  readonly sequence_number: number
  readonly min_sequence_number: number
  readonly added_snapshot_id: SnapshotId
  readonly added_files_count: number
  readonly existing_files_count: number
  readonly deleted_files_count: number
  readonly added_rows_count: number
  readonly existing_rows_count: number
  readonly deleted_rows_count: number
  readonly partitions: readonly FieldSummary[] | null
  readonly key_metadata?: Buffer | null
}

const SUMMARY = {
  type: 'record',
  name: 'r508',
  fields: [
    required(509, 'contains_null', 'boolean'),
    optional(518, 'contains_nan', 'boolean'),
    optional(510, 'lower_bound', 'bytes'),
    optional(511, 'upper_bound', 'bytes'),
  ],
}

const FIELDS = [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
  optional(507, 'partitions', { type: 'array', items: SUMMARY, 'element-id': 508 }),
  optional(519, 'key_metadata', 'bytes'),
]

/** What a list lacks that was written before its table was upgraded from version 1. */
const VERSION_1 = { content: 0, sequence_number: 0, min_sequence_number: 0 }

export function writeManifestList(
  snapshot: Omit<Snapshot, 'summary'>,
  manifests: readonly ManifestFile[],
): AsyncGenerator<Buffer> {
  const properties = {
    'format-version': '2',
    'snapshot-id': String(snapshot['snapshot-id']),
    'parent-snapshot-id': String(snapshot['parent-snapshot-id'] ?? null),
    'sequence-number': String(snapshot['sequence-number']),
  }
  return writeAvro({ type: 'record', name: 'manifest_file', fields: FIELDS }, properties, manifests)
}

/** Reads any writer's list. They name some fields differently, so the ids decide. */
export async function readManifestList(bytes: Buffer): Promise<ManifestFile[]> {
  const { schema, records } = await readAvroFile(bytes)
  const theirs = new Map((schema as { fields: typeof FIELDS }).fields.map((field) => [field['field-id'], field.name]))
  const manifests: ManifestFile[] = []
  for (const record of records as Record<string, unknown>[]) {
    const manifest: Record<string, unknown> = { ...VERSION_1 }
    for (const field of FIELDS) {
      const { name } = field
      manifest[name] = record[theirs.get(field['field-id']) ?? name] ?? manifest[name] ?? null
      if (manifest[name] === null && !('default' in field))
        throw new RangeError(`A manifest in its list has no ${name}.`)
    }
    manifests.push(manifest as unknown as ManifestFile)
  }
  return manifests
}
