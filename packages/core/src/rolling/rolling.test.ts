import { describe, expect, it } from 'vitest'
import { RollingDriver } from './driver.ts'
import { rolling } from './rolling.ts'

const at = Date.parse
const iso = (time) => new Date(time).toISOString().replace(':00.000Z', 'Z')

const driverOf = (policy) =>
  new RollingDriver(policy, { open: () => [], put: (indexes, { index }) => indexes.push(index) })

/** Feeds `{ time, now, value, bytes, name }` items to the driver, and gives `[trigger, indexes]` per window. */
function play(policy, items) {
  const driver = driverOf(policy)
  const rolls = []
  const roll = (trigger) =>
    rolls.push([
      trigger,
      driver
        .clear()
        .flat()
        .sort((a, b) => a - b),
    ])
  items.forEach(({ time: timestamp = 0, now = 0, value, bytes = 1, name = '' }, index) => {
    const record = { value, timestamp }
    const time = policy.timeOf(record, now)
    driver.take({ record, time, bucket: `${policy.bucketOf(time)?.start}${name}`, bytes, now, index }, roll)
  })
  if (driver.summary) roll('open')
  return rolls
}

const windowAt = (now, time = 0) => driverOf(rolling()).add({ time, now, bytes: 10, bucket: '' })
const times = (...list) => list.map((time) => ({ time }))

function firings(policy, from, count) {
  let now = at(from)
  return Array.from({ length: count }, () => {
    now = policy.due(windowAt(now)).at
    return iso(now)
  })
}

describe('rolling', () => {
  it('never rolls by itself when it has no trigger', () => {
    expect(play(rolling({}), times(0, 1e12))).toEqual([['open', [0, 1]]])
    expect(rolling({}).due(windowAt(0))).toBeUndefined()
  })

  it('rolls on whichever of count and bytes comes first', () => {
    const sizes = [1, 1, 1, 1000, 24, 1].map((bytes) => ({ bytes }))
    expect(play(rolling({ flushSize: 3, flushBytes: '1KB' }), sizes)).toEqual([
      ['flushSize', [0, 1, 2]],
      ['flushBytes', [3, 4]],
      ['open', [5]],
    ])
  })

  it('measures the interval from the first record, and by the wall clock too', () => {
    const items = [...times(5000, 0, 5999, 6000), { time: 6001, now: 1000 }]
    expect(play(rolling({ rotateInterval: '1s' }), items)).toEqual([
      ['rotateInterval', [0, 1, 2]],
      ['rotateInterval', [3]],
      ['open', [4]],
    ])
  })

  it('holds a bucket for its grace, and a quiet one for its duration plus grace', () => {
    const policy = rolling({ partitionDuration: 100, grace: 20 })
    expect(play(policy, times(10, 119, 90, 120, 50, 219, 220))).toEqual([
      ['partitionDuration', [0, 1, 2]],
      ['partitionDuration', [3, 4, 5]],
      ['open', [6]],
    ])
    expect(policy.due(windowAt(1000))).toEqual({ at: 1120, trigger: 'partitionDuration' })
  })

  it('does not roll for each record that alternates between two hours', () => {
    const items = Array.from({ length: 1000 }, (_, index) => ({ time: 36_000_000 - (index % 2 ? 0 : 60_000) }))
    const rolls = play(rolling({ partitionDuration: '1h', flushSize: 1000 }), items)
    expect(rolls.map(([trigger, held]) => [trigger, held.length])).toEqual([
      ['partitionDuration', 1],
      ['open', 999],
    ])
  })

  it(`asks one's own triggers before a record, after it and for a time`, () => {
    const triggers = [
      { name: 'begin', before: (value) => value === '(' },
      { name: 'end', after: (value) => value === ')' },
      { name: 'pair', at: (window) => (window.count > 1 ? new Date(window.openedAt + 5) : undefined) },
    ]
    const items = [...[...'(a(b)c'].map((value) => ({ value })), { now: 9 }, { now: 9 }]
    expect(play(rolling({ triggers }), items)).toEqual([
      ['begin', [0, 1]],
      ['end', [2, 3, 4]],
      ['pair', [5, 6]],
      ['open', [7]],
    ])
  })

  it('says how near each trigger is', () => {
    const policy = rolling({ flushSize: 4, flushBytes: 100, rotateSchedule: '1m' })
    expect(policy.progress(windowAt(20_000), 40_000)).toEqual([
      { trigger: 'flushSize', filled: 0.25 },
      { trigger: 'flushBytes', filled: 0.1 },
      { trigger: 'rotateSchedule', filled: 0.5, at: 60_000 },
    ])
    expect(policy.description).toBe('rolls on flushSize (4 records), flushBytes (100 bytes), rotateSchedule (every 1m)')
  })

  it("counts partitionDuration down to the bucket's end, and then to a whole duration after the first record", () => {
    const policy = rolling({ partitionDuration: '1m' })
    const due = (now) => policy.progress(windowAt(50_000), now).map(({ at, eventTime }) => [at, eventTime])
    expect([due(55_000), due(61_000)]).toEqual([[[60_000, 60_000]], [[110_000, 60_000]]])
  })

  it.each([
    [{ flushsize: 1 }, 'Did you mean "flushSize"?'],
    [{ flushSize: 0 }, 'rolling: flushSize must be a whole number of at least 1'],
    [{ partitionDuration: '1 hour' }, 'rolling: partitionDuration must be a positive duration'],
    [{ grace: '1m' }, 'needs partitionDuration'],
    [{ timezone: 'PST' }, 'rolling: timezone must be a time zone'],
    [{ timezone: 'Europe/Berlim' }, 'rolling: timezone must be a time zone'],
    [{ rotateSchedule: '61 * * * *' }, 'got "61 * * * *"'],
    [{ rotateSchedule: '0 0 30 2 *' }, 'it matches no date'],
    [{ rotateSchedule: '2030-01-01T00:00:00' }, 'it is not a cron expression'],
    [{ rotateSchedule: '7d' }, 'a duration of up to a day'],
    [{ rotateSchedule: [] }, 'a list of them'],
    [{ triggers: [{ name: 'x' }] }, 'triggers[0] needs before, after or at'],
    [{ triggers: [{ name: 'flush', after: () => true }] }, 'a name that no other trigger has'],
    [{ triggers: [{ name: 'x', after: async () => false }] }, 'a synchronous function'],
  ])('refuses %j', (options, message) => {
    expect(() => rolling(options)).toThrow(message)
  })
})

describe('a schedule', () => {
  const berlin = (rotateSchedule) => rolling({ rotateSchedule, timezone: 'Europe/Berlin' })

  it.each(['2026-03-28', '2026-10-24'])('fires once every hour through the clock change after %s', (day) => {
    const start = at(`${day}T20:30Z`)
    const hourly = Array.from({ length: 12 }, (_, hour) => iso(start + (hour + 1) * 3_600_000))
    expect(firings(berlin('30 * * * *'), iso(start), 12)).toEqual(hourly)
    for (let now = start; now < start + 8 * 3_600_000; now += 7 * 60_000) {
      expect(iso(berlin('30 * * * *').due(windowAt(now)).at)).toBe(hourly.find((time) => at(time) > now))
    }
  })

  it('moves a daily time out of the spring gap, and fires it in both autumn passes', () => {
    const daily = berlin('30 2 * * *')
    expect(firings(daily, '2026-03-28T12:00Z', 2)).toEqual(['2026-03-29T01:30Z', '2026-03-30T00:30Z'])
    expect(firings(daily, '2026-10-24T12:00Z', 3)).toEqual([
      '2026-10-25T00:30Z',
      '2026-10-25T01:30Z',
      '2026-10-26T01:30Z',
    ])
  })

  it('counts a duration from local midnight, and starts again at the next', () => {
    expect(firings(berlin('7h'), '2026-01-01T12:30Z', 4)).toEqual([
      '2026-01-01T13:00Z',
      '2026-01-01T20:00Z',
      '2026-01-01T23:00Z',
      '2026-01-02T06:00Z',
    ])
    expect(firings(berlin('1d'), '2026-10-24T12:00Z', 2)).toEqual(['2026-10-24T22:00Z', '2026-10-25T23:00Z'])
  })

  it('takes the earliest of several', () => {
    expect(firings(rolling({ rotateSchedule: ['45 9 * * *', '12h'] }), '2026-01-01T00:00Z', 3)).toEqual([
      '2026-01-01T09:45Z',
      '2026-01-01T12:00Z',
      '2026-01-02T00:00Z',
    ])
  })
})

describe('rolling.fromConnect', () => {
  const hourly = { 'partitioner.class': 'HourlyPartitioner', 'timestamp.extractor': 'Record' }

  it('has no timer but the schedule', () => {
    const keys = { ...hourly, 'flush.size': '9', 'rotate.interval.ms': '1000', topics: 'orders' }
    expect(rolling.fromConnect(keys).due(windowAt(0))).toBeUndefined()
    expect(rolling.fromConnect({ ...keys, 'rotate.schedule.interval.ms': 60_000 }).due(windowAt(5))).toEqual({
      at: 60_000,
      trigger: 'rotateSchedule',
    })
  })

  it('rolls on a change of folder only under an interval, unless that is turned off', () => {
    const items = times(3_599_999, 3_600_000)
    const interval = { ...hourly, 'rotate.interval.ms': '60000' }
    expect(play(rolling.fromConnect(interval), items)).toEqual([
      ['partitionChange', [0]],
      ['open', [1]],
    ])
    for (const keys of [hourly, { ...interval, 'rotate.file.on.partition.change': false }]) {
      expect(play(rolling.fromConnect(keys), items)).toEqual([['open', [0, 1]]])
    }
  })

  it('rolls before a file past the limit would open', () => {
    const items = [...'abacb'].map((name) => ({ name }))
    expect(play(rolling.fromConnect({ 'partitioner.max.open.files': '2' }), items)).toEqual([
      ['maxOpenFiles', [0, 1, 2]],
      ['open', [3, 4]],
    ])
  })

  it('takes the time from the wall clock, the record or a field', () => {
    const timeOf = (extractor, at) =>
      rolling
        .fromConnect({ ...hourly, 'timestamp.extractor': extractor, 'timestamp.field': 'meta.at' })
        .timeOf({ timestamp: 1, value: { meta: { at } } }, 2)
    expect([timeOf(undefined), timeOf('Record')]).toEqual([2, 1])
    expect([3.9, '4', '1970-01-01T00:00:05', new Date(6)].map((at) => timeOf('RecordField', at))).toEqual([
      3, 4, 5000, 6,
    ])
    expect(() => timeOf('RecordField', 'soon')).toThrow('MR_TIMESTAMP: value.meta.at, the timestamp.field, must be')
  })

  it('refuses a misspelt key and a wrong value', () => {
    expect(() => rolling.fromConnect({ 'flush.sise': '1' })).toThrow('Did you mean "flush.size"?')
    expect(() => rolling.fromConnect({ 'flush.size': 'many' })).toThrow('flush.size must be a whole number')
  })
})
