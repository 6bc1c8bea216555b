// Checks a value against a table's schema and encodes it as a row, which waits in the window for its Parquet file.
import { badValue, Decimal, formatPath, MillraceError, show, stringifyJson, TimeOfDay } from '@millrace/core'
import {
  anywhere,
  ByteReader,
  ByteWriter,
  type Column,
  type ColumnType,
  elementsOf,
  fieldOf,
  hasFields,
  Misfit,
  Output,
  type ScalarType,
  scalarConverter,
  scalarWriter,
  unscaledFromBytes,
  type Write,
} from '@millrace/formats'
import type { Partitioning } from '../format/partitioning.ts'
import { childrenOf, type Field, type Primitive, primitiveOf, type Struct } from '../format/schema.ts'
import { textOf, type Value } from '../format/values.ts'
import { innerOf, JSON_DOC, scalarOf } from './column-types.ts'

/** From 1973 to 5138, a count of milliseconds cannot be mistaken for one of seconds or microseconds. */
export const isEpochMilliseconds = (value: unknown): value is number =>
  Number.isInteger(value) && (value as number) >= 1e11 && (value as number) < 1e14

/** A file's partition values travel in one Kafka record, and stay in the manifest list that each query reads. */
const LONGEST_PARTITION_VALUE = 8192

const isCount = (value: unknown): value is number | bigint => typeof value === 'bigint' || Number.isInteger(value)

/** An empty list or object says nothing of a column's type. Until there is a column, it is as good as null. */
function isVacant(value: unknown, depth = 0): boolean {
  if (value === null || value === undefined) return true
  const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set
  if (depth > 32 || !(isCollection || hasFields(value))) return false
  return (isCollection ? [...value.values()] : Object.values(value)).every((item) => isVacant(item, depth + 1))
}

const BASES: Partial<Record<Primitive['kind'], string>> = {
  boolean: 'boolean',
  float: 'float',
  double: 'double',
  string: 'string',
  decimal: 'bytes',
  uuid: 'bytes',
  fixed: 'bytes',
  binary: 'bytes',
}

const jsonText = anywhere((where) => (value) => stringifyJson(value, where))
const numeral = (value: unknown) =>
  typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal ? String(value) : value

/** A bare number does not say what it counts, unless the record's schema does. */
function timeWriter(column: ScalarType, declared: ColumnType | undefined, write: Write): Write {
  const isDeclared = declared?.kind === column.kind
  const scale = isDeclared && 'unit' in declared && declared.unit === 'ms' ? 1000n : 1n
  const isTimestamp = column.kind === 'timestamp'
  const expected = isTimestamp
    ? 'a Date, ISO 8601 text, or milliseconds since 1970 for a time after 1973'
    : `a ${column.kind === 'date' ? 'CalendarDate' : 'TimeOfDay'} or ISO 8601 text`
  // PostgreSQL has these values, and Iceberg's readers fail on them.
  const isEdge = (value: unknown) => {
    if (column.kind !== 'time') return value === 'infinity' || value === '-infinity'
    return isCount(value) ? BigInt(value) * scale === 86_400_000_000n : String(value).startsWith('24:')
  }
  return (out, value) => {
    if (isEdge(value))
      throw Misfit.of((where) => badValue(where, column.kind === 'time' ? 'before 24:00' : 'finite', value))
    if (!isCount(value)) write(out, value)
    else if (isDeclared) write(out, isTimestamp ? BigInt(value) * scale : Number(value) * Number(scale))
    else if (isTimestamp && isEpochMilliseconds(value)) write(out, value < 8e12 ? value * 1000 : new Date(value))
    else throw Misfit.of((where) => badValue(where, expected, value))
  }
}

function primitiveWriter(type: Primitive, declared: ColumnType | undefined, isJson: boolean): Write {
  const { kind } = type
  const column = scalarOf(type)
  const base = BASES[kind] ?? 'long'
  const write = scalarWriter({ type: 'scalar', name: base, base, column, ...(kind === 'uuid' && { size: 16 }) })
  if (column.kind === 'timestamp' || column.kind === 'time' || column.kind === 'date') {
    return timeWriter(column, declared, write)
  }
  if (kind === 'fixed') {
    return (out, value) => {
      if (value instanceof Uint8Array && value.length === type.size) return write(out, value)
      throw Misfit.of((where) => badValue(where, `exactly ${type.size} bytes`, value))
    }
  }
  if (kind !== 'string') return write
  if (declared?.kind === 'numeric' || declared?.kind === 'decimal') {
    return (out, value) => write(out, numeral(value))
  }
  if (isJson || declared?.kind === 'json') return (out, value) => out.bytes.text(jsonText(value))
  if (declared?.kind === 'time') {
    const timeOf = anywhere((where) => scalarConverter(declared, where))
    return (out, value) => write(out, String(timeOf(value)))
  }
  return (out, value) => write(out, value instanceof TimeOfDay ? String(value) : value)
}

const elements = anywhere((where) => (value) => elementsOf(value, where))

/** JSON has only text for keys, so digits may stand for a whole number. */
function entriesOf(value: unknown, key: Field): [unknown, unknown][] {
  if (value instanceof Map) return [...value]
  if (!hasFields(value)) throw Misfit.of((where) => badValue(where, 'an object or a Map', value))
  const entries = Object.entries(value)
  if (key.type !== 'int' && key.type !== 'long') return entries
  return entries.map(([name, item]) => [/^(?:0|-?[1-9]\d{0,18})$/.test(name) ? BigInt(name) : name, item])
}

function refusal(fault: (where: string) => string, help: string, got = ''): Misfit {
  return Misfit.of(
    (where) => new MillraceError('MR_VALUE', `${fault(where)}${got}. ${help}`, { summary: `${fault(where)}. ${help}` }),
  )
}

const missing = () =>
  refusal((where) => `${where} has no value, but the table requires one`, 'Give it one, or make the column optional.')

/** One per table layout and record schema. A row is in Avro's encoding, except that every byte string has a length. */
export class RowWriter {
  private readonly out = new ByteWriter()
  private readonly output = new Output(this.out)
  private readonly reader = new ByteReader()
  /** Where the row has the source of each partition field, or -1. */
  private readonly starts: number[]
  private readonly root: Write

  constructor(
    private readonly partitioning: Partitioning,
    declared: readonly Column[],
    private readonly unknownHelp: string,
  ) {
    this.starts = partitioning.fields.map(() => -1)
    this.root = this.structWriter(partitioning.schema, declared)
  }

  /** The row that `write` last made. */
  get row(): Buffer {
    return this.out.view()
  }

  /** Gives the row's partition: JSON for each value after a comma. What the table cannot hold throws `MR_VALUE`. */
  write(fields: Record<string, unknown>): string {
    const { out, starts, partitioning } = this
    out.reset()
    try {
      for (let i = 0; i < starts.length; i++) starts[i] = -1
      this.root(this.output, fields)
    } catch (error) {
      throw Misfit.explain('value', error)
    }
    let partition = ''
    for (let i = 0; i < starts.length; i++) {
      const { apply, source, field } = partitioning.fields[i]!
      const value = starts[i]! < 0 ? null : apply(this.valueAt(starts[i]!, source!.primitive))
      if (value === undefined) {
        const summary = `value.${source!.path} is too near the end of its type's range for ${field.transform}.`
        throw new MillraceError('MR_VALUE', `${summary} Correct it in map().`, { summary })
      }
      if ((typeof value === 'string' || Buffer.isBuffer(value)) && value.length > LONGEST_PARTITION_VALUE) {
        const summary = `value.${source!.path} is too long for a partition value, which has at most ${LONGEST_PARTITION_VALUE} characters or bytes.`
        throw new MillraceError('MR_LIMIT', `${summary} Partition by bucket() or truncate() of it.`, { summary })
      }
      partition += value === null ? ',null' : `,${JSON.stringify(textOf(value))}`
    }
    return partition
  }

  private valueAt(start: number, { kind }: Primitive): Value {
    const { reader } = this
    reader.buffer = this.out.view()
    reader.position = start
    if (kind === 'string') return reader.text()
    if (kind === 'boolean') return reader.byte() === 1
    if (kind === 'float' || kind === 'double') return reader[kind]()
    if (BASES[kind] === undefined) return reader.long()
    return kind === 'decimal' ? unscaledFromBytes(reader.bytes()) : reader.bytes()
  }

  private slotWriter(field: Field, declared: ColumnType | undefined, isJson: boolean): Write {
    let write = this.valueWriter(field, declared, isJson)
    for (const [index, { source }] of this.partitioning.fields.entries()) {
      if (source?.id !== field.id) continue
      const inner = write
      write = (out, value) => {
        this.starts[index] = out.bytes.length
        inner(out, value)
      }
    }
    const present = write
    if (field.required) return present
    return (out, value) => {
      if (value === null || value === undefined) return out.bytes.byte(0)
      out.bytes.byte(2)
      present(out, value)
    }
  }

  private valueWriter({ type }: Field, declared: ColumnType | undefined, isJson: boolean): Write {
    if (typeof type === 'string') return primitiveWriter(primitiveOf(type)!, declared, isJson)
    if (type.type === 'struct') return this.structWriter(type, declared?.kind === 'record' ? declared.fields : [])
    const children = childrenOf(type)
    const inner = children.at(-1)!
    const write = this.slotWriter(inner, innerOf(declared)?.type, isJson)
    const key = type.type === 'map' ? children[0]! : undefined
    const writeKey = key && this.slotWriter(key, undefined, false)
    return (out, value) => {
      const pairs = key && entriesOf(value, key)
      const items = pairs ?? elements(value)
      if (items.length > 0) out.bytes.long(items.length)
      let i = 0
      try {
        for (; i < items.length; i++) {
          const item = pairs ? pairs[i]![1] : items[i]
          if (inner.required && (item === null || item === undefined)) throw missing()
          writeKey?.(out, pairs![i]![0])
          write(out, item)
        }
      } catch (error) {
        throw Misfit.inside(pairs ? String(pairs[i]![0]) : i, error)
      }
      out.bytes.byte(0)
    }
  }

  private structWriter({ fields }: Struct, declared: readonly Column[]): Write {
    const columns = new Map(declared.map((column) => [column.name, column]))
    const names = fields.map(({ name }) => name)
    const known = new Set(names)
    const writes = fields.map((field): Write => {
      const { name, required, doc } = field
      const { type, default: fallback } = columns.get(name) ?? {}
      const write = this.slotWriter(field, type, doc === JSON_DOC)
      return (out, given) => {
        const item = given === undefined ? fallback : given
        try {
          if (required && (item === null || item === undefined)) throw missing()
          write(out, item)
        } catch (error) {
          throw Misfit.inside(name, error)
        }
      }
    })
    return (out, value) => {
      if (!hasFields(value)) throw Misfit.of((where) => badValue(where, 'an object', value))
      // Fields mostly come in the order of their columns, and are then read with no lookup.
      let at = 0
      let isInOrder = true
      for (const key in value) {
        if (key === names[at]) writes[at++]!(out, value[key])
        else if (known.has(key)) isInOrder = false
        else if (!isVacant(value[key])) throw this.unknown(key, value[key], known)
      }
      const isRead = isInOrder && value.constructor === Object
      for (; at < names.length; at++) writes[at]!(out, isRead ? undefined : fieldOf(value, names[at]!))
    }
  }

  private unknown(name: string, value: unknown, names: ReadonlySet<string>): Misfit {
    const twin = [...names].find((other) => other.toLowerCase() === name.toLowerCase())
    const help = twin ? `Readers would take it for the column ${show(twin)}, so rename it in map().` : this.unknownHelp
    return refusal((where) => `${formatPath(where, [name])} is not in the table`, help, `, got ${show(value)}`)
  }
}
