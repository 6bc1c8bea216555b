import { join } from 'node:path'
import { CalendarDate, Decimal, Instant } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { byDuckdb } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { gateway, refused } from '../../iceberg/test/gateway.ts'
import { byId, idsOf, list, struct, warehouse } from '../../iceberg/test/rig.ts'
import { loadConnector, openConnector } from '../src/index.ts'
import { enveloped, workbench } from './workbench.ts'

const BASE = {
  name: 'events',
  'connector.class': 'org.apache.iceberg.connect.IcebergSinkConnector',
  topics: 'events',
  'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
  'value.converter.schemas.enable': 'false',
}

/** Runs a config on these values, in a warehouse. Text is sent as it is. */
async function landed(lake, config, values, bench = workbench()) {
  await bench.send(
    'events',
    values.map((value) => ({ value: typeof value === 'string' ? Buffer.from(value) : value })),
  )
  const catalog = { 'iceberg.catalog.type': 'hadoop', 'iceberg.catalog.warehouse': lake.url }
  const running = await bench.start({ ...BASE, ...catalog, ...config })
  await running.flush().finally(() => running.stop())
  return (table = 't') => byDuckdb(join(lake.folder, '..', table))
}

const DEAD = {
  'errors.tolerance': 'all',
  'errors.deadletterqueue.topic.name': 'dead',
  'errors.deadletterqueue.context.headers.enable': 'true',
}

/** The id and the reason of each dead letter. */
const lettersIn = async (bench) =>
  (await bench.read('dead'))
    .map(({ value, headers }) => [JSON.parse(value).id, headers['__connect.errors.exception.message']])
    .sort(([a], [b]) => a - b)

describeWith(['tableReaders'], "Apache Iceberg's sink connector", () => {
  it('dead-letters a record of which Connect would lose a field, a digit or all', async () => {
    const lake = warehouse()
    await lake.create({
      id: 'long',
      to: 'string',
      at: 'timestamptz',
      ratio: 'float',
      place: struct({ city: 'string' }),
    })
    const config = {
      'iceberg.tables': 'db.t',
      'iceberg.tables.route-field': 'to',
      'iceberg.table.db.t.route-regex': 't',
      'iceberg.tables.schema-case-insensitive': 'true',
      ...DEAD,
    }
    const values = [
      { to: 't', at: '2026-01-01T00:00:00.123456000Z', ratio: 0.1, other: null },
      { to: 't', other: 1 },
      { to: 't', place: { zip: '3000' } },
      { to: 'u' },
      {},
      { to: 't', at: '2026-01-01T00:00:00.123456789Z' },
      { to: 't', ratio: 16777217 },
      { to: 't', ratio: 1, Ratio: 2 },
    ].map((value, id) => ({ id, ...value }))
    const bench = workbench()
    expect(idsOf(await (await landed(lake, config, [...values, null], bench))())).toEqual([0])
    expect(await lettersIn(bench)).toEqual([
      [1, expect.stringMatching(/value.other is not in the table.*db.t.*millrace.iceberg.unknown.fields=ignore/)],
      [2, expect.stringContaining('value.place.zip is not in the table')],
      [3, expect.stringMatching(/route-regex, got "u".*millrace.iceberg.unrouted.records=ignore/)],
      [4, expect.stringContaining('its route field "to" has no value')],
      [5, expect.stringContaining('value.at must be')],
      [6, expect.stringContaining('value.ratio must be a number that a 32-bit float holds exactly')],
      [7, expect.stringContaining('Two fields of the value stand for the column "ratio"')],
    ])
    const strict = { ...config, 'errors.tolerance': 'none' }
    await expect(landed(lake, strict, [values[1]])).rejects.toThrow('value.other is not in the table')
    await expect(landed(lake, strict, [values[3]])).rejects.toThrow('The record goes to no table')
  })

  it('converts values to the types of an existing table, and drops fields and digits when asked to', async () => {
    const lake = warehouse()
    const fields = { id: 'long', at: 'timestamptz', wall: 'timestamp', day: 'date', payload: 'string' }
    await lake.create({ ...fields, Price: 'decimal(5, 2)', raw: 'binary', flags: list('boolean') })
    const config = {
      'iceberg.tables': 'db.t',
      'iceberg.tables.schema-case-insensitive': 'true',
      'errors.tolerance': 'all',
      'millrace.iceberg.unknown.fields': 'ignore',
      'millrace.iceberg.inexact.values': 'round',
    }
    const value = { id: '1', at: 5, wall: '2026-01-01 10:00:00.123456789+02:00', day: 1, payload: { a: [1] } }
    const read = await landed(lake, config, [
      { ...value, price: '9.5', raw: 'AP8=', flags: ['true', null], other: 1 },
      { id: 2.5 },
      null,
    ])
    expect(await read()).toEqual([
      {
        id: 1,
        at: new Instant(5000n),
        wall: new Instant('2026-01-01T10:00:00.123456Z'),
        day: new CalendarDate(1),
        payload: '{"a":[1]}',
        Price: new Decimal('9.50'),
        raw: Buffer.of(0, 255),
        flags: [true, null],
      },
    ])
  })

  it('creates and evolves a table for each value of the route field, with longs for whole numbers', async () => {
    const lake = warehouse()
    const config = {
      'iceberg.tables.dynamic-enabled': 'true',
      'iceberg.tables.route-field': 'to.table',
      'iceberg.tables.auto-create-enabled': 'true',
      'iceberg.tables.evolve-schema-enabled': 'true',
      'iceberg.table.db.t.partition-by': 'bucket(id, 4),days(at)',
      'iceberg.tables.auto-create-props.owner': 'sales',
    }
    const read = await landed(lake, config, [
      '{"id":1,"count":2,"price":5.0,"at":"2026-01-01T00:00:00Z","to":{"table":"DB.T"}}',
      { id: 2, price: 5.5, added: 7, to: { table: 'db.t' } },
      { id: 3, to: { table: 'db.u' } },
    ])
    expect([idsOf(await read()), idsOf(await read('u'))]).toEqual([[1, 2], [3]])
    expect(await lake.columns()).toMatchObject({ id: 'long', count: 'long', price: 'double', added: 'long' })
    expect(await lake.metadata()).toMatchObject({
      properties: { owner: 'sales' },
      'partition-specs': [{ fields: [{ transform: 'bucket[4]' }, { transform: 'day' }] }],
    })
  })

  it("writes a record to each table whose pattern matches, with its schema's types", async () => {
    const lake = warehouse()
    const config = {
      'value.converter.schemas.enable': 'true',
      'iceberg.tables': 'db.t, db.u',
      'iceberg.tables.route-field': 'kind',
      'iceberg.table.db.t.route-regex': 'a|b',
      'iceberg.table.db.u.route-regex': 'b',
      'millrace.iceberg.unrouted.records': 'ignore',
      'iceberg.tables.auto-create-enabled': 'true',
    }
    const types = {
      id: 'int32',
      kind: 'string',
      at: { type: 'int64', name: 'org.apache.kafka.connect.data.Timestamp' },
    }
    const read = await landed(
      lake,
      config,
      ['a', 'b', 'c'].map((kind, id) => enveloped(types, { id, kind, at: id })),
    )
    expect(idsOf(await read())).toEqual([0, 1])
    expect(byId(await read('u'))).toEqual([{ id: 1, kind: 'b', at: new Instant(1000n) }])
    expect(await lake.columns()).toEqual({ id: 'int!', kind: 'string!', at: 'timestamptz!' })
  })

  it.each([
    [DEAD, [1, 3]],
    [{ ...DEAD, 'millrace.iceberg.unrouted.records': 'ignore' }, []],
  ])('under dynamic routing with %j, dead-letters %j of the records that have no table', async (policy, dead) => {
    const lake = warehouse()
    await lake.create({ id: 'long', to: 'string' })
    const config = { 'iceberg.tables.dynamic-enabled': 'true', 'iceberg.tables.route-field': 'to', ...policy }
    const bench = workbench()
    await bench.send('dead', [])
    const read = await landed(lake, config, [{ id: 1, to: 'db.none' }, { id: 2, to: 'db.t' }, { id: 3 }], bench)
    expect(await read()).toEqual([{ id: 2, to: 'db.t' }])
    expect((await lettersIn(bench)).map(([id]) => id)).toEqual(dead)
  })

  it("takes over from Connect's offsets, but not from the middle of a commit", async () => {
    const lake = warehouse()
    await lake.create({ id: 'long' })
    const bench = workbench()
    await bench.send('events', [{ value: { id: 0 } }])
    const setOffset = (group, topic) =>
      bench.withLog(async (log) => {
        const writer = await log.claim('connect')
        const positions = [{ topic, partition: 0, offset: 1, metadata: '' }]
        await writer.commit({ outboxes: [], offsets: [{ group, positions }] })
      })
    await setOffset('connect-events', 'events')
    // The magic bytes, a schema, an id, the type DATA_WRITTEN, a time, the group and the commit's id.
    const parts = [[0xc2, 1, 0, 2], '{}', Buffer.alloc(16), [2, 0, 28], 'connect-events', Buffer.alloc(16)]
    await bench.send('control-iceberg', [{ value: Buffer.concat(parts.map((part) => Buffer.from(part))) }])
    const run = (values) => landed(lake, { 'iceberg.tables': 'db.t' }, values, bench)
    await expect(run([{ id: 1 }])).rejects.toThrow(/MR_ICEBERG_TAKEOVER.*Resume the connector until it has committed/)
    await setOffset('connect-events-coord', 'control-iceberg')
    expect(idsOf(await (await run([{ id: 2 }]))())).toEqual([1, 2])
  })
})

describe("the config of Apache Iceberg's sink connector", () => {
  const rest = (uri) => ({
    ...BASE,
    'iceberg.tables': 'db.t',
    'iceberg.catalog.type': 'rest',
    'iceberg.catalog.uri': uri,
  })

  it("logs in to a REST catalog with the Java client's properties", async () => {
    const seen = []
    const uri = await gateway(undefined, ({ url, headers, body }) => {
      seen.push([url, headers.authorization, headers['x-realm'], body])
      if (url === '/token') return { status: 200, body: { access_token: 'abc' } }
      return url.includes('config') ? { status: 200, body: { defaults: {} } } : refused(404, 'No such table')
    })
    const login = {
      credential: 'me:hush',
      'oauth2-server-uri': `${uri}/token`,
      scope: 'all',
      warehouse: 'w',
      'header.X-Realm': 'eu',
    }
    const keys = Object.fromEntries(Object.entries(login).map(([key, value]) => [`iceberg.catalog.${key}`, value]))
    const bench = workbench()
    await bench.send('events', [{ value: {} }])
    await expect(bench.start({ ...rest(uri), ...keys })).rejects.toThrow(
      /no table db.t.*set iceberg.tables.auto-create-enabled/,
    )
    expect(seen).toEqual([
      ['/token', undefined, undefined, 'grant_type=client_credentials&client_id=me&client_secret=hush&scope=all'],
      ['/v1/config?warehouse=w', 'Bearer abc', 'eu', ''],
      ['/v1/namespaces/db/tables/t', 'Bearer abc', 'eu', ''],
    ])
  })

  it('is shown without its secrets', async () => {
    const secrets = {
      'iceberg.catalog.header.Authorization': 'Basic hush',
      'iceberg.catalog.credential': 'me:hush',
      'iceberg.catalog.s3.sse.key': 'hush',
      'iceberg.hadoop.fs.azure.account.key.lake': 'hush',
    }
    const { config } = await openConnector({ ...rest('https://catalog.example.com'), ...secrets }, {}, true)
    expect(Object.keys(secrets).map((key) => config[key])).toEqual(['***', '***', '***', '***'])
  })

  it('is refused with every problem at once', async () => {
    const config = {
      ...rest('https://catalog.example.com'),
      'iceberg.catalog.type': 'hive',
      'iceberg.tables.upsert-mode-enabled': 'true',
      'iceberg.tables.default-partition-by': 'week(at)',
    }
    await expect(loadConnector(config)).rejects.toThrow(
      /3 problems:\s+iceberg.catalog.type: it must be rest.*\s+iceberg.tables.default-partition-by.*\s+iceberg.tables.upsert-mode-enabled.*only appends/,
    )
  })
})
