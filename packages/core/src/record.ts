import type { Origin } from './errors.ts'

/** Ordered `[name, bytes]` pairs. A name may repeat. */
export type Headers = ReadonlyArray<readonly [name: string, value: Buffer | null]>

export const NO_HEADERS: Headers = Object.freeze([])

/** The bounds of an event-time window, in milliseconds. */
export interface WindowBounds {
  readonly start: number
  readonly end: number
}

/** What flows through a pipeline. */
export interface StreamRecord<V = unknown, K = string | null> {
  readonly key: K
  readonly value: V
  /** Event time, in milliseconds since 1970. */
  readonly timestamp: number
  readonly headers: Headers
  /** The input record that this one comes from. */
  readonly origin: Origin
}

/** A record as the engine sees it, whatever its types. */
export interface AnyRecord extends StreamRecord<unknown, unknown> {
  readonly window?: WindowBounds | undefined
}

const isTraceHeader = ([name]: Headers[number]) => name === 'traceparent' || name === 'tracestate' || name === 'baggage'

/** The headers that make up a record's W3C trace context. */
export const traceHeaders = (headers: Headers): Headers =>
  headers.some(isTraceHeader) ? headers.filter(isTraceHeader) : NO_HEADERS
