import { MillraceError } from '@millrace/core'
import { avroName, fieldOf, knownFile } from '@millrace/formats'
import { DATE, DECIMAL, type Schema, TIME, TIMESTAMP } from '../data/schema.ts'
import type { ProtobufStyle } from './from-protobuf.ts'
import type { Translation } from './registry.ts'
import { scrubbed } from './to-avro.ts'

const WRAPPERS = 'google/protobuf/wrappers.proto'

/** Each scalar's own type, and its wrapper. */
const SCALARS: Partial<Record<Schema['type'], readonly [string, string]>> = {
  boolean: ['bool', 'BoolValue'],
  int8: ['int32', 'Int32Value'],
  int16: ['int32', 'Int32Value'],
  int32: ['int32', 'Int32Value'],
  int64: ['int64', 'Int64Value'],
  float: ['float', 'FloatValue'],
  double: ['double', 'DoubleValue'],
  string: ['string', 'StringValue'],
  bytes: ['bytes', 'BytesValue'],
}

const LOGICAL_TYPES = new Map([
  [DATE, ['google.type.Date', 'google/type/date.proto']],
  [TIME, ['google.type.TimeOfDay', 'google/type/timeofday.proto']],
  [TIMESTAMP, ['google.protobuf.Timestamp', 'google/protobuf/timestamp.proto']],
  [DECIMAL, ['confluent.type.Decimal', 'confluent/type/decimal.proto']],
])

interface Typed {
  readonly type: string
  readonly isMessage: boolean
  convert(value: never): unknown
}

const apply = ({ convert }: Pick<Typed, 'convert'>, value: unknown) =>
  value === null || value === undefined ? null : convert(value as never)
const same = (value: unknown) => value

/** What Confluent's converter notes on a field, so that it reads back as the same Connect type. */
function metaOf({ type, name, parameters = {} }: Schema): string {
  const decimal = { precision: parameters['connect.decimal.precision'], scale: parameters.scale }
  const params = name === DECIMAL ? decimal : { 'connect.type': type === 'int8' || type === 'int16' ? type : undefined }
  const given = Object.entries(params).filter(([, value]) => value !== undefined)
  const pairs = given.map(([key, value]) => `{ key: "${key}", value: ${JSON.stringify(value)} }`)
  return pairs.length > 0 ? ` [(confluent.field_meta) = { params: [${pairs.join(', ')}] }]` : ''
}

/**
 * The `.proto` for values of a Connect schema, with its fields numbered in order. An optional scalar gets the keyword
 * `optional` or a wrapper, since it would otherwise read back as zero where it was null.
 */
export function toProtobuf(root: Schema, style: ProtobufStyle): Translation<{ schema: string; message: string }> {
  const imports = new Set<string>()
  let unnamed = 0
  const legal = (name: string) => (/^[a-z_]\w*$/i.test(name) ? name : style.scrub ? scrubbed(name) : avroName(name))
  const pathOf = (name: string | undefined) => (name ?? `ConnectDefault${++unnamed}`).split('.').map(legal)

  /** `nested` takes the definitions that the type needs, by name. */
  function typeOf(schema: Schema, nested: Map<string, string>): Typed {
    const [logical, file] = LOGICAL_TYPES.get(schema.name!) ?? []
    const [scalar, wrapper] = SCALARS[schema.type] ?? []
    if (logical || (scalar && style.wrappers && schema.optional)) {
      imports.add(file ?? WRAPPERS)
      return { type: `.${logical ?? `google.protobuf.${wrapper}`}`, isMessage: true, convert: same }
    }
    if (scalar) return { type: scalar, isMessage: false, convert: same }
    if (schema.type !== 'struct') {
      throw new MillraceError('MR_SCHEMA', 'a list or a map directly inside another cannot be written as Protobuf.')
    }
    const { body, convert } = messageOf(schema)
    let name = pathOf(schema.name).at(-1)!
    while (nested.has(name) && nested.get(name) !== body) name += '_'
    nested.set(name, body)
    return { type: name, isMessage: true, convert }
  }

  function declarationOf(schema: Schema, nested: Map<string, string>): Omit<Typed, 'isMessage'> {
    const inner = typeOf(schema.items ?? schema.values ?? schema, nested)
    if (schema.type === 'array') {
      return { type: `repeated ${inner.type}`, convert: (items: unknown[]) => items.map((item) => apply(inner, item)) }
    }
    if (schema.type === 'map') {
      const convert = (map: Map<unknown, unknown>) => new Map([...map].map(([key, item]) => [key, apply(inner, item)]))
      return { type: `map<${SCALARS[schema.keys!.type]?.[0]}, ${inner.type}>`, convert }
    }
    return schema.optional && !inner.isMessage ? { ...inner, type: `optional ${inner.type}` } : inner
  }

  function messageOf({ fields }: Schema) {
    const nested = new Map<string, string>()
    const members = fields!.map((field) => ({ ...declarationOf(field, nested), field, name: legal(field.field) }))
    const lines = members.map(({ type, name, field }, at) => {
      const meta = metaOf(field.items ?? field)
      if (meta) imports.add('confluent/meta.proto')
      return `${type} ${name} = ${at + 1}${meta};`
    })
    const definitions = [...nested].flatMap(([name, body]) => `message ${name} ${body}`.split('\n'))
    return {
      body: `{\n${[...lines, ...definitions].map((line) => `  ${line}\n`).join('')}}`,
      convert: (value: Record<string, unknown>) =>
        Object.fromEntries(members.map((it) => [it.name, apply(it, fieldOf(value, it.field.field))])),
    }
  }

  if (root.type !== 'struct') {
    const wrapper = LOGICAL_TYPES.has(root.name!) ? undefined : SCALARS[root.type]?.[1]
    if (wrapper) return { schema: { schema: knownFile(WRAPPERS)!, message: wrapper }, convert: same }
    throw new MillraceError('MR_SCHEMA', 'only a struct or a plain scalar can be written as Protobuf. Use HoistField.')
  }
  const path = pathOf(root.name)
  const { body, convert } = messageOf(root)
  const head = [
    'syntax = "proto3";',
    ...(path.length > 1 ? [`package ${path.slice(0, -1).join('.')};`] : []),
    ...[...imports].sort().map((file) => `import "${file}";`),
  ]
  const schema = `${head.join('\n')}\n\nmessage ${path.at(-1)} ${body}\n`
  return { schema: { schema, message: path.join('.') }, convert: (value) => apply({ convert }, value) }
}
