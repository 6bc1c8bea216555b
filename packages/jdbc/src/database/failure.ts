import { MillraceError } from '@millrace/core'

/**
 * What a failure calls for. `connection`: a new connection, later. `conflict`: the same transaction again.
 * `row`: finding the row at fault. `schema`: a fresh look at the table. `login`, `other`: a person.
 */
export type Fault = 'connection' | 'conflict' | 'row' | 'schema' | 'login' | 'other'

const CODES = {
  connection: 'MR_SQL_CONNECTION',
  conflict: 'MR_SQL_CONFLICT',
  row: 'MR_SQL_ROW',
  schema: 'MR_SQL_TABLE',
  login: 'MR_SQL_LOGIN',
  other: 'MR_SQL',
} as const

export interface FailureDetails {
  /** The reason without any value of the row. */
  readonly summary?: string | undefined
  /** A foreign key or a unique index refused the row. */
  readonly dependency?: boolean | undefined
}

/** A failure of the database. It keeps no driver error as its cause, since those carry whole statements. */
export class SqlFailure extends MillraceError {
  readonly fault: Fault
  readonly details: FailureDetails

  constructor(fault: Fault, reason: string, details: FailureDetails = {}) {
    super(CODES[fault], reason, { retryable: fault === 'connection' || fault === 'conflict' })
    this.fault = fault
    this.details = details
  }
}

export const faultOf = (error: unknown): Fault | undefined => (error instanceof SqlFailure ? error.fault : undefined)
