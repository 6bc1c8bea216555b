// Change events as Debezium's PostgreSQL connector writes them, for orders of arrival that a recording cannot give.
import { Decimal } from '@millrace/core'
import { unscaledToBytes } from '@millrace/formats'

export const UNAVAILABLE = '__debezium_unavailable_value'

export const INT = { type: 'int32' }
export const TEXT = { type: 'string' }
export const decimal = (precision: number, scale: number) => ({
  type: 'bytes',
  name: 'org.apache.kafka.connect.data.Decimal',
  parameters: { scale: String(scale), 'connect.decimal.precision': String(precision) },
})
export const base64Of = (digits: string) => unscaledToBytes(new Decimal(digits).unscaled).toString('base64')
export const header = (name: string, value: unknown) => [name, Buffer.from(JSON.stringify(value))] as const

/** Makes the events of a table with these columns. Its key is `id`, if it has that. `lsn` also gives the times. */
export function sourceTable(columns: Record<string, object>) {
  const fields = Object.entries(columns).map(([field, type]) => ({ field, optional: field !== 'id', ...type }))
  const row = { type: 'struct', optional: true, name: 'shop.public.t.Value', fields }
  const schema = {
    type: 'struct',
    fields: [
      { ...row, field: 'before' },
      { ...row, field: 'after' },
      { ...TEXT, field: 'op' },
    ],
  }
  const nulls = Object.fromEntries(fields.map(({ field }) => [field, null]))
  const keyOf = ({ id }) =>
    'id' in columns ? JSON.stringify({ schema: { type: 'struct', fields: [fields[0]] }, payload: { id } }) : null
  const event = (op: string, lsn: number, before, after, more = {}) => ({
    key: keyOf(after ?? before ?? {}),
    value: {
      schema,
      payload: {
        op,
        before: before && { ...nulls, ...before },
        after: after && { ...nulls, ...after },
        source: { connector: 'postgresql', lsn, ts_ms: lsn },
        ts_us: lsn * 1000 + 1,
        ...more,
      },
    },
  })
  return {
    event,
    create: (lsn: number, after, more?) => event('c', lsn, null, after, more),
    update: (lsn: number, after, before = null) => event('u', lsn, before, after),
    remove: (lsn: number, before) => event('d', lsn, before, null),
    tombstone: (id) => ({ key: keyOf({ id }), value: null }),
    flat: (after) => ({ key: keyOf(after), value: { schema: row, payload: { ...nulls, ...after } } }),
    /** The delete and the create of a key change. */
    move: (lsn: number, from, after) => [
      { ...event('d', lsn, { id: from }, null), headers: [header('__debezium.newkey', { id: after.id })] },
      {
        ...event('c', lsn, null, after, { ts_us: lsn * 1000 + 2 }),
        headers: [header('__debezium.oldkey', { id: from })],
      },
    ],
  }
}
