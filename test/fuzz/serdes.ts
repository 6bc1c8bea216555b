// The decoders of schemas' values, for parsers.ts. Each takes what damages sound input.
import { deepStrictEqual } from 'node:assert/strict'
import { Decimal, Instant, MillraceError, type Serde, withBranch } from '@millrace/core'
import { avro, avroFile, declaredColumns, json, protobuf, readAvroFile } from '@millrace/formats'
import { readSchemaId, schemaIdBytes } from '../../packages/formats/src/serde/schema-id.ts'

const context = { topic: 't', part: 'value' } as const

const AVRO = {
  type: 'record',
  name: 'Row',
  fields: Object.entries({
    id: ['int', 'long'],
    name: 'string',
    price: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 },
    at: { type: 'long', logicalType: 'timestamp-micros' },
    nulls: { type: 'array', items: 'null' },
    rows: { type: 'map', values: ['null', 'Row'] },
  }).map(([name, type]) => ({ name, type })),
}
const PROTO = `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/protobuf/struct.proto";
  import "confluent/type/decimal.proto";
  message Row { oneof key { sint64 id = 1; bool none = 9; } string name = 2; confluent.type.Decimal price = 3;
    google.protobuf.Timestamp at = 4; google.protobuf.ListValue nulls = 5; map<string, Row> rows = 6;
    repeated int32 sizes = 7; map<uint64, bytes> blobs = 8; }`
const JSON_SCHEMA = {
  type: 'object',
  properties: { id: { type: 'integer' }, name: { type: 'string' }, rows: { additionalProperties: { $ref: '#' } } },
}

const leaf = { id: 2n ** 60n, name: 'é', price: new Decimal('1.50'), at: new Instant(5n), nulls: [null], rows: {} }
const row = { ...leaf, rows: { a: leaf } }
const avroRow = { ...row, id: withBranch('int', 1) }
const FILES = await Promise.all(
  (['none', 'deflate', 'snappy', 'zstd'] as const).map((codec) => avroFile(AVRO, [avroRow], { codec })),
)

export function serdeParsers(mutated: (sound: Buffer | string) => Buffer): Record<string, () => unknown> {
  /** What was read can be written, and then reads the same. */
  function values(serde: Serde<unknown>, value: unknown) {
    const sound = Buffer.from(serde.encode(value, context))
    return () => {
      const read = serde.decode(mutated(sound), context)
      if (read !== null) deepStrictEqual(serde.decode(Buffer.from(serde.encode(read, context)), context), read)
    }
  }

  /** A schema that is taken also gives columns and decodes, or refuses to. */
  function schemas(serdeOf: (text: string) => Serde<unknown>, text: string, value: unknown) {
    const sound = Buffer.from(serdeOf(text).encode(value, context))
    return () => {
      const serde = serdeOf(String(mutated(text)))
      declaredColumns(serde.schemaOf!(serde.decode(sound, context))!)
    }
  }

  let files = 0
  const id = schemaIdBytes({ id: 7, indexes: [1, 2] })
  return {
    'Avro values': values(avro({ schema: AVRO }), avroRow),
    'Protobuf values': values(protobuf({ schema: PROTO }), { ...row, sizes: [1, -1], blobs: { 1: Buffer.of(1) } }),
    'JSON values': values(json(JSON_SCHEMA), row),
    'Avro schemas': schemas((schema) => avro({ schema }), JSON.stringify(AVRO), avroRow),
    'Protobuf schemas': schemas((schema) => protobuf({ schema }), PROTO, row),
    'Avro files': () => readAvroFile(mutated(FILES[files++ % FILES.length]!)),
    'schema ids'() {
      const read = readSchemaId(mutated(id), true)
      if (!read) throw new MillraceError('MR_DECODE', 'The decoder makes this of no id.')
      deepStrictEqual(readSchemaId(schemaIdBytes(read), true)?.indexes, read.indexes)
    },
  }
}
