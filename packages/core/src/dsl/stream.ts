import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { OperatorFunction } from 'rxjs'
import type { Duration } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import { type BufferCountOptions, bufferCount } from '../operators/buffer-count.ts'
import { callName } from '../operators/call-name.ts'
import { debounceTime } from '../operators/debounce-time.ts'
import { type DistinctOptions, distinct } from '../operators/distinct.ts'
import { pairwise } from '../operators/pairwise.ts'
import { type ScanOptions, scan } from '../operators/scan.ts'
import type { SideOutput } from '../operators/side-output.ts'
import { throttle } from '../operators/throttle.ts'
import { type Rank, top } from '../operators/top.ts'
import { badOption, checkFunction, checkKeys, checkName } from '../options.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { Callback, NodeSpec } from '../plan/nodes.ts'
import type { Sink } from '../ports/sink.ts'
import type { StreamRecord } from '../record.ts'
import type { Rolling } from '../rolling/policy.ts'
import { streamTable } from '../tables/table.ts'
import { valueChange, versioned } from '../tables/versioned.ts'
import type { Timestamp } from '../timestamp.ts'
import { Grouped } from './grouped.ts'
import {
  type Combining,
  joinStream,
  type LookupOptions,
  type Referring,
  type StreamJoinOptions,
  type WindowJoinOptions,
} from './joins.ts'
import { type AsyncOptions, type Attempt, asyncSpec } from './map-async.ts'
import { type PipeStep, specsOf, stateOf } from './pipe-step.ts'
import { type HeaderChanges, headersStep, repartitionStep, timestampStep, validateStep } from './record-steps.ts'
import { addSink, Rolled } from './rolled.ts'
import { addTable, type Table } from './table.ts'
import { type LifetimeOptions, lifetimeOf } from './table-handle.ts'
import type { InWindow } from './windowed.ts'

type Each<V, K, R, T> = (value: V, record: StreamRecord<V, K> & R) => T
/** State takes no null key, and aggregates and joins pass over null values. */
type Some<T> = NonNullable<T>
/** The type that a predicate narrows to, or `Otherwise` if it is no type guard. */
// biome-ignore lint/suspicious/noExplicitAny: a type guard matches only a parameter that its type fits
type Guarded<Predicate, Otherwise> = Predicate extends (value: any, ...rest: never[]) => value is infer T
  ? T
  : Otherwise
type Branches<V, K, R, B> = { [Name in keyof B]: Stream<Guarded<B[Name], V>, K, R> } & {
  rest: Stream<Exclude<V, Guarded<B[keyof B], never>>, K, R>
}

/** Records with values `V` and keys `K`. `R` is what else they have, such as a `window`. */
export class Stream<V, K = string | null, R = unknown> {
  /** @internal */
  readonly [INTERNAL]: Handle

  /** @internal */
  constructor(handle: Handle) {
    this[INTERNAL] = handle
  }

  #then<V2, K2 = K, R2 = R>(spec: NodeSpec): Stream<V2, K2, R2> {
    const { graph, edge } = this[INTERNAL]
    return new Stream({ graph, edge: graph.add(spec, edge) })
  }

  #step<V2, K2 = K>(
    kind: 'map' | 'flatMap' | 'filter' | 'tap' | 'keyBy',
    call: Each<V, K, R, unknown>,
  ): Stream<V2, K2, R> {
    return this.#then({ kind, call: checkFunction(`${kind}: the argument`, call) as Callback })
  }

  /**
   * Replaces each value. The key stays.
   *
   * @example orders.map((order) => order.amount)
   */
  map<T>(project: Each<V, K, R, T>): Stream<T, K, R> {
    return this.#step('map', project)
  }

  /**
   * Replaces each value with any number of them.
   *
   * @example orders.flatMap((order) => order.lines)
   */
  flatMap<T>(project: Each<V, K, R, Iterable<T>>): Stream<T, K, R> {
    return this.#step('flatMap', project)
  }

  /**
   * Keeps the records that pass.
   *
   * @example orders.filter((order) => order.amount > 0)
   */
  filter<T extends V>(predicate: (value: V, record: StreamRecord<V, K> & R) => value is T): Stream<T, K, R>
  filter(predicate: Each<V, K, R, unknown>): Stream<V, K, R>
  filter(predicate: Each<V, K, R, unknown>): Stream<V, K, R> {
    return this.#step('filter', predicate)
  }

  /**
   * Calls `effect` for each record, at least once. A promise that it returns is awaited before the commit.
   *
   * @example orders.tap((order) => console.error(order))
   */
  tap(effect: Each<V, K, R, unknown>): Stream<V, K, R> {
    return this.#step('tap', effect)
  }

  /**
   * Replaces each key. Records move to their key's partition only where state needs them there.
   *
   * @example orders.keyBy((order) => order.customer)
   */
  keyBy<T>(key: Each<V, K, R, T>): Stream<V, T, R> {
    return this.#step('keyBy', key)
  }

  /**
   * Sets headers by name, and keeps the others. Undefined removes one.
   *
   * @example orders.setHeaders((order) => ({ tenant: order.tenant, authorization: undefined }))
   */
  setHeaders(changes: Each<V, K, R, HeaderChanges>): Stream<V, K, R> {
    return this.#then(headersStep(changes))
  }

  /**
   * Replaces each timestamp. The watermark still comes from the source, whose `timestamp` option sets event time.
   *
   * @example totals.setTimestamp((_, { window }) => window.end)
   */
  setTimestamp(timestamp: Each<V, K, R, Timestamp>): Stream<V, K, R> {
    return this.#then(timestampStep(timestamp))
  }

  /**
   * Checks each value against a Standard Schema, and declares that schema to sinks, which take their columns from it.
   * A value that fails goes to the source's `onError`, and null passes.
   *
   * @example orders.map(toLine).validate(z.object({ sku: z.string(), count: z.int() })).to(s3(url, { format: parquet() }))
   */
  validate<S extends StandardSchemaV1>(
    schema: S,
  ): Stream<StandardSchemaV1.InferOutput<S> | (unknown extends V ? never : Extract<V, null>), K, R> {
    return this.#then(validateStep(schema))
  }

  /**
   * Moves each record to its key's partition of an internal topic, so that what follows runs in `partitions` tasks.
   * Records with a null key are spread over all of them.
   *
   * @example app.stream(source).repartition('wide', { partitions: 8 }).mapAsync(enrich)
   */
  repartition(name: string, options: { readonly partitions?: number | undefined } = {}): Stream<V, K, R> {
    return this.#then(repartitionStep(name, options))
  }

  /**
   * Adds a reusable piece of topology. The operators that `piece` adds are named `<name>.<their own name>`.
   *
   * @example
   * const perMinute = (clicks: Stream<Click>) => clicks.groupByKey().window(tumbling('1m')).count('count')
   * web.apply('web', perMinute).merge(mobile.apply('mobile', perMinute))
   */
  apply<T>(name: string, piece: (stream: this) => T): T {
    checkName('apply: the name, which comes first,', name)
    checkFunction(`apply "${name}": the piece`, piece)
    return this[INTERNAL].graph.within(name, () => piece(this))
  }

  /**
   * What the operator that made this stream writes to one of its `outputs`.
   *
   * @example readings.pipe(smooth).sideOutput(outliers).to(topic('outliers'))
   */
  sideOutput<T>(output: SideOutput<T>): Stream<T, K> {
    const {
      graph,
      edge: { node },
    } = this[INTERNAL]
    const index =
      node.kind === 'state' && output?.kind === 'side-output' ? (node.sideOutputs?.indexOf(output.name) ?? -1) : -1
    if (index >= 0) return new Stream({ graph, edge: { node, port: index + 1 } })
    throw badOption('sideOutput: the argument', 'one of the outputs of the operator right before it', output)
  }

  /**
   * The records of both streams.
   *
   * @example web.merge(mobile)
   */
  merge<V2, K2, R2>(other: Stream<V2, K2, R2>): Stream<V | V2, K | K2, R | R2> {
    if (!(other instanceof Stream)) throw badOption('merge: the argument', 'a stream', other)
    const { graph, edge } = this[INTERNAL]
    return new Stream({ graph, edge: graph.add({ kind: 'merge' }, edge, other[INTERNAL].edge) })
  }

  /**
   * Sends each record to the first branch that it matches, or to `rest`. A type guard narrows its branch.
   *
   * @example const { large, rest } = orders.branch({ large: (order) => order.amount > 1000 })
   */
  branch<B extends Record<string, Each<V, K, R, unknown>>>(branches: B): Branches<V, K, R, B> {
    if (typeof branches !== 'object' || branches === null)
      throw badOption('branch: the argument', 'an object of predicates', branches)
    const names = Object.keys(branches)
    if (names.includes('rest')) {
      throw new MillraceError('MR_OPTION', 'branch keeps the name "rest" for what matches nothing. Choose another.')
    }
    const predicates = Object.entries(branches).map(
      ([name, call]) => checkFunction(`branch: ${name}`, call) as Callback,
    )
    const { graph, edge } = this[INTERNAL]
    const { node } = graph.add({ kind: 'branch', names, predicates }, edge)
    const streams = [...names, 'rest'].map((name, port) => [name, new Stream({ graph, edge: { node, port } })])
    return Object.fromEntries(streams)
  }

  /**
   * Replaces each value with what a promise gives. Calls for one key run in turn, and results keep the input's order.
   * A call may be repeated after a crash; its result counts once. `signal` and `attempt` are on the record, and in a third
   * argument too.
   *
   * @example orders.mapAsync((order, { signal }) => price(order, signal), { concurrency: 16, retries: 3 })
   */
  mapAsync<T>(
    project: (value: V, record: StreamRecord<V, K> & R & Attempt, attempt: Attempt) => PromiseLike<T> | T,
    options: AsyncOptions = {},
  ): Stream<T, K, R> {
    const { graph, edge } = this[INTERNAL]
    const isRead = (): boolean =>
      graph.plan().nodes.some(({ inputs }) => inputs.some(({ node }) => node === results.node))
    const results = graph.add(asyncSpec(project, options, isRead), edge)
    return new Stream({ graph, edge: results })
  }

  /**
   * Applies RxJS operators to the records, and operators from `defineOperator`. RxJS sees each batch as one finite
   * Observable, so it remembers nothing from one batch to the next.
   *
   * @example orders.pipe(mergeMap(async (record) => ({ ...record, value: await enrich(record.value) }), 8))
   */
  pipe<A>(a: PipeStep<V, A, K, R>): Stream<A, K, R>
  pipe<A, B>(a: PipeStep<V, A, K, R>, b: PipeStep<A, B, K, R>): Stream<B, K, R>
  pipe<A, B, C>(a: PipeStep<V, A, K, R>, b: PipeStep<A, B, K, R>, c: PipeStep<B, C, K, R>): Stream<C, K, R>
  pipe<A, B, C, D>(
    a: PipeStep<V, A, K, R>,
    b: PipeStep<A, B, K, R>,
    c: PipeStep<B, C, K, R>,
    d: PipeStep<C, D, K, R>,
  ): Stream<D, K, R>
  pipe<X, A>(
    a: OperatorFunction<StreamRecord<V, K> & R, X>,
    b: OperatorFunction<X, StreamRecord<A, K>>,
  ): Stream<A, K, R>
  pipe<X, Y, A>(
    a: OperatorFunction<StreamRecord<V, K> & R, X>,
    b: OperatorFunction<X, Y>,
    c: OperatorFunction<Y, StreamRecord<A, K>>,
  ): Stream<A, K, R>
  pipe<X, Y, Z, A>(
    a: OperatorFunction<StreamRecord<V, K> & R, X>,
    b: OperatorFunction<X, Y>,
    c: OperatorFunction<Y, Z>,
    d: OperatorFunction<Z, StreamRecord<A, K>>,
  ): Stream<A, K, R>
  pipe(...steps: unknown[]): unknown {
    const { graph, edge } = this[INTERNAL]
    return new Stream({ graph, edge: specsOf(steps).reduce((input, spec) => graph.add(spec, input), edge) })
  }

  /**
   * Each key's running total, after each of its records.
   *
   * @example payments.scan('balance', { initial: () => 0, add: (balance, payment) => balance + payment.amount })
   */
  scan<A>(name: string, options: ScanOptions<V, A, Some<K>, R>): Stream<A, Some<K>, R> {
    return this.#then(stateOf(scan(name, options)))
  }

  /**
   * The first of each key's equal records.
   *
   * @example orders.distinct('once', { by: (order) => order.id, within: '1d' })
   */
  distinct(name: string, options?: DistinctOptions<V, Some<K>, R>): Stream<V, Some<K>, R> {
    return this.#then(stateOf(distinct(name, options)))
  }

  /**
   * Each value with the one before it, of the same key.
   *
   * @example prices.pairwise('moves').map(([previous, current]) => current - previous)
   */
  pairwise(name: string): Stream<[previous: V, current: V], Some<K>, R> {
    return this.#then(stateOf(pairwise(name)))
  }

  /**
   * Each key's values in arrays of `count`.
   *
   * @example readings.bufferCount('tens', 10, { timeout: '1m' })
   */
  bufferCount(name: string, count: number, options?: BufferCountOptions): Stream<V[], Some<K>> {
    return this.#then(stateOf(bufferCount(name, count, options)))
  }

  /**
   * A record, once its key has had no newer one for `duration` of event time, or of silence on the input.
   *
   * @example edits.debounceTime('settled', '30s')
   */
  debounceTime(name: string, duration: Duration): Stream<V, Some<K>, R> {
    return this.#then(stateOf(debounceTime(name, duration)))
  }

  /**
   * Each key's latest record, at most once in `interval` of the wall clock. A flush emits what is held.
   *
   * @example totals.toStream().throttle('calm-totals', '10s').to(topic('totals'))
   */
  throttle(name: string, interval: Duration): Stream<V, Some<K>, R> {
    return this.#then(throttle(name, interval))
  }

  /**
   * Groups the records by a new key. They are repartitioned by it.
   *
   * @example orders.groupBy((order) => order.country).count('orders-by-country')
   */
  groupBy<G>(key: Each<V, K, R, G>): Grouped<Some<V>, Some<G>, R> {
    return new Grouped(this.keyBy(checkFunction('groupBy: the argument', key))[INTERNAL])
  }

  /**
   * Groups the records by the key that they have.
   *
   * @example clicks.groupByKey().count('clicks-by-user')
   */
  groupByKey(): Grouped<Some<V>, Some<K>, R> {
    return new Grouped(this[INTERNAL])
  }

  /**
   * For the results of a window: one record for each window, with its best `count` results across all keys, greatest
   * first. They are ranked by `by`, or else by their values, and among equals the lesser key wins.
   *
   * @example views.groupByKey().window(tumbling('1m')).count('views').top('most-viewed', 10, { by: (views) => views })
   */
  top(
    this: Stream<V, K, R & InWindow>,
    name: string,
    count: number,
    options: { readonly by?: Each<Some<V>, K, R, Rank> | undefined } = {},
  ): Stream<{ key: K; value: Some<V> }[], null, InWindow> {
    const { graph, edge } = this[INTERNAL]
    return new Stream({ graph, edge: top(graph, edge, name, count, options) })
  }

  /**
   * Pairs each record with those of another stream that have its key, and lie near it in event time or share a
   * `window` with it. Or it pairs each with the row that a table has for its key. A global table may be read by a
   * `foreignKey` instead.
   *
   * @example orders.join('paid', payments, { after: '1h', combine: (order, payment) => ({ order, payment }) })
   */
  join<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: StreamJoinOptions<Some<V>, Some<W>, T>,
  ): Stream<T, Some<K>>
  join<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: WindowJoinOptions<Some<V>, Some<W>, T>,
  ): Stream<T, Some<K>, InWindow>
  join<W, F, T>(
    name: string,
    table: Table<W, F>,
    options: Combining<Some<V>, W, T> & Referring<Some<V>, K, F>,
  ): Stream<T, K, R>
  join<W, T>(name: string, table: Table<W, Some<K>>, options: LookupOptions<Some<V>, W, T>): Stream<T, K, R>
  join(name: string, other: unknown, options: object): unknown {
    return new Stream(joinStream('inner', name, this[INTERNAL], other, options))
  }

  /**
   * As `join`, and a record with no partner is combined with null: at once for a table, and for a stream when no
   * partner can come any more. A record whose key is null has no partner.
   *
   * @example orders.leftJoin('known', customers, { combine: (order, customer) => ({ ...order, customer }) })
   */
  leftJoin<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: StreamJoinOptions<Some<V>, Some<W> | null, T>,
  ): Stream<T, K>
  leftJoin<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: WindowJoinOptions<Some<V>, Some<W> | null, T>,
  ): Stream<T, K, InWindow>
  leftJoin<W, F, T>(
    name: string,
    table: Table<W, F>,
    options: Combining<Some<V>, W | null, T> & Referring<Some<V>, K, F>,
  ): Stream<T, K, R>
  leftJoin<W, T>(name: string, table: Table<W, Some<K>>, options: LookupOptions<Some<V>, W | null, T>): Stream<T, K, R>
  leftJoin(name: string, other: unknown, options: object): unknown {
    return new Stream(joinStream('left', name, this[INTERNAL], other, options))
  }

  /**
   * As `leftJoin` with a stream, for the records of both sides.
   *
   * @example ledger.outerJoin('audit', bank, { before: '1d', after: '1d', combine: (ours, theirs) => ({ ours, theirs }) })
   */
  outerJoin<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: StreamJoinOptions<Some<V> | null, Some<W> | null, T>,
  ): Stream<T, K | K2>
  outerJoin<W, T, K2 extends K | null, R2>(
    name: string,
    other: Stream<W, K2, R2>,
    options: WindowJoinOptions<Some<V> | null, Some<W> | null, T>,
  ): Stream<T, K | K2, InWindow>
  outerJoin(name: string, other: unknown, options: object): unknown {
    return new Stream(joinStream('outer', name, this[INTERNAL], other, options))
  }

  /**
   * The latest value of each key. A null value deletes its key.
   *
   * @example orders.keyBy((order) => order.customer).toTable('last-order')
   */
  toTable(name: string, options: LifetimeOptions = {}): Table<Some<V>, Some<K>> {
    const call = callName('toTable', name)
    checkKeys(call, options, ['ttl', 'history'])
    const table = options.history === undefined ? streamTable(name) : versioned(streamTable(name), valueChange)
    return addTable(this[INTERNAL], table, lifetimeOf(call, options))
  }

  /**
   * Gathers the records into rolling batches for a sink.
   *
   * @example orders.window(rolling({ flushSize: 100_000, rotateInterval: '10m' })).to(s3('s3://lake/orders'))
   */
  window(window: Rolling<V>): Rolled<V, K> {
    if (window?.kind !== 'rolling') {
      throw new MillraceError(
        'MR_OPTION',
        'a stream takes only a rolling(...) window. For an event-time window, call groupBy or groupByKey first.',
      )
    }
    return new Rolled(this[INTERNAL], window as Rolling)
  }

  /**
   * Writes the records to a sink. A stream may have several.
   *
   * @example orders.to(topic('clean-orders'))
   */
  to(sink: Sink<V, K>): void
  to(...given: [Sink<V, K>]): void {
    addSink(this[INTERNAL], given, undefined)
  }
}
