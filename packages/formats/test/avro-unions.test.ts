import { branchOf, Decimal, decodeValue, encodeValue, json, keyId, NamedValue, withBranch } from '@millrace/core'
import avsc from 'avsc'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { snapshot } from '../../core/src/operators/snapshot.ts'
import { datumReader } from '../src/avro/read-datum.ts'
import { avro, parseAvroSchema } from '../src/index.ts'
import { avroRecord } from './files.ts'
import { randomAvroSchema } from './random-avro.ts'

const context = { topic: 'changes', part: 'value' }
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')
const stored = (value) => decodeValue(Buffer.from(encodeValue(value)))
const money = { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 }
const moved = (name) => avroRecord({ cents: 'long' }, name)
const schema = avroRecord({
  event: [moved('bank.Deposit'), moved('bank.Withdrawal'), avroRecord({ why: 'string' }, 'bank.Closed')],
  tries: ['int', 'long'],
})
const serde = avro({ schema })
const WITHDRAWAL = hex('02 0a 02 02')
const CLOSED = hex('04 02 78 00 02')

describe('a value of a union', () => {
  it('has the plain shape, and tells its branch', () => {
    const [withdrawal, closed] = [WITHDRAWAL, CLOSED].map((bytes) => serde.decode(bytes, context))
    expect(JSON.stringify(withdrawal)).toBe('{"event":{"cents":5},"tries":1}')
    expect(closed.event).toStrictEqual({ why: 'x' })
    expect([branchOf(withdrawal.event), branchOf(withdrawal, 'event'), branchOf(withdrawal, 'tries')]).toEqual([
      'bank.Withdrawal',
      'bank.Withdrawal',
      'long',
    ])
    expect([branchOf(closed.event), branchOf(closed, 'tries'), branchOf(closed)]).toEqual([
      'bank.Closed',
      'int',
      undefined,
    ])
  })

  it.each([
    ['a spread', (value) => ({ ...value, event: { ...value.event } })],
    ['a deep copy', snapshot],
    ['the state codec', stored],
    ['JSON', (value) => json().decode(Buffer.from(json().encode(value, context)), context)],
  ])('keeps its branch through %s', (_, pass) => {
    for (const bytes of [WITHDRAWAL, CLOSED])
      expect(serde.encode(pass(serde.decode(bytes, context)), context)).toEqual(bytes)
  })

  it('still tells a branch that its fields would, after it was copied or stored', () => {
    const closed = serde.decode(CLOSED, context)
    expect([snapshot(closed), stored(closed)].map(({ event }) => branchOf(event))).toEqual([
      'bank.Closed',
      'bank.Closed',
    ])
  })

  it('keeps its branch through validate', () => {
    const checked = avro({ schema, validate: z.object({ event: z.object({ cents: z.number() }), tries: z.number() }) })
    expect(checked.encode(checked.decode(WITHDRAWAL, context), context)).toEqual(WITHDRAWAL)
  })

  it('has its name in JSON only where it is needed', () => {
    expect([WITHDRAWAL, CLOSED].map((bytes) => json().encode(serde.decode(bytes, context), context))).toEqual([
      '{"event":{"$branch":"bank.Withdrawal","cents":5},"tries":{"long":1}}',
      '{"event":{"why":"x"},"tries":{"int":1}}',
    ])
    const plain = avro({ schema: avroRecord({ code: ['null', 'long', 'string', 'bytes'] }) })
    const through = (code) => json().encode(plain.decode(plain.encode({ code }, context), context), context)
    expect([5, 'AQ==', Buffer.of(1)].map(through)).toEqual([
      '{"code":5}',
      '{"code":"AQ=="}',
      '{"code":{"bytes":"AQ=="}}',
    ])
  })

  it('is a different key in another branch, and the same key as its fields where those tell the branch', () => {
    const ids = ['Deposit', 'Withdrawal'].map((name) => keyId(withBranch(name, { cents: 5 })))
    expect(ids[0]).not.toBe(ids[1])
    expect(keyId(serde.decode(CLOSED, context).event)).toBe(keyId({ why: 'x' }))
  })

  it("takes the reader's branch of its own type, wherever that stands", () => {
    const read = datumReader(
      parseAvroSchema(avroRecord({ n: 'int' })),
      parseAvroSchema(avroRecord({ n: ['long', 'int'] })),
    )
    expect(branchOf(read(hex('02'), 0), 'n')).toBe('int')
  })
})

describe('writing a union', () => {
  const write = (value) => () => serde.encode(value, context)

  it('goes by the name that a value is given, with or without its namespace', () => {
    for (const name of ['bank.Withdrawal', 'Withdrawal']) {
      expect(write({ event: withBranch(name, { cents: 5 }), tries: withBranch('long', 1) })()).toEqual(WITHDRAWAL)
    }
    expect(write({ event: { 'bank.Withdrawal': { cents: 5 } }, tries: 1n })()).toEqual(WITHDRAWAL)
  })

  it('refuses a value that fits two branches and names neither', () => {
    expect(write({ event: { cents: 5 }, tries: 1n })).toThrow(
      /^MR_VALUE: value.event fits the branches bank.Deposit and bank.Withdrawal of its union, .*withBranch\('bank.Deposit'/,
    )
    expect(write({ event: { why: 'x' }, tries: 1 })).toThrow('value.tries fits the branches int and long')
  })

  it('does not give a new value the name of the one that it replaced', () => {
    expect(write({ ...serde.decode(CLOSED, context), tries: 2 })).toThrow('value.tries fits the branches int and long')
  })

  it('refuses a name that the union lacks, and a value that its named branch does not hold', () => {
    expect(write({ event: withBranch('Refund', { cents: 5 }), tries: 1n })).toThrow(
      'The branch of value.event must be one of bank.Deposit, bank.Withdrawal, bank.Closed, got "Refund"',
    )
    expect(write({ event: withBranch('Closed', { cents: 5 }), tries: 1n })).toThrow(
      'value.event.cents is not in the schema',
    )
  })

  it('puts an unnamed value into the one branch of its own kind', () => {
    const mixed = avro({
      schema: [money, 'int', 'double', 'string', avroRecord({ a: 'int' }, 'A'), avroRecord({ b: 'int' }, 'B')],
    })
    const values = [new Decimal('12.00'), withBranch('int', 12), 12.5, '12', { a: 1 }, { b: 1 }]
    const payloads = values.map((value) => mixed.encode(value, context))
    expect(payloads.map((bytes) => bytes[0] / 2)).toEqual([0, 1, 2, 3, 4, 5])
    expect(payloads.map((bytes) => mixed.decode(bytes, context))).toEqual(values)
    expect(values[1]).toEqual(new NamedValue('int', 12))
    expect(() => mixed.encode(true, context)).toThrow('value must be one of bytes, int, double, string, A, B, got true')
  })

  it("puts a field's default into the first branch", () => {
    const fields = [{ name: 'n', type: ['long', 'int'], default: 1 }]
    expect(avro({ schema: { type: 'record', name: 'Row', fields } }).encode({}, context)).toEqual(hex('00 02'))
  })

  it('ends for a deep value whose branches differ only in their last field', () => {
    const next = ['null', 'A', avroRecord({ next: ['null', 'A', 'B'], last: 'string' }, 'B')]
    const deep = avro({ schema: avroRecord({ next, last: 'int' }, 'A') })
    let value = null
    for (let level = 0; level < 101; level++) value = { next: value, last: level % 2 ? 'x' : 1 }
    expect(deep.decode(deep.encode(value, context), context)).toMatchObject(value)
  })
})

it('gives back the very bytes of seeded random schemas, through a copy and the state codec', () => {
  let named = 0
  for (let seed = 1; seed <= 300; seed++) {
    const schema = randomAvroSchema(seed)
    const [theirs, ours] = [avsc.Type.forSchema(schema, { wrapUnions: true }), avro({ schema })]
    for (let round = 0; round < 8; round++) {
      const bytes = theirs.toBuffer(theirs.random())
      const encoded = encodeValue(snapshot(ours.decode(bytes, context)))
      if (encoded[0] === '\x02') named++
      const again = ours.encode(decodeValue(Buffer.from(encoded)), context)
      expect(again.toString('hex'), `seed ${seed}`).toBe(bytes.toString('hex'))
    }
  }
  expect(named).toBeGreaterThan(1000)
})
