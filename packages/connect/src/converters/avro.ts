import { avro } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'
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
