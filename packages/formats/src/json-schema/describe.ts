import type { JsonSchema } from './link.ts'

interface Describable {
  '~standard': { jsonSchema?: { output(options: object): JsonSchema } }
}

/** zod has no JSON Schema for these, and lets its caller supply one. */
function override(given: { zodSchema: { _zod: { def: { type: string } } }; jsonSchema: JsonSchema }): void {
  const { type } = given.zodSchema._zod.def
  if (type === 'bigint') Object.assign(given.jsonSchema, { type: 'integer' })
  if (type === 'date') Object.assign(given.jsonSchema, { type: 'string', format: 'date-time' })
}

/** The JSON Schema of a Standard Schema's output, if its library can give one. */
export function describeStandard(schema: object, target = 'draft-2020-12'): JsonSchema | undefined {
  try {
    const options = { target, libraryOptions: { unrepresentable: 'any', override } }
    return (schema as Describable)['~standard'].jsonSchema?.output(options)
  } catch {
    return undefined
  }
}
