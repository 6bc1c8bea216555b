import { createWriteStream } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { duckdb, readAvro, readParquet } from '../../../test/readers/index.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { avro, parquet } from '../src/index.ts'

export const recordOf = (value, offset = 0) => ({
  key: null,
  value,
  timestamp: 0,
  headers: [],
  origin: { topic: 't', partition: 0, offset },
})

const NO_SOURCE = { schemaOf: () => undefined, jsonOf: () => undefined }
let shared
let count = 0

/** What a sink does with a format: `add` encodes values into a window, and `roll` writes a file for each shape. */
export async function openWindow(format, options = {}, folder?: string) {
  shared ??= temporaryFolder('formats')
  const encoder = await format.encoder({ task: NO_SOURCE, ...options })
  const buckets = new Map()
  const refused: string[] = []
  return {
    encoder,
    refused,
    add(values) {
      for (const [offset, value] of values.entries()) {
        const record = recordOf(value, offset)
        try {
          const shape = encoder.shapeOf(record)
          const row = Buffer.from(encoder.encode(record))
          if (!buckets.has(shape)) buckets.set(shape, [])
          buckets.get(shape).push(row)
        } catch (error) {
          refused.push(error.message)
        }
      }
    },
    async roll() {
      const paths: string[] = []
      for (const rows of buckets.values()) {
        paths.push(join(folder ?? shared, `${String(count++).padStart(6, '0')}.${format.extension}`))
        await pipeline(encoder.write({ encoded: () => rows }), createWriteStream(paths.at(-1)))
      }
      buckets.clear()
      return paths
    },
  }
}

export async function writeFiles(format, values, options = {}) {
  const window = await openWindow(format, options)
  window.add(values)
  const paths = await window.roll()
  return { paths, path: paths[0], refused: window.refused }
}

/** One file, which must take every value. */
export async function writeFile(format, values, options = {}) {
  const { paths, refused } = await writeFiles(format, values, options)
  if (refused.length > 0 || paths.length !== 1) throw new Error(`${paths.length} files; refused: ${refused.join('\n')}`)
  return paths[0]
}

const byDuckdb = (path) => duckdb(`FROM read_parquet('${path}')`)
const native = (options) => parquet({ ...options, time: 'native' })
const lite = (options) => native({ ...options, engine: 'parquetjs-lite' })

/** Each format that has columns, with each reader of it. */
export const COLUMNAR = [
  { name: 'Avro by fastavro', format: avro, read: readAvro },
  { name: 'Parquet by pyarrow', format: native, read: readParquet },
  { name: 'Parquet by DuckDB', format: native, read: byDuckdb },
  { name: 'parquetjs-lite by pyarrow', format: lite, read: readParquet },
  { name: 'parquetjs-lite by DuckDB', format: lite, read: byDuckdb },
]

export const avroRecord = (fields, name = 'Row') => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
})
