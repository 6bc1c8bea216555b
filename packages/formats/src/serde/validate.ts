import {
  branchesInUse,
  branchOf,
  describeIssues,
  MillraceError,
  markBranch,
  markedItems,
  markItems,
  neededBranch,
  type SourceSchema,
  validatorOf,
} from '@millrace/core'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { hasFields } from '../columns/column.ts'
import { sourceSchemaOf } from '../columns/declared.ts'

/** A check of each value. It may drop or transform fields, so `source` alone describes what it gives. */
export interface Validation {
  readonly source: SourceSchema
  /** Gives the schema's output, or throws an error with this code that names the fields. */
  conform(value: unknown, code: 'MR_DECODE' | 'MR_VALUE', root: string): unknown
}

/** The check for a serde's `validate` option. */
export function validationOf(where: string, schema: StandardSchemaV1): Validation {
  const validate = validatorOf(where, schema)
  const conform: Validation['conform'] = (value, code, root) => {
    if (value === null) return null
    const result = validate(value)
    if (result.issues) throw new MillraceError(code, describeIssues(root, value, result.issues))
    if (branchesInUse()) restoreBranches(value, result.value)
    return result.value
  }
  return { conform, source: sourceSchemaOf(where, schema) }
}

/** A validator builds new objects, which lack the names of the unions' branches. */
function restoreBranches(original: unknown, copy: unknown): void {
  const alike = Array.isArray(original) ? Array.isArray(copy) : hasFields(original) && hasFields(copy)
  if (!alike || original === copy || !Object.isExtensible(copy)) return
  const [from, to] = [original, copy] as [Record<string, unknown>, Record<string, unknown>]
  const name = branchOf(from)
  if (name !== undefined) markBranch(to, name, neededBranch(from) !== undefined)
  markItems(
    to,
    markedItems(from).filter(([key]) => Object.is(from[key], to[key])),
  )
  for (const key of Object.keys(from)) if (Object.hasOwn(to, key)) restoreBranches(from[key], to[key])
}
