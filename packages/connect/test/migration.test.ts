// Leaving Connect with a source, and going back to it with a sink.
import { parseJson, planOf } from '@millrace/core'
import { sourcePositions } from '@millrace/runtime'
import { describe, expect, it } from 'vitest'
import { openConnector } from '../src/index.ts'
import { JDBC, S3, workbench } from './workbench.ts'

describe('a source whose topic Connect has written', () => {
  const SOURCE = {
    name: 'tables',
    'connector.class': 'JdbcSourceConnector',
    'table.whitelist': 'orders',
    mode: 'incrementing',
    'timestamp.column.name': 'at',
    'topic.prefix': 'db-',
    'value.converter': 'JsonConverter',
    'value.converter.schemas.enable': 'false',
  }
  const TABLE = { protocol: '1', table: 'shop.public.orders' }
  const AT = { timestamp: Date.parse('2024-03-01T10:00:00.250Z'), timestamp_nanos: 250_000_000 }

  /** Connect has written the first two rows, of which the second has the time of the third. */
  async function shop() {
    const bench = workbench()
    bench.sql(`create table orders (id integer primary key autoincrement, at timestamp not null);
      insert into orders (at) values ('2024-03-01 09:00:00'), ('2024-03-01 10:00:00.250'), ('2024-03-01 10:00:00.250'),
        ('2024-03-01 11:00:00')`)
    await bench.send('db-orders', [{ value: { id: 1 } }, { value: { id: 2 } }])
    return {
      ...bench,
      ids: async () => (await bench.read('db-orders')).map(({ value }) => parseJson(String(value)).id),
      /** Writes `[connector, partition, offset]` as a distributed worker does. */
      async store(topic, offsets) {
        await bench.withLog((log) =>
          log.createTopics([{ name: topic, partitions: 3, config: { 'cleanup.policy': 'compact' } }]),
        )
        const records = offsets.map(([name, partition, value]) => ({
          partition: 2,
          key: JSON.stringify([name, partition]),
          value,
          timestamp: Date.now(),
        }))
        await bench.send(topic, records)
      },
    }
  }

  it.each([
    ['incrementing', { incrementing: 2 }, [1, 2, 3, 4]],
    ['timestamp+incrementing', { incrementing: 2, ...AT }, [1, 2, 3, 4]],
    ['timestamp', AT, [1, 2, 4]],
  ])("goes on from the worker's offset in the mode %s, and then from its own", async (mode, offset, expected) => {
    const bench = await shop()
    await bench.store('docker-connect-offsets', [
      ['tables', TABLE, { incrementing: 1 }],
      ['tables', TABLE, offset],
      ['tables', { table: 'orders' }, { incrementing: 0 }],
      ['tables', { protocol: '1', table: 'shop.public.old_orders' }, { incrementing: 9 }],
      ['other', TABLE, { incrementing: 9 }],
    ])
    const config = { ...SOURCE, mode, 'timestamp.initial': '-1' }
    await bench.drain(config)
    bench.sql(`insert into orders (at) values ('2024-03-01 12:00:00.125')`)
    await bench.drain(config)
    expect(await bench.ids()).toEqual([...expected, 5])

    const { app, offsets } = await openConnector({ ...config, 'connection.url': bench.url }, {}, false)
    expect(await bench.withLog((log) => offsets(log, () => sourcePositions(planOf(app), log)))).toEqual([
      {
        partition: { protocol: '1', table: 'orders' },
        offset: {
          ...(mode.includes('incrementing') && { incrementing: 5n }),
          ...(mode.includes('timestamp') && { timestamp: 1709294400125, timestamp_nanos: 125_000_000 }),
        },
      },
    ])
  })

  it('is refused where the offset is missing, was reset, or is of another mode, and writes nothing', async () => {
    const bench = await shop()
    const refusal = /MR_SOURCE_OFFSETS.*"db-orders".*not found.*offsets\.storage\.topic.*millrace\.source\.offsets=none/
    await expect(bench.drain(SOURCE)).rejects.toThrow(refusal)
    await bench.store('connect-offsets', [['tables', TABLE, AT]])
    await expect(bench.drain(SOURCE)).rejects.toThrow('not one of the mode incrementing')
    await bench.store('connect-offsets', [['tables', TABLE, null]])
    await expect(bench.drain(SOURCE)).rejects.toThrow(refusal)
    expect(await bench.ids()).toEqual([1, 2])
  })

  it('asks which of two workers counts', async () => {
    const bench = await shop()
    await bench.store('old-offsets', [['tables', TABLE, { incrementing: 1 }]])
    await bench.store('new-offsets', [['tables', TABLE, { incrementing: 2 }]])
    await expect(bench.drain(SOURCE)).rejects.toThrow(/MR_SOURCE_OFFSETS.*all hold offsets/)
    await bench.drain({ ...SOURCE, 'offsets.storage.topic': 'new-offsets' })
    expect(await bench.ids()).toEqual([1, 2, 3, 4])
  })

  it.each([
    [{ offsets: [{ partition: TABLE, offset: { incrementing: 2 } }] }, [1, 2, 3, 4]],
    ['none', [1, 2, 1, 2, 3, 4]],
  ])('starts where millrace.source.offsets says (%#)', async (given, expected) => {
    const bench = await shop()
    await bench.drain({ ...SOURCE, 'millrace.source.offsets': given })
    expect(await bench.ids()).toEqual(expected)
  })
})

describe.each([
  ['S3', S3, 'connect-lake'],
  ['JDBC', JDBC, 'connect-rows'],
])("the %s sink's group, whose offsets Kafka lets expire,", (_, config, group) => {
  it('gets those of quiet partitions back at a stop and at a start, and nothing is read twice', async () => {
    const bench = workbench()
    const expire = () => bench.withLog((log) => log.deleteGroup(group))
    await bench.send(
      'orders',
      [0, 0, 1].map((partition) => ({ partition, value: { partition } })),
      2,
    )
    await bench.commit(group, 'orders', [2, 1])
    const ends = await bench.offsets(group)

    const running = await bench.start(config)
    await running.idle()
    await expire()
    await running.stop()
    expect(await bench.offsets(group)).toEqual(ends)

    await expire()
    const again = await bench.start(config)
    await again.idle()
    expect(await bench.offsets(group)).toEqual(ends)
    await again.stop()
    expect(again.status().stages.map(({ read }) => read)).toEqual([0])
  })
})
