import type { FieldPacket } from 'mysql2'
import { integer, type SqlType } from '../database/table.ts'
import { literal } from './syntax.ts'

const BITS: Record<string, number> = { tinyint: 8, smallint: 16, mediumint: 24, int: 32, bigint: 64 }
const LENGTHS: Record<string, number> = { tiny: 2 ** 8 - 1, '': 2 ** 16 - 1, medium: 2 ** 24 - 1, long: 2 ** 32 - 1 }

/** The type that SHOW COLUMNS describes, such as `int(10) unsigned`. */
export function readType(declared: string): SqlType {
  const [, name = '', sizes] = /^(\w+)(?:\((.*)\))?/s.exec(declared) ?? []
  const [size, scale] = sizes?.split(',').map(Number) ?? []
  if (name in BITS) {
    const booleans = declared === 'tinyint(1)' ? 'meant' : name === 'tinyint' ? 'accepted' : undefined
    return { ...integer(BITS[name]!, declared.includes('unsigned')), booleans }
  }
  const [, length, large] = /^(tiny|medium|long|)(text|blob)$/.exec(name) ?? []
  if (large) return { kind: large === 'text' ? 'text' : 'bytes', bytes: LENGTHS[length!] }
  switch (name) {
    case 'bit':
      return { ...integer(size ?? 1, true), booleans: size === 1 ? 'meant' : undefined, bits: size ?? 1 }
    case 'year':
      return { kind: 'integer', min: 1901n, max: 2155n }
    case 'decimal':
      return { kind: 'decimal', precision: size, scale }
    case 'float':
    case 'double':
      return { kind: 'float', bits: name === 'float' ? 32 : 64, scale }
    case 'char':
    case 'varchar':
      return { kind: 'text', characters: size, padded: name === 'char' }
    case 'binary':
    case 'varbinary':
      return { kind: 'bytes', bytes: size, padded: name === 'binary' }
    case 'enum':
      return {
        kind: 'enum',
        choices: [...(sizes ?? '').matchAll(/'((?:[^']|'')*)'/g)].map(([, text]) =>
          text!.replace(/'(')|\\(\\)/g, '$1$2'),
        ),
      }
    case 'date':
    case 'uuid':
      return { kind: name }
    case 'time':
      return { kind: 'time', digits: size ?? 0, duration: true }
    case 'datetime':
    case 'timestamp':
      return { kind: 'timestamp', digits: size ?? 0, zoned: name === 'timestamp' }
    case 'json':
      return { kind: 'json', binary: 'all' }
    default:
      return { kind: 'other', name: /^(geom|point|multi|linestring|polygon)/.test(name) ? 'geometry' : name }
  }
}

const BINARY_CHARSET = 63
const PROTOCOL_TYPES: Record<number, string> = {
  1: 'tinyint',
  2: 'smallint',
  3: 'int',
  4: 'float',
  5: 'double',
  7: 'timestamp',
  8: 'bigint',
  9: 'mediumint',
  10: 'date',
  11: 'time',
  12: 'datetime',
  13: 'year',
  16: 'bit',
  245: 'json',
  246: 'decimal',
  255: 'geometry',
}

/** What SHOW COLUMNS would say of a result's column, as far as reading needs it. */
export function declaredType({
  columnType = 0,
  columnLength,
  decimals,
  characterSet,
  extendedFormat,
}: FieldPacket): string {
  if (extendedFormat === 'json') return 'json'
  const name = PROTOCOL_TYPES[columnType] ?? (characterSet === BINARY_CHARSET ? 'longblob' : 'longtext')
  if (name === 'bit' || name === 'tinyint') return `${name}(${columnLength})`
  return name.includes('time') ? `${name}(${Math.min(decimals, 6)})` : name
}

/** An index holds 3,072 bytes, and a character takes up to four. */
const keyLength = (keys: number) => Math.min(512, Math.floor(750 / keys))

export function typeName(type: SqlType, keys: number): string {
  switch (type.kind) {
    case 'boolean':
    case 'date':
      return type.kind.toUpperCase()
    case 'uuid':
      return 'CHAR(36)'
    case 'integer':
      if (type.bits) return `BIT(${type.bits})`
      return type.max < 2n ** 31n ? 'INT' : 'BIGINT'
    case 'decimal': {
      const scale = Math.min(type.scale ?? 30, 30)
      return `DECIMAL(${Math.min(type.precision ?? 65, 65)}, ${scale})`
    }
    // MySQL prints a FLOAT with six digits, which does not tell all of them apart.
    case 'float':
      return 'DOUBLE'
    case 'bytes':
      return keys > 0 ? `VARBINARY(${keyLength(keys)})` : 'LONGBLOB'
    case 'time':
      return 'TIME(6)'
    // A TIMESTAMP holds only 1970 to 2038.
    case 'timestamp':
      return 'DATETIME(6)'
    case 'json':
    case 'array':
      return 'JSON'
    case 'enum':
      return `ENUM(${type.choices.map(literal).join(', ')})`
    case 'other':
      return type.name!.toUpperCase()
    default:
      if (type.kind === 'text' && type.characters) return `VARCHAR(${type.characters})`
      return keys > 0 ? `VARCHAR(${keyLength(keys)})` : 'LONGTEXT'
  }
}
