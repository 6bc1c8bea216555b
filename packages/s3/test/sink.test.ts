import { deadLetter, MillraceError, topology, tumbling } from '@millrace/core'
import { jsonLines } from '@millrace/formats'
import { testDriver } from '@millrace/testing'
import { describe, expect, it } from 'vitest'
import { at, drive, memoryLake, range } from './rig.ts'

const numbered = (count, from = 0) => range(count, from).map((n) => ({ value: n }))
const DAY = 'year=2026/month=12/day=25'

describe('rolling into objects', () => {
  it('writes a quiet partition on schedule, and no empty object later', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink(), { flushSize: 1000, rotateSchedule: '5s' })
    await driver.send('t', numbered(3))
    await driver.advance(4999)
    expect(lake.keys()).toEqual([])
    await driver.advance(1)
    expect(lake.contents()).toEqual({ 't+0+0000000000.jsonl': [0, 1, 2] })
    await driver.advance('1m')
    expect([lake.keys().length, lake.bucket.uploads.size]).toEqual([1, 0])
  })

  it('writes a handful of objects for records that alternate between two hours', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink(), { partitionDuration: '1h', flushSize: 1000 })
    await driver.send(
      't',
      range(1000).map((n) => ({ value: n, timestamp: at(n % 2 ? '10:00' : '09:59') })),
    )
    await driver.flush()
    expect(lake.contents()).toEqual({
      [`${DAY}/hour=09/t+0+0000000000.jsonl`]: [0],
      [`${DAY}/hour=10/t+0+0000000001.jsonl`]: range(500).map((n) => 2 * n + 1),
      [`${DAY}/hour=09/t+0+0000000002.jsonl`]: range(499, 1).map((n) => 2 * n),
    })
  })

  it.each([
    [
      '2026-03-28T23:00:00Z',
      'month=03/day=29',
      { '00': [0, 1, 2], '01': [3, 4, 5], '03': [6, 7, 8], '04': [9, 10, 11] },
    ],
    ['2026-10-24T23:00:00Z', 'month=10/day=25', { '01': [0, 1, 2], '02': [3, 4, 5, 6, 7, 8], '03': [9, 10, 11] }],
  ])('writes each record once when the clocks of Berlin change after %s', async (start, day, hours) => {
    const lake = memoryLake()
    const window = { partitionDuration: '1h', timezone: 'Europe/Berlin', rotateSchedule: '30 * * * *' }
    const driver = await drive(lake.sink(), window, { now: at(start) })
    for (const n of range(12)) {
      await driver.send('t', [{ value: n, timestamp: at(start) + n * 1_200_000 }])
      await driver.advance('20m')
      // Two records of each hour come before half past, and so must be out by now.
      if (n % 3 === 1) expect(Object.values(lake.contents()).flat()).toEqual(range(n + 1))
    }
    await driver.advance('1h')
    const byFolder = {}
    for (const [key, values] of Object.entries(lake.contents())) {
      const hour = key.replace(`year=2026/${day}/hour=`, '').split('/')[0]
      byFolder[hour] = [...(byFolder[hour] ?? []), ...values]
    }
    expect(byFolder).toEqual(hours)
    expect(lake.keys().length).toBeLessThanOrEqual(8)
  })

  it('keeps 2,000 buckets open in one window, in little memory', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ partitionBy: ['f'] }), {})
    const before = process.memoryUsage().arrayBuffers
    await driver.send(
      't',
      range(6000).map((n) => ({ value: { f: n % 2000, n } })),
    )
    expect(lake.keys()).toEqual([])
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(16 * 1024 * 1024)
    await driver.flush()
    const object = (f) => [
      `f=${f}/t+0+${String(f).padStart(10, '0')}.jsonl`,
      [f, f + 2000, f + 4000].map((n) => ({ f, n })),
    ]
    expect(lake.contents()).toEqual(Object.fromEntries(range(2000).map(object)))
  })

  it('gives a stream with no window one', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink())
    await driver.send('t', numbered(2))
    await driver.advance('10m')
    expect(lake.contents()).toEqual({ 't+0+0000000000.jsonl': [0, 1] })
  })

  it('sends a record with no folder to onError, and writes the rest', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ partitionBy: ['f'], onError: deadLetter('dead') }), {})
    await driver.send(
      't',
      ['a', { deep: 1 }, 'x'.repeat(300), 'a'].map((f) => ({ value: { f } })),
    )
    await driver.flush()
    expect(lake.contents()).toEqual({ 'f=a/t+0+0000000000.jsonl': [{ f: 'a' }, { f: 'a' }] })
    expect((await driver.read('dead')).map(({ value }) => value.f)).toEqual([{ deep: 1 }, 'x'.repeat(300)])
  })
})

describe('keys, headers and tombstones', () => {
  const withTombstone = [
    { key: 'a', value: { n: 1 } },
    { key: 'b', value: null },
    { key: 'c', value: { n: 3 } },
  ]
  const source = { tombstones: true }

  it.each([{}, source])('counts a tombstone and writes the nine values, from a source with %j', async (source) => {
    const lake = memoryLake()
    const driver = await drive(lake.sink(), {}, { source })
    await driver.send('t', [...numbered(4), { key: 'k', value: null }, ...numbered(5, 4)])
    await driver.flush()
    expect(lake.contents()).toEqual({ 't+0+0000000000.jsonl': range(9) })
    expect(JSON.stringify(await driver.status())).toContain('"tombstones":1')
  })

  it('adds parts of the record as columns', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ columns: { key: 'id', headers: true, timestamp: true, origin: true } }), {})
    const headers = [
      ['h', Buffer.from('é')],
      ['h', Buffer.of(255)],
    ]
    await driver.send('t', [{ key: 'a', value: { n: 1 }, timestamp: at('10:00'), headers }])
    await driver.flush()
    const _headers = [
      { name: 'h', value: 'é', bytes: null },
      { name: 'h', value: null, bytes: '/w==' },
    ]
    expect(Object.values(lake.contents())).toEqual([
      [{ n: 1, id: 'a', _headers, _timestamp: '2026-12-25T10:00:00.000Z', _topic: 't', _partition: 0, _offset: 0 }],
    ])
  })

  it("adds an aggregate's window as columns", async () => {
    const lake = memoryLake()
    const app = topology('app')
    const counts = app.stream('t').groupByKey().window(tumbling('1m')).count('count')
    counts.to(lake.sink({ columns: { key: true, window: 'minute_' } }))
    const driver = await testDriver(app, { now: at('12:00') })
    await driver.send('t', [{ key: 'a', value: 1, timestamp: at('10:00') }])
    await driver.flush({ closeWindows: true })
    await driver.close()
    expect(Object.values(lake.contents())).toEqual([
      [{ value: 1, _key: 'a', minute_start: '2026-12-25T10:00:00.000Z', minute_end: '2026-12-25T10:01:00.000Z' }],
    ])
  })

  it('gives a tombstone a row with its key', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ columns: { key: true }, tombstones: 'write' }), {}, { source })
    await driver.send('t', withTombstone)
    await driver.flush()
    expect(Object.values(lake.contents())).toEqual([[{ n: 1, _key: 'a' }, { _key: 'b' }, { n: 3, _key: 'c' }]])
  })

  it('writes siblings row for row and first, and a tombstone in them alone', async () => {
    const lake = memoryLake()
    const siblings = [{ extension: '.keys.json', format: jsonLines(), row: (_, { key }) => key }]
    const driver = await drive(lake.sink({ siblings, tombstones: 'write' }), {}, { source })
    await driver.send('t', withTombstone)
    await driver.flush()
    expect(lake.contents()).toEqual({
      't+0+0000000000.jsonl': [{ n: 1 }, { n: 3 }],
      't+0+0000000000.keys.json': ['a', 'c'],
      't+0+0000000001.keys.json': ['b'],
    })
    expect([...lake.bucket.objects.keys()][0]).toMatch('.keys.json')
  })
})

describe('the finished-folder marker', () => {
  const window = { partitionDuration: '1h', grace: '5m' }
  const markers = (lake) => lake.keys().filter((key) => key.endsWith('_SUCCESS'))
  const sendAt = async (driver, partition, time) => {
    await driver.send('t', [{ partition, value: { f: 'x' }, timestamp: at(time) }])
    await driver.flush()
  }

  it('waits until every partition has committed past the hour and its grace, across a crash', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ marker: true, partitionBy: ['f'] }), window, { partitions: 2 })
    await sendAt(driver, 0, '09:30')
    await sendAt(driver, 0, '10:06')
    await sendAt(driver, 1, '10:04')
    expect(markers(lake)).toEqual([])
    await driver.crash()
    await sendAt(driver, 1, '10:05')
    expect(markers(lake)).toEqual([`${DAY}/hour=09/_SUCCESS`])
  })

  it('is not held back for good by a quiet partition, but is by one with an open window', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ marker: { idleTimeout: '1m' } }), window, { partitions: 3 })
    await sendAt(driver, 0, '09:30')
    await sendAt(driver, 0, '10:30')
    await driver.send('t', [{ partition: 1, value: 1, timestamp: at('09:40') }])
    await driver.advance('10m')
    expect(markers(lake)).toEqual([])
    await driver.flush()
    await driver.advance('2m')
    expect(markers(lake)).toEqual([`${DAY}/hour=09/_SUCCESS`])
  })

  it('waits for the end of a folder that spans several buckets', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ marker: true, path: 'dt={yyyy-MM-dd}' }), window)
    await sendAt(driver, 0, '2026-12-24T09:00:00Z')
    await sendAt(driver, 0, '2026-12-24T23:00:00Z')
    expect(markers(lake)).toEqual([])
    await sendAt(driver, 0, '00:05')
    expect(markers(lake)).toEqual(['dt=2026-12-24/_SUCCESS'])
  })
})

describe('a store that fails', () => {
  const away = () => new MillraceError('MR_S3_UNREACHABLE', 'It is away.', { retryable: true })

  /** Loses the nth request from now on, or its answer. */
  function lose(lake, nth, what) {
    let seen = 0
    lake.network = async (_, apply) => {
      if (++seen !== nth) return apply()
      if (what === 'answer') apply()
      throw away()
    }
    return () => seen
  }

  it.each(range(6, 1).flatMap((nth) => ['request', 'answer'].map((what) => [what, nth])))(
    'has each record once after a lost %s at step %i of a roll',
    async (what, nth) => {
      const lake = memoryLake()
      const driver = await drive(lake.sink({ path: (n) => `${n % 2}` }), { flushSize: 4 })
      const requests = lose(lake, nth, what)
      await driver.send('t', numbered(8))
      await driver.advance('1m')
      expect(requests()).toBeGreaterThan(12)
      expect(lake.contents()).toEqual({
        '0/t+0+0000000000.jsonl': [0, 2],
        '1/t+0+0000000001.jsonl': [1, 3],
        '0/t+0+0000000004.jsonl': [4, 6],
        '1/t+0+0000000005.jsonl': [5, 7],
      })
    },
  )

  it('writes a window again from the topic when its committed uploads have expired', async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink({ path: (n) => `${n % 2}` }), { flushSize: 4 })
    let completions = 0
    lake.network = async ({ operation }, apply) => {
      if (operation === 'complete' && ++completions === 2) lake.bucket.uploads.clear()
      return apply()
    }
    await driver.send('t', numbered(8))
    expect(lake.contents()).toEqual({
      '0/t+0+0000000000.jsonl': [0, 2],
      '1/t+0+0000000001.jsonl': [1, 3],
      '0/t+0+0000000004.jsonl': [4, 6],
      '1/t+0+0000000005.jsonl': [5, 7],
    })
    expect(driver.events.filter(({ code }) => code === 'MR_WRITTEN_AGAIN')).toHaveLength(1)
    expect(lake.bucket.uploads.size).toBe(0)
  })

  it("stops at another's object, which it leaves as it is", async () => {
    const lake = memoryLake()
    const driver = await drive(lake.sink(), { flushSize: 2 })
    lake.put('t+0+0000000000.jsonl', '"theirs"\n')
    await expect(driver.send('t', numbered(2))).rejects.toThrow(/MR_S3_KEY_TAKEN t\[0\]@0: .*offsets 0 to 1/)
    expect([lake.contents(), lake.bucket.uploads.size]).toEqual([{ 't+0+0000000000.jsonl': ['theirs'] }, 1])
  })
})

describe('collisions, for a reset', () => {
  it('names the objects that a rewind would write again', async () => {
    const lake = memoryLake()
    for (const key of ['a/t+0+0000000000.jsonl', 'b/t+0+0000000003.jsonl']) lake.put(key, '1\n2\n3\n')
    for (const key of ['t+1+0000000009.jsonl', 'at+0+0000000009.jsonl', 't+0+0000000009.avro']) lake.put(key, '1\n')
    const from = (offset) => lake.sink().collisions([{ topic: 't', partition: 0, offset, windowStart: offset }])
    expect(await from(0)).toEqual(['s3://lake/a/t+0+0000000000.jsonl', 's3://lake/b/t+0+0000000003.jsonl'])
    expect(await from(3)).toEqual(['s3://lake/b/t+0+0000000003.jsonl'])
    expect(await from(5)).toEqual(['s3://lake/b/t+0+0000000003.jsonl'])
    expect(await from(6)).toEqual([])
  })
})
