import { readFileSync } from 'node:fs'
import { deadLetter, hopping, session, sliding, topic, tumbling } from '@millrace/core'
import { describe, expect, test } from 'vitest'
import { appOf, backlog, counted, drive, rowsOf } from './rig.ts'

const NOW = Date.parse('2024-03-01T09:00:00Z')
const counting = (windows, source = {}) =>
  appOf((app) => app.stream('in', source).groupByKey().window(windows).count('count'))
const at = (timestamp, key = 'a') => ({ key, value: 1, timestamp })
const brief = async (driver) => (await rowsOf(driver)).map(({ key, window, value }) => [key, window.start, value])
const codesIn = async (driver, name) =>
  (await driver.read(name)).map(({ headers }) => String(new Map(headers).get('millrace.error.code')))

describe('the USGS earthquakes of one week, in the order of their last update', () => {
  const file = new URL('../../node_modules/vega-datasets/data/earthquakes.json', import.meta.url)
  const quakes = JSON.parse(readFileSync(file, 'utf8'))
    .features.map(({ properties: { time, updated, net } }) => ({ key: net, value: { time, updated } }))
    .sort((a, b) => a.value.updated - b.value.updated)

  test.each([
    ['1h', 1010],
    ['24h', 311],
  ])('with %s of grace, %i are late for their hour and the rest are counted', async (grace, late) => {
    const driver = await drive(
      counting(tumbling('1h', { grace, late: topic('late') }), { timestamp: (quake) => quake.time }),
    )
    await backlog(driver, quakes)
    await driver.flush({ closeWindows: true })
    expect(counted(driver, 'late')).toBe(late)
    expect(await driver.read('late')).toHaveLength(late)
    expect((await rowsOf(driver)).reduce((sum, row) => sum + row.value, 0)).toBe(1707 - late)
  })
})

describe('idleTimeout', () => {
  test.each([
    ['tumbling', tumbling('1m', { idleTimeout: '5s' }), NOW],
    ['sliding', sliding('1m', { grace: '50s', idleTimeout: '5s' }), NOW - 59_000],
    ['session', session('1m', { idleTimeout: '5s' }), NOW + 1000],
  ])('closes a %s window after silence, once, also across restarts', async (_, windows, start) => {
    const driver = await drive(counting(windows, { onError: 'skip' }), { now: NOW })
    await driver.send('in', [at(NOW + 1000)])
    await driver.advance('30s')
    expect(await brief(driver)).toEqual([])
    await driver.crash()
    await driver.advance('70s')
    expect(await brief(driver)).toEqual([['a', start, 1]])
    await driver.crash()
    await driver.advance('5m')
    await driver.send('in', [at(NOW + 1000)])
    expect(await brief(driver)).toEqual([['a', start, 1]])
    expect(counted(driver, 'late')).toBe(1)
  })

  test('closes a window behind a repartition', async () => {
    const app = appOf((app) =>
      app
        .stream('in')
        .groupBy(() => 'all')
        .window(tumbling('1m', { idleTimeout: '5s' }))
        .count('count'),
    )
    const driver = await drive(app, { now: NOW, partitions: 3 })
    await driver.send('in', [at(NOW + 1000)])
    await driver.advance('70s')
    expect(await brief(driver)).toEqual([['all', NOW, 1]])
  })

  test('is the only way for the wall clock to close a window', async () => {
    const driver = await drive(counting(tumbling('1m')), { now: NOW })
    await driver.send('in', [at(NOW)])
    await driver.advance('10m')
    expect(await brief(driver)).toEqual([])
  })
})

describe('bad input', () => {
  const source = { timestamp: (value) => value.at, onError: deadLetter('dead') }
  const stamped = (at, key: string | null = 'a') => ({ key, value: { at } })

  test('a record from the year 2286 goes to onError and closes no window', async () => {
    const driver = await drive(counting(tumbling('1m'), source), { now: NOW })
    await driver.send('in', [stamped(NOW), stamped(9_999_999_999_999), stamped(NOW + 1), stamped(NOW + 60_000)])
    expect(await brief(driver)).toEqual([['a', NOW, 2]])
    expect(await codesIn(driver, 'dead')).toEqual(['MR_TIMESTAMP'])
    expect([counted(driver, 'deadLettered'), counted(driver, 'late')]).toEqual([1, 0])
  })

  test('missing and unreadable timestamps go to onError', async () => {
    const driver = await drive(counting(tumbling('1m'), source), { now: NOW })
    await driver.send(
      'in',
      [undefined, null, 'yesterday', '2024-02-30', NOW, NOW + 60_000].map((at) => stamped(at)),
    )
    expect(await brief(driver)).toEqual([['a', NOW, 1]])
    expect(await codesIn(driver, 'dead')).toEqual(Array(4).fill('MR_TIMESTAMP'))
    expect(counted(driver, 'deadLettered')).toBe(4)
  })

  test('a null key goes to onError', async () => {
    const driver = await drive(counting(tumbling('1m'), source), { now: NOW })
    await driver.send('in', [stamped(NOW, null), stamped(NOW), stamped(NOW + 60_000)])
    expect(await brief(driver)).toEqual([['a', NOW, 1]])
    expect(await rowsOf(driver, 'dead')).toEqual([{ at: NOW }])
    expect(await codesIn(driver, 'dead')).toEqual(['MR_NULL_KEY'])
  })

  const byCountry = (onError) =>
    appOf((app) =>
      app
        .stream('in', { onError })
        .groupBy((order) => order.country)
        .count('count')
        .toStream(),
    )
  const orders = [{ country: 'DE' }, {}, { country: null }].map((value) => ({ key: 'a', value }))

  test('a group that is null or undefined is skipped and counted, if so chosen', async () => {
    const driver = await drive(byCountry('skip'), { partitions: 2 })
    await driver.send('in', orders)
    expect(await rowsOf(driver)).toMatchObject([{ key: 'DE', value: 1 }])
    expect(counted(driver, 'skipped')).toBe(2)
  })

  test('and otherwise stops the pipeline at its record', async () => {
    const driver = await drive(byCountry('fail'))
    await expect(driver.send('in', orders)).rejects.toThrow(/MR_NULL_KEY in\[0\]@1/)
  })

  test('a late record reaches the late sink as it came, and is counted', async () => {
    const driver = await drive(counting(tumbling(10, { late: topic('late') })))
    await driver.send('in', [at(25), { key: 'b', value: 'tardy', timestamp: 3, headers: [['trace', 'x']] }])
    expect(await driver.read('late')).toMatchObject([
      { key: 'b', value: 'tardy', timestamp: 3, headers: [['trace', Buffer.from('x')]] },
    ])
    expect(counted(driver, 'late')).toBe(1)
  })
})

describe('calendar windows', () => {
  const hours = async (windows, times) => {
    const driver = await drive(counting(windows), { now: Date.parse('2025-01-01') })
    await driver.send(
      'in',
      times.map((time) => at(Date.parse(time))),
    )
    await driver.flush({ closeWindows: true })
    return (await rowsOf(driver)).map(({ window: { start, end }, value }) => [
      new Date(start).toISOString().slice(0, 13),
      (end - start) / 3_600_000,
      value,
    ])
  }

  test('a day in Berlin has 23 or 25 hours when the clocks change', async () => {
    const times = [
      '2024-03-30T22:59:59Z',
      '2024-03-30T23:00Z',
      '2024-03-31T21:59Z',
      '2024-10-27T22:30Z',
      '2024-10-27T23:00Z',
    ]
    expect(await hours(tumbling('1d', { timezone: 'Europe/Berlin' }), times)).toEqual([
      ['2024-03-29T23', 24, 1],
      ['2024-03-30T23', 23, 2],
      ['2024-10-26T22', 25, 1],
      ['2024-10-27T23', 24, 1],
    ])
  })

  test('hopping windows are made of such days', async () => {
    expect(await hours(hopping('2d', '1d', { timezone: 'Europe/Berlin' }), ['2024-03-31T12:00Z'])).toEqual([
      ['2024-03-29T23', 47, 1],
      ['2024-03-30T23', 47, 1],
    ])
  })
})

test('a window with thousands of keys closes whole, in the order of its keys', async () => {
  const keys = Array.from({ length: 4500 }, (_, index) => `k${index}`)
  const driver = await drive(counting(tumbling(10)))
  await driver.send('in', [...keys.map((key) => at(1, key)), at(10)])
  expect(await brief(driver)).toEqual(keys.toSorted().map((key) => [key, 0, 1]))
})

test('keys that are objects meet by value, and come back as they were', async () => {
  const app = appOf((app) =>
    app
      .stream('in')
      .groupBy((value) => value)
      .window(tumbling(10))
      .count('count')
      .map((count, { key }) => [key, count])
      .keyBy(() => 'k'),
  )
  const driver = await drive(app, { partitions: 3 })
  await driver.send(
    'in',
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ].map((value, partition) => ({ value, partition, timestamp: 1 })),
  )
  await driver.flush({ closeWindows: true })
  expect((await rowsOf(driver)).map((row) => row.value)).toEqual([[{ a: 1, b: 2 }, 2]])
})

test('an ordered backlog in four partitions loses nothing behind a repartition', async () => {
  const app = appOf((app) =>
    app
      .stream('in')
      .groupBy((value) => `g${value % 7}`)
      .window(tumbling('1m', { grace: '10s' }))
      .count('count'),
  )
  const driver = await drive(app, { partitions: 4 })
  await backlog(
    driver,
    Array.from({ length: 20_000 }, (_, index) => ({ value: index, partition: index % 4, timestamp: index * 100 })),
  )
  await driver.flush({ closeWindows: true })
  const rows = await rowsOf(driver)
  expect(rows).toHaveLength(34 * 7)
  expect(rows.reduce((sum, row) => sum + row.value, 0)).toBe(20_000)
})
