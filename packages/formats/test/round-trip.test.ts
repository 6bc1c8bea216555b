import { readFileSync } from 'node:fs'
import { Decimal, Instant, parseJson, stringifyJson } from '@millrace/core'
import { describe, expect, it } from 'vitest'
import { decodeAvro, duckdb } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { avro, ColumnResolver, hasFields, jsonLines } from '../src/index.ts'
import { COLUMNAR, writeFile } from './files.ts'
import { randomDocuments, randomTables } from './random-values.ts'

const SEED = Number(process.env.SEED ?? 20_240_212)
const tables = randomTables(SEED, 40)
const documents = randomDocuments(SEED, 40)

function mapLeaves(value, change) {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change))
  if (!hasFields(value)) return change(value)
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]))
}

/** Entries, since a key named `constructor` upsets the comparison of objects. */
const entries = (value) =>
  Array.isArray(value)
    ? value.map(entries)
    : hasFields(value)
      ? { entries: Object.entries(value).map(([key, item]) => [key, entries(item)]) }
      : value

const asRead = (values) => entries(mapLeaves(values, (leaf) => (leaf instanceof Date ? new Instant(leaf) : leaf)))

/** Without a schema, a null field is a missing one, and a number has no particular type. */
function meaning(value) {
  if (Array.isArray(value)) return value.map(meaning)
  if (hasFields(value)) {
    const present = Object.entries(value).filter(([, item]) => item !== null)
    return Object.fromEntries(present.map(([key, item]) => [key, meaning(item)]))
  }
  if (typeof value !== 'number' && typeof value !== 'bigint' && !(value instanceof Decimal)) return value
  const digits = String(Decimal.from(value))
  return { number: digits.includes('.') ? digits.replace(/\.?0*$/, '') : digits }
}

/** Reads the columns that hold JSON or numerals as text. */
function parsed(value, type) {
  if (value === null || value === undefined) return null
  if (type.kind === 'json' || type.kind === 'numeric') return parseJson(value)
  if (type.kind === 'list') return value.map((item) => parsed(item, type.element.type))
  if (type.kind !== 'record') return value
  return Object.fromEntries(type.fields.map((field) => [field.name, parsed(value[field.name], field.type)]))
}

function inferredType(values) {
  const resolver = new ColumnResolver({ mixedTypes: 'json' })
  for (const value of values) {
    resolver.propose(value)
    resolver.accept()
  }
  return { kind: 'record', fields: resolver.layout().columns }
}

describeWith(['readers'], `random schemas and values, from seed ${SEED}`, () => {
  describe.each(COLUMNAR)('$name', ({ format, read }) => {
    it('reads back what a schema declares', async () => {
      for (const [run, { schema, values }] of tables.entries()) {
        const codec = ['none', 'gzip', 'snappy', 'zstd'][run % 4]
        const rows = await read(await writeFile(format({ schema, codec }), values))
        expect(entries(rows), JSON.stringify(schema)).toEqual(asRead(values))
      }
    })

    it('reads back what was inferred', async () => {
      for (const values of documents) {
        const type = inferredType(values)
        const rows = await read(await writeFile(format({ mixedTypes: 'json' }), values))
        expect(
          rows.map((row) => meaning(parsed(row, type))),
          stringifyJson(values),
        ).toEqual(meaning(values))
      }
    })
  })

  it('writes Avro values that fastavro and the serde read back', async () => {
    const context = { topic: 't', part: 'value' }
    for (const { schema, values } of tables) {
      const serde = avro({ schema })
      await serde.open(context)
      const payloads = values.map((value) => serde.encode(value, context))
      expect(entries(payloads.map((bytes) => serde.decode(bytes, context)))).toEqual(entries(values))
      // A writer that has been used much runs generated code.
      for (let i = 0; i < 120; i++) serde.encode(values[i % values.length], context)
      expect(values.map((value) => serde.encode(value, context))).toEqual(payloads)
      expect(entries(await decodeAvro(schema, payloads[0]))).toEqual(asRead(values[0]))
    }
  })

  it.each(['none', 'gzip', 'zstd'])('writes JSON Lines that DuckDB reads back, with %s', async (compression) => {
    const values = documents.flat()
    const path = await writeFile(jsonLines({ compression }), values)
    const rows = await duckdb(`SELECT json::VARCHAR AS line FROM read_ndjson_objects('${path}')`)
    expect(rows.map(({ line }) => meaning(parseJson(line)))).toEqual(meaning(values))
    if (compression === 'none') expect(readFileSync(path, 'utf8').split('\n')).toHaveLength(values.length + 1)
  })
})
