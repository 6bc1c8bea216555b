import type { OperatorFunction } from 'rxjs'
import type { Duration } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import { type BufferCountOptions, bufferCount } from '../operators/buffer-count.ts'
import { debounceTime } from '../operators/debounce-time.ts'
import { type DistinctOptions, distinct } from '../operators/distinct.ts'
import { pairwise } from '../operators/pairwise.ts'
import { type ScanOptions, scan } from '../operators/scan.ts'
import { type Rank, top } from '../operators/top.ts'
import { badOption, checkFunction } from '../options.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { Callback, NodeSpec } from '../plan/nodes.ts'
import type { Sink } from '../ports/sink.ts'
import type { StreamRecord } from '../record.ts'
import type { Rolling } from '../rolling/policy.ts'
import { streamTable } from '../tables/table.ts'
import { Grouped } from './grouped.ts'
import { type Combining, joinStream, type Referring, type StreamJoinOptions, type WindowJoinOptions } from './joins.ts'
import { type AsyncOptions, type Attempt, asyncSpec } from './map-async.ts'
import { type PipeStep, specsOf, stateOf } from './pipe-step.ts'
import { addSink, Rolled } from './rolled.ts'
import { storedTable, type Table } from './table.ts'
import type { InWindow } from './windowed.ts'

type Each<V, K, R, T> = (value: V, record: StreamRecord<V, K> & R) => T
/** State takes no null key, and aggregates and joins pass over null values. */
type Some<T> = NonNullable<T>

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
   * Sends each record to the first branch that it matches, or to `rest`.
   *
   * @example const { large, rest } = orders.branch({ large: (order) => order.amount > 1000 })
   */
  branch<Name extends string>(branches: Record<Name, Each<V, K, R, unknown>>): Record<Name | 'rest', Stream<V, K, R>> {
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
  join<W, T>(name: string, table: Table<W, Some<K>>, options: Combining<Some<V>, W, T>): Stream<T, K, R>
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
  leftJoin<W, T>(name: string, table: Table<W, Some<K>>, options: Combining<Some<V>, W | null, T>): Stream<T, K, R>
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
  toTable(name: string): Table<Some<V>, Some<K>> {
    const { graph, edge } = this[INTERNAL]
    return storedTable(graph, graph.add(streamTable(name), edge))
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
