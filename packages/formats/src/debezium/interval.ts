/** A span of time. As in SQL, its three parts stay apart, since months and days vary in length. */
export interface Interval {
  readonly months: number
  readonly days: number
  /** A bigint past 2^53, which is 285 years. */
  readonly microseconds: number | bigint
}

const ISO = /^P(-?\d+)Y(-?\d+)M(-?\d+)DT(-?\d+)H(-?\d+)M(-?)(\d+)(?:\.(\d{1,6})0*)?S$/

export function intervalOf(microseconds: number | bigint, months = 0, days = 0): Interval {
  const small = Number(microseconds)
  return { months, days, microseconds: Number.isSafeInteger(small) ? small : BigInt(microseconds) }
}

/** Reads `P1Y2M3DT4H5M6.78S`, as Debezium writes it under `interval.handling.mode=string`. */
export function parseInterval(text: string): Interval | undefined {
  const [, years, months, days, hours, minutes, sign, seconds, fraction = ''] = ISO.exec(text) ?? []
  if (years === undefined) return undefined
  const clock = (BigInt(hours!) * 60n + BigInt(minutes!)) * 60_000_000n
  const microseconds = clock + BigInt(sign! + seconds + fraction.padEnd(6, '0'))
  return intervalOf(microseconds, Number(years) * 12 + Number(months), Number(days))
}

export function isInterval(value: unknown): value is Interval {
  const { months, days, microseconds } = (value ?? {}) as Partial<Interval>
  const isWhole = Number.isSafeInteger(microseconds) || typeof microseconds === 'bigint'
  return isWhole && Number.isSafeInteger(months) && Number.isSafeInteger(days)
}
