import type { Origin } from '../errors.ts'
import type { AnyRecord, Headers, WindowBounds } from '../record.ts'
import type { Row, RowCache } from './table.ts'

/**
 * Ordered, durable entries of one operator in one partition. Keys are any text of any length, ordered as `<` orders
 * them. A value that was changed in place must be `set` again.
 */
export interface Store<V = unknown> {
  get(key: string): V | undefined
  /** `undefined` is not a value; null is. */
  set(key: string, value: V): void
  delete(key: string): void
  /**
   * The entries with `from <= key < to`, ascending unless `reverse`, read lazily. The store may be changed
   * meanwhile: an entry that is deleted or set before its turn may or may not show the change.
   */
  range(from: string, to: string, options?: { readonly reverse?: boolean }): Iterable<readonly [string, V]>
}

/** An operator's stores as of its last commit, by name. */
export type Stored = <V>(store: string) => { range(from: string, to: string): Iterable<readonly [string, V]> }

/** What a window that is still open holds so far for one `keyId`. */
export interface OpenTotal {
  readonly id: string
  readonly window: WindowBounds
  readonly value: unknown
}

/** An upper bound for a range that is to reach the end of a store. */
export const LAST_KEY = '\uffff'.repeat(8)

/** The least and the greatest key of a store, or none if it is empty. */
export function outerKeys(store: Store): string[] {
  const [first] = store.range('', LAST_KEY)
  const [last] = first ? store.range('', LAST_KEY, { reverse: true }) : []
  return first && last ? [first[0], last[0]] : []
}

/** Durable timers. One is known by its key and time together, so setting it twice is setting it once. */
export interface Timers {
  set(key: string, at: number): void
  delete(key: string, at: number): void
}

export interface TimerOptions {
  /** An `'event'` timer fires once the watermark is at least its time, a `'wall'` timer once the wall clock is. */
  readonly clock: 'event' | 'wall'
  /** It only clears state away, so it holds nothing back, and neither `idleTimeout` nor `--close-windows` waits for it. */
  readonly housekeeping?: boolean
  /** Timers fire by time, then in the order their sets were declared, then by key. One may set another that is already due. */
  fire(key: string, at: number): void
}

export interface Emitted {
  readonly key: unknown
  readonly value: unknown
  readonly timestamp: number
  /** By default the trace context of the record in hand. */
  readonly headers?: Headers | undefined
  /** By default that of the record in hand. */
  readonly origin?: Origin | undefined
  readonly window?: WindowBounds | undefined
}

/** What the runtime gives a stateful operator, for one partition. Stores and timers are declared before the first record. */
export interface ProcessorContext {
  /** The operator, for messages. */
  readonly name: string
  readonly partition: number
  /** How far all inputs have come in event time. It never retreats, starts at -Infinity, and has moved before `process`. */
  readonly watermark: number
  /** What the record in hand is late by: the stream time of its source partition, or the watermark if that is greater. */
  readonly streamTime: number
  /** Its first input comes through a repartition, so the records of a key may come from several partitions. */
  readonly isRepartitioned: boolean
  /** The record in hand is a row that a table already had, on its way to an operator that is new. */
  readonly isBackfill: boolean
  /** For reading the rows of the table that it looks things up in. */
  readonly decoded: RowCache | undefined
  /** The wall clock. */
  now(): number
  store<V>(name: string): Store<V>
  timers(name: string, options: TimerOptions): Timers
  /** Port 0 is the operator's result; its `sideOutputs` follow. */
  emit(record: Emitted, port?: number): void
  /** Adds to a counter that status and metrics show. `late` is the one for late records. */
  count(counter: string, by?: number): void
  /**
   * Hands the record in hand to its source's `onError`. What has been done with it stands. `parts` replace its own in a
   * dead letter, and in a timer they are the whole of a record that was kept.
   */
  reject(error: Error, parts?: Partial<AnyRecord>): void
  /** Writes the record in hand to `<app>-late`, for an operator that `keepsLate`. */
  keepLate(error: Error): void
  /** The row that the table on one of its `tableInputs` has for a `keyId`, as of the record in hand. It must not be changed. */
  row(input: number, id: string): Row | undefined
  /**
   * For an operator that `readsPastRows`: the row that a record of this timestamp and stream time would have found, had
   * the table not run ahead of it. The stream time is by default that of the record in hand.
   */
  rowAt(id: string, timestamp: number, streamTime?: number): Row | undefined
  /** The timestamp of the first row of the table that it looks things up in, or -Infinity. */
  readonly tableStart: number
  /** The present row of a global table that the node lists in `globals`. It must not be changed. */
  global(topic: string, id: string): Row | undefined
  /** Called by a table's timer before it changes the row of a `keyId`. */
  willChange(id: string): void
  /** A key that one of its `sampledInputs` has had in any partition, or null. */
  sampleKey(input: number): unknown
  /** The `keyId`s of a few rows of the table on an input, or of a global table by its topic. */
  sampleIds(table: number | string): readonly string[]
}

/** A stateful operator at work. It is synchronous, and a throw fails the task. */
export interface Processor {
  /** Awaited before each batch with its records, their inputs and their stream times, to fetch what `process` will need. */
  readonly prepare?:
    | ((records: readonly AnyRecord[], inputs: readonly number[], streamTimes: readonly number[]) => Promise<void>)
    | undefined
  /** `input` is the index among the node's inputs. Event timers that are due have fired. */
  process(record: AnyRecord, input: number): void
  /**
   * For an operator whose timers emit records stamped in the past: the least timestamp that they can still give
   * once event time has reached `watermark`. It rises with `watermark` and never exceeds it. Operators downstream see
   * time held back to this, so that what it emits is never late for them.
   */
  hold?(watermark: number): number
  /**
   * For an operator that keeps a rolling window: a flush asks it to emit what it holds. Its `hold` may depend on what
   * it holds, and what it emits is late only by the watermark.
   */
  roll?(): void
}
