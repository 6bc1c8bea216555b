// Configs of sinks downstream of Debezium, on the events that a real connector published.
import { join } from 'node:path'
import { CalendarDate, Decimal, Instant } from '@millrace/core'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { postgresSource } from '../../../test/cdc/postgres-source.ts'
import { eventsOf, readRecording } from '../../../test/cdc/recording.ts'
import { rowsOf } from '../../../test/cdc/source.ts'
import { readAvro, readParquet } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { startPostgres } from '../../../test/servers/postgres.ts'
import { DEBEZIUM_SINK, enveloped, JDBC, S3, TRANSFORMS, UNWRAP, workbench } from './workbench.ts'

const recording = readRecording('postgresql')
const TOLERANT = {
  'errors.tolerance': 'all',
  'errors.deadletterqueue.topic.name': 'dead',
  'errors.deadletterqueue.context.headers.enable': 'true',
}
const CONFLUENT = {
  'connector.class': 'JdbcSinkConnector',
  'pk.mode': 'record_key',
  'auto.create': 'true',
  'auto.evolve': 'true',
  'transforms.name.type': `${TRANSFORMS}.RegexRouter`,
  'transforms.name.regex': '.*\\.(.*)',
  'transforms.name.replacement': '$1',
}
const MIRRORS = {
  "Confluent's sink behind ExtractNewRecordState": {
    ...CONFLUENT,
    ...UNWRAP,
    transforms: 'unwrap,name',
    'transforms.unwrap.drop.tombstones': 'false',
  },
  "Debezium's sink": {
    'connector.class': DEBEZIUM_SINK,
    'primary.key.mode': 'record_key',
    'schema.evolution': 'basic',
    'quote.identifiers': 'true',
    'collection.name.format': `\${source.table}`,
  },
}
const MIRROR = { name: 'mirror', 'topics.regex': '.*\\.public\\..*', 'insert.mode': 'upsert', 'delete.enabled': 'true' }

const only = (tables, names) => Object.fromEntries(names.map((name) => [name, tables[name]]))
const messagesIn = async (bench) =>
  (await bench.read('dead')).map(({ headers }) => headers['__connect.errors.exception.message'])

async function withEvents(prefix, tables) {
  const bench = workbench()
  for (const table of tables) {
    const events = eventsOf(recording, prefix, table)
    const records = events.map((event) => ({ ...event, value: event.value && Buffer.from(event.value) }))
    await bench.send(events[0]!.topic, records, 3)
  }
  return bench
}

describeWith(['postgres', 'readers'], 'Connect configs', () => {
  let postgres

  beforeAll(async () => {
    postgres = await startPostgres()
  })
  afterAll(() => postgres?.stop())

  async function expectMirror(prefix, tables, config, { dumped = false } = {}) {
    const bench = await withEvents(prefix, tables)
    const url = await postgres.createDatabase()
    for (const sql of dumped ? postgresSource.schema : []) await postgres.query(sql, url)
    await bench.drain({ ...MIRROR, ...config, 'connection.url': url })
    expect(await rowsOf(postgresSource, postgres, url, only(recording.tables, tables))).toEqual(
      only(recording.rows, tables),
    )
  }
  const KEYED = Object.keys(recording.tables).filter((name) => !['audit', 'samples'].includes(name))

  it.each(Object.entries(MIRRORS))('mirror every type, large values and schema changes through %s', (_, config) =>
    expectMirror('stock', KEYED, config),
  )

  it('mirror rows that the source connector has flattened, into tables from a dump', () =>
    expectMirror('flat', KEYED, { ...CONFLUENT, transforms: 'name' }, { dumped: true }))

  it('mirror events with no schema by the types of the table', () =>
    expectMirror(
      'bare',
      ['every_type'],
      { ...MIRRORS["Debezium's sink"], 'millrace.debezium.time.precision.mode': 'adaptive' },
      { dumped: true },
    ))

  it('keep every change in a table with no key, under insert.mode=insert', async () => {
    const bench = await withEvents('stock', ['orders'])
    const rewrite = {
      'transforms.unwrap.delete.tombstone.handling.mode': 'rewrite',
      'transforms.unwrap.add.fields': 'op',
    }
    await bench.drain({ ...JDBC, ...UNWRAP, ...rewrite, topics: 'stock.public.orders', 'table.name.format': 'history' })
    const ops = eventsOf(recording, 'stock', 'orders').flatMap(({ value }) =>
      value ? JSON.parse(value).payload.op : [],
    )
    expect(bench.sql('select __op from history order by 1').map(({ __op }) => __op)).toEqual(ops.sort())
  })

  it('do not drop a delete unless they say so', async () => {
    const bench = await withEvents('stock', ['orders'])
    const config = { ...JDBC, ...UNWRAP, topics: 'stock.public.orders', 'table.name.format': 'history' }
    await expect(bench.drain(config)).rejects.toThrow(/Set delete\.enabled/)
    await bench.drain({ ...config, 'transforms.unwrap.delete.tombstone.handling.mode': 'drop' })
    const rows = eventsOf(recording, 'stock', 'orders').filter(({ value }) => value && JSON.parse(value).payload.after)
    expect(bench.sql('select count(*) as n from history')).toEqual([{ n: rows.length }])
  })

  it.each(Object.entries(MIRRORS))('do not pass over a truncate in silence, through %s', async (_, config) => {
    const bench = workbench()
    const { schema, payload } = JSON.parse(eventsOf(recording, 'stock', 'orders').find(({ value }) => value)!.value!)
    const value = { schema, payload: { ...payload, op: 't', before: null, after: null } }
    await bench.send('stock.public.orders', [{ value }])
    await expect(bench.drain({ ...MIRROR, ...config })).rejects.toThrow(/was truncated.*truncate\.enabled=false/)
    await bench.drain({ ...MIRROR, ...config, 'truncate.enabled': 'false' })
    expect(await bench.offsets('connect-mirror')).toEqual([1])
  })

  it.each([
    ['events', 'parquet.ParquetFormat', {}, readParquet],
    ['rows', 'parquet.ParquetFormat', UNWRAP, readParquet],
    ['rows', 'avro.AvroFormat', UNWRAP, readAvro],
  ])('archive %s with their exact types, as %s', async (_, format, keys, read) => {
    const bench = workbench()
    const event = eventsOf(recording, 'stock', 'every_type').findLast(({ key }) => JSON.parse(key!).payload.id === 1)!
    await bench.send('orders', [{ value: Buffer.from(event.value!) }])
    await bench.drain({ ...S3, ...keys, 'format.class': `io.confluent.connect.s3.format.${format}` })
    const [row] = await read(join(bench.bucket, bench.keys()[0]!))
    expect(row.after ?? row).toMatchObject({
      big: 9007199254740993n,
      price: Decimal.from('-39.99'),
      day: new CalendarDate('2027-01-05'),
      zoned: new Instant('2026-03-28T23:30:00.654321Z'),
      bits: '0000001010',
    })
  })

  it("archive Connect's own types on request", async () => {
    const bench = await withEvents('stock', ['every_type'])
    await bench.drain({
      ...S3,
      ...UNWRAP,
      topics: 'stock.public.every_type',
      'format.class': 'io.confluent.connect.s3.format.parquet.ParquetFormat',
      'behavior.on.null.values': 'ignore',
      'millrace.debezium.types': 'false',
    })
    const rows = (await Promise.all(bench.keys().map((key) => readParquet(join(bench.bucket, key))))).flat()
    expect(rows.findLast(({ id }) => id === 1)).toMatchObject({ day: 20823, zoned: '2026-03-28T23:30:00.654321Z' })
  })

  it('give a column what it takes under Connect, and name their own keys for the rest', async () => {
    const bench = workbench()
    const url = await postgres.createDatabase()
    await postgres.query(
      'CREATE TABLE orders (id int, txt varchar(20), n int, d date, doc jsonb, at timestamp(0))',
      url,
    )
    const time = { type: 'int64', name: 'org.apache.kafka.connect.data.Timestamp' }
    const fields = [
      ['txt', 'int64', 42],
      ['txt', 'boolean', true],
      ['n', 'string', '42'],
      ['d', time, Date.parse('2023-11-14T00:00:00Z')],
      ['doc', 'string', '{"a": [1]}'],
      ['at', time, Date.parse('2023-11-14T10:00:00.623Z')],
      ['extra', 'string', 'x'],
    ]
    const records = fields.map(([name, type, value], id) => ({
      value: enveloped({ id: 'int32', [name]: type }, { id, [name]: value }),
    }))
    await bench.send('orders', records)
    const config = { ...JDBC, ...TOLERANT, 'connection.url': url }
    await bench.drain(config)
    expect(await messagesIn(bench)).toEqual([
      expect.stringContaining('To round it, set millrace.round.times'),
      expect.stringContaining('set auto.evolve, or leave it out with fields.whitelist'),
    ])
    await bench.send('orders', [records[5]])
    await bench.drain({ ...config, 'millrace.round.times': 'true' })
    const rows = await postgres.query(
      'SELECT jsonb_strip_nulls(to_jsonb(o))::text AS row FROM orders o ORDER BY id',
      url,
    )
    expect(rows.map(({ row }) => JSON.parse(row))).toEqual([
      { id: 0, txt: '42' },
      { id: 1, txt: 'true' },
      { id: 2, n: 42 },
      { id: 3, d: '2023-11-14' },
      { id: 4, doc: { a: [1] } },
      { id: 5, at: '2023-11-14T10:00:01' },
    ])
  })
})
