import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { avro, jsonLines, parquet } from '@millrace/formats'
import { expect, it } from 'vitest'
import { duckdb, parquetInfo, readAvro, readParquet } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { s3 } from '../src/index.ts'
import { at, drive } from './rig.ts'

const filesIn = (root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()

async function write(options, values, window = {}) {
  const root = temporaryFolder()
  const driver = await drive(s3(`file:${root}`, options), window)
  await driver.send(
    't',
    values.map((value) => ({ key: 'k', value, timestamp: at('08:30'), headers: [['h', Buffer.from('x')]] })),
  )
  await driver.flush()
  return root
}

const READERS = [
  ['Parquet', parquet(), readParquet],
  ['Avro', avro(), readAvro],
  ['JSON Lines', jsonLines({ compression: 'gzip' }), (path) => duckdb(`from read_json('${path}')`)],
]
const rowsIn = async (root, read) => (await Promise.all(filesIn(root).map((path) => read(path)))).flat()

describeWith(['readers'], 'a folder, read by other programs', () => {
  it('has a folder for each awkward value, which DuckDB reads back', async () => {
    const values = ['a/b', '..', 'x=y', 'Zürich', '', null, 'NULL', '100%', 'a+b c']
    const rows = values.map((f, n) => ({ n, f }))
    const root = await write({ format: parquet(), partitionBy: ['f'] }, rows)
    const six = ['f=a%2Fb', 'f=..', 'f=x%3Dy', 'f=Zürich', 'f=__EMPTY__', 'f=__HIVE_DEFAULT_PARTITION__']
    expect(readdirSync(root).sort()).toEqual([...six, 'f=%4EULL', 'f=100%25', 'f=a+b c'].sort())
    expect(await duckdb(`from read_parquet('${root}/*/*.parquet', hive_partitioning = true) order by n`)).toEqual(
      rows.map(({ n, f }) => ({ n, f: f === '' ? '__EMPTY__' : f })),
    )
  })

  it('has the partition field once in a table over the folders', async () => {
    const rows = [
      { n: 1, country: 'DE' },
      { n: 2, country: 'FR' },
    ]
    const root = await write({ format: parquet(), partitionBy: ['country'] }, rows, { partitionDuration: '1h' })
    expect(filesIn(root)[0]).toBe(`${root}/year=2026/month=12/day=25/hour=08/country=DE/t+0+0000000000.parquet`)
    expect(Object.keys((await parquetInfo(filesIn(root)[0])).columns)).toEqual(['n'])
    expect(await duckdb(`from '${root}/**/*.parquet' order by n`)).toEqual(
      rows.map((row) => ({ ...row, year: 2026, month: 12, day: 25, hour: '08' })),
    )
  })

  it.each(READERS)('keeps large integers exact in %s', async (_, format, read) => {
    const rows = [9007199254740992n, 9007199254740993n, -4503599627370497].map((id) => ({ id }))
    const root = await write({ format }, rows)
    expect((await rowsIn(root, read)).map(({ id }) => BigInt(id))).toEqual(rows.map(({ id }) => BigInt(id)))
  })

  it.each(READERS)('loses nothing in %s when values change their shape', async (_, format, read) => {
    const rows = [{ amount: 5, note: null }, { amount: 5 }, { amount: 5.5, note: 'text' }, { amount: 6, added: true }]
    const root = await write({ format }, rows, { flushSize: 2 })
    const filled = (row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null))
    expect((await rowsIn(root, read)).map(filled)).toEqual(rows.map(filled))
  })

  it.each(READERS.slice(0, 2))('has keys, headers and the origin as columns of %s', async (_, format, read) => {
    const root = await write({ format, columns: { key: true, headers: true, origin: true } }, [{ n: 1 }])
    expect(await rowsIn(root, read)).toEqual([
      { n: 1, _key: 'k', _headers: [{ name: 'h', value: 'x', bytes: null }], _topic: 't', _partition: 0, _offset: 0 },
    ])
  })

  it('keeps inferred columns across a crash, and shares them between partitions', async () => {
    const root = temporaryFolder()
    const driver = await drive(s3(`file:${root}`, { format: parquet() }), { flushSize: 1 }, { partitions: 2 })
    await driver.send('t', [{ partition: 0, value: { n: 1, note: 'a' } }])
    await driver.crash()
    await driver.send('t', [{ partition: 0, value: { n: 2 } }])
    await driver.send('t', [{ partition: 1, value: { n: 3 } }])
    expect(await duckdb(`from '${root}/*.parquet' order by n`)).toEqual([
      { n: 1, note: 'a' },
      { n: 2, note: null },
      { n: 3, note: null },
    ])
  })
})
