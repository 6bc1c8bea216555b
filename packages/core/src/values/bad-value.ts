import { MillraceError } from '../errors.ts'
import { show } from '../options.ts'

/** The steps from a value to something inside it. */
export type ValuePath = readonly PropertyKey[]

/** `value.items[2]["unit price"]` */
export function formatPath(root: string, path: ValuePath): string {
  let text = root
  for (const step of path.slice(0, 12)) {
    if (typeof step !== 'string') text += `[${String(step)}]`
    else text += /^[\p{L}_$][\p{L}\d_$]{0,99}$/u.test(step) ? `.${step}` : `[${show(step)}]`
  }
  return path.length > 12 ? `${text}...` : text
}

/** The error for a value that cannot be kept as it is. */
export const badValue = (where: string, expected: string, got: unknown): MillraceError =>
  new MillraceError('MR_VALUE', `${where} must be ${expected}, got ${show(got)}.`, {
    summary: `${where} must be ${expected}.`,
  })
