import { gzipSync } from 'node:zlib'
import { deadLetter, rolling, silentLogger, topology } from '@millrace/core'
import { avro, jsonLines, parquet, raw } from '@millrace/formats'
import { run } from '@millrace/host'
import { openLocalLog } from '@millrace/local'
import { testDriver } from '@millrace/testing'
import { describe, expect, it } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { countRecords, readRecords } from '../src/read-object.ts'
import { at, drive, memoryLake, range } from './rig.ts'

const numbered = (count, from = 0) => range(count, from).map((n) => ({ value: n }))
const path = (n) => (n % 2 ? 'odd' : 'even')
const key = (folder, offset, extension = 'jsonl') => `${folder}/t+0+${String(offset).padStart(10, '0')}.${extension}`
const lines = (...values) => values.map((value) => `${value}\n`).join('')
const everything = (lake) =>
  Object.values(lake.contents())
    .flat()
    .sort((a, b) => a - b)

const reading = (body) =>
  async function* (start) {
    for (let at = start; at < body.length; at += 1000) yield body.subarray(at, at + 1000)
  }

async function fileOf(format, values) {
  const encoder = await format.encoder({ task: { schemaOf() {}, jsonOf() {} } })
  const rows = values.map((value) => Buffer.from(encoder.encode({ value })))
  const chunks = []
  for await (const chunk of encoder.write({ encoded: () => rows })) chunks.push(chunk)
  return Buffer.concat(chunks)
}

/** Adds values to the topic `t` of an embedded log. With `committed`, another tool has left that offset in the sink's group. */
async function logWith(values, { dataDir = temporaryFolder(), committed = undefined } = {}) {
  const log = await openLocalLog(`${dataDir}/log`)
  await log.createTopics([{ name: 't', partitions: 1 }])
  const outbox = log.outbox()
  for (const value of values) outbox.append('t', 0, null, String(value), Date.now(), [])
  const positions = [{ topic: 't', partition: 0, offset: committed, metadata: '' }]
  const offsets = committed === undefined ? [] : [{ group: 'app-lake', positions }]
  await (await log.claim('other')).commit({ outboxes: [outbox], offsets })
  await log.close()
  return dataDir
}

async function drain(sink, dataDir) {
  const app = topology('app')
  app.stream('t').to(sink)
  const running = await run(app, { dataDir, logger: silentLogger })
  await running.flush().finally(() => running.stop())
}

describe('taking over from another writer', () => {
  it.each([1, 2, 3, 100])(
    'leaves out what a half-uploaded rotation holds, with a crash every %i records',
    async (step) => {
      const lake = memoryLake()
      lake.put(key('even', 0), lines(0, 2))
      // Each record is a transaction of its own, whose marker takes an offset too.
      lake.put(key('odd', 2), lines(1, 3))
      lake.put(key('even', 8), lines(4, 6, 8))
      const driver = await drive(lake.sink({ path, adopt: true }), { flushSize: 1 })
      for (const record of numbered(12)) {
        await driver.send('t', [record])
        if (record.value % step === 0) await driver.crash()
      }
      expect(everything(lake)).toEqual(range(12))
    },
  )

  it('counts right when a window rolls between two records that it leaves out', async () => {
    const lake = memoryLake()
    lake.put(key('even', 0), lines(0, 2, 4, 6))
    const driver = await drive(lake.sink({ path, adopt: true }), { flushSize: 2 })
    await driver.send('t', numbered(6))
    await driver.crash()
    await driver.send('t', numbered(4, 6))
    await driver.flush()
    expect(everything(lake)).toEqual(range(10))
  })

  describe.each([
    ['JSON Lines', jsonLines()],
    ['gzip', jsonLines({ compression: 'gzip' })],
    ['Avro', avro()],
    ['Parquet', parquet()],
    ['Parquet with gzip', parquet({ codec: 'gzip' })],
    ['Parquet with zstd', parquet({ codec: 'zstd' })],
  ])('of %s', (_, format) => {
    const order = (id) => ({ id, kind: 'order', at: new Date(id * 1000) })
    /** The other writer has its own form for a time. */
    const theirs = (ids) =>
      fileOf(
        format,
        ids.map((id) => ({ ...order(id), at: id * 1000 })),
      )
    async function idsIn(lake) {
      const ids = []
      for (const { body } of lake.bucket.objects.values())
        for await (const rows of readRecords(reading(body), body.length, format)) ids.push(...rows.map(({ id }) => id))
      return ids.sort((a, b) => a - b)
    }

    it.each([
      ['dropped a record in the middle', [0, 1, 3, 4], []],
      ['dropped several', [0, 3, 5], []],
      ['wrote a record that no longer comes', [0, 1, 2, 3], [2]],
      ['ended with records that no longer come', [0, 1, 2, 3], [2, 3]],
      ['did both', [0, 2, 3, 4], [2]],
    ])('has each record once if that writer %s', async (_, held, gone) => {
      for (const crashes of [false, true]) {
        const lake = memoryLake()
        // With crashes, each record is a transaction of its own, whose marker takes an offset too.
        lake.put(key('a', 0, format.extension), await theirs(held))
        lake.put(key('a', crashes ? 14 : 7, format.extension), await theirs([7]))
        const app = topology('app')
        app
          .stream('t')
          .filter(({ id }) => !gone.includes(id))
          .map(({ id }) => order(id))
          .window(rolling({ flushSize: 1 }))
          .to(lake.sink({ path: 'a', format, adopt: true }))
        const driver = await testDriver(app, { partitions: 1 })
        const records = range(9).map((id) => ({ value: { id } }))
        for (const some of crashes ? records.map((record) => [record]) : [records]) {
          await driver.send('t', some)
          if (crashes) await driver.crash()
        }
        await driver.close()
        expect(await idsIn(lake)).toEqual(range(9))
      }
    })
  })

  it('leaves out the same records when a lost window is read again', async () => {
    const lake = memoryLake()
    lake.put(key('a', 0), lines(0, 2, 3))
    const driver = await drive(lake.sink({ path: 'a', adopt: true }), { flushSize: 2 })
    let completions = 0
    lake.network = async ({ operation }, apply) => {
      if (operation === 'complete' && ++completions === 1) lake.bucket.uploads.clear()
      return apply()
    }
    await driver.send('t', numbered(5))
    await driver.advance('1m')
    expect(lake.contents()).toEqual({ [key('a', 0)]: [0, 2, 3], [key('a', 1)]: [1, 4] })
  })

  it('refuses an object that begins with another record, and writes its records once it is moved away', async () => {
    const lake = memoryLake()
    lake.put(key('a', 2), lines(7, 8))
    const sink = lake.sink({ path: 'a', adopt: true })
    const dataDir = await logWith(range(4))
    await expect(drain(sink, dataDir)).rejects.toThrow(/MR_S3_TAKEOVER.*has nothing in common with its first record/)
    lake.bucket.objects.clear()
    await drain(sink, dataDir)
    expect(everything(lake)).toEqual(range(4))
  })

  it('follows time folders', async () => {
    const lake = memoryLake()
    lake.put(key('09', 0), lines(0, 2))
    const driver = await drive(lake.sink({ path: '{HH}', adopt: true }), { partitionDuration: '1h', grace: '1h' })
    await driver.send(
      't',
      ['09:10', '10:10', '09:20', '09:30'].map((time, value) => ({ value, timestamp: at(time) })),
    )
    await driver.flush()
    expect(lake.contents()).toEqual({ [key('09', 0)]: [0, 2], [key('10', 1)]: [1], [key('09', 3)]: [3] })
  })

  it('follows time folders that go by a field of the value', async () => {
    const lake = memoryLake()
    const values = ['09:10', '10:10', '09:20', '09:30'].map((time) => ({ timestamp: at(time) }))
    lake.put(key('09', 0), lines(JSON.stringify(values[0]), JSON.stringify(values[2])))
    const app = topology('app')
    app
      .stream('t')
      .window(rolling.fromConnect({ 'partition.duration.ms': 3_600_000, 'timestamp.extractor': 'RecordField' }))
      .to(lake.sink({ path: '{HH}', adopt: true }))
    const driver = await testDriver(app, { now: at('12:00') })
    await driver.send(
      't',
      values.map((value) => ({ value })),
    )
    await driver.close()
    expect(lake.contents()).toEqual({
      [key('09', 0)]: [values[0], values[2]],
      [key('10', 1)]: [values[1]],
      [key('09', 3)]: [values[3]],
    })
  })

  it('takes objects as runs of records where their folders went by the wall clock', async () => {
    const lake = memoryLake()
    lake.put(key('yesterday', 0), lines(0, 1, 2))
    const driver = await drive(lake.sink({ path: 'today', adopt: { contiguous: true } }), {})
    await driver.send('t', numbered(5))
    await driver.flush()
    expect(lake.contents()).toEqual({ [key('yesterday', 0)]: [0, 1, 2], [key('today', 3)]: [3, 4] })
  })

  it.each([
    ['fail', 'fail'],
    ['dead letters', deadLetter('dead')],
  ])('refuses objects of another layout and writes nothing, under %s', async (_, onError) => {
    const lake = memoryLake()
    lake.put(key('other', 0), lines(0, 1))
    const driver = await drive(lake.sink({ path, adopt: true, onError }), { flushSize: 2 })
    await expect(driver.send('t', numbered(4))).rejects.toThrow(
      /MR_S3_TAKEOVER.*belongs in the folder "even".*s3:\/\/lake\/other\/t\+0\+0000000000.jsonl/,
    )
    expect(lake.keys()).toEqual([key('other', 0)])
  })

  it('refuses objects that hold more records than the topic has for them', async () => {
    const lake = memoryLake()
    lake.put(key('even', 0), lines(0, 1, 2))
    lake.put(key('even', 4), lines(4))
    const driver = await drive(lake.sink({ path, adopt: true }), { flushSize: 3 })
    await expect(driver.send('t', numbered(6))).rejects.toThrow(
      /MR_S3_TAKEOVER.*has rows that are not the records of its folder/,
    )
  })

  it.each([
    [{ format: raw() }, 'bin', /raw bytes do not show where a record ends.*a\/t\+0\+0000000000.bin/],
    [{ siblings: [{ extension: '.keys', format: jsonLines(), row: () => 1 }] }, 'jsonl', /has no .keys beside it/],
    [{ format: parquet() }, 'parquet', /neither Parquet nor Avro/],
  ])('names objects that it cannot count %#', async (options, extension, message) => {
    const lake = memoryLake()
    lake.put(key('a', 0, extension), lines(0, 1))
    const start = async () => (await drive(lake.sink({ ...options, adopt: true }), {})).send('t', numbered(1))
    await expect(start()).rejects.toThrow(message)
  })
})

describe('counting the records of an object', () => {
  const count = (body, format) => countRecords(reading(body), body.length, format)

  it.each([
    ['Avro', avro({ codec: 'snappy' })],
    ['Parquet', parquet()],
    ['gzip', jsonLines({ compression: 'gzip' })],
  ])('counts and reads %s, and refuses it when it is cut short', async (_, format) => {
    const values = range(20_000).map((n) => ({ n, text: `rów ${n}`.repeat(9) }))
    const body = await fileOf(format, values)
    expect(await count(body, format)).toBe(20_000)
    const read = []
    for await (const rows of readRecords(reading(body), body.length, format)) read.push(...rows)
    expect(JSON.stringify(read)).toBe(JSON.stringify(values))
    await expect(count(body.subarray(0, -5), format)).rejects.toThrow()
  })

  it('counts a last line that has no end, and every member of a gzip file', async () => {
    expect(await count(Buffer.from('1\n2'), jsonLines())).toBe(2)
    expect(await count(Buffer.concat([gzipSync('1\n'), gzipSync('2\n')]), jsonLines())).toBe(2)
  })
})

describe("starting from another tool's group offsets", () => {
  it('leaves out, unasked, the records of the objects past them', async () => {
    const lake = memoryLake()
    lake.put(key('even', 0), lines(0))
    lake.put(key('odd', 1), lines(1))
    lake.put(key('even', 2), lines(2, 4))
    await drain(lake.sink({ path }), await logWith(range(8), { committed: 2 }))
    expect(everything(lake)).toEqual(range(8))
  })

  it('goes on in an object after a stop in the midst of it', async () => {
    const lake = memoryLake()
    lake.put(key('a', 0), lines(0, 1, 2, 3))
    const dataDir = await logWith(range(2), { committed: 0 })
    await drain(lake.sink({ path: 'a' }), dataDir)
    await drain(lake.sink({ path: 'a' }), await logWith(range(3, 2), { dataDir }))
    expect(everything(lake)).toEqual(range(5))
  })
})
