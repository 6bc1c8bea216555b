import type { SinkRecord } from '@millrace/core'
import { type AvroOptions, avro, type FileFormat } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'
import { perSchema, type Schema } from '../data/schema.ts'
import type { Converter } from './converter.ts'
import { fromAvro } from './from-avro.ts'
import { readRegistry, registryConverter, usesLatest } from './registry.ts'
import { type AvroStyle, toAvro } from './to-avro.ts'

/** Reads the keys that AvroConverter and AvroFormat share. */
export const readAvroStyle = (settings: Settings): AvroStyle => ({
  enhanced: settings.flag('enhanced.avro.schema.support', false),
  scrub: settings.flag('scrub.invalid.names', false),
})

/** Confluent's AvroConverter. */
export function avroConverter(settings: Settings, { part }: { readonly part: string }): Omit<Converter, 'className'> {
  const registry = readRegistry(settings, part, 'AvroConverter')
  const style = readAvroStyle(settings)
  settings.refuse('generalized.sum.type.support', '', 'false')
  const latest = usesLatest(settings)
  const reader = settings.attempt('schema.registry.url', () => avro({ registry }))!
  const converter = registryConverter({
    className: 'AvroConverter',
    reader,
    toConnect: (source) => fromAvro(source.schema, style),
    fromConnect(given) {
      const { schema, convert } = toAvro(given, style)
      return { schema: avro({ registry, schema: latest ? undefined : { kind: 'avro', schema } }), convert }
    },
  })
  return { ...converter, bare: reader }
}

/** Avro files of Connect's data. A record for which `schemaOf` has no answer is written as it is. */
export function avroFiles(
  codec: AvroOptions['codec'],
  style: AvroStyle,
  schemaOf: (record: SinkRecord) => Schema | undefined,
): FileFormat {
  const translate = perSchema((given) => {
    const { schema, convert } = toAvro(given, style)
    return { source: { kind: 'avro', schema }, convert }
  })
  const originals = new WeakMap<SinkRecord, SinkRecord>()
  const translationOf = (record: SinkRecord) => {
    const schema = record.value === null ? undefined : schemaOf(originals.get(record) ?? record)
    return schema && translate(schema)
  }
  const files = avro({ codec, schema: (record: SinkRecord) => translationOf(record)?.source })
  return {
    ...files,
    async encoder(options) {
      const file = await files.encoder(options)
      const encode = file.encode.bind(file)
      file.encode = (record) => {
        const value = translationOf(record)?.convert(record.value) ?? record.value
        if (value === record.value) return encode(record)
        const converted = { ...record, value }
        originals.set(converted, record)
        return encode(converted)
      }
      return file
    },
  }
}
