import type { SourceSchema } from '@millrace/core'
import { badValue, formatPath, keyId, type Payload, type SinkRecord, type SinkTask, show } from '@millrace/core'
import {
  type ChangeEvent,
  type Column,
  declaredColumns,
  type EventType,
  eventTypeOf,
  fieldOf,
  hasFields,
  isChangeEvent,
  mayLackValues,
  printJsonColumn,
  readChange,
  type SourceField,
  sourcePositionOf,
  unwrapped,
} from '@millrace/formats'
import { formatTableName } from '../../database/table-name.ts'
import type { SinkSettings } from '../options.ts'
import type { Fields } from '../parts.ts'
import { valueFree } from '../refusal.ts'
import type { Field } from '../row.ts'
import { loneKeyColumn, missingKey, RowKeys } from '../row-keys.ts'
import { type Describe, type Shapes, type Traits, tableOf } from '../shapes.ts'
import { decodeKey, type EventKey, headerOf, newKeyIn, readKey, sourceFieldOf } from './event-keys.ts'
import type { Facts } from './facts.ts'
import type { MirrorSettings } from './options.ts'

/** A record, read as a change. */
interface Reading {
  /** Null for a tombstone. */
  readonly event: ChangeEvent | null
  readonly schema: SourceSchema | undefined
  readonly type: EventType | undefined
  readonly key: EventKey | undefined
  /** `debezium()` has decoded it, so its JSON columns are no longer text. */
  readonly wasDecoded: boolean
  /** The record is a row, which does not say whether it is new or changed. */
  readonly isFlat: boolean
  /** Debezium's own envelope, if the record or the option `envelope` has it. */
  readonly envelope: ChangeEvent | undefined
}

interface ChangeTraits extends Traits {
  readonly ofKey: EventType | undefined
  readonly ofValue: SourceSchema | undefined
  readonly lacks: readonly string[]
  readonly keyless: boolean
  readonly untyped: boolean
  readonly connector: string | undefined
}

const NO_FIELDS: Fields = {}

function withJsonText(value: unknown, { meaning, schema, name }: SourceField): unknown {
  const print = (item: unknown) => (item === null ? null : printJsonColumn(item, formatPath('value.after', [name])))
  if (meaning === 'data.Json') return print(value)
  return schema.items?.name === 'io.debezium.data.Json' && Array.isArray(value) ? value.map(print) : value
}

/** Debezium 3 puts headers of its own on every event, and a transform that flattens it keeps them. */
const isRowOfDebezium = ({ headers, value }: SinkRecord) =>
  headers.some(([name]) => name.startsWith('__debezium.')) && !(hasFields(value) && 'op' in value && 'source' in value)

/** The columns of the row in a schema of the user's own, such as zod's. */
function ownColumns(schema: SourceSchema | undefined): readonly Column[] {
  const columns = schema ? declaredColumns(schema).columns : []
  const after = columns.find(({ name }) => name === 'after')?.type
  return after?.kind === 'record' ? after.fields : []
}

/** Turns one task's change events into the rows that wait in its window, each with the facts of its event. */
export class ChangeEncoder {
  /** Some record has been a change event. */
  hasEncoded = false
  readonly #keys: RowKeys
  #last: readonly [SinkRecord, Reading | undefined] | undefined
  #deletedKey: string | undefined
  #place = -1
  #ordinal = 0

  constructor(
    private readonly settings: SinkSettings,
    private readonly mirror: MirrorSettings,
    private readonly task: Pick<SinkTask, 'schemaOf' | 'placeOf' | 'logger' | 'sink'>,
    private readonly shapes: Shapes,
  ) {
    this.#keys = new RowKeys(settings, task)
  }

  skips(record: SinkRecord): boolean {
    const { settings } = this
    const { offset } = this.task.placeOf(record)
    this.#ordinal = offset === this.#place ? this.#ordinal + 1 : 0
    this.#place = offset
    const deletedKey = this.#deletedKey
    this.#deletedKey = undefined
    const reading = this.#read(record)
    if (!reading) return false
    const { event, envelope, key } = reading
    if (!event || event.op === 'd') {
      if (!settings.deleteEnabled) return true
      // The tombstone after a delete event says nothing more, and has no position by which to judge it.
      if (envelope) this.#deletedKey = keyId(key?.fields ?? null)
      else if (!event && (!key || deletedKey === keyId(key.fields))) return true
    }
    return false
  }

  /** Undefined for a record that is no change event, where not every record need be one. */
  encode(record: SinkRecord): Payload | undefined {
    const { settings } = this
    const reading = this.#read(record)
    if (!reading) return undefined
    const { event, type, key, wasDecoded } = reading
    if (event && !['c', 'r', 'u', 'd'].includes(event.op)) throw this.#otherOp(record, event)
    const fault = this.#keylessFault(record, reading)
    // One table with no key must not stop the mirror of the others.
    if (fault) throw Object.assign(valueFree(fault), { setAside: true })
    const deletes = !event || event.op === 'd'
    const row = (deletes ? (event?.before ?? NO_FIELDS) : event.after) as Fields
    if (!hasFields(row)) throw badValue('value.after', 'an object', row)
    const keyless = this.#isKeyless(reading)
    const fromKey = settings.pkMode === 'record_key' || (!event && settings.pkFields.length > 0)
    if (fromKey && !key && !keyless) throw missingKey(settings)
    const keyFields = !key || !fromKey ? row : key.type?.isDecoded ? key.fields : decodeKey(key.fields, key.type, type)
    const keyNames = keyless ? [] : this.#keys.namesIn(keyFields)
    const values = this.#keys.valuesOf(record, keyNames, keyFields)
    const names = keyNames.slice()
    const isWanted = (name: string) => !keyNames.includes(name) && (!settings.fields || settings.fields.has(name))
    const valueIn = (fields: Fields, name: string) => {
      const [value = null, field] = [fieldOf(fields, name), wasDecoded ? type?.row.named.get(name) : undefined]
      return field ? withJsonText(value, field) : value
    }
    for (const name in deletes && !keyless ? NO_FIELDS : row) {
      if (row[name] === undefined || !isWanted(name)) continue
      names.push(name)
      values.push(valueIn(row, name))
    }
    const facts = this.#factsOf(record, reading)
    const newKey = deletes && !keyless ? newKeyIn(record.headers) : undefined
    if (newKey) {
      const moved = { ...keyFields, ...decodeKey(newKey, key?.type, type) }
      facts.newKey = keyNames.map((name) => fieldOf(moved, name) ?? null)
    }
    if (keyless && event?.op === 'u' && event.before)
      facts.before = names.map((name) => valueIn(event.before as Fields, name))
    if (keyless && typeof event?.source?.row === 'number') facts.row = event.source.row
    values.push(facts)
    const lacks = deletes ? [] : event.unavailable.filter(isWanted)
    const connector =
      (reading.envelope?.source?.connector as string | undefined) ??
      headerOf(record.headers, '__debezium.context.connectorName')
    const untyped = !type && (event?.schemaless ?? !wasDecoded)
    const traits = {
      table: tableOf(settings, record),
      deletes,
      names,
      keyCount: keyNames.length,
      ofKey: key?.type,
      ofValue: reading.schema,
      variant: `${connector} ${keyless} ${untyped} ${lacks.join('\n')}`,
      lacks,
      keyless,
      untyped,
      connector,
    }
    this.hasEncoded = true
    return this.shapes.encode(values, traits, this.#describe)
  }

  /** `skips` and then `encode` ask about the same record. */
  #read(record: SinkRecord): Reading | undefined {
    if (this.#last?.[0] !== record) this.#last = [record, this.#readAfresh(record)]
    return this.#last[1]
  }

  #readAfresh(record: SinkRecord): Reading | undefined {
    const { settings, mirror, task } = this
    const given = record.value === null ? undefined : (settings.schema(record) ?? task.schemaOf(record))
    const [value, schema] = mirror.always ? unwrapped(record.value, given) : [record.value, given]
    const type = eventTypeOf(schema)
    const unflattened = (mirror.envelope?.(record) ?? undefined) as ChangeEvent | undefined
    const isRow =
      unflattened !== undefined || (type?.isDebezium ? !type.isEnvelope : !mirror.always && isRowOfDebezium(record))
    if (!mirror.always && value !== null && !isRow) return undefined
    const keySchema = record.key === null ? undefined : (settings.keySchema(record) ?? task.schemaOf(record, 'key'))
    const key = readKey(record.key, keySchema, loneKeyColumn(settings))
    if (!mirror.always && !isRow && !this.hasEncoded && !key?.type?.isDebezium) return undefined
    const wasDecoded = isChangeEvent(value) || type?.isDecoded === true
    const isFlat = mirror.flattened === true || (isRow && !isChangeEvent(value))
    let event: ChangeEvent | null = null
    if (isChangeEvent(value)) event = value
    else if (value !== null && wasDecoded) event = { op: 'u', before: null, after: value as Fields, unavailable: [] }
    else if (value !== null)
      event = readChange(value, type, { isUnavailable: mirror.isUnavailable, keepsJsonText: true, flattened: isFlat })
    // Connect's sinks write a row that is only marked as deleted, and so does a mirror that deletes nothing.
    if (isFlat && event?.op === 'd' && (mirror.flattened || !settings.deleteEnabled))
      event = { ...event, op: 'u', before: null, after: event.before }
    const envelope = unflattened ?? (isFlat ? undefined : (event ?? undefined))
    return { event, schema, type, key, wasDecoded, isFlat, envelope }
  }

  #isKeyless({ key, event, envelope }: Reading): boolean {
    return this.settings.pkMode === 'record_key' && !key && (event !== null || envelope !== undefined)
  }

  /** Why the events of a table with no key do not say what to do. */
  #keylessFault(record: SinkRecord, reading: Reading): string | undefined {
    const { envelope, isFlat } = reading
    if (!this.#isKeyless(reading)) return undefined
    if (envelope && (!['u', 'd'].includes(envelope.op) || (envelope.before && !isFlat))) return undefined
    const table = show(formatTableName(tableOf(this.settings, record)))
    const [lack, advice] = isFlat
      ? ['a flattened event does not say which row it changes', 'leave its events unflattened']
      : ['its updates and deletes do not carry the old row', 'set REPLICA IDENTITY FULL on it']
    return `The events for the table ${table} have no key, and ${lack}. Give the source's table a primary key, name its key in the connector's message.key.columns, or ${advice}.`
  }

  #otherOp(record: SinkRecord, { op }: ChangeEvent): Error {
    if (op !== 't') return valueFree(`The change event has the op ${show(op)}, and only c, r, u and d are applied.`)
    const table = show(formatTableName(tableOf(this.settings, record)))
    const reason = `The change event truncates its table, and has no order with the rows of the other partitions.`
    return valueFree(`${reason} Empty the table ${table} yourself, and have Debezium take a new snapshot of it.`)
  }

  #factsOf({ headers, origin }: SinkRecord, { event, envelope }: Reading): { -readonly [F in keyof Facts]: Facts[F] } {
    const replayedFrom = headerOf(headers, 'millrace.replay.offset')
    const arrives = event !== null && headerOf(headers, '__debezium.oldkey') !== undefined
    const all = {
      ...(envelope && sourcePositionOf(envelope)),
      offset: Number(replayedFrom ?? origin.offset),
      place: this.#place,
      ordinal: this.#ordinal || undefined,
      replayed: replayedFrom !== undefined || undefined,
      tombstone: (!event && !envelope) || undefined,
      arrives: arrives || undefined,
      mayLack: (event !== null && mayLackValues(envelope ?? event, arrives)) || undefined,
    }
    const facts: Fields = {}
    for (const [name, value] of Object.entries(all)) if (value !== undefined) facts[name] = value
    return facts as unknown as Facts
  }

  readonly #describe: Describe<ChangeTraits> = (traits) => {
    const { names, keyCount, ofKey, ofValue, lacks, keyless, untyped, connector } = traits
    const { fields: wanted, pkMode } = this.settings
    const type = eventTypeOf(ofValue)
    const ofRow = type ? declaredColumns(type.flat).columns : ownColumns(ofValue)
    const columns = new Map(
      [...(ofKey ? declaredColumns(ofKey.flat).columns : []), ...ofRow].map((it) => [it.name, it]),
    )
    const keys = this.#keys.describe(names.slice(0, keyCount), columns)
    const others = names
      .slice(keyCount)
      .map((name) => ({ name, where: formatPath('value', [name]), fromKey: false, declared: columns.get(name) }))
    const fields = [...keys, ...others].map((field): Field => {
      const source = sourceFieldOf(field.name, type, field.fromKey ? ofKey : undefined)
      return { ...field, source, untyped: !source && (field.fromKey ? pkMode !== 'kafka' : untyped) }
    })
    return {
      fields,
      declared: ofRow.filter(({ name }) => !wanted || wanted.has(name) || names.includes(name)),
      absent: [],
      change: {
        type,
        lacks,
        keyless,
        connector,
        needsSchema: untyped && ofRow.length === 0 && !this.mirror.schemaless,
      },
    }
  }
}
