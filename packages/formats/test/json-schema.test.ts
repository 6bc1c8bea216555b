import { Decimal } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { declaredColumns, json, sourceSchemaOf } from '../src/index.ts'

const context = { topic: 'orders', part: 'value' }
const ORDER = {
  type: 'object',
  required: ['id'],
  properties: {
    id: { type: 'integer' },
    price: { type: 'number', multipleOf: 0.01 },
    code: { type: 'string', pattern: '^\\w\\-\\d$' },
    state: { enum: ['NEW', 'PAID'] },
    lines: { type: 'array', items: { $ref: '#/definitions/line' } },
  },
  definitions: {
    line: { type: 'object', properties: { sku: { type: ['string', 'null'] } }, additionalProperties: false },
  },
}
const read = (schema, text) => json(schema).decode(Buffer.from(text), context)

describe('json() with a JSON Schema', () => {
  it('keeps every digit, and fields that the schema allows but does not name', () => {
    const text = '{"id":9007199254740993,"price":19.99,"code":"a-1","rate":0.10000000000000000001}'
    const value = read(ORDER, text)
    expect(value).toEqual({
      id: 2n ** 53n + 1n,
      price: 19.99,
      code: 'a-1',
      rate: new Decimal('0.10000000000000000001'),
    })
    expect(String(json(ORDER).encode(value, context))).toBe(text)
  })

  it.each([
    [{}, 'value.id', 'is missing'],
    [{ id: 1.5 }, 'value.id', 'must be integer'],
    [{ id: 1, state: 'LOST' }, 'value.state', 'must be one of NEW, PAID'],
    [{ id: 1, lines: [{}, { size: 1 }] }, 'value.lines[1].size', 'is not in the schema'],
  ])('refuses %j both ways, with the field', (value, field, reason) => {
    expect(() => read(ORDER, JSON.stringify(value))).toThrow(
      `MR_DECODE: ${field} cannot be read by its schema: it ${reason}.`,
    )
    expect(() => json(ORDER).encode(value, context)).toThrow(`MR_VALUE: ${field} ${reason}.`)
  })

  it.each([
    ['http://json-schema.org/draft-04/schema#', { maximum: 1, exclusiveMaximum: true }],
    ['http://json-schema.org/draft-06/schema#', { exclusiveMaximum: 1 }],
    ['https://json-schema.org/draft-07/schema', { exclusiveMaximum: 1, id: 'old' }],
    ['https://json-schema.org/draft/2019-09/schema', { $ref: '#/$defs/small', $defs: { small: { maximum: 0 } } }],
    ['https://json-schema.org/draft/2020-12/schema', { not: { const: 1 } }],
  ])('follows %s', ($schema, rest) => {
    expect(read({ $schema, ...rest }, '0')).toBe(0)
    expect(() => read({ $schema, ...rest }, '1')).toThrow('MR_DECODE')
  })

  it('refuses at once what is no schema', () => {
    expect(() => json({ registry: 'http://ann:secret@localhost' })).toThrow(/^(?!.*secret).*options come second/)
    expect(() => json({ type: z.string() })).toThrow('must be a Standard Schema')
    expect(() => json({ $ref: 'missing.json' })).toThrow(/^MR_SCHEMA: .*missing.json/)
  })
})

describe('the columns of a JSON Schema', () => {
  const kinds = (columns) =>
    Object.fromEntries(columns.map(({ name, type, nullable }) => [name, type.kind + (nullable ? '?' : '')]))
  const columnsOf = (schema, imports = {}) => declaredColumns({ kind: 'json', schema, imports })

  it('leave room for other fields, unless it is closed', () => {
    const { columns, open } = declaredColumns(sourceSchemaOf('schema', ORDER))
    expect(kinds(columns)).toEqual({ id: 'int64', price: 'double?', code: 'text?', state: 'text?', lines: 'list?' })
    expect([open, columnsOf({ ...ORDER, additionalProperties: false }).open]).toEqual([true, false])
  })

  it('follow references, allOf and a type that contains itself', () => {
    const base = {
      properties: { at: { $ref: '#/$defs/at' } },
      required: ['at'],
      $defs: { at: { type: 'string', format: 'date-time' } },
    }
    const schema = {
      $id: 'https://shop.example/order.json',
      allOf: [{ $ref: 'base.json' }, { properties: { next: { $ref: '#' }, day: { type: 'string', format: 'date' } } }],
    }
    expect(kinds(columnsOf(schema, { 'base.json': base }).columns)).toEqual({
      at: 'timestamp',
      next: 'json?',
      day: 'date?',
    })
  })

  it('are refused at once where a short schema stands for too many', () => {
    const pair = (at) => ({
      type: 'object',
      properties: { a: { $ref: `#/$defs/${at}` }, b: { $ref: `#/$defs/${at}` } },
    })
    const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, pair(at + 1)]))
    expect(() => columnsOf({ ...pair(0), $defs })).toThrow('MR_LIMIT')
  })
})
