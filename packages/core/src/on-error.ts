import type { ErrorCode, Origin } from './errors.ts'
import { badOption, checkFunction, checkKeys, checkTopic } from './options.ts'

/** Why a record became a dead letter. */
export interface Failure {
  readonly code: ErrorCode
  readonly message: string
  readonly origin: Origin
  /** What was thrown. */
  readonly cause: unknown
  /** If a sink refused the record: its app and its name, as in `shop/warehouse`. */
  readonly sink?: string | undefined
}

export interface DeadLetter {
  readonly kind: 'dead-letter'
  readonly topic: string
  readonly headers: (failure: Failure) => ReadonlyArray<readonly [string, string]>
}

/** What becomes of a record that cannot be processed. */
export type OnError = 'fail' | 'skip' | DeadLetter

const ownHeaders: DeadLetter['headers'] = ({ code, message, origin, sink }) => [
  ['millrace.error.code', code],
  ['millrace.error.message', message],
  ...(sink === undefined ? [] : [['millrace.error.sink', sink] as const]),
  ['millrace.origin.topic', origin.topic],
  ['millrace.origin.partition', String(origin.partition)],
  ['millrace.origin.offset', String(origin.offset)],
]

/**
 * Sends failed records to `topic` with their own bytes and headers, and adds headers for the origin and the error.
 * `headers` replaces the added ones.
 *
 * @example app.stream('orders', { onError: deadLetter('orders-dead') })
 */
export function deadLetter(topic: string, options: { readonly headers?: DeadLetter['headers'] } = {}): DeadLetter {
  checkKeys('deadLetter', options, ['headers'])
  const headers = checkFunction('deadLetter: headers', options.headers ?? ownHeaders)
  return { kind: 'dead-letter', topic: checkTopic('deadLetter: the topic', topic), headers }
}

export function checkOnError(call: string, onError: OnError = 'fail'): OnError {
  if (onError === 'fail' || onError === 'skip' || onError?.kind === 'dead-letter') return onError
  throw badOption(`${call}: onError`, `'fail', 'skip' or deadLetter(topic)`, onError)
}
