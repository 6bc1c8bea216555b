// A manifest: data files of one partition spec, with their partitions and statistics.
import { CalendarDate, Decimal, Instant, TimeOfDay } from '@millrace/core'
import { avroName, bytesForDigits, readAvroFile, unscaledToBytes } from '@millrace/formats'
import { optional, required, writeAvro } from './avro-file.ts'
import type { FieldSummary, ManifestFile } from './manifest-list.ts'
import type { SnapshotId } from './metadata.ts'
import type { Partitioning } from './partitioning.ts'
import type { Primitive } from './schema.ts'
import { bytesOf, isBefore, type Value } from './values.ts'

/** By field id. */
export type ByColumn<T> = readonly { readonly key: number; readonly value: T }[]

export interface DataFile {
  readonly content: 0
  readonly file_path: string
  readonly file_format: 'PARQUET'
  readonly partition: readonly (Value | null)[]
  readonly record_count: number
  readonly file_size_in_bytes: number
  readonly column_sizes: ByColumn<number>
  readonly value_counts: ByColumn<number>
  readonly null_value_counts: ByColumn<number>
  readonly nan_value_counts: ByColumn<number>
  readonly lower_bounds: ByColumn<Buffer>
  readonly upper_bounds: ByColumn<Buffer>
}

export const EXISTING = 0
export const ADDED = 1

export interface Entry {
  readonly status: typeof EXISTING | typeof ADDED
  readonly snapshot_id: SnapshotId
  /** Null for an added file, which has that of its manifest. */
  readonly sequence_number: number | null
  readonly file_sequence_number: number | null
  readonly data_file: DataFile
}

function avroType(type: Primitive, name: string): unknown {
  switch (type.kind) {
    case 'date':
      return { type: 'int', logicalType: 'date' }
    case 'time':
      return { type: 'long', logicalType: 'time-micros' }
    case 'timestamp':
    case 'timestamptz':
      return { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': type.kind === 'timestamptz' }
    case 'uuid':
      return { type: 'fixed', name, size: 16, logicalType: 'uuid' }
    case 'fixed':
      return { type: 'fixed', name, size: type.size }
    case 'decimal': {
      const { precision, scale } = type
      return { type: 'fixed', name, size: bytesForDigits(precision), logicalType: 'decimal', precision, scale }
    }
    default:
      return type.kind === 'binary' ? 'bytes' : type.kind
  }
}

function byColumn(id: number, name: string, keyId: number, type: string) {
  const fields = [required(keyId, 'key', 'int'), required(keyId + 1, 'value', type)]
  const items = { type: 'record', name: `k${keyId}_v${keyId + 1}`, fields }
  return optional(id, name, { type: 'array', items, logicalType: 'map' })
}

function entrySchema({ fields }: Partitioning): object {
  const partition = fields.map(({ field: { 'field-id': id, name }, result }) =>
    optional(id, avroName(name), avroType(result, `fixed_${id}`)),
  )
  const file = [
    required(134, 'content', 'int'),
    required(100, 'file_path', 'string'),
    required(101, 'file_format', 'string'),
    required(102, 'partition', { type: 'record', name: 'r102', fields: partition }),
    required(103, 'record_count', 'long'),
    required(104, 'file_size_in_bytes', 'long'),
    byColumn(108, 'column_sizes', 117, 'long'),
    byColumn(109, 'value_counts', 119, 'long'),
    byColumn(110, 'null_value_counts', 121, 'long'),
    byColumn(137, 'nan_value_counts', 138, 'long'),
    byColumn(125, 'lower_bounds', 126, 'bytes'),
    byColumn(128, 'upper_bounds', 129, 'bytes'),
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', { type: 'array', items: 'long', 'element-id': 133 }),
    optional(135, 'equality_ids', { type: 'array', items: 'int', 'element-id': 136 }),
    optional(140, 'sort_order_id', 'int'),
  ]
  const entry = [
    required(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    required(2, 'data_file', { type: 'record', name: 'r2', fields: file }),
  ]
  return { type: 'record', name: 'manifest_entry', fields: entry }
}

/** What one partition field has held so far. */
class Span {
  private hasNull = false
  private hasNaN = false
  private least: Value | undefined
  private most: Value | undefined

  constructor(private readonly type: Primitive) {}

  add(value: Value | null): void {
    if (value === null) this.hasNull = true
    else if (Number.isNaN(value)) this.hasNaN = true
    else {
      if (this.least === undefined || isBefore(value, this.least)) this.least = value
      if (this.most === undefined || isBefore(this.most, value)) this.most = value
    }
  }

  summary(): FieldSummary {
    const bound = (value: Value | undefined) => (value === undefined ? null : bytesOf(this.type, value))
    const { hasNull, hasNaN, least, most } = this
    return { contains_null: hasNull, contains_nan: hasNaN, lower_bound: bound(least), upper_bound: bound(most) }
  }
}

/** The snapshot that a manifest is written for. */
export interface Adding {
  readonly id: SnapshotId
  readonly sequence: number
}

/** Has `store` store a manifest at `path`, and gives its entry for the manifest list. */
export async function writeManifest(
  partitioning: Partitioning,
  { id, sequence }: Adding,
  entries: Iterable<Entry> | AsyncIterable<Entry>,
  path: string,
  store: (chunks: AsyncIterable<Buffer>) => Promise<number>,
): Promise<ManifestFile> {
  const { schema, spec, fields } = partitioning
  const names = fields.map(({ field }) => avroName(field.name))
  const spans = fields.map(({ result }) => new Span(result))
  const existing = { files: 0, rows: 0 }
  const added = { files: 0, rows: 0 }
  let oldest = sequence
  async function* records() {
    for await (const entry of entries) {
      const total = entry.status === ADDED ? added : existing
      total.files++
      total.rows += entry.data_file.record_count
      oldest = Math.min(oldest, entry.sequence_number ?? sequence)
      const values = entry.data_file.partition.map((value, index) => {
        spans[index]!.add(value)
        const { result } = fields[index]!
        if (value === null || result.kind !== 'decimal') return [names[index], value]
        return [names[index], unscaledToBytes(value as bigint, bytesForDigits(result.precision))]
      })
      yield { ...entry, data_file: { ...entry.data_file, partition: Object.fromEntries(values) } }
    }
  }
  const properties = {
    schema: JSON.stringify(schema),
    'schema-id': String(schema['schema-id']),
    'partition-spec': JSON.stringify(spec.fields),
    'partition-spec-id': String(spec['spec-id']),
    'format-version': '2',
    content: 'data',
  }
  const length = await store(writeAvro(entrySchema(partitioning), properties, records()))
  return {
    manifest_path: path,
    manifest_length: length,
    partition_spec_id: spec['spec-id'],
    content: 0,
    sequence_number: sequence,
    min_sequence_number: oldest,
    added_snapshot_id: id,
    added_files_count: added.files,
    existing_files_count: existing.files,
    deleted_files_count: 0,
    added_rows_count: added.rows,
    existing_rows_count: existing.rows,
    deleted_rows_count: 0,
    // Java compares UUIDs as signed numbers and other readers as bytes, so no bounds hold for all.
    partitions: fields.some(({ result }) => result.kind === 'uuid') ? null : spans.map((span) => span.summary()),
  }
}

/** The Avro reader gives what a value means. */
function storedOf({ kind }: Primitive, value: unknown): Value | null {
  if (value instanceof CalendarDate) return value.epochDays
  if (value instanceof TimeOfDay) return value.microseconds
  if (value instanceof Instant) return value.epochMicroseconds
  if (value instanceof Decimal) return value.unscaled
  const isUuid = kind === 'uuid' && typeof value === 'string'
  return isUuid ? Buffer.from(value.replaceAll('-', ''), 'hex') : (value as Value | null)
}

/** The entries of a manifest that `writeManifest` made with the same partition types, as a later manifest lists them. */
export async function* existingEntries(
  { fields }: Partitioning,
  manifest: ManifestFile,
  bytes: Buffer,
): AsyncGenerator<Entry> {
  for (const entry of (await readAvroFile(bytes)).records as Entry[]) {
    const partition = Object.values(entry.data_file.partition).map((value, at) => storedOf(fields[at]!.result, value))
    yield {
      status: EXISTING,
      snapshot_id: entry.snapshot_id,
      sequence_number: entry.sequence_number ?? manifest.sequence_number,
      file_sequence_number: entry.file_sequence_number ?? manifest.sequence_number,
      data_file: { ...entry.data_file, partition },
    }
  }
}
