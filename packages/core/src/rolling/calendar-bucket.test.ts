import fc from 'fast-check'
import { expect, it } from 'vitest'
import { calendarBucket } from './calendar-bucket.ts'

const HOUR = 3_600_000

it.each([
  ['2026-03-29T12:00Z', 24, 'Europe/Berlin', '2026-03-28T23:00Z', '2026-03-29T22:00Z'],
  ['2026-10-25T00:10Z', 24, 'Europe/Berlin', '2026-10-24T22:00Z', '2026-10-25T23:00Z'],
  ['2026-03-29T01:00Z', 1, 'Europe/Berlin', '2026-03-29T01:00Z', '2026-03-29T02:00Z'],
  ['2026-10-25T01:30Z', 1, 'Europe/Berlin', '2026-10-25T00:00Z', '2026-10-25T02:00Z'],
  ['2026-10-25T01:20Z', 0.25, 'Europe/Berlin', '2026-10-25T01:15Z', '2026-10-25T01:30Z'],
  ['2026-01-01T00:00Z', 1, 'Asia/Kolkata', '2025-12-31T23:30Z', '2026-01-01T00:30Z'],
  ['2026-01-01T00:00Z', 24, '-03:30', '2025-12-31T03:30Z', '2026-01-01T03:30Z'],
  ['1969-12-31T23:59Z', 1, 'UTC', '1969-12-31T23:00Z', '1970-01-01T00:00Z'],
])('puts %s, by %d hours in %s, between %s and %s', (time, hours, zone, start, end) => {
  expect(calendarBucket(Date.parse(time), hours * HOUR, zone)).toEqual({
    start: Date.parse(start),
    end: Date.parse(end),
  })
})

it('tiles time with no gap or overlap around clock changes', () => {
  const change = fc.constantFrom(
    ['Europe/Berlin', '2026-03-29T01:00Z'],
    ['Europe/Berlin', '2026-10-25T01:00Z'],
    ['America/Havana', '2026-11-01T05:00Z'],
    ['America/Santiago', '2026-04-05T03:00Z'],
    ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
  )
  const minutes = fc.constantFrom(1, 15, 45, 60, 90, 120, 420, 1440, 7 * 1440, 365 * 1440)
  const property = fc.property(change, minutes, fc.integer({ min: -180, max: 180 }), ([zone, at], size, shift) => {
    const time = Date.parse(at) + shift * 60_000
    const bucketOf = (instant) => calendarBucket(instant, size * 60_000, zone)
    const bucket = bucketOf(time)
    expect(bucket.start <= time && time < bucket.end).toBe(true)
    expect([bucketOf(bucket.start), bucketOf(bucket.end - 1)]).toEqual([bucket, bucket])
    expect([bucketOf(bucket.start - 1).end, bucketOf(bucket.end).start]).toEqual([bucket.start, bucket.end])
  })
  fc.assert(property, { seed: 1, numRuns: 1500 })
})

it('knows an offset that has seconds, as local mean times do', () => {
  expect(calendarBucket(Date.parse('1970-06-01T12:00Z'), 24 * HOUR, 'Africa/Monrovia')).toEqual({
    start: Date.parse('1970-06-01T00:44:30Z'),
    end: Date.parse('1970-06-02T00:44:30Z'),
  })
})
