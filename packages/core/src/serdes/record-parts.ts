// Applies a serde to the key or the value of a record, together with the record's headers.
import type { LogRecord } from '../ports/log-record.ts'
import type { Serde, SerdeContext } from '../ports/serde.ts'
import type { Headers } from '../record.ts'
import { bytes } from './bytes.ts'

/** The headers in which Confluent's serializers can name the schema of a key or a value. */
export const SCHEMA_ID_HEADERS = { key: '__key_schema_id', value: '__value_schema_id' } as const

/** Has the serde fetch what it needs to decode `context.part` of these records. */
export async function loadParts(serde: Serde<unknown>, records: readonly LogRecord[], context: SerdeContext) {
  if (!serde.load) return
  const { part } = context
  const present = records.filter((record) => (part === 'key' ? record.keyStart : record.valueStart) >= 0)
  await serde.load(
    present.map((record) => record[part]!),
    { ...context, headersOfEach: present.map((record) => record.headers) },
  )
}

/** Gives what decodes `context.part` of a record. A null key or value stays null. */
export function partReader(serde: Serde<unknown>, context: SerdeContext): (record: LogRecord) => unknown {
  const { topic, part } = context
  const isKey = part === 'key'
  return (record) => {
    const start = isKey ? record.keyStart : record.valueStart
    if (start < 0) return null
    const end = isKey ? record.keyEnd : record.valueEnd
    const { headers } = record
    const own = headers.length === 0 ? context : { topic, part, headers }
    if (serde.decodeRange) return serde.decodeRange(record.bytes, start, end, own) ?? null
    return serde.decode(record.bytes.subarray(start, end), own) ?? null
  }
}

/**
 * A record's headers once `serde` has encoded its key or value. A schema id among them describes the bytes that
 * were read, and readers trust it over the payload, so it stays only where `bytes()` passes those on.
 */
export function headersToWrite(
  headers: Headers,
  serde: Pick<Serde<never>, 'open' | 'headersFor'>,
  value: unknown,
  context: SerdeContext,
): Headers {
  if (headers.length === 0 && !serde.headersFor) return headers
  const isStale = ([name]: Headers[number]) => name === SCHEMA_ID_HEADERS[context.part]
  const kept =
    serde !== (bytes() as object) && headers.some(isStale) ? headers.filter((header) => !isStale(header)) : headers
  const added = value === null || value === undefined ? undefined : serde.headersFor?.(value as never, context)
  if (!added?.length) return kept
  return kept.length === 0 ? added : [...kept, ...added]
}
