import type { Compress } from '../files/compressors.ts'
import type { Leaf } from './leaf.ts'
import type { SchemaElement } from './schema.ts'
import type { Statistics } from './statistics.ts'

/** The codec, by its name in parquet.thrift. */
export interface Codec {
  readonly name: 'UNCOMPRESSED' | 'GZIP' | 'SNAPPY' | 'ZSTD'
  readonly compress: Compress
}

/** One file under way. The bytes that it gives are the file, in order. */
export interface ParquetFile {
  column(leaf: Leaf): { readonly bytes: Buffer; readonly statistics?: Statistics }
  endGroup(rows: number): void
  footer(): Buffer
}

/** Turns columns into pages and a footer, with a library's Thrift. */
export type Engine = (schema: readonly SchemaElement[], codec: Codec) => ParquetFile
