// The manifests of a new snapshot: its parent's, one for the new files, and merges of our small ones.
import { createHash } from 'node:crypto'
import { type CommitterTask, MillraceError, reasonOf } from '@millrace/core'
import type { Table } from '../catalog/port.ts'
import { ADDED, type Adding, type Entry, existingEntries, writeManifest } from '../format/manifest.ts'
import { type ManifestFile, readManifestList } from '../format/manifest-list.ts'
import { flagIn, locationOf, type Snapshot, schemaOf, specOf } from '../format/metadata.ts'
import { type Partitioning, partitioningOf } from '../format/partitioning.ts'
import { valueOfText } from '../format/values.ts'
import { type ColumnMetrics, uniqueName, type WrittenFile } from '../stored.ts'

type Task = Pick<CommitterTask, 'token' | 'signal'>

/** This many manifests of one order of size become one. So a file's entry is rewritten only a few times in all. */
const FAN_IN = 10
const TARGET_BYTES = 8 << 20

/** Manifests whose names end alike have the same partition types, and can be merged. */
function endingOf({ spec, fields }: Partitioning): string {
  const types = JSON.stringify([spec['spec-id'], fields.map(({ result }) => result)])
  return `-millrace-${createHash('sha256').update(types).digest('hex').slice(0, 8)}.avro`
}

export const isOurs = ({ manifest_path }: ManifestFile): boolean => /-millrace-[\da-f]{8}\.avro$/.test(manifest_path)

export async function manifestsOf({ name, storage }: Table, snapshot: Snapshot, signal: AbortSignal) {
  const location: string | undefined = snapshot['manifest-list']
  const bytes = location === undefined ? undefined : await storage.read(location, signal)
  try {
    if (!bytes) throw new RangeError('It has no manifest list.')
    return await readManifestList(bytes)
  } catch (cause) {
    const reason = `Cannot append to snapshot ${snapshot['snapshot-id']} of ${name}. ${reasonOf(cause)}`
    const help = "Have another engine write a new one, as Spark's rewrite_manifests does, or roll the table back."
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} ${help}`, { cause })
  }
}

function entryOf(file: WrittenFile, { fields }: Partitioning, { id }: Adding): Entry {
  const by = <T>(pick: (column: ColumnMetrics) => T | null) =>
    file.columns.flatMap((column) => {
      const value = pick(column)
      return value === null ? [] : [{ key: column[0], value }]
    })
  const bytes = (text: string | null) => (text === null ? null : Buffer.from(text, 'base64'))
  return {
    status: ADDED,
    snapshot_id: id,
    sequence_number: null,
    file_sequence_number: null,
    data_file: {
      content: 0,
      file_path: file.path,
      file_format: 'PARQUET',
      partition: file.partition.map((text, at) => (text === null ? null : valueOfText(fields[at]!.result, text))),
      record_count: file.rows,
      file_size_in_bytes: file.bytes,
      column_sizes: by((column) => column[1]),
      value_counts: by((column) => column[2]),
      null_value_counts: by((column) => column[3]),
      nan_value_counts: by((column) => column[4]),
      lower_bounds: by((column) => bytes(column[5])),
      upper_bounds: by((column) => bytes(column[6])),
    },
  }
}

interface Group {
  readonly partitioning: Partitioning
  readonly ending: string
  readonly files: WrittenFile[]
}

/** The files that can share a manifest. */
function groupsOf({ name, metadata }: Table, files: readonly WrittenFile[]): Group[] {
  const byLayout = new Map<string, Group>()
  const byEnding = new Map<string, Group>()
  for (const file of files) {
    const layout = `${file.schemaId} ${file.specId}`
    if (!byLayout.has(layout)) {
      const spec = specOf(metadata, file.specId)
      if (!spec) {
        const reason = `${file.path} was written for partition spec ${file.specId}, which ${name} no longer has.`
        const help = 'To write all that the topic still holds again, give the sink a new name and a new table.'
        throw new MillraceError('MR_ICEBERG_PARTITION', `${reason} ${help}`)
      }
      const partitioning = partitioningOf(name, schemaOf(metadata, file.schemaId) ?? schemaOf(metadata)!, spec)
      const ending = endingOf(partitioning)
      if (!byEnding.has(ending)) byEnding.set(ending, { partitioning, ending, files: [] })
      byLayout.set(layout, byEnding.get(ending)!)
    }
    byLayout.get(layout)!.files.push(file)
  }
  return [...byEnding.values()]
}

/** The manifests to merge next, if enough of one order of size have gathered. */
function mergeable({ metadata: { properties } }: Table, manifests: readonly ManifestFile[], ending: string) {
  if (!flagIn(properties, 'commit.manifest-merge.enabled', true)) return []
  const target = Number(properties?.['commit.manifest.target-size-bytes']) || TARGET_BYTES
  const small = manifests.filter((each) => each.manifest_path.endsWith(ending) && each.manifest_length < target / 16)
  const orderOf = (each: ManifestFile) => String(each.added_files_count + each.existing_files_count).length
  for (const order of new Set(small.map(orderOf))) {
    const alike = small.filter((each) => orderOf(each) === order)
    if (alike.length >= FAN_IN) return alike.slice(-FAN_IN)
  }
  return []
}

export async function nextManifests(
  table: Table,
  parent: Snapshot | undefined,
  adding: Adding,
  files: readonly WrittenFile[],
  { token, signal }: Task,
): Promise<ManifestFile[]> {
  const { metadata, storage } = table
  const live = (each: ManifestFile) => each.added_files_count + each.existing_files_count > 0
  let manifests = parent ? (await manifestsOf(table, parent, signal)).filter(live) : []
  const added: ManifestFile[] = []
  for (const { partitioning, ending, files: group } of groupsOf(table, files)) {
    const write = (entries: Iterable<Entry> | AsyncIterable<Entry>) => {
      const path = locationOf(metadata, 'metadata', uniqueName(token()) + ending)
      return writeManifest(partitioning, adding, entries, path, (chunks) => storage.write(path, chunks, 0, signal))
    }
    async function* entriesIn(all: readonly ManifestFile[]) {
      for (const each of all) yield* existingEntries(partitioning, each, await storage.read(each.manifest_path, signal))
    }
    function* newEntries() {
      for (const file of group) yield entryOf(file, partitioning, adding)
    }
    // One merge for each commit keeps up with what commits add, and spreads the work.
    const merged = mergeable(table, manifests, ending)
    if (merged.length > 0) {
      manifests = [await write(entriesIn(merged)), ...manifests.filter((each) => !merged.includes(each))]
    }
    added.push(await write(newEntries()))
  }
  return [...added, ...manifests]
}
