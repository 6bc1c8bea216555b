// A table with every type, rows at the edges of each, and filters that go by its partitions and statistics.
import { CalendarDate, Decimal, Instant, TimeOfDay } from '@millrace/core'
import { list, map, range, struct } from './rig.ts'

export const FIELDS = {
  'id!': 'int',
  flag: 'boolean',
  small: 'int',
  big: 'long',
  single: 'float',
  ratio: 'double',
  price: 'decimal(9, 2)',
  amount: 'decimal(18, 4)',
  huge: 'decimal(38, 10)',
  born: 'date',
  clock: 'time',
  wall: 'timestamp',
  moment: 'timestamptz',
  label: 'string',
  ref: 'uuid',
  hash: 'fixed[4]',
  blob: 'binary',
  tags: list('string'),
  counts: map('string', 'long'),
  place: struct({ 'city!': 'string', points: list(struct({ x: 'double' })) }),
}

const decimals = (...texts) => texts.map((text) => new Decimal(text))
const instants = [
  '1969-12-31T23:59:59.999999Z',
  '1970-01-01T00:00:00Z',
  '2026-12-31T23:00:00.000001Z',
  '2300-02-28T12:00:00Z',
]
const hex = (...texts) => texts.map((text) => Buffer.from(text, 'hex'))

/** Each in ascending order. */
const VALUES = {
  flag: [false, true],
  small: [-2_000_000_001, -1, 0, 2 ** 31 - 1],
  big: [-(2n ** 62n) - 1n, -1, 2 ** 53 - 1, 2n ** 63n - 1n],
  single: [-1.5, 0.25, 1024],
  ratio: [-1e15, -0.1, 0.1, 123456789.5],
  price: decimals('-999999.99', '-0.01', '14.20', '9999999.99'),
  amount: decimals('-12345678901234.5678', '0.0000', '1.2800'),
  huge: decimals(
    '-1234567890123456789012345678.0123456789',
    '-0.0000000001',
    '9999999999999999999999999999.9999999999',
  ),
  born: ['1899-12-31', '1969-12-31', '2024-02-29'].map((text) => new CalendarDate(text)),
  clock: ['00:00:00', '22:31:08.000001', '23:59:59.999999'].map((text) => new TimeOfDay(text)),
  wall: instants.map((text) => new Instant(text)),
  moment: instants.map((text) => new Instant(text)),
  label: ['', 'a/b=c d', 'sixteen letters and then some', 'é', '\uffee'.repeat(20), '😀😀😀x', '\u{10ffff}'.repeat(17)],
  ref: ['00000000-0000-0000-0000-000000000001', 'f79c3e09-677c-4bbd-a479-3f349cb785e7'],
  hash: hex('00010203', 'ff000000'),
  blob: hex('', '0001', '80'.repeat(20), 'ff'.repeat(20)),
  tags: [[], ['a', null]],
  counts: [{}, { a: 1, b: null }],
  // No list of structs is null here, since pyiceberg reads that as an empty one.
  place: [
    { city: 'Oslo', points: [{ x: 1 }, null] },
    { city: 'Århus', points: [] },
  ],
}

/** More than 16 rows, since a longer run of booleans is encoded another way. */
export const ROWS = range(24).map((id) => ({
  id,
  ...Object.fromEntries(Object.entries(VALUES).map(([name, all]) => [name, all[id % (all.length + 1)] ?? null])),
}))

/** Between them, every transform of every type that allows it. */
export const SPECS = {
  none: [],
  identity: [
    'flag',
    'small',
    'big',
    'single',
    'ratio',
    'price',
    'huge',
    'born',
    'wall',
    'moment',
    'label',
    'place.city',
  ],
  bytes: ['clock', 'ref', 'blob'],
  bucket: ['small', 'big', 'price', 'huge', 'born', 'clock', 'wall', 'moment', 'label', 'ref', 'hash', 'blob'].map(
    (name) => `bucket(97, ${name})`,
  ),
  truncate: ['small', 'big', 'price', 'huge', 'label', 'blob'].map((name) => `truncate(3, ${name})`),
  coarse: ['year(born)', 'year(moment)', 'month(wall)'],
  medium: ['month(born)', 'day(moment)', 'hour(wall)'],
  fine: ['day(born)', 'hour(moment)', 'day(wall)'],
}

const text = (value) => (value instanceof Instant ? String(value).replace('Z', '+00:00') : String(value))

/** Comparisons of a column with its values, and the ids of the rows that each keeps. */
export function filtersOf(column: string, operators = ['=', '<=', '>']) {
  const all = VALUES[column]
  return all.flatMap((value, rank) =>
    operators.map((operator) => {
      const keeps = (at) => at >= 0 && (operator === '=' ? at === rank : operator === '>' ? at > rank : at <= rank)
      const shown = column === 'wall' ? String(value).replace('Z', '') : text(value)
      const isBare = ['number', 'boolean'].includes(typeof value) || typeof value === 'bigint'
      return {
        column,
        operator,
        value: Buffer.isBuffer(value) ? value.toString('hex') : shown,
        where: `${column} ${operator} ${isBare ? shown : `'${shown}'`}`,
        ids: ROWS.filter((row) => keeps(all.indexOf(row[column]))).map(({ id }) => id),
      }
    }),
  )
}

/** The two tests for null, which go by counts and not by bounds. */
export const nullFiltersOf = (column: string) =>
  ['IS NULL', 'IS NOT NULL'].map((operator) => ({
    column,
    operator,
    value: '',
    where: `${column} ${operator}`,
    ids: ROWS.filter((row) => (row[column] === null) === (operator === 'IS NULL')).map(({ id }) => id),
  }))

/** The columns that have statistics. */
export const PRIMITIVES = Object.keys(VALUES).filter((name) => typeof FIELDS[name] === 'string')

/** The columns that a spec's fields are made of. */
export const sourcesOf = (spec: string[]) =>
  spec.map((term) => /(\w+)\)?$/.exec(term)[1]).filter((name) => name in FIELDS)
