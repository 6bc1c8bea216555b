import { Instant, instantsOf, zoneOffset } from '@millrace/core'

/** Turns instants into readings of a zone's wall clock, which are carried as if they were in UTC, and back. */
export interface WallClock {
  readingOf(instant: Instant): Instant
  /** Of a reading that occurs twice, the earlier instant. */
  instantOf(reading: Instant): Instant
}

const UTC: WallClock = { readingOf: (instant) => instant, instantOf: (reading) => reading }

export function wallClock(timezone: string): WallClock {
  if (timezone === 'UTC') return UTC
  const offset = zoneOffset(timezone)
  const shifted = (time: Instant, ms: number) => new Instant(time.epochMicroseconds + BigInt(ms) * 1000n)
  return {
    readingOf: (instant) => shifted(instant, offset(instant.epochMilliseconds)),
    instantOf(reading) {
      const at = reading.epochMilliseconds
      return shifted(reading, instantsOf(at, offset)[0]! - at)
    },
  }
}

/** Whether the text of a timestamp ends in an offset. */
export const hasOffset = (text: string): boolean => /[Tt ][\d:.,]+(?:[Zz]|[+-][\d:]+)$/.test(text)
