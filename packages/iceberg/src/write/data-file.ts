// A bucket of rows, as a Parquet file in its table's storage.
import type { SinkBatch, SinkTask } from '@millrace/core'
import {
  collectionNode,
  type ParquetSettings,
  type ParquetWriter,
  parquetWriter,
  physicalType,
  type SchemaNode,
} from '@millrace/formats'
import type { Table } from '../catalog/port.ts'
import { locationOf, type Properties } from '../format/metadata.ts'
import type { Partitioning } from '../format/partitioning.ts'
import { childrenOf, type Field, primitiveOf } from '../format/schema.ts'
import { uniqueName, VERSION, type WrittenFile } from '../stored.ts'
import { scalarOf } from './column-types.ts'
import { FileMetrics, measuredColumns } from './metrics.ts'

type Codec = ParquetSettings['codec']

/** Readers find a column by its id, never by its name. */
function nodeOf({ id, name, required, type }: Field): SchemaNode {
  const named = { name, field_id: id, repetition_type: required ? 'REQUIRED' : 'OPTIONAL' } as const
  const flagged = !required
  if (typeof type !== 'string') {
    const children = childrenOf(type).map(nodeOf)
    if (type.type !== 'struct') return collectionNode(named, flagged, children)
    return { element: { ...named, num_children: children.length }, flagged, children }
  }
  const primitive = primitiveOf(type)!
  const scalar = scalarOf(primitive)
  const stored =
    primitive.kind === 'uuid'
      ? ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } } as const)
      : primitive.kind === 'fixed'
        ? ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: primitive.size } as const)
        : physicalType(scalar)
  return { element: { ...named, ...stored }, type: scalar, flagged, children: [] }
}

const CODECS = new Map<unknown, Codec>([
  ['uncompressed', 'none'],
  ['gzip', 'gzip'],
  ['zstd', 'zstd'],
])

/** Each file names its own codec, so snappy can stand in for one that we lack. */
const codecOf = (properties: Properties = {}): Codec =>
  CODECS.get(properties['write.parquet.compression-codec']?.toLowerCase()) ?? 'snappy'

/** Writes the files of one schema and partition spec of a table. */
export class DataFiles {
  private readonly nodes: readonly SchemaNode[]
  private readonly measured: ReturnType<typeof measuredColumns>
  private writer: Promise<ParquetWriter> | undefined

  constructor(
    private readonly table: Table,
    private readonly partitioning: Partitioning,
    private readonly codec: Codec | undefined,
  ) {
    this.nodes = partitioning.schema.fields.map(nodeOf)
    this.measured = measuredColumns(partitioning.schema, table.metadata.properties)
  }

  async write(
    batch: SinkBatch,
    partition: WrittenFile['partition'],
    task: Pick<SinkTask, 'token' | 'signal' | 'clock'>,
  ): Promise<WrittenFile> {
    const { name, metadata, storage } = this.table
    const { schema, spec } = this.partitioning
    this.writer ??= parquetWriter({ codec: this.codec ?? codecOf(metadata.properties) })
    const metrics = new FileMetrics(this.measured)
    const chunks = (await this.writer)(this.nodes, batch.encoded(), metrics.add)
    const path = locationOf(metadata, 'data', `${uniqueName(task.token())}.parquet`)
    const bytes = await storage.write(path, chunks, batch.bytes, task.signal)
    return {
      v: VERSION,
      table: name,
      uuid: metadata['table-uuid'],
      schemaId: schema['schema-id'],
      specId: spec['spec-id'],
      partition,
      path,
      rows: batch.count,
      bytes,
      columns: metrics.columns(),
      writtenAt: task.clock.now(),
    }
  }
}
