import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { bytes, json, text } from '../src/serdes/index.ts'

const context = { topic: 'orders', part: 'value' }
const decode = (serde, payload) => serde.decode(Buffer.from(payload), context)

describe('json', () => {
  const Order = z.object({ amount: z.number(), note: z.string().default('none') })

  it('keeps large integers both ways', () => {
    const payload = '{"ids":[9007199254740992,9007199254740993,-4503599627370497]}'
    expect(json().encode(decode(json(), payload), context)).toBe(payload)
  })

  it('decodes a part of a buffer', () => {
    expect(json().decodeRange(Buffer.from('xx[1]yy'), 2, 5, context)).toEqual([1])
  })

  it("gives the schema's output, and so is not plain JSON", () => {
    expect(decode(json(Order), '{"amount":1,"other":2}')).toEqual({ amount: 1, note: 'none' })
    expect([json().plainJson, json(Order).plainJson]).toEqual([true, undefined])
  })

  it('names the field and the value that a schema refuses, both ways', () => {
    expect(() => decode(json(Order), '{"amount":"12,50"}')).toThrow(
      'MR_DECODE: value.amount must be a number, got "12,50".',
    )
    expect(() => json(Order).encode({}, context)).toThrow('MR_VALUE: value.amount is missing.')
  })

  it('reads a long fraction as a double where the schema asks for one, but never a large integer', () => {
    expect(decode(json(Order), '{"amount":0.10000000000000001}').amount).toBe(0.1)
    expect(() => decode(json(Order), '{"amount":9007199254740993}')).toThrow('got 9007199254740993n')
  })

  it.each([
    ['{"a":', 'value is not JSON'],
    ['', 'value is not JSON'],
    [[0, 0, 0, 0, 1, 2], 'It may begin with a schema id'],
    [[0x22, 0xe9, 0x22], 'value is not UTF-8 text'],
  ])('says what is wrong with %j', (payload, message) => {
    expect(() => decode(json(), payload)).toThrow(message)
  })

  it('refuses what is not a synchronous schema', () => {
    expect(() => json({ type: 'object' })).toThrow('must be a Standard Schema')
    expect(() => decode(json(z.string().refine(async () => true)), '"a"')).toThrow('checks values asynchronously')
  })
})

describe('text', () => {
  it('keeps a real replacement character, and makes none', () => {
    expect(decode(text(), 'a\ufffd')).toBe('a\ufffd')
    expect(() => decode(text(), [0xff])).toThrow('MR_DECODE')
    expect(() => text().encode('\ud800', context)).toThrow('no lone surrogate')
    expect(() => text().encode(7, context)).toThrow('json() takes other types')
  })
})

describe('bytes', () => {
  it('gives a copy, and writes only bytes', () => {
    const source = Buffer.of(1, 2)
    bytes().decode(source, context).fill(0)
    expect(source).toEqual(Buffer.of(1, 2))
    expect(bytes().encode(Uint8Array.of(1, 2, 3).subarray(1), context)).toEqual(Buffer.of(2, 3))
    expect(() => bytes().encode('a', context)).toThrow('MR_VALUE')
  })
})
