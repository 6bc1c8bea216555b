import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { Decimal, encodeValue, JsonWriter, valueEncoder } from '../src/index.ts'

const textOf = (value) => new JsonWriter().write(value)?.toString()

describe('writing JSON straight to bytes', () => {
  it('gives what JSON.stringify gives', () => {
    const values = fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }).map((value) => JSON.parse(JSON.stringify(value)))
    const small = fc.oneof(values, fc.maxSafeInteger()).filter((value) => JSON.stringify(value).length < 1000)
    const same = (value) => textOf(value) === JSON.stringify(value)
    fc.assert(fc.property(small, same), { seed: 1, numRuns: 1000 })
    const edges = Array.from({ length: 17 }, (_, power) => [-1, 0, 1].map((step) => 10 ** power + step))
    const texts = ['', '"', '\\', '\n', '\x7f', 'é', '\ud800', '😀', '\u07ff\u0800\ud7ff\ue000\uffff', 'é"'.repeat(300)]
    const value = [edges, 2 ** 53 - 1, 9_007_199_199_999_999, 1e21, texts, JSON.parse('{"__proto__":{},"1":[]}')]
    expect(textOf(value)).toBe(JSON.stringify(value))
  })

  it('is whole or absent around the end of its buffer', () => {
    for (let length = 65_450; length < 65_600; length++) {
      const value = {
        a: [...Array(Math.floor(length / 10)).fill('seven b'), 'x'.repeat(length % 10)],
        b: [[-1.2345678901234567e-200, 'é']],
        c: {},
      }
      expect([undefined, JSON.stringify(value)]).toContain(textOf(value))
      expect(String(valueEncoder()(value))).toBe(encodeValue(value))
    }
  })

  it('declines what JSON would change', () => {
    const cycle: unknown[] = []
    cycle.push(cycle)
    const odd = [
      undefined,
      NaN,
      -0,
      1n,
      new Date(0),
      new Map(),
      Buffer.of(1),
      Decimal.from('1.5'),
      () => {},
      cycle,
      Object.create({}),
      Object.defineProperty({}, 'toJSON', { value: () => 1 }),
    ]
    expect(odd.map((value) => textOf({ value }))).toEqual(odd.map(() => undefined))
  })

  it('writes each value by its own names, whatever came before it', () => {
    const writer = new JsonWriter()
    const values = [{ a: 1, b: { a: 2, c: 3 } }, { a: 1, c: [{ b: 2 }, { a: 3 }] }, { b: 1, a: 2 }, { 'a"é': 1 }]
    for (const value of [...values, ...values]) expect(String(writer.write(value))).toBe(JSON.stringify(value))
  })

  it('declines a value whose getter wrote another in the meantime', () => {
    const value = {
      first: 'kept',
      get second() {
        return textOf('something else that is longer')
      },
    }
    expect(textOf(value)).toBeUndefined()
  })
})
