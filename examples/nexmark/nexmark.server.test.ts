import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { testDriver } from 'millrace/testing'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { duckdb } from '../../test/readers/index.ts'
import { describeWith } from '../../test/servers/availability.ts'
import { printedBy } from '../../test/support/printed.ts'
import { STREAMS, TABLES, viewsOver } from './answers.ts'
import { generate } from './events.ts'
import { nexmark } from './queries.ts'

const spelled = (rows) =>
  rows
    .map((row) =>
      JSON.stringify(
        Object.entries(row)
          .filter(([, value]) => value !== null)
          .sort(),
      ),
    )
    .sort()

describeWith(['readers'], 'Nexmark on 2, 3 and 4 partitions, with a crash', () => {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-nexmark-'))
  const events = generate(Number(process.env.NEXMARK_EVENTS ?? 2500))
  const tables = ['person', 'auction', 'bid']
  const views = viewsOver(events, folder)
  const ask = (sql) => duckdb(views + sql)
  let driver: Awaited<ReturnType<typeof testDriver>>

  beforeAll(async () => {
    driver = await testDriver(nexmark(`file:${folder}/archive`), { partitions: { person: 2, auction: 3, bid: 4 } })
    const middle = events.bid[events.bid.length >> 1].timestamp
    const half = (isFirst) =>
      Object.fromEntries(
        tables.map((name) => [name, events[name].filter(({ timestamp }) => timestamp < middle === isFirst)]),
      )
    await driver.send('side', events.side)
    await driver.write(half(true))
    await driver.idle()
    await driver.crash()
    await driver.write(half(false))
    await driver.flush({ closeWindows: true })
  })
  afterAll(async () => {
    await driver?.close()
    rmSync(folder, { recursive: true })
  })

  test.each(Object.entries({ ...STREAMS, ...TABLES }))('%s gives the rows of DuckDB', async (name, sql) => {
    const expected = await ask(sql)
    const all = await driver.read<object>(name)
    const records = name in TABLES ? [...new Map(all.map((record) => [record.key, record])).values()] : all
    expect(expected.length).toBeGreaterThan(0)
    const rows = records.map(({ key, value }) => ('key' in expected[0] ? { key, ...value } : value))
    expect(spelled(rows)).toEqual(spelled(expected))
  })

  test('q10 has each bid in the folder of its minute', async () => {
    const written = await ask(
      `select id, minute::int as minute from read_json('${folder}/archive/**/*.json*', hive_partitioning = true)`,
    )
    expect(spelled(written)).toEqual(spelled(await ask('select id, minute(epoch_ms(dateTime)) as minute from bid')))
  })

  test('the example prints the highest bids', async () => {
    const highest = await ask(`select id, auction, price from bid where id < 600
      qualify price = max(price) over (partition by dateTime // 10000) order by id`)
    expect((await printedBy(() => import('./main.ts')))[1]).toEqual(highest)
  })
})
