import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { decodeValue, encodeValue, keyId, keyOf, partitionFor } from '../src/codec/index.ts'
import { CalendarDate, Decimal, Instant, TimeOfDay } from '../src/values/index.ts'

const bytesOf = (value) => Buffer.from(encodeValue(value))
const roundTrip = (value) => decodeValue(bytesOf(value))
const anyText = fc.string({ unit: fc.constantFrom('\0', '\x01', 's', '#', '"', 'é', '\ud800', '\udc00', '\uffff') })
const anything = fc.anything({
  key: fc.oneof(anyText, fc.constantFrom('__proto__', 'constructor', 'toJSON', '0')),
  values: [
    anyText,
    fc.double(),
    fc.maxSafeInteger(),
    fc.bigInt(),
    fc.date({ noInvalidDate: true }),
    fc.uint8Array(),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.constantFrom(null, undefined, true, false, -0, 'a', 'u'),
  ],
  withMap: true,
  withSet: true,
  withNullPrototype: true,
  maxDepth: 3,
})

describe('values', () => {
  it('come back as they were', () => {
    const comesBack = (value) => isDeepStrictEqual(roundTrip(value), value)
    fc.assert(fc.property(anything, comesBack), { seed: 1, numRuns: 2000 })
  })

  it('keep exact numbers and times', () => {
    const exact = [
      Decimal.from('-12345678901234567890.1230'),
      CalendarDate.from('2024-02-29'),
      TimeOfDay.from('23:59:59.000001'),
      Instant.from('1969-12-31T23:59:59.999999Z'),
    ]
    expect(roundTrip(exact)).toStrictEqual(exact)
    expect(roundTrip(exact).map(String)).toEqual(exact.map(String))
    expect(roundTrip(new Date(Number.NaN)).getTime()).toBeNaN()
  })

  it('have a fixed stored form', () => {
    const values = [7, { a: [1, 'x'] }, [1n, undefined], new Map([['k', new Date(5)]]), Buffer.from('hi')]
    expect(values.map((value) => bytesOf(value).toString())).toEqual([
      '\x017',
      '\x01{"a":[1,"x"]}',
      '\x01~["a",["i","1"],["u"]]',
      '\x01~["m","k",["d",5]]',
      '\x01bhi',
    ])
  })

  it('are read from a range, and share no memory with it', () => {
    const bytes = Buffer.concat([Buffer.from('12'), bytesOf(Buffer.from('abc')), Buffer.from('34')])
    const value = decodeValue(bytes, 2, bytes.length - 2)
    bytes.fill(0)
    expect(value).toEqual(Buffer.from('abc'))
  })

  it('may come from another realm', () => {
    expect(roundTrip(runInNewContext('({ at: new Date(1), tags: new Set([[1]]) })'))).toStrictEqual({
      at: new Date(1),
      tags: new Set([[1]]),
    })
  })

  const cycle = { list: [] }
  cycle.list.push(cycle, cycle)
  const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0)
  it.each([
    [{ a: [0, () => 1] }, 'value.a[1] is a function'],
    [{ 'b c': Symbol('x') }, 'value["b c"] is a symbol'],
    [new Map([['k', new (class Order {})()]]), 'value.k is an instance of Order'],
    [new (class Tags extends Set {})(), 'value is an instance of Tags'],
    [{ a: Object.create({ inherited: 1 }) }, 'value.a is an instance of a class'],
    [cycle, 'value.list[0] refers back'],
    [nested(100_000), 'more than 500 levels'],
  ])('that cannot be kept are refused by path: %#', (value, message) => {
    expect(() => encodeValue(value)).toThrow(/^MR_VALUE/)
    expect(() => encodeValue(value)).toThrow(message)
  })

  it('may nest up to the limit', () => {
    expect(roundTrip(nested(500))).toEqual(nested(500))
  })

  it('of a newer format are refused', () => {
    expect(() => decodeValue(Buffer.from('\x031'))).toThrow(/^MR_FORMAT_VERSION/)
  })

  it.each(['', '\x01', '{"a":1}', '\x0101', '\x01~["i",""]', '\x01~["m",1]', '\x01~["b","!"]', '\x01~[]'])(
    'that are damaged are refused: %j',
    (text) => expect(() => decodeValue(Buffer.from(text))).toThrow(/^MR_DECODE/),
  )

  it('with random damage give a clear error or a value that can be stored', () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 })
    const survives = (value, changes, cut) => {
      const bytes = bytesOf(value)
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte
      let decoded
      try {
        decoded = decodeValue(bytes, 0, Math.max(0, bytes.length - cut))
      } catch (error) {
        return ['MR_DECODE', 'MR_FORMAT_VERSION'].includes(error.code)
      }
      return bytesOf(roundTrip(decoded)).equals(bytesOf(decoded))
    }
    fc.assert(fc.property(anything, edits, fc.constantFrom(0, 0, 0, 1, 5), survives), { seed: 2, numRuns: 4000 })
  })
})

describe('key ids', () => {
  it('keep the order of strings, and give them back', () => {
    const ordered = (a, b) => a < b === keyId(a) < keyId(b) && keyOf(keyId(a)) === a
    fc.assert(fc.property(anyText, anyText, ordered), { seed: 3, numRuns: 2000 })
  })

  it('give back any key', () => {
    const stable = (key) => keyId(keyOf(keyId(key))) === keyId(key)
    fc.assert(fc.property(anything, stable), { seed: 4, numRuns: 500 })
  })

  it('differ for keys that only look alike', () => {
    const keys = [1, '1', 1n, [1], '\0#1', null, 'null', undefined, Number.NaN, new Date(1), ['u'], {}, new Set([1])]
    expect(new Set(keys.map(keyId)).size).toBe(keys.length)
    expect(keys.map(keyId).map(keyOf)).toStrictEqual(keys)
  })

  it('ignore the order of properties and members, and the sign of zero', () => {
    expect(keyId({ a: -0, b: new Set([1, 2]) })).toBe(keyId({ b: new Set([2, 1]), a: 0 }))
    expect(keyId(-0)).toBe(keyId(0))
  })
})

describe('partitionFor', () => {
  it("agrees with Kafka's Java client, for text and for bytes", () => {
    const vectors = JSON.parse(readFileSync(new URL('../../../test/vectors/partitions.json', import.meta.url), 'utf8'))
    for (const { key, hex, partitions } of vectors) {
      for (const [count, partition] of Object.entries(partitions)) {
        expect([partitionFor(key, +count), partitionFor(Buffer.from(hex, 'hex'), +count)]).toEqual([
          partition,
          partition,
        ])
      }
    }
    const long = 'é'.repeat(2000)
    expect(partitionFor(long, 1000)).toBe(partitionFor(Buffer.from(long), 1000))
  })
})
