// With DATABASE_URL set, this writes the tables customers_mirror and millrace_offsets there, and leaves them.
import { basename, join } from 'node:path'
import { topic, topology } from 'millrace'
import { jdbcSource } from 'millrace/jdbc'
import { withSampleLog } from '../sample-run.ts'
import { mirror } from './pipeline.ts'

// Kafka Connect's JsonConverter sends this schema with every event. It gives the types of the mirror's columns.
const text = (field: string) => ({ field, type: 'string', optional: true })
const columns = [{ field: 'id', type: 'int32' }, text('name'), text('plan'), text('notes')]
const row = (field: string) => ({ field, type: 'struct', optional: true, fields: columns })
const schema = { type: 'struct', fields: [row('before'), row('after'), text('op')] }

const change = (op: string, id: number, after?: object) => ({
  key: JSON.stringify({ id }),
  value: { schema, payload: { op, before: op === 'd' ? { id } : null, after: after ? { id, ...after } : null } },
})

const changes = [
  change('r', 1, { name: 'Alder Mill', plan: 'free', notes: 'A long text.' }),
  change('c', 2, { name: 'Birch Forge', plan: 'free', notes: null }),
  change('c', 3, { name: 'Cedar Press', plan: 'team', notes: null }),
  // PostgreSQL leaves a large column out of its log when it has not changed.
  change('u', 1, { name: 'Alder Mill', plan: 'team', notes: '__debezium_unavailable_value' }),
  change('d', 2),
  { key: '{"id":2}', value: null },
]

await withSampleLog({ 'shop.public.customers': changes }, async (log) => {
  const url = process.env.DATABASE_URL ?? `jdbc:sqlite:${join(log.folder, 'mirror.db')}`
  // Each run has a new log, so its positions must not meet those of the last run.
  await log.run(mirror(url, basename(log.folder)))

  const reader = topology('show')
  reader
    .stream(jdbcSource(url, { table: 'customers_mirror', incrementing: 'id', appendOnly: true }))
    .to(topic('mirrored'))
  await log.run(reader)
  console.table((await log.read('mirrored')).map(({ value }) => value))
})
