import { badValue, type SourceSchema } from '@millrace/core'
import { hasFields } from '../columns/column.ts'
import { type EventType, eventTypeOf } from './event-type.ts'
import { type IsUnavailable, placeholderTest } from './placeholder.ts'
import { type Fields, type Reading, withoutUnavailable } from './row-type.ts'

/** One change of a row: Debezium's envelope, with exact values in its rows. */
export interface ChangeEvent<Row = Record<string, unknown>> {
  /** Create, snapshot read, update, delete or truncate. */
  readonly op: 'c' | 'r' | 'u' | 'd' | 't'
  /** The row before an update or a delete. By default PostgreSQL gives no more than the key of a deleted row. */
  readonly before: Partial<Row> | null
  /** The row after the change, without its `unavailable` columns. Null for a delete. */
  readonly after: Row | null
  /** The large columns that did not change, and whose values PostgreSQL therefore did not send. */
  readonly unavailable: readonly string[]
  /** Where and when the change was made, such as `table`, `lsn` and `ts_ms`. A flattened event has none. */
  readonly source?: Readonly<Record<string, unknown>> | null
  readonly transaction?: Readonly<Record<string, unknown>> | null
  /** When the connector read the change. */
  readonly ts_ms?: number | null
  readonly ts_us?: number | null
  readonly ts_ns?: number | bigint | null
  /** The event had no schema, so its values are as the connector wrote them. */
  readonly schemaless?: true
}

export interface ChangeReading {
  readonly isUnavailable: IsUnavailable
  /** JSON columns stay text. */
  readonly keepsJsonText?: boolean | undefined
  /** The value is a row that `ExtractNewRecordState` has flattened, whatever its schema says. */
  readonly flattened?: boolean | undefined
}

/** Whether `readChange` made this value, or one that it is a copy of. */
export const isChangeEvent = (value: unknown): value is ChangeEvent =>
  hasFields(value) && typeof value.op === 'string' && Array.isArray(value.unavailable)

/** Whether PostgreSQL may have left values out of this event. Under REPLICA IDENTITY FULL it sends the row before. */
export const mayLackValues = ({ op, before, source }: ChangeEvent, changesKey: boolean): boolean =>
  ((op === 'u' && !before) || changesKey) && (source?.connector ?? 'postgresql') === 'postgresql'

function readRow(row: unknown, type: EventType | undefined, reading: Reading): Fields | null {
  if (row === null || row === undefined) return null
  if (!hasFields(row)) throw badValue(reading.root, 'an object', row)
  return type ? type.row.decode(row, reading) : withoutUnavailable(row, reading)
}

/** Reads an envelope, or a flattened row, which it gives as an update or as the delete that it is marked as. */
export function readChange(value: unknown, type: EventType | undefined, reading: ChangeReading): ChangeEvent {
  const { isUnavailable, keepsJsonText, flattened = type?.isDebezium && !type.isEnvelope } = reading
  if (!hasFields(value) || (!flattened && typeof value.op !== 'string'))
    throw badValue('value', 'a change event of Debezium, with an op', value)
  const unavailable: string[] = []
  const read = (row: unknown, root: string, isAfter: boolean) =>
    readRow(row, type, { root, keepsJsonText, isUnavailable, unavailable: isAfter ? unavailable : undefined })
  const event: Fields = flattened
    ? String(value.__deleted) === 'true'
      ? { before: read(value, 'value', false), after: null, op: 'd' }
      : { before: null, after: read(value, 'value', true), op: 'u' }
    : { ...value, before: read(value.before, 'value.before', false), after: read(value.after, 'value.after', true) }
  event.unavailable = unavailable
  if (!type) event.schemaless = true
  return event as unknown as ChangeEvent
}

/** Exact values for those of one schema. */
export interface TypedByDebezium {
  /** The schema of what `decode` gives. */
  readonly schema: SourceSchema
  decode(value: unknown): unknown
}

const isUnavailable = placeholderTest('The placeholder')
const typed = new WeakMap<EventType, TypedByDebezium>()

/** A flattened row has no place to name its unavailable columns, so they keep Debezium's placeholder. */
function decodeFlat({ row }: EventType, value: unknown): Fields {
  if (!hasFields(value)) throw badValue('value', 'an object', value)
  const unavailable: string[] = []
  const decoded = row.decode(value, { root: 'value', isUnavailable, unavailable })
  if (unavailable.length === 0) return decoded
  const entries = row.fields.map((field) => {
    const keepsJsonText = unavailable.includes(field.name)
    return [field.name, keepsJsonText ? field.decode(value[field.name] ?? null, 'value', true) : decoded[field.name]]
  })
  return Object.fromEntries(entries)
}

/** Types the values of a Connect or Avro schema, if that is Debezium's. An envelope becomes a `ChangeEvent`. */
export function typedByDebezium(schema: SourceSchema): TypedByDebezium | undefined {
  const type = eventTypeOf(schema)
  if (!type?.isDebezium || type.isDecoded) return undefined
  if (!typed.has(type)) {
    typed.set(type, {
      schema: type.isEnvelope ? type.event : type.flat,
      decode(value) {
        if (value === null) return null
        return type.isEnvelope ? readChange(value, type, { isUnavailable }) : decodeFlat(type, value)
      },
    })
  }
  return typed.get(type)
}
