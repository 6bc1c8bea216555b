import { readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { CalendarDate, Decimal, debezium, Instant } from 'millrace'
import { expect, it } from 'vitest'
import { eventsOf, readRecording } from '../../../test/cdc/recording.ts'
import { byDuckdb } from '../../../test/readers/iceberg.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { DEAD, drive, warehouse } from './rig.ts'

describeWith(['tableReaders'], "Debezium's changes, as real connectors wrote them,", () => {
  /** `refused` has the fields that no Iceberg column holds: infinite dates, and columns that were retyped. */
  async function landed(source, refused) {
    const recording = readRecording(source)
    const values = Object.keys(recording.tables).flatMap((table) =>
      eventsOf(recording, 'stock', table).map(({ value }) => value),
    )
    const lake = warehouse()
    const options = { autoCreate: true, autoEvolve: true, partitionBy: ['day(ts_ms)'], ...DEAD }
    const sink = lake.sink({ ...options, table: (change) => `db.${change.source.table}` })
    const driver = await drive(sink, { value: debezium() })
    await driver.send(
      't',
      values.map((value) => ({ value })),
      { value: { encode: String } },
    )
    await driver.flush()
    const letters = await driver.letters()
    expect([...new Set(letters.map((reason) => /value\.\w+\.(\w+)/.exec(reason)[1]))]).toEqual(refused)
    const tables = dirname(lake.folder)
    let rows = 0
    for (const table of readdirSync(tables)) rows += (await byDuckdb(join(tables, table))).length
    expect(rows + letters.length).toBe(values.filter(Boolean).length)
    return lake
  }

  it('land from PostgreSQL in typed tables', async () => {
    const lake = await landed('postgresql', ['day', 'c'])
    expect(await lake.columns('db.every_type')).toMatchObject({
      ts_ms: 'timestamptz',
      'after.big': 'long',
      'after.local': 'timestamp',
      'after.zoned': 'timestamptz',
      'before.day': 'date',
    })
    const rows = await byDuckdb(join(lake.folder, '../every_type'), 'after.id = 1')
    expect(rows.find(({ op }) => op === 'r')).toMatchObject({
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

  it('land from MySQL', () => landed('mysql', ['c', 'p']))
})
