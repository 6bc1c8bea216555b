import { setImmediate } from 'node:timers/promises'
import { checkChoice, checkKeys } from '@millrace/core'
import type { Column, ColumnType } from '../columns/column.ts'
import { leavesOf, type SchemaOption, schemaOption } from '../columns/declared.ts'
import { checkMixedTypes, type MixedTypes } from '../columns/mixed-types.ts'
import { checkLevel, compressorOf } from '../files/compressors.ts'
import type { FileFormat } from '../files/file-format.ts'
import { RowEncoder } from '../rows/row-encoder.ts'
import { firstOf, rowGroups } from '../rows/row-groups.ts'
import type { Engine } from './engine.ts'
import { elementsOfSchema, nodesOf } from './schema.ts'
import { shredColumn } from './shred.ts'

export interface ParquetOptions {
  /** By default the source's schema while the value is unchanged, and otherwise inferred. */
  readonly schema?: SchemaOption | undefined
  /** `'json'` turns an inferred column that meets a value of another kind into JSON. By default that record goes to `onError`. */
  readonly mixedTypes?: MixedTypes | undefined
  /** `'snappy'` by default. */
  readonly codec?: 'none' | 'gzip' | 'snappy' | 'zstd' | undefined
  /** 0 to 9 for gzip (6 by default), and 1 to 19 for zstd (3 by default). */
  readonly level?: number | undefined
  /** `'parquetjs-lite'` writes version 1 data pages, for readers that know no others. */
  readonly engine?: 'hyparquet' | 'parquetjs-lite' | undefined
}

const CODECS = { none: 'UNCOMPRESSED', gzip: 'GZIP', snappy: 'SNAPPY', zstd: 'ZSTD' } as const
const VALUES_PER_TURN = 20_000

const loadEngine = async (name: string): Promise<Engine> =>
  name === 'hyparquet'
    ? (await import('./hyparquet.ts')).hyparquet
    : (await import('./parquetjs-lite.ts')).parquetjsLite

const repeats = (type: ColumnType): boolean =>
  type.kind === 'record'
    ? type.fields.some((field) => repeats(field.type))
    : type.kind === 'list' || type.kind === 'map'

/** A group must fit in memory with one top-level column unpacked, and a byte of a nested one may be many values. */
function groupLimits(columns: readonly Column[]) {
  const widest = columns.reduce((most, { type }) => Math.max(most, leavesOf(type)), 1)
  const bytes = columns.some(({ type }) => repeats(type)) ? 4 << 20 : 16 << 20
  return { bytes, rows: Math.min(100_000, Math.ceil(1_000_000 / widest)) }
}

/**
 * Parquet files.
 *
 * @example s3('s3://lake/orders', { format: parquet({ codec: 'zstd' }) })
 */
export function parquet(options: ParquetOptions = {}): FileFormat {
  checkKeys('parquet', options, ['schema', 'mixedTypes', 'codec', 'level', 'engine'])
  const schemaOf = schemaOption('parquet: schema', options.schema)
  const mixedTypes = checkMixedTypes('parquet', options.mixedTypes)
  const algorithm = checkChoice('parquet: codec', options.codec ?? 'snappy', ['none', 'gzip', 'snappy', 'zstd'])
  const level = checkLevel('parquet', algorithm, options.level)
  const engineName = checkChoice('parquet: engine', options.engine ?? 'hyparquet', ['hyparquet', 'parquetjs-lite'])
  return {
    extension: 'parquet',
    contentType: 'application/vnd.apache.parquet',
    columnar: true,
    async encoder(encoderOptions) {
      const engine = await loadEngine(engineName)
      const codec = { name: CODECS[algorithm], compress: await compressorOf(algorithm, level) }
      const encoder = new RowEncoder({ ...encoderOptions, mixedTypes }, schemaOf)
      return encoder.writing(async function* (batch) {
        const rows = encoder.rowsFrom(firstOf(batch.encoded()))
        const nodes = nodesOf(rows.columns!)
        const file = engine(elementsOfSchema(nodes), codec)
        let sinceTurn = 0
        for await (const group of rowGroups(batch.encoded(), rows, groupLimits(rows.columns!))) {
          for (const node of nodes) {
            for (const leaf of shredColumn(node, group)) {
              yield file.column(leaf)
              sinceTurn += leaf.values.length
              if (sinceTurn >= VALUES_PER_TURN) sinceTurn = await setImmediate(0)
            }
          }
          file.endGroup(group.starts.length)
        }
        yield file.footer()
      })
    },
  }
}
