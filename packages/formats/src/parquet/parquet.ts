import { checkChoice, checkKeys } from '@millrace/core'
import { type SchemaOption, schemaOption } from '../columns/declared.ts'
import { checkMixedTypes, type MixedTypes } from '../columns/mixed-types.ts'
import { checkLevel } from '../files/compressors.ts'
import type { FileFormat } from '../files/file-format.ts'
import { RowEncoder } from '../rows/row-encoder.ts'
import { firstOf } from '../rows/row-groups.ts'
import { parquetWriter } from './parquet-writer.ts'
import { nodesOf } from './schema.ts'

export interface ParquetOptions {
  /** By default the source's schema while the value is unchanged, and otherwise inferred. */
  readonly schema?: SchemaOption | undefined
  /** `'json'` turns an inferred column that meets a value of another kind into JSON. By default that record goes to `onError`. */
  readonly mixedTypes?: MixedTypes | undefined
  /** How a time of day is stored. By default it is text, because Spark refuses a file that has Parquet's own type. */
  readonly time?: 'text' | 'native' | undefined
  /** `'snappy'` by default. */
  readonly codec?: 'none' | 'gzip' | 'snappy' | 'zstd' | undefined
  /** 0 to 9 for gzip (6 by default), and 1 to 19 for zstd (3 by default). */
  readonly level?: number | undefined
  /** `'parquetjs-lite'` writes version 1 data pages, for readers that know no others. */
  readonly engine?: 'hyparquet' | 'parquetjs-lite' | undefined
}

/**
 * Parquet files.
 *
 * @example s3('s3://lake/orders', { format: parquet({ codec: 'zstd' }) })
 */
export function parquet(options: ParquetOptions = {}): FileFormat {
  checkKeys('parquet', options, ['schema', 'mixedTypes', 'time', 'codec', 'level', 'engine'])
  const schemaOf = schemaOption('parquet: schema', options.schema)
  const mixedTypes = checkMixedTypes('parquet', options.mixedTypes)
  const time = checkChoice('parquet: time', options.time ?? 'text', ['text', 'native'])
  const codec = checkChoice('parquet: codec', options.codec ?? 'snappy', ['none', 'gzip', 'snappy', 'zstd'])
  const level = checkLevel('parquet', codec, options.level)
  const engine = checkChoice('parquet: engine', options.engine ?? 'hyparquet', ['hyparquet', 'parquetjs-lite'])
  return {
    extension: 'parquet',
    contentType: 'application/vnd.apache.parquet',
    columnar: true,
    async encoder(encoderOptions) {
      const write = await parquetWriter({ codec, level, engine })
      const encoder = new RowEncoder({ ...encoderOptions, mixedTypes }, schemaOf)
      return encoder.writing((batch) => {
        const rows = encoder.rowsFrom(firstOf(batch.encoded()))
        return write(nodesOf(rows.columns!, time), rows.each(batch.encoded()))
      })
    },
  }
}
