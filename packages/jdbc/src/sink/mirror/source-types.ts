// The columns that mirror a source's: as they are created, and as they follow its changes.
import { CalendarDate, Decimal, Instant, TimeOfDay } from '@millrace/core'
import type { SourceField } from '@millrace/formats'
import { INT64, integer, resultColumn, type SqlType } from '../../database/table.ts'
import { attempt } from '../../values/setting.ts'
import { ANY_DIGITS, declaredType } from '../column-types.ts'
import { columnWriter } from '../column-writer.ts'
import type { SinkSettings } from '../options.ts'
import type { NewColumn, SinkDatabase } from '../port.ts'
import type { Field, RowShape } from '../row.ts'
import { isMysql } from './facts.ts'

const TEXT: SqlType = { kind: 'text' }
const other = (name: string): SqlType => ({ kind: 'other', name })

/** MySQL can index this many characters, and so a column that has an index can grow to it. */
const LONGEST_INDEXED = 750

/** The type for what the common column types say only as text or as a record. */
function ownType(
  { meaning = '', schema, typed }: SourceField,
  dialect: string,
  connector?: string,
): SqlType | undefined {
  const isPostgres = dialect === 'postgresql'
  if (meaning === 'time.ZonedTime' && isPostgres) return other('timetz')
  const isMysqlTime = /^time\.(Micro)?Time$/.test(meaning) && isMysql(connector)
  if (isMysqlTime || (meaning.startsWith('time.') && typed.type === 'struct')) {
    if (isPostgres) return other('interval')
    return meaning.endsWith('Time') && dialect === 'mysql' ? { kind: 'time', digits: 6, duration: true } : TEXT
  }
  if (isPostgres && schema.items?.name === 'io.debezium.data.Json') return { kind: 'array', element: { kind: 'json' } }
  if (meaning === 'data.Bits') {
    const bits = Number(schema.parameters?.length)
    return isPostgres ? other('varbit') : dialect === 'mysql' && bits <= 64 ? { ...integer(bits, true), bits } : TEXT
  }
  if (!meaning.startsWith('data.geometry.')) return undefined
  if (dialect === 'mysql') return other('geometry')
  // A point of MySQL has a reference system, and one of PostgreSQL has not.
  const isPlainPoint = meaning.endsWith('Point') && (connector ?? 'postgresql') === 'postgresql'
  return isPostgres && isPlainPoint ? other('point') : { kind: 'bytes' }
}

/** What Debezium gives as the default of a column whose default is a function, such as `now()`. */
const isStandIn = (value: unknown) =>
  (value instanceof Instant && value.epochMicroseconds === 0n) ||
  (value instanceof CalendarDate && value.epochDays === 0) ||
  (value instanceof TimeOfDay && value.microseconds === 0) ||
  value === '00000000-0000-0000-0000-000000000000'

/** Debezium takes a default of MySQL from the text of the statement, and leaves its quotes doubled. */
const defaultOf = ({ schema }: SourceField, connector: string | undefined): unknown =>
  isMysql(connector) && typeof schema.default === 'string'
    ? schema.default.replaceAll("''", "'")
    : (schema.default ?? null)

/** The source gives its default to the rows that it has, and sends no event for that. So the mirror does the same. */
export function mirroredColumn(
  column: NewColumn,
  shape: RowShape,
  settings: SinkSettings,
  dialect: SinkDatabase['dialect'],
): NewColumn {
  const { name } = column
  const source = shape.change!.type?.row.named.get(name)
  // SQLite could not drop a NOT NULL later without copying the column.
  const nullable = column.nullable || dialect.name === 'sqlite'
  if (!source) return { ...column, nullable }
  const { connector } = shape.change!
  const type = ownType(source, dialect.name, connector) ?? column.type
  const fallback = attempt(() => source.decode(defaultOf(source, connector), 'value', true)) ?? null
  if (fallback === null || isStandIn(fallback)) return { name, type, nullable }
  const field: Field = { name, where: name, fromKey: false, declared: undefined, source }
  const target = { field, shape, column: resultColumn(name, '', type), table: { inferred: false } }
  return { name, type, nullable, initial: attempt(() => columnWriter(target, settings, dialect)(fallback)) }
}

/** The digits before the point and after it. */
function digitsOf(type: SqlType): [whole: number, scale: number] | undefined {
  if (type.kind === 'integer') return [String(type.max).length, 0]
  if (type.kind !== 'decimal' || type.precision === undefined) return undefined
  return [type.precision - (type.scale ?? 0), type.scale ?? 0]
}

function widerNumber(current: SqlType, source: SqlType): SqlType | undefined {
  if (current.kind === 'float')
    return current.bits === 32 && source.kind === 'float' ? { kind: 'float', bits: 64 } : undefined
  if (current.kind === 'integer' && source.kind === 'integer' && current.max <= INT64.max)
    return current.max <= source.max ? source : INT64
  const [own, given] = [digitsOf(current), digitsOf(source)]
  if (!own || !given) return own && ANY_DIGITS
  const scale = Math.max(own[1], given[1])
  return { kind: 'decimal', precision: Math.max(own[0], given[0]) + scale, scale }
}

function wider(current: SqlType, source: SqlType, value: unknown): SqlType | undefined {
  const isNumber = (type: SqlType) => ['integer', 'decimal', 'float'].includes(type.kind)
  if (isNumber(current) && isNumber(source)) return widerNumber(current, source)
  switch (current.kind) {
    case 'text': {
      if (current.characters === undefined && (current.bytes ?? Infinity) > 2 ** 30) return undefined
      const fits = current.characters !== undefined && typeof value === 'string' && value.length <= LONGEST_INDEXED
      return fits
        ? { kind: 'text', characters: Math.max(current.characters!, value.length > 255 ? LONGEST_INDEXED : 255) }
        : TEXT
    }
    case 'bytes':
      return source.kind === 'bytes' && (current.bytes ?? Infinity) < 2 ** 30 ? source : undefined
    case 'enum':
      return typeof value === 'string' && !current.choices.includes(value)
        ? { kind: 'enum', choices: [...current.choices, value] }
        : undefined
    case 'time':
    case 'timestamp':
      return current.digits < 6 && source.kind !== 'text' ? { ...current, digits: 6 } : undefined
    case 'date':
      return source.kind === 'timestamp' && !source.zoned ? source : undefined
    case 'array': {
      const element = source.kind === 'array' ? wider(current.element, source.element, undefined) : undefined
      return element && { kind: 'array', element }
    }
    case 'decimal':
      // Under decimal.handling.mode=string, a number is declared as text.
      if (source.kind === 'text' && attempt(() => new Decimal(value as string))) return digitsOf(current) && ANY_DIGITS
      return source.kind === 'text' ? TEXT : undefined
    default:
      return source.kind === 'text' && ['integer', 'float', 'boolean', 'uuid'].includes(current.kind) ? TEXT : undefined
  }
}

/** A type that holds all that `current` does, and also this value of the source. Undefined if there is none. */
export function widerType(current: SqlType, { declared, source }: Field, value: unknown): SqlType | undefined {
  if (!declared || (current.kind === 'enum' && source?.meaning !== 'data.Enum')) return undefined
  return wider(current, declaredType(declared.type), value)
}
