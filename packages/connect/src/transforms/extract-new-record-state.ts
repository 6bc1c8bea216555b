// Debezium's ExtractNewRecordState, which replaces a change event by the row that it holds.
import { MillraceError, show } from '@millrace/core'
import { fieldOf, hasFields, setField } from '@millrace/formats'
import type { Settings } from '../config/settings.ts'
import { isBareEnvelope, isEnvelope } from '../data/debezium.ts'
import type { ConnectRecord } from '../data/record.ts'
import { type Data, type Field, NO_DATA, perSchema, type Schema, struct, unnamed } from '../data/schema.ts'
import { type EnvelopeField, readEnvelopeFields } from './envelope-field.ts'
import { type Fields, fieldNamed, fillsNulls, type SinkTraits, type Transform } from './transform.ts'

const MODE = 'delete.tombstone.handling.mode'
const TRUNCATED =
  "the source's table was truncated, which has no order with the changes in other partitions. Empty the mirror's table yourself, and have Debezium take a new snapshot of it. To pass over truncates, set truncate.enabled=false."
const DELETED: Field = { type: 'string', optional: true, field: '__deleted' }

interface Deletes {
  /** What becomes of a delete event: nothing, a null value, or the old row with a mark. */
  readonly event: 'drop' | 'null' | 'rewrite'
  /** The tombstone that follows it is passed on. */
  readonly keepsTombstone: boolean
}

const MODES = {
  drop: { event: 'drop', keepsTombstone: false },
  tombstone: { event: 'null', keepsTombstone: false },
  'delete-to-tombstone': { event: 'null', keepsTombstone: false },
  rewrite: { event: 'rewrite', keepsTombstone: false },
  'rewrite-with-tombstone': { event: 'rewrite', keepsTombstone: true },
} as const satisfies Record<string, Deletes>

/** Debezium 2 has two keys for this and drops deletes by default. Debezium 3.3 has one, and passes them on as nulls. */
function readDeletes(settings: Settings, sink: SinkTraits): Deletes {
  const older = settings.choice('delete.handling.mode', ['drop', 'none', 'rewrite'], 'drop')
  const keepsTombstone = !settings.flag('drop.tombstones', true)
  if (settings.text(MODE)) return MODES[settings.choice(MODE, Object.keys(MODES) as (keyof typeof MODES)[])]
  if (settings.text('delete.handling.mode') ?? settings.text('drop.tombstones')) {
    // A tombstone has no place in the source's log, so the event before it is what a table should delete by.
    const deletesByEvent = older === 'none' || (older === 'drop' && keepsTombstone && sink.deletesRows)
    return { event: deletesByEvent ? 'null' : older, keepsTombstone }
  }
  return MODES.tombstone
}

export interface Unwrapping {
  readonly deletes: Deletes
  readonly fields: readonly EnvelopeField[]
  /** Envelopes with no schema are unwrapped too, which Debezium does not do. */
  readonly takesBare: boolean
  /** A truncate is a bad record. Otherwise it is dropped, as by Debezium. */
  readonly refusesTruncates: boolean
}

/** Gives the record with its row in place of its envelope. */
export function unwrapper({ deletes, fields, takesBare, refusesTruncates }: Unwrapping): Transform {
  const marks = deletes.event === 'rewrite'
  const rowSchemaOf = perSchema((envelope): Schema => {
    const row = unnamed(fieldNamed(envelope, 'after'))
    const added = fields.flatMap(({ name, schemaIn }) => {
      const schema = schemaIn(envelope)
      return schema ? [{ ...schema, field: name }] : []
    })
    return struct([...(row.fields ?? []), ...(marks ? [DELETED] : []), ...added], row)
  })

  function rowOf({ schema, value }: Data, image: Fields, deleted: boolean): Data {
    const row = { ...image }
    if (marks) row[DELETED.field] = String(deleted)
    for (const { name, schemaIn, valueIn } of fields) {
      if (!schema || schemaIn(schema)) setField(row, name, valueIn(value as Fields))
    }
    return { schema: schema && rowSchemaOf(schema), value: row }
  }

  return (record) => {
    const envelope = record.value
    if (envelope.value === null) return deletes.keepsTombstone ? record : null
    if (!isEnvelope(envelope) && !(takesBare && isBareEnvelope(envelope))) return record
    const { before, after, op } = envelope.value as Fields
    if (op === 't' && refusesTruncates) throw new MillraceError('MR_VALUE', TRUNCATED)
    if (hasFields(after)) return { ...record, envelope, value: rowOf(envelope, after, false) }
    if (deletes.event === 'drop' || (!hasFields(before) && op !== 'd')) return null
    return { ...record, envelope, value: marks && hasFields(before) ? rowOf(envelope, before, true) : NO_DATA }
  }
}

function withHeaders(record: ConnectRecord, added: readonly EnvelopeField[]): ConnectRecord {
  const source = record.envelope
  const headers = added.flatMap(({ name, field, schemaIn, valueIn }) => {
    if (!source) return field === 'op' ? [[name, Buffer.from('d')] as const] : []
    if (source.schema && !schemaIn(source.schema)) return []
    const value = valueIn(source.value as Fields)
    return [[name, value === null ? null : Buffer.from(String(value))] as const]
  })
  return { ...record, headers: [...record.headers, ...headers] }
}

function routed(record: ConnectRecord, field: string): ConnectRecord {
  const { before, after } = record.envelope!.value as Fields
  const topic = fieldOf((after ?? before ?? {}) as Fields, field)
  if (typeof topic === 'string' || topic === null) return topic?.trim() ? { ...record, topic } : record
  throw new MillraceError('MR_VALUE', `the row has no text in the field ${show(field)} to route by.`)
}

export function extractNewRecordState(settings: Settings, sink: SinkTraits): Transform {
  fillsNulls(settings)
  const routeBy = settings.text('route.by.field')
  const headers = readEnvelopeFields(settings, 'add.headers')
  const fields = readEnvelopeFields(settings, 'add.fields')
  settings.refuse('add.source.fields', 'Debezium has replaced it by add.fields.')
  settings.refuse('operation.header', 'Debezium has replaced it by add.headers=op.', 'false')
  settings.refuse('drop.fields.header.name', 'Leave fields out with ReplaceField.')
  settings.ignore(['drop.fields.from.key', 'drop.fields.keep.schema.compatible'])
  const unwrap = unwrapper({
    deletes: readDeletes(settings, sink),
    fields,
    takesBare: sink.isTable,
    refusesTruncates: sink.mindsTruncates,
  })

  return (given) => {
    let record = unwrap(given)
    if (!record || (record === given && given.value.value !== null)) return record
    if (headers.length > 0) record = withHeaders(record, headers)
    return routeBy && record.envelope ? routed(record, routeBy) : record
  }
}
