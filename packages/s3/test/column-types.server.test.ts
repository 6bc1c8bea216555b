import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { deadLetter } from '@millrace/core'
import { parquet } from '@millrace/formats'
import { expect, it } from 'vitest'
import { duckdb, parquetInfo } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { s3 } from '../src/index.ts'
import { drive } from './rig.ts'

async function folder(window, { apart = false, ...format } = {}) {
  const root = temporaryFolder()
  const make = () => s3(`file:${root}`, { format: parquet(format), onError: deadLetter('dead') })
  // Tasks of different processes have different sink objects.
  const sink = apart ? { ...make(), writer: (task) => make().writer(task) } : make()
  const driver = await drive(sink, window, { partitions: 2 })
  return {
    driver,
    send: (partition, ...values) =>
      driver.send(
        't',
        values.map((value) => ({ partition, value })),
      ),
    query: (what) => duckdb(`select ${what} from read_parquet('${root}/*.parquet', union_by_name = true) order by all`),
    dead: async () => (await driver.read('dead')).map(({ value }) => value),
    async typesOf(column) {
      const files = await Promise.all(readdirSync(root).map((name) => parquetInfo(join(root, name))))
      return [...new Set(files.map(({ columns }) => columns[column]))]
    },
  }
}

describeWith(['readers'], 'the type of an inferred column in a folder', () => {
  it('sends a stray "n/a" to onError, and still adds new fields', async () => {
    const { driver, send, query, dead } = await folder({})
    await send(0, { delay: 99 }, { delay: 'n/a' }, { delay: 1191, gate: 'A' })
    await driver.flush()
    expect(await query('max(delay) most, max(gate) gate')).toEqual([{ most: 1191, gate: 'A' }])
    expect(await dead()).toEqual([{ delay: 'n/a' }])
  })

  it("makes a JSON column of it under mixedTypes: 'json'", async () => {
    const { driver, send, query, dead } = await folder({ flushSize: 2 }, { mixedTypes: 'json' })
    await send(0, { delay: 99 }, { delay: 'n/a' })
    await driver.crash()
    await send(1, { delay: 5 }, { delay: true })
    expect((await query('delay')).map(({ delay }) => delay)).toEqual(['"n/a"', '5', '99', 'true'])
    expect(await dead()).toEqual([])
  })

  it('keeps a double that a file has, after a crash too', async () => {
    const { driver, send, typesOf, dead } = await folder({ flushSize: 1 })
    await send(0, { id: 1 })
    await driver.crash()
    await send(1, { id: 2n ** 53n + 1n }, { id: 'x' }, { id: 2.5 })
    expect([await typesOf('id'), await dead()]).toEqual([['double'], [{ id: 2n ** 53n + 1n }, { id: 'x' }]])
  })

  it.each([false, true])('reads a window again that began with the stray value (apart: %s)', async (apart) => {
    const { driver, send, query, typesOf, dead } = await folder({ flushSize: 2 }, { apart })
    await send(1, { delay: 'n/a' }, { delay: 7 })
    await send(0, { delay: 99 }, { delay: 1191 })
    await driver.flush()
    expect((await query('delay')).map(({ delay }) => delay)).toEqual([7, 99, 1191])
    expect([await typesOf('delay'), await dead()]).toEqual([['double'], [{ delay: 'n/a' }]])
  })

  it('has one type when two processes roll different ones at the same moment', async () => {
    const { driver, send, query, typesOf, dead } = await folder({}, { apart: true })
    await send(0, { delay: 1 })
    await send(1, { delay: 'n/a' })
    await driver.flush()
    expect([(await typesOf('delay')).length, (await query('delay')).length, (await dead()).length]).toEqual([1, 1, 1])
  })

  it('makes room for a 64-bit id that waits in the window of another task', async () => {
    const { driver, send, query, typesOf, dead } = await folder({ flushSize: 2 })
    await send(1, { id: 2n ** 53n + 1n })
    await send(0, { id: 1 }, { id: 2 })
    await driver.flush()
    expect([await typesOf('id'), await dead()]).toEqual([['int64'], []])
    expect(await query('id')).toEqual([{ id: 1 }, { id: 2 }, { id: 2n ** 53n + 1n }])
  })

  it('keeps the types that release 0.1 left in the state of any task', async () => {
    const root = temporaryFolder()
    const sink = s3(`file:${root}`, { format: parquet(), onError: deadLetter('dead') })
    const id = { kind: 'number', digits: 19, scale: 0, exact: true }
    const state = {
      v: 1,
      schemas: [
        {
          version: 1,
          fields: [
            ['id', id],
            ['mixed', { kind: 'json' }],
          ],
        },
      ],
    }
    const writer = (task) => sink.writer({ ...task, peers: async () => [{ state: undefined }, { state }] })
    const driver = await drive({ ...sink, writer }, {})
    await driver.send('t', [{ value: { id: 1, mixed: 2 } }, { value: { id: 1.5 } }])
    await driver.flush()
    expect(await duckdb(`select typeof(id) id, mixed from '${root}/*.parquet'`)).toEqual([{ id: 'BIGINT', mixed: '2' }])
    expect((await driver.read('dead')).map(({ value }) => value)).toEqual([{ id: 1.5 }])
  })
})
