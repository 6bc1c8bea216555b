import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import Database from 'libsql'
import { avro, bytes, Decimal, deadLetter, protobuf, rolling, topic, topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { jsonLines, parquet, s3 } from 'millrace/s3'
import { testDriver } from 'millrace/testing'
import { expect, it, onTestFinished } from 'vitest'
import { duckdb, parquetInfo, readAvro, readParquet } from '../readers/index.ts'
import { describeWith } from '../servers/availability.ts'
import { temporaryFolder } from '../servers/process.ts'

const recordOf = (name, types) => ({
  type: 'record',
  name,
  fields: Object.entries(types).map(([name, type]) => ({ name, type })),
})
const decimal = (precision, scale) => ({ type: 'bytes', logicalType: 'decimal', precision, scale })
const TYPES = { id: 'long', big: decimal(38, 9), price: decimal(18, 2), count: 'int' }
const POST = recordOf('Post', {
  id: 'long',
  day: { type: 'int', 'connect.name': 'io.debezium.time.Date' },
  price: decimal(18, 2),
})
const SCHEMAS = {
  1: recordOf('Order', TYPES),
  2: recordOf('Order', { ...TYPES, note: ['null', 'string'] }),
  3: recordOf('Key', { id: 'long' }),
  4: recordOf('Envelope', { before: ['null', POST], after: ['null', 'Post'], op: 'string' }),
}

async function startRegistry() {
  const server = createServer(({ url }, response) =>
    response.end(JSON.stringify({ schema: JSON.stringify(SCHEMAS[/\d+/.exec(url)[0]]) })),
  )
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

async function unframed(id, value) {
  const serde = avro({ schema: SCHEMAS[id] })
  const context = { topic: 'in', part: 'value' }
  await serde.open(context)
  return Buffer.from(serde.encode(value, context))
}
const framed = async (id, value) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), await unframed(id, value)])

async function drive(app, options = {}) {
  const driver = await testDriver(app, options)
  onTestFinished(() => driver.close().catch(() => {}))
  return driver
}

const AS_BYTES = { key: bytes(), value: bytes() }
const filesIn = (folder) =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name))
const rowsIn = async (folder, read) => (await Promise.all(filesIn(folder).map(read))).flat()
const byId = (rows) => rows.toSorted((a, b) => (a.id < b.id ? -1 : 1))

function select(path, sql) {
  const database = new Database(path)
  try {
    return database.prepare(sql).safeIntegers(true).raw().all()
  } finally {
    database.close()
  }
}

const BIG = '12345678901234567890123456789.123456789'
const order = (id, more = {}) => ({ id, big: new Decimal(BIG), price: new Decimal('19.99'), count: 1, ...more })
const ORDERS = [order(-4503599627370497), order(2n ** 53n, { note: 'new' }), order(2n ** 53n + 1n)]
const DECLARED = {
  id: 'int64 not null',
  big: 'decimal128(38, 9) not null',
  price: 'decimal128(18, 2) not null',
  count: 'int32 not null',
}

const ROUTES = {
  'no operator': (stream) => stream,
  'a shared filter': (stream) => stream.filter(() => true),
  mapAsync: (stream) => stream.mapAsync(async (value) => value),
  state: (stream) =>
    stream
      .groupByKey()
      .reduce('latest', (_, next) => next)
      .toStream(),
}

describeWith(['readers'], 'values, from a topic to a sink', () => {
  it.each(Object.keys(ROUTES))('keeps Avro longs and decimals exact through %s', async (route) => {
    const [folder, registry] = [temporaryFolder('values'), await startRegistry()]
    const app = topology('app')
    const orders = ROUTES[route](app.stream('in', { value: avro({ registry }) }))
    for (const [name, format] of Object.entries({ parquet: parquet(), avro: avro(), jsonl: jsonLines() }))
      orders.to(s3(`file:${folder}/${name}`, { name, format }))
    orders.to(jdbc(`sqlite:${folder}/a.db`, { table: 'orders', autoCreate: true, autoEvolve: true }))
    const driver = await drive(app)
    for (const value of ORDERS)
      await driver.send(
        'in',
        [{ key: Buffer.from(`${value.id}`), value: await framed(value.note ? 2 : 1, value) }],
        AS_BYTES,
      )
    await driver.flush()

    const printed = (rows) =>
      byId(rows).map(({ id, big, price, note }) => `${id} ${big} ${Number(price)} ${note ?? '-'}`)
    expect(printed(await rowsIn(`${folder}/parquet`, (path) => readParquet(path)))).toEqual(printed(ORDERS))
    expect(printed(await rowsIn(`${folder}/avro`, (path) => readAvro(path)))).toEqual(printed(ORDERS))
    const lines = filesIn(`${folder}/jsonl`).map((path) => readFileSync(path, 'utf8'))
    for (const { id } of ORDERS) expect(lines.join('')).toContain(`{"id":${id},"big":${BIG},"price":19.99,`)
    const stored = select(`${folder}/a.db`, 'SELECT id, big, price, note FROM orders')
    expect(printed(stored.map(([id, big, price, note]) => ({ id, big, price, note })))).toEqual(printed(ORDERS))
    if (route === 'mapAsync' || route === 'state') return
    const infos = await Promise.all(filesIn(`${folder}/parquet`).map((path) => parquetInfo(path)))
    expect(infos.map(({ columns }) => columns)).toEqual([DECLARED, { ...DECLARED, note: 'string' }])
  })

  it.each(['a registry', 'one schema'])(
    'has the schema behind an internal topic in a process that never read the source, with %s',
    async (mode) => {
      const [folder, registry] = [temporaryFolder('values'), await startRegistry()]
      function build() {
        const app = topology('app')
        const value = avro(mode === 'a registry' ? { registry } : { schema: SCHEMAS[1] })
        const shared = app.stream('in', { value }).filter(() => true)
        shared.to(s3(`file:${folder}/rows`, { format: parquet(), columns: { headers: true } }))
        shared.to(s3(`file:${folder}/lines`))
        return app
      }
      const driver = await drive(build())
      const value = await (mode === 'a registry' ? framed : unframed)(1, order(1))
      await driver.send('in', [{ value, headers: [['trace', Buffer.from('a')]] }], AS_BYTES)
      await driver.crash(build())
      await driver.flush()
      const [file] = filesIn(`${folder}/rows`)
      expect((await parquetInfo(file)).columns).toMatchObject(DECLARED)
      expect((await readParquet(file))[0]._headers).toEqual([{ name: 'trace', value: 'a', bytes: null }])
    },
  )

  it('takes Protobuf whose schema id is in a header through a table and an internal topic, across a crash', async () => {
    const schema = 'syntax = "proto3"; message Order { uint64 id = 1; }'
    const server = createServer((_, response) =>
      response.end(JSON.stringify({ id: 7, schemaType: 'PROTOBUF', schema })),
    )
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
    onTestFinished(() => server.close().closeAllConnections())
    const [folder, registry] = [temporaryFolder('values'), `http://127.0.0.1:${server.address().port}`]
    function build() {
      const app = topology('app')
      const value = protobuf({ registry })
      const orders = app.stream('in', { value }).filter(() => true)
      orders.to(s3(`file:${folder}/rows`, { format: parquet() }))
      orders
        .join('known', app.table('latest', { value }), { combine: (_, latest) => latest })
        .to(topic('out', { value }))
      return app
    }
    const headers = [['__value_schema_id', Buffer.of(0, 0, 0, 0, 7, 0)]]
    const recordWith = (id) => [{ key: Buffer.from('a'), value: Buffer.of(8, id), headers }]
    const driver = await drive(build())
    await driver.send('latest', recordWith(1), AS_BYTES)
    await driver.send('in', recordWith(2), AS_BYTES)
    await driver.crash(build())
    await driver.send('in', recordWith(3), AS_BYTES)
    await driver.flush()
    const framedOne = { value: Buffer.of(0, 0, 0, 0, 7, 0, 8, 1), headers: [] }
    expect(await driver.read('out', AS_BYTES)).toMatchObject([framedOne, framedOne])
    expect(await rowsIn(`${folder}/rows`, readParquet)).toEqual([{ id: new Decimal(2) }, { id: new Decimal(3) }])
  })

  it.each(['no operator', 'a shared filter'])("mirrors Debezium's Avro events through %s", async (route) => {
    const [folder, registry] = [temporaryFolder('values'), await startRegistry()]
    function build() {
      const app = topology('app')
      const serde = avro({ registry })
      const changes = ROUTES[route](app.stream('in', { key: serde, value: serde, tombstones: true }))
      changes
        .window(rolling({ flushSize: 100 }))
        .to(jdbc(`sqlite:${folder}/a.db`, { table: 'posts', debezium: true, autoCreate: true }))
      changes.to(s3(`file:${folder}/lines`))
      return app
    }
    const post = (id, price) => ({ id, day: 19765, price: new Decimal(price) })
    const event = async (op, row) => ({
      key: await framed(3, { id: row.id }),
      value: await framed(4, { op, before: op === 'd' ? row : null, after: op === 'd' ? null : row }),
    })
    const id = 2n ** 53n + 1n
    const events = await Promise.all([
      event('c', post(id, '1.00')),
      event('c', post(2, '2.00')),
      event('u', post(id, '19.99')),
      event('d', post(2, '2.00')),
    ])
    const driver = await drive(build())
    await driver.send('in', [...events, { key: events[3].key, value: null }], AS_BYTES)
    await driver.crash(build())
    await driver.flush()
    expect(select(`${folder}/a.db`, 'SELECT id, day, price FROM posts')).toEqual([[id, '2024-02-12', '19.99']])
  })

  it('writes a folder with inferred columns that DuckDB reads whole', async () => {
    const folder = temporaryFolder('values')
    const app = topology('app')
    app.stream('in').to(s3(`file:${folder}`, { format: parquet() }))
    const driver = await drive(app, { partitions: 2 })
    const steps = [
      [0, { n: 1, amount: 5, note: null }],
      [1, { n: 2, amount: 5.5, note: 'text' }],
      [0, { n: 3, amount: 6, extra: true }],
    ]
    for (const [partition, value] of steps) {
      await driver.send('in', [{ partition, value }])
      await driver.flush()
    }
    const all = (options) => duckdb(`SELECT * FROM read_parquet('${folder}/*.parquet'${options}) ORDER BY n`)
    expect(await all(', union_by_name = true')).toEqual(
      steps.map(([, value]) => ({ note: null, extra: null, ...value })),
    )
    // By itself DuckDB takes the columns of the first file.
    expect(await all('')).toEqual(steps.map(([, { n, amount }]) => ({ n, amount })))
  })

  it('gives each shape and each time bucket of one input record an object of its own', async () => {
    const folder = temporaryFolder('values')
    const app = topology('app')
    const parts = () => app.stream('in').flatMap(({ parts }) => parts)
    const schema = ({ value }) => ('note' in value ? SCHEMAS[2] : SCHEMAS[3])
    const hourly = rolling.fromConnect({
      'flush.size': 100,
      'partitioner.class': 'HourlyPartitioner',
      'timestamp.extractor': 'RecordField',
      'timestamp.field': 'id',
    })
    parts().to(s3(`file:${folder}/shapes`, { format: parquet({ schema }) }))
    parts()
      .window(hourly)
      .to(s3(`file:${folder}/hours`, { path: 'all' }))
    const driver = await drive(app)
    await driver.send('in', [{ value: { parts: [{ id: 1 }, order(7_200_000, { note: 'n' })] } }])
    await driver.flush()
    const stem = 'in+0+0000000000'
    expect(readdirSync(`${folder}/shapes`).sort()).toEqual([`${stem}.parquet`, `${stem}.part2.parquet`])
    expect((await rowsIn(`${folder}/shapes`, (path) => readParquet(path))).map(({ id }) => id)).toEqual([1, 7_200_000])
    expect(filesIn(`${folder}/hours/all`).map((path) => JSON.parse(readFileSync(path, 'utf8')).id)).toEqual([
      1, 7_200_000,
    ])
  })

  it('files copied JSON by the time in one of its fields', async () => {
    const folder = temporaryFolder('values')
    const app = topology('app')
    const keys = { 'partitioner.class': 'HourlyPartitioner', 'timestamp.extractor': 'RecordField', 'flush.size': 9 }
    app
      .stream('in')
      .window(rolling.fromConnect(keys))
      .to(s3(`file:${folder}`, { path: '{HH}', onError: deadLetter('bad') }))
    const driver = await drive(app)
    const lines = ['{"timestamp": "2024-03-01T09:00:00Z", "a": 1.0}', '{"a":2}', '{"timestamp":1709287200000}']
    const records = lines.map((line) => ({ value: Buffer.from(line) }))
    await driver.send('in', records, AS_BYTES)
    await driver.flush()
    expect(readFileSync(`${folder}/09/in+0+0000000000.jsonl`, 'utf8')).toBe(`${lines[0]}\n`)
    expect(readFileSync(`${folder}/10/in+0+0000000002.jsonl`, 'utf8')).toBe(`${lines[2]}\n`)
    expect(await driver.read('bad')).toMatchObject([{ value: { a: 2 } }])
  })
})
