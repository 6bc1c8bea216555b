// The orders' schemas, and how each library alone encodes and decodes them.
const TEXTS = ['id', 'customer', 'product', 'country', 'channel', 'status']
const TYPES = [...TEXTS.map((name) => [name, 'string']), ['quantity', 'int'], ['cents', 'int'], ['time', 'long']]
const PROTO_TYPES = { string: 'string', int: 'int32', long: 'int64' }

export const SCHEMAS = {
  avro: { type: 'record', name: 'Order', fields: TYPES.map(([name, type]) => ({ name, type })) },
  protobuf: `syntax = "proto3"; message Order {
    ${TYPES.map(([name, type], at) => `${PROTO_TYPES[type]} ${name} = ${at + 1};`).join(' ')} }`,
}

export async function codecOf(encoding) {
  if (encoding === 'avro') {
    const type = (await import('avsc')).default.Type.forSchema(SCHEMAS.avro)
    return { encode: (order) => type.toBuffer(order), decode: (bytes) => type.fromBuffer(bytes) }
  }
  const type = (await import('protobufjs')).default.parse(SCHEMAS.protobuf).root.lookupType('Order')
  return { encode: (order) => Buffer.from(type.encode(order).finish()), decode: (bytes) => type.decode(bytes) }
}
