import type { Payload, SinkBatch, SinkRecord, SinkTask } from '@millrace/core'
import type { ColumnType } from '../columns/column.ts'
import type { MixedTypes } from '../columns/mixed-types.ts'
import type { SharedColumns } from '../columns/resolver.ts'

/** A column that the sink adds to every row, such as the key, the headers, the origin or the window. */
export interface ExtraColumn {
  /** A value that has a field of this name is refused. */
  readonly name: string
  /** It is always nullable. With no type, as for a key, the type is inferred. */
  readonly type?: ColumnType | undefined
  /** Called during `encode`. */
  value(record: SinkRecord): unknown
}

export interface FileEncoderOptions {
  readonly task: Pick<SinkTask, 'schemaOf' | 'jsonOf'>
  /** Fields that get no column, because the folder names hold them. Only a `columnar` format leaves them out. */
  readonly omit?: readonly string[] | undefined
  /** The format's own option, on its way to the rows. */
  readonly mixedTypes?: MixedTypes | undefined
  /** `raw()` has no place for them, and refuses. */
  readonly extras?: readonly ExtraColumn[] | undefined
}

/** A kind of file. Making one is cheap; its libraries load in `encoder`. */
export interface FileFormat {
  /** Without the first dot, and with the compression's own: `parquet`, `jsonl.gz`. */
  readonly extension: string
  readonly contentType: string
  /** @internal Whether its files have a schema. */
  readonly columnar: boolean
  /** @internal An encoder for one task. */
  encoder(options: FileEncoderOptions): Promise<FileEncoder>
}

/** Turns one task's records into files, in two steps: `encode` as each enters the window, `write` at the roll. */
export interface FileEncoder {
  /**
   * Records with different answers cannot share a file, so make it part of the bucket's name. It is empty or a few
   * digits, differs only between declared schemas, and means nothing to another encoder.
   */
  shapeOf(record: SinkRecord): string
  /**
   * Checks the record and gives the bytes that wait in the window, which are valid until the next call. A throw
   * concerns this record alone, and changes nothing.
   */
  encode(record: SinkRecord): Payload
  /** As in `SinkWriter`. */
  readonly copiesJson?: boolean
  /** Of a format that has columns. The inferred ones must be agreed before `write`. */
  readonly columns?: SharedColumns | undefined
  /**
   * One whole file, in chunks that the caller may keep, from what this encoder's `encode` gave. Memory does not grow
   * with the file, and the event loop gets its turns. Several may be under way at once.
   */
  write(batch: Pick<SinkBatch, 'encoded'> & Partial<Pick<SinkBatch, 'concatenated'>>): AsyncIterable<Buffer>
}

/** Whether an option is a file format. `avro()` is one, and a serde too. */
export const isFileFormat = (value: unknown): value is FileFormat =>
  typeof (value as Partial<FileFormat> | null | undefined)?.encoder === 'function'
