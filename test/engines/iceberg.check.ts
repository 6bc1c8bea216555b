// npm run engines: Spark and Iceberg's Java reader on our tables, with DuckDB and pyiceberg beside them.
import { TimeOfDay } from 'millrace'
import { iceberg } from 'millrace/iceberg'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import {
  FIELDS,
  filtersOf,
  nullFiltersOf,
  PRIMITIVES,
  ROWS,
  SPECS,
  sourcesOf,
} from '../../packages/iceberg/test/every-type.ts'
import { byId, drive, idsOf, range, warehouse } from '../../packages/iceberg/test/rig.ts'
import { byPyiceberg, duckdbWithIceberg } from '../readers/iceberg.ts'
import { s3Properties, startCatalog } from '../servers/iceberg.ts'
import { startMinio } from '../servers/minio.ts'
import { engines } from './engines.ts'
import { READER_FAULTS } from './reader-faults.ts'

let minio, catalog, lake, properties, spark, java
beforeAll(async () => {
  minio = await startMinio({ buckets: ['lake'] })
  catalog = await startCatalog(minio)
  lake = warehouse(catalog.url)
  properties = { uri: catalog.url, ...s3Properties(minio) }
  ;({ spark, java } = engines({ ...properties, 'io-impl': 'org.apache.iceberg.aws.s3.S3FileIO' }))
  await spark('SELECT 1')
  await duckdbWithIceberg(`
    CREATE SECRET (TYPE s3, KEY_ID '${properties['s3.access-key-id']}', SECRET '${properties['s3.secret-access-key']}',
      ENDPOINT '${new URL(minio.endpoint).host}', URL_STYLE 'path', USE_SSL false)`)
})
afterAll(() => Promise.all([minio?.stop(), catalog?.stop()]))

const sink = (table, options = {}) => iceberg(catalog.url, { table, storage: minio.options, ...options })
const rows = (count, from = 0) => range(count, from).map((id) => ({ id, kind: 'abc'[id % 3] }))
const scan = async (table) => `iceberg_scan('${(await lake.catalog.load(table)).metadataLocation}')`

async function filled(table, fields, partitionBy, values) {
  await lake.create(fields, { name: table, partitionBy })
  const driver = await drive(sink(table))
  // Partitions get enough commits for their manifests to be merged. Without them, one file is long and the rest have narrow bounds.
  const first = partitionBy.length === 0 ? 18 : 2
  await driver.land(values.slice(0, first))
  for (let at = first; at < values.length; at += 2) await driver.land(values.slice(at, at + 2))
}

/** Rounding these down to a step of 3 leaves the range of an int. */
const NEAR_LEAST = ['=', '>'].map((operator) => ({
  column: 'small',
  operator,
  value: '-2147483647',
  where: `small ${operator} -2147483647`,
  ids: operator === '>' ? nullFiltersOf('small')[1].ids : [],
}))

const isBytes = (column) => column === 'hash' || column === 'blob'

function jsonOf({ column, value, where }) {
  if (where.endsWith('NULL')) return 'null'
  if (where.endsWith("'")) return JSON.stringify(value)
  return /float|double/.test(FIELDS[column]) && !value.includes('.') ? `${value}.0` : value
}

/** What gives the ids that each reader finds for a filter, or the first line of its error. */
async function readersOf(table) {
  const source = await scan(table)
  const found = (reading) => reading.then(idsOf, (error) => error.message.split('\n')[0])
  let described
  return {
    Java: (filter) => found(java(table, filter.column, filter.operator, jsonOf(filter))),
    DuckDB({ column, operator, value, where }) {
      const test = isBytes(column) && !where.endsWith('NULL') ? `${column} ${operator} unhex('${value}')` : where
      return found(duckdbWithIceberg(`SELECT id FROM ${source} WHERE ${test}`))
    },
    pyiceberg: ({ column, operator, value, where }) =>
      found(
        byPyiceberg(
          { name: table, catalog: properties },
          isBytes(column) && !where.endsWith('NULL') ? { column, operator, hex: value } : where,
        ),
      ),
    async Spark({ column, operator, value, where }) {
      described ??= await spark(`DESCRIBE ${table}`)
      const type = described.find((row) => row.col_name === column).data_type
      const literal = isBytes(column) ? `X'${value}'` : `CAST('${value}' AS ${type})`
      const test = where.endsWith('NULL') ? where : `${column} ${operator} ${literal}`
      return found(spark(`SELECT id FROM ${table} WHERE ${test}`))
    },
  }
}

it.each(Object.keys(SPECS))(
  'every type is read back, and filters lose no row, with the partition spec %s',
  async (name) => {
    const table = `types.${name}`
    await filled(table, FIELDS, SPECS[name], ROWS)
    expect(byId(await java(table))).toEqual(ROWS)
    expect(byId(await byPyiceberg({ name: table, catalog: properties }))).toEqual(ROWS)
    expect(byId(await duckdbWithIceberg(`FROM ${await scan(table)}`))).toEqual(ROWS)

    // Spark has no time of day, so it gets a table without one.
    const twin = `spark.${name}`
    const { clock, ...fields } = FIELDS
    const values = ROWS.map(({ clock, ...row }) => row)
    const partitionBy = SPECS[name].filter((term) => !term.includes('clock'))
    await filled(twin, fields, partitionBy, values)
    expect(byId(await spark(`SELECT * FROM ${twin}`))).toEqual(values)
    // Without nested columns, Spark uses its vectorized reader.
    const flat = values.map(({ tags, counts, place, ...row }) => row)
    expect(byId(await spark(`SELECT ${Object.keys(flat[0])} FROM ${twin}`))).toEqual(flat)

    const readers = { ...(await readersOf(table)), Spark: (await readersOf(twin)).Spark }
    const columns = name === 'none' ? PRIMITIVES : sourcesOf(SPECS[name])
    const filters = columns.flatMap((column) => [
      ...filtersOf(column),
      ...nullFiltersOf(column),
      ...(column === 'small' ? NEAR_LEAST : []),
    ])
    const wrong = []
    async function tryAll([reader, read]) {
      for (const filter of filters.filter(({ column }) => reader !== 'Spark' || column !== 'clock')) {
        const found = await read(filter)
        if (String(found) !== String(filter.ids)) wrong.push({ reader, filter, found })
      }
    }
    await Promise.all(Object.entries(readers).map(tryAll))
    const faults = READER_FAULTS.filter(([spec]) => spec === name)
    const explains = ([, reader, where], each) => reader === each.reader && where.test(each.filter.where)
    const unexplained = wrong.filter((each) => !faults.some((fault) => explains(fault, each)))
    expect(unexplained.map(({ reader, filter, found }) => `${reader}: ${filter.where} gives [${found}]`)).toEqual([])
    expect(
      faults.filter((fault) => !wrong.some((each) => explains(fault, each))),
      'faults that are gone',
    ).toEqual([])
    if (wrong.length === 0) return

    // A fault counts as the reader's own only if it shows on files and manifests that Spark has written too.
    const own = `by_spark.${name}`
    await lake.create(fields, { name: own, partitionBy })
    await spark(`INSERT INTO ${own} SELECT * FROM ${twin}`)
    const onSparks = await readersOf(own)
    // A reader that skips a whole file is right by chance where no row is due.
    for (const { reader, filter } of wrong.filter(({ filter }) => filter.ids.length > 0)) {
      expect.soft(await onSparks[reader](filter), `${reader} on Spark's files: ${filter.where}`).not.toEqual(filter.ids)
    }
  },
)

/** Spark does not retry an ALTER TABLE that loses a race with a commit, so its user runs it again. */
const persistently = (statement) =>
  spark(statement).catch((error) => {
    if (statement.startsWith('ALTER') && error.message.includes('CommitFailedException')) return persistently(statement)
    throw error
  })

describe('a running sink', () => {
  it('has each record once while Spark compacts, deletes, alters and expires', async () => {
    const table = 'live.orders'
    const options = { autoCreate: true, partitionBy: ['kind'], keepSnapshots: 1000 }
    const driver = await drive(sink(table, options), { partitions: 3 })
    let sent = 0
    async function step() {
      await driver.land(rows(6, sent))
      sent += 6
    }
    for (const _ of range(12)) await step()
    const statements = [
      `CALL system.rewrite_data_files(table => '${table}', options => map('rewrite-all', 'true'))`,
      `ALTER TABLE ${table} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')`,
      `DELETE FROM ${table} WHERE id = 0`,
      `ALTER TABLE ${table} ADD COLUMN note string FIRST`,
      `ALTER TABLE ${table} DROP PARTITION FIELD kind`,
      `CALL system.expire_snapshots(table => '${table}', older_than => TIMESTAMP '2999-01-01 00:00:00')`,
    ]
    for (const statement of statements) {
      let isDone = false
      const running = persistently(statement).finally(() => {
        isDone = true
      })
      // Spark gives up after four conflicts, so the sink leaves it room.
      for (let steps = 0; !isDone && steps < 3; steps++) await step()
      await running
      await step()
    }
    await spark(`CALL system.rewrite_manifests('${table}')`)
    await spark(statements[0])
    await spark(statements.at(-1))
    expect((await lake.metadata(table)).snapshots.map(({ summary }) => summary.operation)).toEqual(['replace'])
    await driver.restart(sink(table, { ...options, keepSnapshots: 2 }))
    for (const _ of range(12)) await step()
    await spark(statements.at(-1))
    await step()
    const expected = range(sent - 1, 1)
    expect(idsOf(await spark(`SELECT id FROM ${table}`))).toEqual(expected)
    expect(idsOf(await java(table))).toEqual(expected)
    expect(idsOf(await byPyiceberg({ name: table, catalog: properties }))).toEqual(expected)
    expect(idsOf(await duckdbWithIceberg(`SELECT id FROM ${await scan(table)}`))).toEqual(expected)
  })

  it('goes on after an upgrade from version 1, and stops after CREATE OR REPLACE', async () => {
    const table = 'live.replaced'
    await spark(`CREATE TABLE ${table} (id long, kind string) USING iceberg TBLPROPERTIES ('format-version' = '1')`)
    await spark(`INSERT INTO ${table} VALUES (-1, 'a')`)
    await expect(drive(sink(table))).rejects.toThrow(/has format version 1/)
    await spark(`ALTER TABLE ${table} SET TBLPROPERTIES ('format-version' = '2')`)
    const driver = await drive(sink(table))
    await driver.land(rows(2))
    expect(idsOf(await spark(`SELECT id FROM ${table}`))).toEqual([-1, 0, 1])
    await spark(`CREATE OR REPLACE TABLE ${table} USING iceberg AS SELECT 7L AS id, 'a' AS kind`)
    await expect(driver.land(rows(2, 2))).rejects.toThrow(/contents of the table live.replaced have been replaced/)
  })

  it('writes a folder that Spark opens as a Hadoop catalog', async () => {
    const folder = warehouse()
    await (await drive(folder.sink({ autoCreate: true, partitionBy: ['kind'] }))).land(rows(4))
    const settings = {
      '': 'org.apache.iceberg.spark.SparkCatalog',
      '.type': 'hadoop',
      '.warehouse': folder.url.slice(5),
    }
    for (const [name, value] of Object.entries(settings)) await spark(`SET spark.sql.catalog.folder${name}=${value}`)
    expect(byId(await spark('SELECT * FROM folder.db.t'))).toEqual(rows(4))
  })

  it('creates a table with a time of day that Spark reads', async () => {
    await (await drive(sink('live.clock', { autoCreate: true }))).land([{ clock: new TimeOfDay('10:00:00') }])
    expect(await spark('SELECT * FROM live.clock')).toEqual([{ clock: '10:00:00' }])
  })
})
