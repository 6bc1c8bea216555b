import { isRetryable, type Serde } from '@millrace/core'
import type { Settings } from '../config/settings.ts'
import { failedIn } from '../stage-error.ts'
import { avroConverter } from './avro.ts'
import type { Converter } from './converter.ts'
import { jsonConverter } from './json.ts'
import { jsonSchemaConverter } from './json-schema.ts'
import { numberConverter } from './number.ts'
import { byteArrayConverter, stringConverter } from './plain.ts'
import { protobufConverter } from './protobuf.ts'

const CLASSES = {
  JsonConverter: 'org.apache.kafka.connect.json',
  StringConverter: 'org.apache.kafka.connect.storage',
  ByteArrayConverter: 'org.apache.kafka.connect.converters',
  ShortConverter: 'org.apache.kafka.connect.converters',
  IntegerConverter: 'org.apache.kafka.connect.converters',
  LongConverter: 'org.apache.kafka.connect.converters',
  FloatConverter: 'org.apache.kafka.connect.converters',
  DoubleConverter: 'org.apache.kafka.connect.converters',
  AvroConverter: 'io.confluent.connect.avro',
  ProtobufConverter: 'io.confluent.connect.protobuf',
  JsonSchemaConverter: 'io.confluent.connect.json',
}

const MAKERS = {
  JsonConverter: jsonConverter,
  StringConverter: stringConverter,
  ByteArrayConverter: byteArrayConverter,
  ShortConverter: numberConverter('int16'),
  IntegerConverter: numberConverter('int32'),
  LongConverter: numberConverter('int64'),
  FloatConverter: numberConverter('float'),
  DoubleConverter: numberConverter('double'),
  AvroConverter: avroConverter,
  ProtobufConverter: protobufConverter,
  JsonSchemaConverter: jsonSchemaConverter,
}

function staged<T>(serde: Serde<T>, part: 'key' | 'value', className: string): Serde<T> {
  const { decodeRange: _, ...rest } = serde
  return {
    ...rest,
    decode(bytes, context) {
      try {
        return serde.decode(bytes, context)
      } catch (error) {
        if (isRetryable(error)) throw error
        throw failedIn(part === 'key' ? 'KEY_CONVERTER' : 'VALUE_CONVERTER', className, error)
      }
    },
  }
}

/** `key.converter` or `value.converter`, with its options. */
export function readConverter(settings: Settings, part: 'key' | 'value'): Converter {
  const key = `${part}.converter`
  const own = settings.under(key)
  const named = settings.className(key, CLASSES, ` Use ${Object.keys(CLASSES).join(', ')}.`)
  const name = named ?? 'JsonConverter'
  const className = `${CLASSES[name]}.${name}`
  const { serde, bare, ...rest } = MAKERS[name](own, { part, named: named !== undefined })
  if (!named && settings.text(key)) own.ignore(own.keys())
  else if (!named && own.text('schema.registry.url')) {
    settings.problem(key, "it is required with a registry, since a worker's converter is not known here.")
  }
  // Configs often keep these from another converter, and Connect passes over them.
  own.ignore(['schemas.enable', 'schema.registry.url'])
  return { ...rest, className, serde: staged(serde, part, className), bare: bare && staged(bare, part, className) }
}
