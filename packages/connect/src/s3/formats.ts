import { MillraceError, type SinkRecord, type SourceSchema } from '@millrace/core'
import { avro, type FileFormat, jsonLines, parquet, raw, typedByDebezium } from '@millrace/formats'
import type { Sibling } from '@millrace/s3'
import type { Carried } from '../carried.ts'
import type { Settings } from '../config/settings.ts'
import { readAvroStyle } from '../converters/avro.ts'
import { toAvro } from '../converters/to-avro.ts'
import { type Data, perSchema, type Schema, sourceOf, struct } from '../data/schema.ts'
import { toJson } from '../data/to-json.ts'
import { type Translation, translatedFiles } from './translated-files.ts'

const PACKAGE = 'io.confluent.connect.s3.format'
const CLASSES = {
  JsonFormat: `${PACKAGE}.json`,
  AvroFormat: `${PACKAGE}.avro`,
  ParquetFormat: `${PACKAGE}.parquet`,
  ByteArrayFormat: `${PACKAGE}.bytearray`,
}
const PARQUET_EXTENSIONS = { snappy: '.snappy', gzip: '.gz', zstd: '.zstd', none: '', uncompressed: '' }
const PARQUET_CODECS = Object.keys(PARQUET_EXTENSIONS) as (keyof typeof PARQUET_EXTENSIONS)[]

const HEADER = struct(['key', 'value'].map((field) => ({ type: 'string', optional: field === 'value', field })))
const HEADERS: Schema = { type: 'array', items: HEADER, optional: false }
const WRAPPED_HEADERS = struct([{ ...HEADERS, field: 'headers' }])
const wrappedKey = perSchema((schema) => struct([{ ...schema, field: 'key' }]))

export interface Format {
  readonly name: keyof typeof CLASSES
  readonly extension: string
  /** What the files are given for a key or a value. */
  row(data: Data): unknown
  files(schemaOf: (record: SinkRecord) => Schema | undefined): FileFormat
}

const exactTypes = perSchema((source: SourceSchema): Translation | undefined => {
  const typed = typedByDebezium(source)
  return typed && { schema: typed.schema, convert: typed.decode }
})

/** Reads the options of all formats, and gives what reads the class in one key. */
export function formatReader(settings: Settings): (key: string, fallback: Format['name']) => Format {
  const compression = settings.choice('s3.compression.type', ['none', 'gzip'], 'none')
  const level = settings.integer('s3.compression.level', -1, 9)
  const compressed = { compression, level: compression === 'gzip' && level !== -1 ? level : undefined }
  const gz = compression === 'gzip' ? '.gz' : ''
  const style = {
    numeric: settings.choice('json.decimal.format', ['BASE64', 'NUMERIC'], 'BASE64') === 'NUMERIC',
    fill: true,
  }
  const avroCodec = settings.choice('avro.codec', ['null', 'deflate', 'snappy'], 'null')
  const parquetCodec = settings.choice('parquet.codec', PARQUET_CODECS, 'snappy')
  const extension = settings.text('format.bytearray.extension') ?? '.bin'
  const separator = settings.exact('format.bytearray.separator') ?? '\n'
  settings.ignore(['schemas.cache.config', 'schema.cache.size', 'connect.meta.data', 'allow.optional.map.keys'])
  const avroStyle = readAvroStyle(settings)

  const typesChanges = settings.flag('millrace.debezium.types', true)

  /** Files with columns. Debezium's records get their exact types, and others what `translate` gives. */
  const columnar =
    (make: Parameters<typeof translatedFiles>[0], translate: (schema: Schema) => Translation): Format['files'] =>
    (schemaOf) =>
      translatedFiles(make, (record, task) => {
        const schema = schemaOf(record)
        const source = typesChanges ? (sourceOf(schema) ?? task.schemaOf(record)) : undefined
        return (source && exactTypes(source)) ?? (schema && translate(schema))
      })
  const row = ({ value }: Data) => value
  const formats: Record<Format['name'], Omit<Format, 'name'>> = {
    JsonFormat: {
      extension: `.json${gz}`,
      row: ({ schema, value }) => toJson(schema, value, style),
      files: () => jsonLines(compressed),
    },
    ByteArrayFormat: { extension: extension + gz, row, files: () => raw({ ...compressed, separator }) },
    AvroFormat: {
      extension: '.avro',
      row,
      files: columnar(
        (schema) => avro({ codec: avroCodec, schema }),
        perSchema((given) => {
          const { schema, convert } = toAvro(given, avroStyle)
          return { schema: { kind: 'avro', schema }, convert }
        }),
      ),
    },
    ParquetFormat: {
      extension: `${PARQUET_EXTENSIONS[parquetCodec]}.parquet`,
      row,
      files: columnar(
        (schema) => parquet({ codec: parquetCodec === 'uncompressed' ? 'none' : parquetCodec, time: 'native', schema }),
        perSchema((given) => ({ schema: sourceOf(given)!, convert: (value) => value })),
      ),
    },
  }
  return (key, fallback) => {
    const name = settings.className(key, CLASSES, ` Use ${Object.keys(CLASSES).join(', ')}.`) ?? fallback
    if (gz && (name === 'AvroFormat' || name === 'ParquetFormat')) {
      settings.problem('s3.compression.type', `gzip does not go with the ${name} of ${key}. Set its codec instead.`)
    }
    return { name, ...formats[name] }
  }
}

const lacking = (what: string, key: string) =>
  new MillraceError('MR_VALUE', `the record has no ${what}, which ${key} needs.`)

/** The object that holds the keys of each object's records. */
export function keysSibling(format: Format, carried: Carried): Sibling {
  const wraps = format.name === 'ParquetFormat'
  return {
    extension: `.keys${format.extension}`,
    format: format.files((record) => {
      const schema = carried.schemaOf(record, 'key')
      return schema && wraps ? wrappedKey(schema) : schema
    }),
    row(_, record) {
      const { key } = record
      if (key === null) throw lacking('key', 'store.kafka.keys')
      return wraps ? { key } : format.row({ schema: carried.schemaOf(record, 'key'), value: key })
    },
  }
}

/** The object that holds their headers. */
export function headersSibling(format: Format, carried: Carried): Sibling {
  const wraps = format.name !== 'AvroFormat'
  return {
    extension: `.headers${format.extension}`,
    format: format.files(() => (wraps ? WRAPPED_HEADERS : HEADERS)),
    row(_, record) {
      const given = carried.recordOf(record)?.headers ?? record.headers
      if (given.length === 0) throw lacking('headers', 'store.kafka.headers')
      const headers = given.map(([key, value]) => ({ key, value: value?.toString() ?? null }))
      return wraps ? { headers } : headers
    },
  }
}
