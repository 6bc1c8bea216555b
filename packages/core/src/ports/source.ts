import type { Duration } from '../duration.ts'
import type { OnError } from '../on-error.ts'
import type { Headers } from '../record.ts'
import type { Timestamp } from '../timestamp.ts'
import type { Logger } from './logger.ts'

export interface SourceRecord<V = unknown, K = string | null> {
  readonly key?: K
  readonly value: V
  /** By default, the time when it was read. */
  readonly timestamp?: Timestamp | undefined
  readonly headers?: Headers | undefined
}

/** Records, and the position after them. The two are committed together. */
export interface SourceBatch<V = unknown, K = string | null, P = unknown> {
  readonly records: readonly SourceRecord<V, K>[]
  readonly position: P
  /**
   * Whether the source had nothing more to give when it read this batch; `flush` and `--until-idle` wait for that.
   * A source that does not say is caught up when it ends, yields no records, or stays silent for five seconds.
   */
  readonly caughtUp?: boolean | undefined
}

export interface SourceContext<P = unknown> {
  /** The last committed position, or undefined on the first run. */
  readonly position: P | undefined
  /** Aborts when the source must stop. */
  readonly signal: AbortSignal
  readonly logger: Logger
  /** Waits between polls. It ends early for a flush or a stop. */
  sleep(duration: Duration): Promise<void>
}

export interface SourceOptions {
  readonly onError?: OnError | undefined
  /** One line for `describe`. It holds no secret. */
  readonly description?: string | undefined
  /** False for a source that cannot resume from a position, so that a crash loses what was not yet committed. */
  readonly replayable?: boolean | undefined
  /** Awaited once at start. A failure refuses the start, unless it is retryable and the app is running in another process. */
  readonly check?: (() => Promise<void>) | undefined
}

/** Input from outside the log. One process reads it at a time. An error with `retryable: true` reopens it after a pause. */
export interface Source<V = unknown, K = string | null> extends SourceOptions {
  readonly kind: 'source'
  readonly name: string
  read(context: SourceContext): AsyncIterable<SourceBatch<V, K>>
}
