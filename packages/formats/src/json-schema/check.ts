// Checks values against a JSON Schema, through Ajv.
import { createRequire } from 'node:module'
import { MillraceError, reasonOf } from '@millrace/core'
import type { Ajv, AnySchema, ErrorObject, Options } from 'ajv'
import { hasFields } from '../columns/column.ts'

const require = createRequire(import.meta.url)

/** Where a value first breaks its schema, and a reason that completes "it ...". */
export interface Violation {
  readonly path: PropertyKey[]
  readonly reason: string
}

export const badJsonSchema = (reason: string, cause?: unknown): MillraceError =>
  new MillraceError('MR_SCHEMA', `The JSON Schema is not valid: ${reason}.`, { cause })

/** Patterns are mostly written for Java or Python, which take escapes that the `u` flag refuses. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags)
  } catch {
    return new RegExp(pattern)
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  validateFormats: false,
  validateSchema: false,
  // 19.99 / 0.01 is not whole in doubles.
  multipleOfPrecision: 6,
  code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
}

/** A schema that names no draft is of draft 7, as in Confluent's registry. */
function ajvFor(schema: unknown): Ajv {
  const draft = hasFields(schema) ? String(schema.$schema) : ''
  if (draft.includes('draft-04')) return new (require('ajv-draft-04'))(OPTIONS)
  const year = /draft\/(2019|2020)/.exec(draft)?.[1]
  const Checker = year ? require(`ajv/dist/${year}`) : require('ajv')
  // Ajv refuses draft 4's `id`, which later drafts pass over.
  return new Checker(OPTIONS).removeKeyword('id')
}

function violationOf(value: unknown, errors: readonly ErrorObject[]): Violation {
  // Of a union's branches, the one that got furthest into the value has the most useful complaint.
  const depthOf = ({ instancePath, params }: ErrorObject) =>
    instancePath.split('/').length + (params.missingProperty || params.additionalProperty ? 0.5 : 0)
  const { instancePath, params, message, keyword } = errors.reduce((best, it) =>
    depthOf(it) >= depthOf(best) ? it : best,
  )
  const path: PropertyKey[] = []
  let inner = value
  for (const escaped of instancePath.split('/').slice(1)) {
    const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~')
    path.push(Array.isArray(inner) ? Number(key) : key)
    inner = (inner as Record<string, unknown>)[key]
  }
  if (keyword === 'required') return { path: [...path, params.missingProperty], reason: 'is missing' }
  const extra = params.additionalProperty ?? params.unevaluatedProperty
  if (extra !== undefined) return { path: [...path, extra], reason: 'is not in the schema' }
  if (keyword === 'enum') return { path, reason: `must be one of ${params.allowedValues.slice(0, 20).join(', ')}` }
  return { path, reason: String(message).replace('NOT', 'not') }
}

/** Compiles the check of a value as `JSON.parse` gives it. A faulty schema throws `MR_SCHEMA`. */
export function checkerOf(schema: unknown, imports: Readonly<Record<string, unknown>>) {
  try {
    const ajv = ajvFor(schema)
    const id = hasFields(schema) ? (schema.$id ?? schema.id) : undefined
    for (const [name, document] of Object.entries(imports)) {
      const key = typeof id === 'string' && URL.canParse(name, id) ? new URL(name, id).href : name
      ajv.addSchema(document as AnySchema, key)
    }
    const validate = ajv.compile((hasFields(schema) ? { ...schema, $async: false } : schema) as AnySchema)
    return (value: unknown): Violation | undefined =>
      validate(value) ? undefined : violationOf(value, validate.errors!)
  } catch (cause) {
    throw badJsonSchema(reasonOf(cause).slice(0, 300), cause)
  }
}
