import { CalendarDate, Decimal, debezium, Instant } from 'millrace'
import { expect, it } from 'vitest'
import { eventsOf, readRecording } from '../../../test/cdc/recording.ts'
import { byDuckdb, byPyiceberg } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { drive, warehouse } from './rig.ts'

describeWith(['tableReaders'], "Debezium's changes, as real connectors wrote them,", () => {
  async function landed(source, only = () => true) {
    const recording = readRecording(source)
    const tables = Object.keys(recording.tables).filter(only)
    const events = tables.flatMap((table) => eventsOf(recording, 'stock', table))
    const lake = warehouse()
    const options = { autoCreate: true, autoEvolve: true, partitionBy: ['day(ts_ms)'] }
    const driver = await drive(lake.sink({ ...options, table: ({ source }) => `db.${source.table}` }), { value: debezium() })
    const asRecorded = { value: { encode: String } }
    await driver.send('t', events.map(({ value }) => ({ value })), asRecorded)
    await driver.flush()
    for (const table of tables) {
      const ops = eventsOf(recording, 'stock', table).flatMap(({ value }) => JSON.parse(value)?.payload.op ?? [])
      const rows = ops.length > 0 ? await byDuckdb(`${lake.folder}/../${table}`) : []
      expect(rows.map(({ op }) => op).sort()).toEqual(ops.sort())
    }
    return lake
  }

  it('land from PostgreSQL in typed tables', async () => {
    const lake = await landed('postgresql')
    expect(await lake.columns('db.every_type')).toMatchObject({
      ts_ms: 'timestamptz',
      'after.big': 'long',
      'after.local': 'timestamp',
      'after.zoned': 'timestamptz',
      'before.day': 'date',
    })
    const rows = await byPyiceberg(`${lake.folder}/../every_type`)
    expect(rows.find(({ after }) => after?.id === 1)).toMatchObject({
      op: 'r',
      before: null,
      after: {
        big: 9007199254740993n,
        price: new Decimal('-39.99'),
        exact: '12345678901234567890.123456789',
        blob: Buffer.of(0, 255, 16),
        day: new CalendarDate('2027-01-05'),
        zoned: new Instant('2026-03-28T23:30:00.654321Z'),
        doubles: [0.1, Number.NaN, -Infinity],
      },
    })
  })

  it('land from MySQL', () => landed('mysql'))
})
