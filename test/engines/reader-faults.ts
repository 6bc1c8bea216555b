// The filters that a reader gets wrong whoever wrote the table. docs/iceberg.md lists the same ones.

/** The one of `SPECS` in which it shows, the reader, and the filters that it concerns. */
export const READER_FAULTS: readonly (readonly [spec: string, reader: string, where: RegExp])[] = [
  // It rounds a timestamp before 1970 up to the next day or month.
  ['coarse', 'DuckDB', /^wall = '1969/],
  ['medium', 'DuckDB', /^moment = '1969/],
  ['fine', 'DuckDB', /^wall = '1969/],
  // It hashes a UUID otherwise than the specification does.
  ['bucket', 'DuckDB', /^ref = /],
  // Its truncate overflows near the least int, fails on a negative decimal, and is wrong past 18 digits.
  ['truncate', 'DuckDB', /^small > -2147483647$/],
  ['truncate', 'DuckDB', /^price \S+ '-/],
  ['truncate', 'DuckDB', /^huge \S+ '-?\d{19}/],
  // It reads a double in a manifest as a float.
  ['identity', 'pyiceberg', /^ratio [<=>]/],
  // It cannot compare a UUID with a partition's value.
  ['bytes', 'pyiceberg', /^ref [<=>]/],
  // Java orders UUIDs as signed numbers. Spark orders them as text, but has Java choose the partitions.
  ['none', 'Java', /^ref [<>]/],
  ['bucket', 'Java', /^ref [<>]/],
  ['bytes', 'Java', /^ref [<>]/],
  ['bytes', 'Spark', /^ref [<>]/],
]
