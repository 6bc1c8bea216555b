/** The stable name of a kind of failure. `docs/errors.md` lists them. */
export type ErrorCode = `MR_${string}`

/** A place in a topic. */
export interface Origin {
  readonly topic: string
  readonly partition: number
  readonly offset: number
}

export interface ErrorDetails {
  readonly cause?: unknown
  /** The record that caused the failure. */
  readonly origin?: Origin | undefined
  /** The same work may succeed later, as when a server is away. */
  readonly retryable?: boolean | undefined
  /** For a failure of one record: the reason with the field, but with none of the record's values. Routine log lines show it. */
  readonly summary?: string | undefined
  /** The process that did not answer. */
  readonly address?: string | undefined
}

/** A failure with a stable `code`, whose message says what went wrong, where, and what to do. */
export class MillraceError extends Error {
  override readonly name = 'MillraceError'
  readonly code: ErrorCode
  /** The message without its code and origin. */
  readonly reason: string
  readonly origin: Origin | undefined
  readonly retryable: boolean
  /** The reason without any value of the record, where the error has such a form. */
  readonly summary: string | undefined
  /** For `MR_KEY_ELSEWHERE`, the address of the process that holds the key, if any does. */
  declare readonly address?: string

  constructor(
    code: ErrorCode,
    reason: string,
    { cause, origin, retryable = false, summary, address }: ErrorDetails = {},
  ) {
    super(`${code}${origin ? ` ${formatOrigin(origin)}` : ''}: ${reason}`, cause === undefined ? {} : { cause })
    this.code = code
    this.reason = reason
    this.origin = origin && { topic: origin.topic, partition: origin.partition, offset: origin.offset }
    this.retryable = retryable
    this.summary = summary
    if (address !== undefined) this.address = address
  }
}

/** `orders[2]@1041` */
export const formatOrigin = ({ topic, partition, offset }: Origin): string => `${topic}[${partition}]@${offset}`

/** What a thrown value says, without the code and origin of one of ours. */
export function reasonOf(error: unknown): string {
  if (error instanceof MillraceError) return error.reason
  if (error instanceof AggregateError && !error.message) return error.errors.map(reasonOf).join('; ')
  return error instanceof Error ? error.message : String(error)
}

export const hasCode = (error: unknown, code: ErrorCode): boolean =>
  error instanceof MillraceError && error.code === code

/** Any error may ask for another try, so that users' sinks and sources can. */
export const isRetryable = (error: unknown): boolean =>
  typeof error === 'object' && error !== null && 'retryable' in error && error.retryable === true
