import { MillraceError } from '@millrace/core'
import { DECIMAL, type Schema } from '../data/schema.ts'

function typeOf(schema: Schema, closed: boolean): object {
  switch (schema.type) {
    case 'boolean':
    case 'string':
      return { type: schema.type }
    case 'float':
    case 'double':
      return { type: 'number', 'connect.type': schema.type === 'float' ? 'float32' : 'float64' }
    case 'bytes':
      return { type: schema.name === DECIMAL ? 'number' : 'string', 'connect.type': 'bytes' }
    case 'array':
      return { type: 'array', items: toJsonSchema(schema.items!, closed) }
    case 'map':
      if (schema.keys!.type !== 'string') {
        throw new MillraceError('MR_SCHEMA', 'a map must have text keys to be written with a JSON Schema.')
      }
      return { type: 'object', 'connect.type': 'map', additionalProperties: toJsonSchema(schema.values!, closed) }
    case 'struct': {
      const fields = schema.fields!.map((it, at) => [it.field, { ...toJsonSchema(it, closed), 'connect.index': at }])
      return {
        type: 'object',
        properties: Object.fromEntries(fields),
        additionalProperties: closed ? false : undefined,
      }
    }
    default:
      return { type: 'integer', 'connect.type': schema.type }
  }
}

/** The JSON Schema for what JsonConverter writes of a Connect schema, with the notes of Confluent's converter. */
export function toJsonSchema(schema: Schema, closed: boolean): Record<string, unknown> {
  const own = {
    ...typeOf(schema, closed),
    title: schema.name,
    description: schema.doc,
    default: schema.default,
    'connect.version': schema.version,
    'connect.parameters': schema.parameters,
  }
  return schema.optional ? { oneOf: [{ type: 'null' }, own] } : own
}
