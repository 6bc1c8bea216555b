import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { avro, branchOf, bytes, topic, topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { jsonLines, parquet, s3 } from 'millrace/s3'
import { testDriver } from 'millrace/testing'
import { expect, it, onTestFinished } from 'vitest'
import { readAvroFile } from '../../packages/formats/src/index.ts'
import { readParquet } from '../readers/index.ts'
import { describeWith } from '../servers/availability.ts'
import { temporaryFolder } from '../servers/process.ts'

const moved = (name) => ({ type: 'record', name, fields: [{ name: 'cents', type: 'long' }] })
const fields = [
  { name: 'change', type: [moved('Deposit'), moved('Withdrawal')] },
  { name: 'tries', type: ['int', 'long'] },
]
const value = avro({ schema: { type: 'record', name: 'Event', fields } })
/** A withdrawal of 5, and the long 1. */
const WITHDRAWAL = Buffer.of(2, 10, 2, 2)
const AS_BYTES = { key: bytes(), value: bytes() }

const ROUTES = {
  'no operator': (events) => events,
  'a spread': (events) => events.map((event) => ({ ...event, change: { ...event.change } })),
  mapAsync: (events) => events.mapAsync(async (event) => event),
  'an internal topic and state': (events) =>
    events
      .groupBy(() => 'all')
      .reduce('first', (first) => first)
      .toStream(),
  'a table': (events, app) => events.join('lookup', app.table('latest', { value }), { combine: (_, latest) => latest }),
}

describeWith(['readers'], "a union's branch", () => {
  it.each(Object.keys(ROUTES))('reaches topics, files and tables through %s, across a crash', async (route) => {
    const folder = temporaryFolder('unions')
    function build() {
      const app = topology('app')
      const events = ROUTES[route](app.stream('in', { value }), app)
      events.to(topic('out', { value }))
      const formats = {
        parquet: parquet(),
        avro: avro({ schema: { type: 'record', name: 'Event', fields } }),
        jsonl: jsonLines(),
      }
      for (const [name, format] of Object.entries(formats)) events.to(s3(`file:${folder}/${name}`, { name, format }))
      events.to(jdbc(`sqlite:${folder}/a.db`, { table: 'events', autoCreate: true }))
      return app
    }
    const driver = await testDriver(build())
    onTestFinished(() => driver.close())
    const records = [{ key: Buffer.from('a'), value: WITHDRAWAL }]
    if (route === 'a table') await driver.send('latest', records, AS_BYTES)
    await driver.send('in', records, AS_BYTES)
    await driver.crash(build())
    await driver.send('in', records, AS_BYTES)
    await driver.flush()

    const twice = (item) => [item, item]
    const inFiles = async (name, read) =>
      (await Promise.all(readdirSync(join(folder, name)).map((file) => read(join(folder, name, file))))).flat()
    expect((await driver.read('out', AS_BYTES)).map((record) => record.value)).toEqual(twice(WITHDRAWAL))
    const stored = await inFiles('avro', async (path) => (await readAvroFile(readFileSync(path))).records)
    expect(stored.map((it) => [branchOf(it.change), branchOf(it, 'tries')])).toEqual(twice(['Withdrawal', 'long']))

    const spelled = twice({ change: { $branch: 'Withdrawal', cents: 5 }, tries: { long: 1 } })
    const parsed = (row) =>
      Object.fromEntries(Object.entries(row).map(([key, it]) => [key, typeof it === 'string' ? JSON.parse(it) : it]))
    const lines = await inFiles('jsonl', (path) => readFileSync(path, 'utf8').trim().split('\n'))
    expect(lines.map((line) => JSON.parse(line))).toEqual(spelled)
    expect((await inFiles('parquet', readParquet)).map(parsed)).toEqual(spelled)
    const database = new Database(`${folder}/a.db`)
    onTestFinished(() => void database.close())
    expect(database.prepare('SELECT change, tries FROM events').all().map(parsed)).toEqual(spelled)
  })
})
