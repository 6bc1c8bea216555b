import { describe, expect, it } from 'vitest'
import { avro, ColumnResolver, jsonLines, parquet } from '../src/index.ts'
import { avroRecord, openWindow, recordOf } from './files.ts'

const fields = (count, value = 1) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, value]))
const typeOf = (value) => new ColumnResolver().propose({ value }).columns[0].type

describe('limits', () => {
  it('refuses the record that needs more than 5,000 columns, and takes the next', async () => {
    const window = await openWindow(parquet())
    window.add([fields(5001), fields(5000), { one: 'more' }, { f0: 2 }])
    expect(window.refused).toEqual(
      Array(2).fill(expect.stringContaining('MR_LIMIT: value needs more than 5000 columns')),
    )
  })

  it('refuses a schema of more than 5,000 columns at once, however short its text', () => {
    expect(() => parquet({ schema: avroRecord(fields(5001, 'int')) })).toThrow('MR_LIMIT')
    let doubling = avroRecord({ a: 'int' }, 'T0')
    for (let i = 1; i < 30; i++) doubling = avroRecord({ a: doubling, b: `T${i - 1}` }, `T${i}`)
    expect(() => parquet({ schema: doubling })).toThrow('MR_LIMIT')
  })

  it('keeps as JSON an object of more than 500 fields, and what lies below 32 levels', () => {
    expect([typeOf(fields(500)).kind, typeOf(fields(501)).kind]).toEqual(['record', 'json'])
    let type = typeOf(JSON.parse(`${'['.repeat(40)}${']'.repeat(40)}`))
    let levels = 0
    for (; type.kind === 'list'; levels++) type = type.element.type
    expect([levels, type.kind]).toEqual([32, 'json'])
  })

  it('refuses an inferred schema from a newer release', () => {
    expect(() => new ColumnResolver().agree([{ version: 2 }])).toThrow('MR_FORMAT_VERSION')
  })

  it.each([
    ['jsonLines', jsonLines({ compression: 'gzip' })],
    ['avro', avro()],
    ['parquet', parquet()],
    ['parquetjs-lite', parquet({ engine: 'parquetjs-lite' })],
  ])('%s gives out a file while its records are still being read', async (_, format) => {
    const encoder = await format.encoder({ task: { schemaOf() {}, jsonOf() {} } })
    const row = Buffer.from(encoder.encode(recordOf({ text: 'x'.repeat(100_000) })))
    let read = 0
    function* encoded() {
      for (; read < 100_000; read++) yield row
    }
    let chunks = 0
    for await (const _ of encoder.write({ encoded })) if (++chunks === 2) break
    expect(read).toBeLessThan(2000)
  })
})
