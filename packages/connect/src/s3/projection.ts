import { decodeValue, encodeValue, type SinkRecord } from '@millrace/core'
import { type FileFormat, fieldOf, setField } from '@millrace/formats'
import { defaultOf } from '../data/from-json.ts'
import { perSchema, type Schema } from '../data/schema.ts'
import { schemaText } from '../data/to-json.ts'
import type { Format } from './formats.ts'

export const COMPATIBILITIES = ['NONE', 'BACKWARD', 'FORWARD', 'FULL'] as const
export type Compatibility = (typeof COMPATIBILITIES)[number]

const WIDENING: readonly Schema['type'][] = ['int8', 'int16', 'int32', 'int64', 'float', 'double']

const fieldIn = (schema: Schema, name: string) => schema.fields?.find(({ field }) => field === name)

/** Whether every value of `from` has a place in `to`. */
function fits(from: Schema, to: Schema): boolean {
  const widens = WIDENING.includes(from.type) && WIDENING.indexOf(from.type) <= WIDENING.indexOf(to.type)
  if (from.type !== to.type && !widens) return false
  if (from.name !== to.name || JSON.stringify(from.parameters) !== JSON.stringify(to.parameters)) return false
  if (from.optional && !to.optional && to.default === undefined) return false
  if (to.type === 'array') return fits(from.items!, to.items!)
  if (to.type === 'map') return fits(from.keys!, to.keys!) && fits(from.values!, to.values!)
  return (to.fields ?? []).every((field) => {
    const given = fieldIn(from, field.field)
    return given ? fits(given, field) : field.optional || field.default !== undefined
  })
}

function project(value: unknown, from: Schema, to: Schema): unknown {
  if (value === null) return to.optional ? null : defaultOf(to)
  if (to.type === 'float' || to.type === 'double') return to.type === from.type ? value : Number(value)
  if (to.type === 'array') return (value as unknown[]).map((item) => project(item, from.items!, to.items!))
  if (to.type === 'map') {
    const entries = [...(value as Map<unknown, unknown>)]
    return new Map(
      entries.map(([key, item]) => [project(key, from.keys!, to.keys!), project(item, from.values!, to.values!)]),
    )
  }
  if (to.type !== 'struct') return value
  const fields = {}
  for (const field of to.fields!) {
    const given = fieldIn(from, field.field)
    const item = fieldOf(value as Record<string, unknown>, field.field) ?? null
    setField(fields, field.field, given ? project(item, given, field) : field.optional ? null : defaultOf(field))
  }
  return fields
}

/** Gives whether a record of one schema may join a file that began with another. */
export function joining(compatibility: Compatibility): (record: Schema, file: Schema) => boolean {
  const answers = perSchema((record) =>
    perSchema((file) => {
      if (schemaText(record) === schemaText(file)) return true
      if (compatibility === 'NONE' || record.version === undefined || file.version === undefined) return false
      const inOrder = compatibility === 'FORWARD' ? record.version >= file.version : record.version <= file.version
      return inOrder && fits(record, file)
    }),
  )
  return (record, file) => answers(record)(file)
}

/**
 * `format`, with each record projected onto the schema of the first in its file. Which file that is shows only at
 * the roll, so records wait in the window as they are, and are encoded then.
 */
export function projecting(format: Format, schemaOf: (record: SinkRecord) => Schema | undefined): FileFormat {
  const files = format.files((record) => (record as { schema?: Schema }).schema)
  const rowOf = (value: unknown, schema: Schema | undefined) =>
    ({ value: format.row({ schema, value }), schema }) as unknown as SinkRecord
  return {
    ...files,
    async encoder(options) {
      const inner = await files.encoder({ ...options, task: { schemaOf: () => undefined, jsonOf: () => undefined } })
      const schemas: Schema[] = []
      const numbers = new Map<string, number>()
      const numberOf = (schema: Schema) => {
        if (!numbers.has(schemaText(schema))) numbers.set(schemaText(schema), schemas.push(schema) - 1)
        return numbers.get(schemaText(schema))
      }

      function* projected(waiting: Iterable<Buffer>): Generator<Buffer> {
        let target: Schema | undefined
        for (const bytes of waiting) {
          const [number, value] = decodeValue(bytes) as [number, unknown]
          const schema = schemas[number]
          target ??= schema
          const row = rowOf(schema && schema !== target ? project(value, schema, target!) : value, target)
          inner.shapeOf(row)
          yield Buffer.from(inner.encode(row))
        }
      }

      return {
        shapeOf: (record) => (schemaOf(record) ? '' : '0'),
        encode(record) {
          const schema = schemaOf(record)
          // Only to check it, while a fault can still go to onError.
          const row = rowOf(record.value, schema)
          inner.shapeOf(row)
          inner.encode(row)
          return encodeValue([schema ? numberOf(schema) : -1, record.value])
        },
        columns: inner.columns,
        write: (batch) => inner.write({ encoded: () => projected(batch.encoded()) }),
      }
    },
  }
}
