// Errors about one record. Each has a summary without the record's values, which is all that routine log lines show.
import { type ErrorCode, MillraceError, show } from '@millrace/core'
import type { SqlFailure } from '../database/failure.ts'
import type { Row } from './row.ts'

export interface Rejection {
  readonly row: Row
  readonly error: unknown
}

/** For a reason that has no value in it. */
export const valueFree = (reason: string, code: ErrorCode = 'MR_VALUE'): MillraceError =>
  new MillraceError(code, reason, { summary: reason })

export const refusal = (fault: string, value: unknown, advice: string): MillraceError =>
  new MillraceError('MR_VALUE', `${fault}, got ${show(value)}. ${advice}`, { summary: `${fault}. ${advice}` })

/** Names the row's values, first those of the columns that the database's message mentions. */
export function refusedRow({ shape, values }: Row, { reason, details }: SqlFailure, advice = ''): MillraceError {
  const fields = shape.fields.map(({ name }, at) => ({ name, value: values[at], named: reason.includes(name) }))
  const shown = fields.sort((a, b) => Number(b.named) - Number(a.named)).slice(0, 12)
  const listed = shown.map(({ name, value }) => `${name} = ${show(value)}`).join(', ')
  const what = `The table ${show(shape.tableId)} refused the ${shape.deletes ? 'delete' : 'row'}`
  return new MillraceError(
    'MR_SQL_ROW',
    `${what} (${listed}${fields.length > shown.length ? ', ...' : ''}): ${reason}${advice}`,
    { summary: `${what}${details.summary ? `: ${details.summary}` : ''}.${advice}` },
  )
}
