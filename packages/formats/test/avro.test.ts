import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Decimal, Instant } from '@millrace/core'
import avsc from 'avsc'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { avroInfo, readAvro } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { parseAvroSchema } from '../src/avro/parse.ts'
import { datumReader } from '../src/avro/read-datum.ts'
import { avro, avroFile, readAvroFile } from '../src/index.ts'
import { avroRecord, writeFile, writeFiles } from './files.ts'

const context = { topic: 'orders', part: 'value' }
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')
const record = (fields, rest = {}) => ({ type: 'record', name: 'Row', fields, ...rest })
const chain = record([{ name: 'next', type: ['null', 'Row'] }])
const money = { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 }

describe('avro() with no registry', () => {
  it('writes the bytes that avsc does', () => {
    const schema = avroRecord({ id: 'long', tags: { type: 'array', items: 'string' }, note: ['null', 'string'] })
    const value = { id: -1234567890123, tags: ['é', 'x'.repeat(70)], note: null }
    expect(avro({ schema }).encode(value, context)).toEqual(avsc.Type.forSchema(schema).toBuffer(value))
  })

  it('checks values with validate, both ways', () => {
    const schema = avroRecord({ amount: 'int' })
    const serde = avro({ schema, validate: z.object({ amount: z.number().positive() }) })
    expect(serde.decode(hex('02'), context)).toEqual({ amount: 1 })
    expect(() => serde.decode(hex('01'), context)).toThrow(/^MR_DECODE: value.amount is not valid.*got -1/)
    expect(() => serde.encode({ amount: -1 }, context)).toThrow(/^MR_VALUE: value.amount is not valid/)
  })

  it('gives the same answers once its writer runs generated code', () => {
    const serde = avro({
      schema: record([
        { name: 'a', type: 'int' },
        { name: 'b', type: ['string', 'null'], default: 'n/a' },
      ]),
    })
    const values = [{ a: 1 }, { b: null, a: 1, c: null }, { a: 1, b: 2 }, { a: 1, c: 1 }, {}, { a: null }, [], 'text']
    const answers = () =>
      values.map((value) => {
        try {
          return serde.encode(value, context).toString('hex')
        } catch (error) {
          return error.code + error.reason
        }
      })
    const first = answers()
    expect(first.map((answer) => answer.startsWith('MR_VALUE'))).toEqual([false, false, ...Array(6).fill(true)])
    for (let i = 0; i < 30; i++) expect(answers()).toEqual(first)
  })

  it('takes a zod schema', () => {
    const serde = avro({ schema: z.object({ id: z.int(), note: z.string().optional() }) })
    expect(serde.decode(serde.encode({ id: 1 }, context), context)).toEqual({ id: 1, note: null })
  })

  it.each([
    ['string', '0a 61', 'it ends too soon'],
    ['string', '01', 'it ends too soon'],
    ['string', '02 ff', 'a string is not UTF-8'],
    ['long', '80', 'it ends too soon'],
    ['long', 'ff ff ff ff ff ff ff ff ff 7f', 'more than 64 bits'],
    ['int', '80 80 80 80 10', '2147483648 does not fit the type int'],
    ['double', '00 00', 'it ends too soon'],
    ['boolean', '02', '2 does not fit the type boolean'],
    ['int', '00 00 00 00 01 02', 'give avro() a registry'],
    [['null', 'int'], '04', 'no such branch'],
    [{ type: 'array', items: 'null' }, 'fe ff ff ff 0f 00', 'more items than it can hold'],
    [chain, '02'.repeat(100_000), 'nests more than 500 levels'],
  ])('refuses corrupt bytes: %#', (schema, bytes, reason) => {
    expect(() => avro({ schema }).decode(hex(bytes), context)).toThrow(reason)
  })

  it('names the field that cannot be read', () => {
    const schema = avroRecord({ id: 'int', lines: { type: 'array', items: avroRecord({ sku: 'string' }, 'Line') } })
    expect(() => avro({ schema }).decode(hex('02 04 02 61 02 ff 00'), context)).toThrow(
      'MR_DECODE: value.lines[1].sku cannot be read by its schema: a string is not UTF-8.',
    )
  })

  it('keeps every long exact', () => {
    const serde = avro({ schema: avroRecord({ n: 'long' }) })
    const longs = [-4503599627370497, 2 ** 53 - 1, 2n ** 53n, -(2n ** 63n), 2n ** 63n - 1n]
    expect(longs.map((n) => serde.decode(serde.encode({ n }, context), context).n)).toEqual(longs)
    expect(serde.encode({ n: -4503599627370497 }, context)).toEqual(hex('81 80 80 80 80 80 80 10'))
  })

  it('takes names that avsc would refuse or trip over, and gives plain objects', () => {
    const names = ['my-field', 'constructor', '__proto__', 'ok']
    const state = { type: 'enum', name: 'string', symbols: ['in-use', 'toString'] }
    const schema = record(
      names.map((name, at) => ({ name, type: at === 0 ? state : 'my-team.string' })),
      { namespace: 'my-team' },
    )
    const value = Object.fromEntries(names.map((name, at) => [name, state.symbols[at % 2]]))
    const serde = avro({ schema })
    for (let i = 0; i < 150; i++) expect(serde.encode(value, context)).toEqual(hex('00 02 00 02'))
    const read = serde.decode(hex('00 02 00 02'), context)
    expect([Object.entries(read), Object.getPrototypeOf(read)]).toEqual([Object.entries(value), Object.prototype])
  })

  it('reads blocks that state their size, and a map with any key', () => {
    const bytes = Buffer.concat([hex('01 16 12'), Buffer.from('__proto__'), hex('02 00')])
    expect(Object.entries(avro({ schema: { type: 'map', values: 'int' } }).decode(bytes, context))).toEqual([
      ['__proto__', 1],
    ])
  })

  it('refuses a value that contains itself', () => {
    const value = {}
    value.next = value
    expect(() => avro({ schema: chain }).encode(value, context)).toThrow('MR_LIMIT')
  })

  it('names a wrong option or schema', async () => {
    expect(() => avro({ shema: 'int' })).toThrow('Did you mean "schema"?')
    expect(() => avro({ codec: 'bzip2' })).toThrow('avro: codec must be one of')
    expect(() => avro({ schema: 'int', registry: undefined })).toThrow('avro: registry must be a URL')
    expect(() => avro({ schema: avroRecord({ a: 'integer' }) })).toThrow('it has no type named "integer"')
    await expect(avro().open(context)).rejects.toThrow('needs a registry, or one schema')
    const schema = record([{ name: 'a', type: 'int', default: 'x' }])
    await expect(avro({ schema }).open(context)).rejects.toThrow('MR_SCHEMA: The Avro schema is not valid')
  })
})

describe("resolving a writer's schema to a reader's", () => {
  const resolve = (writer, reader, value) =>
    datumReader(parseAvroSchema(writer), parseAvroSchema(reader))(avro({ schema: writer }).encode(value, context), 0)
  const size = (symbols, rest) => ({ type: 'enum', name: 'Size', symbols, ...rest })

  it('agrees with avsc on promotions, aliases, defaults and dropped fields', () => {
    const writer = avroRecord({
      n: 'int',
      old: 'string',
      gone: chain.fields[0].type,
      size: size(['S', 'XL']),
      u: ['null', 'int'],
    })
    const reader = record([
      { name: 'size', type: size(['M', 'S'], { default: 'M' }) },
      { name: 'n', type: ['null', 'double'] },
      { name: 'renamed', aliases: ['old'], type: 'bytes' },
      { name: 'u', type: ['long', 'null'] },
      { name: 'added', type: { type: 'array', items: 'int' }, default: [1] },
    ])
    const value = { n: 1, old: 'x', gone: null, size: 'XL', u: 4 }
    const [from, to] = [writer, reader].map((schema) => avsc.Type.forSchema(schema))
    const expected = { size: 'M', n: 1, renamed: Buffer.from('x'), u: 4, added: [1] }
    expect({ ...to.fromBuffer(from.toBuffer(value), to.createResolver(from)) }).toEqual(expected)
    expect(resolve(writer, reader, value)).toEqual(expected)
  })

  it('keeps a value when its unit or scale changes', () => {
    const at = (unit) => ({ type: 'long', logicalType: `timestamp-${unit}` })
    expect(resolve(at('micros'), at('millis'), 1500n)).toEqual(new Instant(1500n))
    expect(resolve(money, { ...money, scale: 4 }, 19.99)).toEqual(new Decimal('19.99'))
  })

  it('fails only the values that use a part which the reader lacks', () => {
    expect(resolve(['int', 'string'], 'long', 1)).toBe(1)
    expect(resolve(size(['S', 'XL']), size(['S']), 'S')).toBe('S')
  })

  it('gives each value a default of its own', () => {
    const reader = record([{ name: 'tags', type: { type: 'array', items: 'int' }, default: [] }])
    const read = datumReader(parseAvroSchema(record([])), parseAvroSchema(reader))
    read(hex(''), 0).tags.push(1)
    expect(read(hex(''), 0)).toEqual({ tags: [] })
  })

  it('holds a field that it drops to the limits', () => {
    const writer = avroRecord({ gone: { type: 'array', items: 'null' } })
    const read = datumReader(parseAvroSchema(writer), parseAvroSchema(record([])))
    expect(() => read(hex('fe ff ff ff ff ff 0f 00'), 0)).toThrow('more items than it can hold')
  })

  it('refuses what the reader cannot hold', () => {
    expect(() => resolve('long', 'double', 2n ** 53n + 1n)).toThrow('9007199254740993 does not fit the type double')
    expect(() => resolve('long', 'int', 1)).toThrow('it has long where the schema to read it by has int')
    expect(() => resolve(avroRecord({ a: 'int' }), avroRecord({ b: 'int' }), { a: 1 })).toThrow('it has no field b')
    expect(() => resolve(size(['XL']), size(['S']), 'XL')).toThrow('Size has no symbol XL')
  })
})

describeWith(['readers'], 'avro() as a file format', () => {
  it("keeps the source's Avro schema as it is", async () => {
    const schema = record(
      [
        { name: 'either', type: ['int', 'string'], doc: 'Kept.' },
        { name: 'next', type: ['null', 'Row'], default: null },
      ],
      { namespace: 'shop' },
    )
    const source = { kind: 'avro', schema }
    const values = [{ either: 1, next: { either: 'x', next: null } }]
    const path = await writeFile(avro({ codec: 'zstd' }), values, { task: { schemaOf: () => source } })
    expect(await avroInfo(path)).toEqual({ schema, codec: 'zstandard' })
    expect(await readAvro(path)).toEqual(values)
  })

  it.each(['none', 'deflate', 'snappy', 'zstd'])('writes and reads a whole file, with %s', async (codec) => {
    const schema = record([{ name: 'id', type: 'long', 'field-id': 7 }])
    const records = [{ id: 2n ** 62n }, { id: 1 }]
    const path = join(temporaryFolder('avro'), 'manifest.avro')
    writeFileSync(path, await avroFile(schema, records, { codec, metadata: { content: 'data' } }))
    expect([await readAvro(path), (await avroInfo(path)).schema]).toEqual([records, schema])
    const bytes = readFileSync(path)
    expect(await readAvroFile(bytes)).toMatchObject({ schema, records, metadata: { content: 'data' } })
    await expect(readAvroFile(bytes.subarray(0, -1))).rejects.toThrow('MR_DECODE: An Avro file cannot be read')
  })

  it('codes the names that Avro forbids, so that no two meet', async () => {
    const names = [
      ['Cost Total $', 'Cost_x0020_Total_x0020__x0024_'],
      ['order', 'order'],
      ['a.b', 'a_x002E_b'],
      ['a_x002E_b', 'a_x005F_x002E_b'],
      ['a_b', 'a_b'],
      ['__proto__', '__proto__'],
      ['x"; --', 'x_x0022__x003B__x0020__x002D__x002D_'],
      ['Id', 'Id'],
      ['id', 'id'],
      ['1st', '_x0031_st'],
      ['', '_x0000'],
    ]
    const [row] = await readAvro(await writeFile(avro(), [Object.fromEntries(names.map(([name], i) => [name, i]))]))
    expect(Object.entries(row)).toEqual(names.map(([, coded], i) => [coded, i]))
  })

  it('writes many blocks, and checks values with validate', async () => {
    const values = Array.from({ length: 3000 }, (_, n) => ({ n, text: 'x'.repeat(300) }))
    const { path, refused } = await writeFiles(avro({ validate: z.object({ n: z.number().positive() }) }), values)
    expect(refused).toEqual([expect.stringContaining('value.n is not valid')])
    expect(await readAvro(path)).toEqual(values.slice(1))
  })
})
