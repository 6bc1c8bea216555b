import {
  type AnyRecord,
  type DeadLetter,
  type Headers,
  MillraceError,
  type Payload,
  partitionFor,
  show,
  stringifyJson,
  type TopicInfo,
} from '@millrace/core'
import type { Env } from '../base/env.ts'
import { type Appender, checkSize, timeLimits } from './topic-encoder.ts'

const LONGEST_MESSAGE = 2000

/** What a dead letter is made of. A `LogRecord` is one. */
export interface Letter {
  readonly key: Payload | null
  readonly value: Payload | null
  readonly timestamp: number
  readonly headers: Headers
}

function written(part: unknown, plainText: boolean): Payload | null {
  if (part === null || part === undefined) return null
  if (Buffer.isBuffer(part) || (plainText && typeof part === 'string')) return part
  try {
    return stringifyJson(part, 'value')
  } catch {
    return show(part)
  }
}

/** For a record that has no bytes of its own, as after state or from a source: JSON, as far as it goes. */
export const letterOf = ({ key, value, timestamp, headers }: AnyRecord): Letter => ({
  key: written(key, true),
  value: written(value, false),
  timestamp,
  headers,
})

/** `error` has an origin. */
export function writeDeadLetter(
  to: Appender,
  policy: DeadLetter,
  topic: TopicInfo,
  letter: Letter,
  error: MillraceError,
  { clock, report }: Pick<Env, 'clock' | 'report'>,
): void {
  const now = clock.now()
  const origin = error.origin!
  const message = report.reword(error.reason).slice(0, LONGEST_MESSAGE).toWellFormed()
  const added = policy.headers({ code: error.code, message, origin, cause: error.cause ?? error })
  const headers = [...letter.headers, ...added.map(([name, text]) => [name, Buffer.from(text)] as const)]
  const { key, value } = letter
  try {
    checkSize(topic, key, value, headers)
  } catch (cause) {
    const reason = `${error.reason} It cannot be dead-lettered either: ${(cause as MillraceError).reason}`
    throw new MillraceError('MR_RECORD_TOO_LARGE', reason, { origin, cause })
  }
  // It keeps its own time only where that cannot get it refused or deleted.
  const { before, kept } = timeLimits(topic)
  const keepsTime =
    letter.timestamp >= 0 && letter.timestamp <= now && kept === Infinity && now - letter.timestamp < before
  const partition = key === null ? origin.partition % topic.partitions : partitionFor(key, topic.partitions)
  to.append(topic.name, partition, key, value, keepsTime ? letter.timestamp : now, headers)
}
