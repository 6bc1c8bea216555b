import { checkChoice, checkKeys, type Serde } from '@millrace/core'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { type SchemaOption, schemaOption, sourceSchemaOf } from '../columns/declared.ts'
import { checkMixedTypes, type MixedTypes } from '../columns/mixed-types.ts'
import { checkLevel } from '../files/compressors.ts'
import type { FileFormat } from '../files/file-format.ts'
import type { RegistryOptions } from '../registry/options.ts'
import { registryOption } from '../registry/registry.ts'
import { GivenSchema } from '../serde/given-schema.ts'
import { schemaSerde } from '../serde/schema-serde.ts'
import { validationOf } from '../serde/validate.ts'
import { containerEncoder } from './container.ts'
import { type AvroSchema, avroLanguage } from './language.ts'
import { parseAvroSchema } from './parse.ts'

export interface AvroOptions<T = unknown> {
  /**
   * On a topic, the schema to write by and to resolve what is read to; with a registry it may be left out. In files,
   * it is by default the source's while the value is unchanged, and otherwise inferred.
   */
  readonly schema?: SchemaOption | undefined
  /** With one, each value on a topic begins with the id of its schema. */
  readonly registry?: string | RegistryOptions | undefined
  /** Checks each value, and gives the stream its type. */
  readonly validate?: StandardSchemaV1<unknown, T> | undefined
  /**
   * For files. `'json'` turns an inferred column that meets a value of another kind into JSON. By default that record
   * goes to `onError`.
   */
  readonly mixedTypes?: MixedTypes | undefined
  /** For files. `'snappy'` by default. */
  readonly codec?: 'none' | 'null' | 'deflate' | 'gzip' | 'snappy' | 'zstd' | 'zstandard' | undefined
  /** 0 to 9 for deflate (6 by default), and 1 to 19 for zstd (3 by default). */
  readonly level?: number | undefined
}

/** Avro's own names, and the ones that the other formats use. */
const CODECS = {
  none: 'none',
  null: 'none',
  deflate: 'deflate',
  gzip: 'deflate',
  snappy: 'snappy',
  zstd: 'zstd',
  zstandard: 'zstd',
} as const

/**
 * Avro: a serde for topics, and a format for files.
 *
 * @example
 * app.stream('orders', { value: avro({ registry: 'http://localhost:8081', validate: Order }) })
 *   .to(s3('s3://lake/orders', { format: avro({ codec: 'zstd' }) }))
 */
export function avro<T = unknown>(options: AvroOptions<T> = {}): Serde<T> & FileFormat {
  checkKeys('avro', options, ['schema', 'registry', 'validate', 'mixedTypes', 'codec', 'level'])
  const names = Object.keys(CODECS) as (keyof typeof CODECS)[]
  const codec = CODECS[checkChoice('avro: codec', options.codec ?? 'snappy', names)]
  const level = checkLevel('avro', codec, options.level)
  const mixedTypes = checkMixedTypes('avro', options.mixedTypes)
  const registry = registryOption('avro', options)
  const validation = options.validate && validationOf('avro: validate', options.validate)
  const perRecord = typeof options.schema === 'function' && !('~standard' in options.schema)
  const source = options.schema === undefined || perRecord ? undefined : sourceSchemaOf('avro: schema', options.schema)
  const language = avroLanguage(source, registry !== undefined)
  const given = source && new GivenSchema(language, registry)
  const own = source?.kind === 'avro' ? given : undefined
  if (own && !own.hasReferences) parseAvroSchema(source!.schema)
  const schemaOf = own ? () => own.schema.source : schemaOption('avro: schema', options.schema)

  return {
    ...schemaSerde<AvroSchema, T>({ language, given, registry: perRecord ? undefined : registry, validation }),
    extension: 'avro',
    contentType: 'application/avro',
    columnar: true,
    async encoder(encoderOptions) {
      await own?.load()
      const file = await containerEncoder({ codec, level, schemaOf }, { ...encoderOptions, mixedTypes })
      if (!validation) return file
      const encode = file.encode.bind(file)
      file.encode = (record) => {
        validation.conform(record.value, 'MR_VALUE', 'value')
        return encode(record)
      }
      return file
    },
  }
}
