import { integer, type SqlType } from '../database/table.ts'

/** A length or precision is stored with the size of a header added. */
const HEADER = 4

/** The type that `pg_type.typname` and a type modifier describe. */
export function readType(name: string, modifier: number): SqlType {
  const digits = modifier < 0 ? 6 : modifier
  const length = modifier < 0 ? undefined : modifier - HEADER
  switch (name) {
    case 'bool':
      return { kind: 'boolean' }
    case 'int2':
    case 'int4':
    case 'int8':
      return integer(8 * Number(name.at(-1)))
    case 'oid':
      return integer(32, true)
    case 'numeric':
      if (length === undefined) return { kind: 'decimal', special: true }
      // The scale is 11 bits, and may be negative.
      return { kind: 'decimal', precision: length >> 16, scale: ((length & 0x7ff) ^ 1024) - 1024, special: true }
    case 'money':
      return { kind: 'decimal', precision: 19, scale: 2 }
    case 'float4':
    case 'float8':
      return { kind: 'float', bits: name === 'float4' ? 32 : 64, special: true }
    case 'text':
    case 'citext':
    case 'varchar':
    case 'bpchar':
      return { kind: 'text', characters: length, padded: name === 'bpchar', refusesNul: true }
    case 'name':
    case 'char':
      return { kind: 'text', bytes: name === 'name' ? 63 : 1, refusesNul: true }
    case 'bytea':
      return { kind: 'bytes' }
    case 'date':
    case 'uuid':
      return { kind: name }
    case 'time':
      return { kind: 'time', digits }
    case 'timestamp':
    case 'timestamptz':
      return { kind: 'timestamp', digits, zoned: name === 'timestamptz' }
    case 'json':
    case 'jsonb':
      return { kind: 'json' }
    default:
      return { kind: 'other', name }
  }
}

export function typeName(type: SqlType): string {
  switch (type.kind) {
    case 'boolean':
    case 'date':
    case 'uuid':
    case 'time':
      return type.kind.toUpperCase()
    case 'integer':
      return type.max < 2n ** 31n ? 'INTEGER' : 'BIGINT'
    case 'decimal':
      return type.precision === undefined || type.precision > 1000
        ? 'NUMERIC'
        : `NUMERIC(${type.precision}, ${type.scale ?? 0})`
    case 'float':
      return type.bits === 32 ? 'REAL' : 'DOUBLE PRECISION'
    case 'bytes':
      return 'BYTEA'
    case 'timestamp':
      return type.zoned ? 'TIMESTAMPTZ' : 'TIMESTAMP'
    case 'json':
      return 'JSONB'
    case 'array':
      return `${typeName(type.element)}[]`
    case 'other':
      return type.name?.toUpperCase() ?? 'TEXT'
    default:
      return 'TEXT'
  }
}
