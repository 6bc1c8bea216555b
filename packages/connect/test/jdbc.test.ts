import { parseJson } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { rowMapper } from '../src/jdbc/rows.ts'
import { enveloped, JDBC, TRANSFORMS, workbench } from './workbench.ts'

describe('the JDBC sink', () => {
  it('upserts and deletes by key, from envelopes and plain JSON alike', async () => {
    const bench = workbench()
    const types = { name: 'string', note: { type: 'string', optional: true, default: 'none' }, secret: 'string' }
    await bench.send('orders', [
      { key: '1', value: enveloped(types, { name: 'a', note: null, secret: 's' }) },
      { key: '2', value: { name: 'b', note: 'plain' } },
      { key: '3', value: { name: 'c' } },
      { key: '2', value: { name: 'B', note: 'again' } },
      { key: '3', value: null },
    ])
    const keys = { 'insert.mode': 'UPSERT', 'pk.mode': 'record_key', 'pk.fields': 'id', 'delete.enabled': 'true' }
    await bench.drain({ ...JDBC, ...keys, 'fields.whitelist': 'name,note' })
    expect(bench.sql('select * from orders order by id')).toEqual([
      { id: 1, name: 'a', note: 'none' },
      { id: 2, name: 'B', note: 'again' },
    ])
  })

  it.each([
    ['an object', '{"id":9007199254740993}', 9007199254740993n],
    ['a number', '9007199254740993', 9007199254740993n],
    ['a string', '"a"', 'a'],
    ['text that is not JSON', '007', '007'],
  ])('upserts plain JSON by a key that is %s', async (_, key, id) => {
    const bench = workbench()
    await bench.send('orders', [
      { key, value: { id, name: 'old' } },
      { key, value: { id, name: 'new', tags: ['x'] } },
    ])
    const keys = { 'insert.mode': 'upsert', 'pk.mode': 'record_key', 'pk.fields': 'id' }
    await bench.drain({ ...JDBC, ...keys, 'tasks.max': '1', 'transactional.id': 'sink-connector-transactional-id' })
    expect(bench.sql('select cast(id as text) as id, name, tags from orders')).toEqual([
      { id: String(id), name: 'new', tags: '["x"]' },
    ])
  })

  it("starts from Connect's offsets, and writes to the table that a router names", async () => {
    const bench = workbench()
    await bench.send(
      'shop.eu.orders',
      ['old', 'new'].map((text) => ({ value: Buffer.from(text) })),
    )
    await bench.commit('connect-rows', 'shop.eu.orders', [1])
    await bench.drain({
      ...JDBC,
      topics: '',
      'topics.regex': 'shop\\..*',
      'value.converter': 'StringConverter',
      'pk.mode': 'kafka',
      'table.name.format': `copy_\${topic}`,
      transforms: 'route',
      'transforms.route.type': `${TRANSFORMS}.RegexRouter`,
      'transforms.route.regex': '.*\\.(\\w+)',
      'transforms.route.replacement': '$1',
    })
    expect(bench.sql('select __connect_partition, __connect_offset, record_value from copy_orders')).toEqual([
      { __connect_partition: 0, __connect_offset: 1, record_value: 'new' },
    ])
    expect(await bench.offsets('connect-rows')).toEqual([2])
  })

  it('sends a row that the database refuses, and a tombstone that it cannot apply, to the dead letters', async () => {
    const bench = workbench()
    bench.sql('create table orders (n integer check (n > 0))')
    await bench.send(
      'orders',
      [{ n: 1 }, { n: -1 }, null, { n: 2 }].map((value) => ({ key: 'k', value })),
    )
    await bench.drain({ ...JDBC, 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'dead' })
    expect(bench.sql('select n from orders')).toEqual([{ n: 1 }, { n: 2 }])
    const letters = (await bench.read('dead')).map(({ value, headers }) => [String(value), headers])
    expect(letters.sort()).toEqual([
      ['null', {}],
      ['{"n":-1}', { 'millrace.error.record': expect.stringContaining('{"n":-1}') }],
    ])
  })
})

describe('the JDBC source', () => {
  const SOURCE = {
    name: 'tables',
    'connector.class': 'JdbcSourceConnector',
    mode: 'incrementing',
    'topic.prefix': 'db-',
  }
  const PLAIN = { 'value.converter': 'JsonConverter', 'value.converter.schemas.enable': 'false' }
  const valuesIn = async (bench, topic) => (await bench.read(topic)).map(({ value }) => parseJson(String(value)))

  function shop() {
    const bench = workbench()
    bench.sql(`create table orders (id integer primary key autoincrement, item text not null, day date);
      create table audit (id integer primary key autoincrement);
      insert into orders (item, day) values ('pen', '2024-02-12'), ('ink', null); insert into audit default values`)
    return bench
  }

  it('writes each new row once, as a struct named after its table', async () => {
    const bench = shop()
    const config = { ...SOURCE, 'table.blacklist': 'audit' }
    await bench.drain(config)
    bench.sql("alter table orders add weight real; insert into orders (item, weight) values ('pad', 0.5)")
    await bench.drain(config)
    const fields = [
      { type: 'int64', optional: false, field: 'id' },
      { type: 'string', optional: false, field: 'item' },
      { type: 'int32', optional: true, name: 'org.apache.kafka.connect.data.Date', version: 1, field: 'day' },
    ]
    const schema = { type: 'struct', fields, optional: false, name: 'orders' }
    expect(await valuesIn(bench, 'db-orders')).toEqual([
      { schema, payload: { id: 1, item: 'pen', day: 19765 } },
      { schema, payload: { id: 2, item: 'ink', day: null } },
      {
        schema: { ...schema, fields: [...fields, { type: 'double', optional: true, field: 'weight' }] },
        payload: { id: 3, item: 'pad', day: null, weight: 0.5 },
      },
    ])
    expect(await bench.withLog((log) => log.listTopics())).not.toContain('db-audit')
  })

  it('reads the tables that a pattern includes, each by its own time column, from timestamp.initial on', async () => {
    const bench = shop()
    bench.sql(`create table log_a (id integer primary key, at timestamp not null);
      insert into log_a values (1, '2024-01-01 00:00:00'), (2, '2024-03-01 00:00:00.123456')`)
    await bench.drain({
      ...SOURCE,
      ...PLAIN,
      mode: 'timestamp',
      'table.include.list': 'log_.*',
      'timestamp.columns.mapping': '.*_a:[at]',
      'timestamp.initial': String(Date.parse('2024-02-01')),
    })
    expect(await valuesIn(bench, 'db-log_a')).toEqual([{ id: 2, at: Date.parse('2024-03-01T00:00:00.123Z') }])
  })

  it.each([
    ['none', 'bytes bytes bytes bytes bytes'],
    ['precision_only', 'int8 int32 bytes bytes bytes'],
    ['best_fit', 'int8 int32 bytes double bytes'],
    ['best_fit_eager_double', 'int8 int32 bytes double double'],
  ])('types NUMERIC columns by numeric.mapping=%s', (mapping, types) => {
    const columns = [
      [2, 0],
      [9, 0],
      [19, 0],
      [10, 2],
      [30, 2],
    ].map(([precision, scale], at) => ({
      name: `c${at}`,
      declared: 'numeric',
      nullable: true,
      type: { kind: 'decimal', precision, scale },
    }))
    expect(rowMapper(columns, 'numbers', mapping)({}).schema.fields.map(({ type }) => type)).toEqual(types.split(' '))
  })

  it('keys and routes the rows of a query by its transforms', async () => {
    const bench = shop()
    await bench.drain({
      ...SOURCE,
      ...PLAIN,
      query: "select id, item from orders where item <> 'pen'",
      'incrementing.column.name': 'id',
      'key.converter': 'StringConverter',
      transforms: 'key,id,route',
      'transforms.key.type': `${TRANSFORMS}.ValueToKey`,
      'transforms.key.fields': 'id',
      'transforms.id.type': `${TRANSFORMS}.ExtractField$Key`,
      'transforms.id.field': 'id',
      'transforms.route.type': `${TRANSFORMS}.RegexRouter`,
      'transforms.route.regex': 'db-',
      'transforms.route.replacement': 'items',
    })
    expect((await bench.read('items')).map(({ key, value }) => `${key} ${value}`)).toEqual(['2 {"id":2,"item":"ink"}'])
  })
})
