import type { Duration } from '../duration.ts'
import type { Headers, StreamRecord } from '../record.ts'
import type { SideOutput } from './side-output.ts'

/** What a synchronous callback may return. It is ignored; the type is there to refuse a promise. */
// biome-ignore lint/suspicious/noConfusingVoidType: `void` alone would accept an async function
export type NotAsync = void | undefined | null | boolean | number | string

export interface StoreOptions {
  /** An entry is forgotten once event time has moved on this far since it was last set. */
  readonly ttl?: Duration | undefined
}

/** One durable value for each key. A value that was changed in place must be `set` again. */
export interface ValueStore<T> {
  get(): T | undefined
  set(value: T): void
  delete(): void
}

/** A durable, ordered map for each key, by text or whole numbers. Only the entries in use are in memory. */
export interface MapStore<T, Name extends string | number = string | number> {
  get(name: Name): T | undefined
  set(name: Name, value: T): void
  delete(name: Name): void
  /** The entries with `from <= name < to`, ascending unless `reverse`. Numbers come before text. */
  range(from?: Name, to?: Name, options?: { readonly reverse?: boolean }): Iterable<[Name, T]>
  clear(): void
}

/** Durable alarms for each key. A key may have several, and setting one time twice is setting it once. */
export interface Timer {
  set(at: number): void
  /** Cancels the current key's alarm at that time, or all of them. */
  clear(at?: number): void
}

export interface EmitOptions<K> {
  /** For an operator with `rekeys: true`. By default the current key. */
  readonly key?: K
  readonly timestamp?: number
  readonly headers?: Headers
}

/**
 * What an operator's setup gets, once for each partition. Stores, timers and `emit` act on the current key: that of
 * the record or timer in hand. All that they do is committed together with the input.
 */
export interface OperatorContext<Out, K = string> {
  readonly key: K
  readonly partition: number
  /** How far all input has come in event time. It is -Infinity at first. */
  readonly eventTime: number
  /** The wall clock, which the test driver controls. */
  now(): number
  store<T>(name: string, options?: StoreOptions): ValueStore<T>
  mapStore<T, Name extends string | number = string | number>(name: string, options?: StoreOptions): MapStore<T, Name>
  /** `fire` is called once event time, or the wall clock, has reached a time that was set. */
  timer(name: string, clock: 'event' | 'wall', fire: (alarm: { at: number; key: K }) => NotAsync): Timer
  /** A number that status and metrics show. */
  counter(name: string): { add(by?: number): void }
  /** By default with the timestamp and headers of the record in hand, or the time of the event timer. */
  emit(value: Out, options?: EmitOptions<K>): void
  /** As `emit`, to one of the operator's `outputs`. */
  emitTo<T>(output: SideOutput<T>, value: NoInfer<T>, options?: EmitOptions<K>): void
  /** Hands the record in hand to its source's `onError`. What the handler has stored or emitted stands. */
  reject(reason: unknown): void
}

/** What an operator does with each record. */
export type Handler<In, K = string> = (value: In, record: StreamRecord<In, K>) => NotAsync

/** A handler for each input of an operator that has several. */
export type Handlers<Inputs, K = string> = { readonly [Name in keyof Inputs]: Handler<Inputs[Name], K> }
