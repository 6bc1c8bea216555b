import { join } from 'node:path'
import Database from 'libsql'
import { bytes, Decimal, deadLetter, debezium, json, topic, topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { testDriver } from 'millrace/testing'
import { describe, expect, it, onTestFinished } from 'vitest'
import { temporaryFolder } from '../servers/process.ts'
import { eventsOf, readRecording } from './recording.ts'

const recording = readRecording('postgresql')
const CHANGES = { key: debezium.key(), value: debezium(), onError: deadLetter('dead') }

async function drive(build) {
  const app = topology('app')
  const table = build(app)
  const driver = await testDriver(app, { partitions: 3 })
  onTestFinished(() => driver.close())
  /** Sends the recorded events of a table to the topic of that name, or those that `wanted` picks. */
  const publish = (name, wanted = () => true) =>
    driver.send(
      name,
      eventsOf(recording, 'stock', name)
        .filter(({ value }) => wanted(value && JSON.parse(value).payload))
        .map(({ key, value, partition }) => ({ partition, key: Buffer.from(key), value: value && Buffer.from(value) })),
      { key: bytes(), value: bytes() },
    )
  return { driver, publish, table }
}

const isSnapshot = (event) => event?.op === 'r'

describe('a topic of change events, read as a table', () => {
  it.each(['table', 'globalTable'])('gives a join the latest typed row of each key: %s', async (kind) => {
    const { driver, publish } = await drive((app) =>
      app
        .stream('asked')
        .keyBy((id) => ({ id }))
        .leftJoin('order', app[kind]('orders', CHANGES), {
          combine: (id, order) => [id, order?.email ?? null, order?.['Total EUR'] instanceof Decimal],
        })
        .to(topic('answers', { key: json() })),
    )
    await publish('orders')
    // The connector starts again, and sends older events once more.
    await publish('orders', isSnapshot)
    await driver.crash()
    await driver.send(
      'asked',
      [1, 3, 7, 107].map((value) => ({ key: 'k', value })),
    )
    expect((await driver.read('answers')).map(({ value }) => value).sort(([a], [b]) => a - b)).toEqual([
      [1, 'u2', true],
      [3, null, false],
      [7, null, false],
      [107, 'u7', true],
    ])
  })

  it('keeps unchanged large values across a crash, and refuses a new key that lacks them', async () => {
    const { driver, publish, table } = await drive((app) => app.table('large', CHANGES))
    await publish('large', isSnapshot)
    await driver.crash()
    await publish('large', (event) => !isSnapshot(event))
    const row = await driver.store(table).get({ id: 1 })
    expect([row.rev, row.body, row.wholes]).toEqual([1, 'lorem ipsum '.repeat(200), Array(600).fill(7)])
    for (const id of [2, 4, 12]) expect(await driver.store(table).get({ id })).toBeUndefined()
    const letters = await driver.read('dead', { value: debezium() })
    expect(letters.map(({ value }) => value.after.id).sort()).toEqual([12, 13, 23, 23])
  })

  it('gives a sink each change of its rows', async () => {
    const file = join(temporaryFolder(), 'copy.db')
    const sink = { table: 'copy', insertMode: 'upsert', pkMode: 'record_key', deleteEnabled: true, autoCreate: true }
    const { driver, publish } = await drive((app) =>
      app
        .table('orders', CHANGES)
        .toStream()
        .to(jdbc(`sqlite:${file}`, sink)),
    )
    await publish('orders')
    await driver.flush()
    const copy = new Database(file)
    onTestFinished(() => void copy.close())
    const rows = copy.prepare('SELECT id, "Total EUR" FROM copy').raw().all()
    expect(rows.map(String).sort()).toEqual(
      recording.rows.orders.map((row) => `${row.id},${row['Total EUR']?.replace(/0$/, '') ?? ''}`).sort(),
    )
  })
})
