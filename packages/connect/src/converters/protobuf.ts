import { protobuf } from '@millrace/formats'
import { type Settings, words } from '../config/settings.ts'
import type { Converter } from './converter.ts'
import { fromProtobuf, type ProtobufStyle } from './from-protobuf.ts'
import { readRegistry, registryConverter, usesLatest } from './registry.ts'
import { toProtobuf } from './to-protobuf.ts'

/** Confluent's ProtobufConverter. */
export function protobufConverter(
  settings: Settings,
  { part }: { readonly part: string },
): Omit<Converter, 'className'> {
  const registry = readRegistry(settings, part, 'ProtobufConverter')
  const style: ProtobufStyle = {
    enhanced: settings.flag('enhanced.protobuf.schema.support', false),
    wrappers: settings.flag('wrapper.for.nullables', false),
    optionals: settings.flag('optional.for.nullables', false),
    enumNumbers: settings.flag('int.for.enums', false),
    flatten: settings.flag('flatten.unions', false),
    indexed: settings.flag('generate.index.for.unions', true),
    primitives: settings.flag('wrapper.for.raw.primitives', true),
    scrub: settings.flag('scrub.invalid.names', false),
  }
  settings.refuse('generalized.sum.type.support', '', 'false')
  settings.refuse('generate.struct.for.nulls', '', 'false')
  settings.ignore(words('skip.known.types optional.for.proto2 ignore.default.for.nullables'))
  const latest = usesLatest(settings)
  return registryConverter({
    className: 'ProtobufConverter',
    reader: settings.attempt('schema.registry.url', () => protobuf({ registry, nanos: 'truncate' }))!,
    toConnect: (source) => fromProtobuf(source.schema, style),
    fromConnect(given) {
      const { schema, convert } = toProtobuf(given, style)
      return { schema: protobuf({ registry, ...(!latest && schema) }), convert }
    },
  })
}
