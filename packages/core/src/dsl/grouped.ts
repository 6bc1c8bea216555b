import { aggregating, counting, type Fold, reducing } from '../operators/fold.ts'
import type { Emit, WindowKind, Windows } from '../operators/windows.ts'
import { badOption, checkKeys } from '../options.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { StreamRecord } from '../record.ts'
import { aggregate } from '../tables/aggregate.ts'
import { addTable, type Table } from './table.ts'
import { lifetimeOf, type TtlOptions } from './table-handle.ts'
import { Windowed } from './windowed.ts'

/** How values `V` become a total `A`. */
export interface AggregateOptions<V, A, K, R = unknown> {
  readonly initial: () => A
  /** Gives the new total. It may change the old one in place and return that. */
  readonly add: (total: A, value: V, record: StreamRecord<V, K> & R) => A
}

const WINDOW_KINDS = ['tumbling', 'hopping', 'sliding', 'session', 'same']

/** A stream whose records meet by key. Null values are counted and skipped. */
export class Grouped<V, K = string, R = unknown> {
  /** @internal */
  readonly [INTERNAL]: Handle

  /** @internal */
  constructor(handle: Handle) {
    this[INTERNAL] = handle
  }

  #fold<A>(name: string, fold: Fold, options: TtlOptions): Table<A, K> {
    const call = `${fold.kind} "${name}"`
    checkKeys(call, options, ['ttl'])
    return addTable(this[INTERNAL], aggregate(name, fold), lifetimeOf(call, options))
  }

  /**
   * The number of records of each key.
   *
   * @example orders.groupBy((order) => order.country).count('orders-by-country')
   */
  count(name: string, options: TtlOptions = {}): Table<number, K> {
    return this.#fold(name, counting, options)
  }

  /**
   * Folds each key's values into one of the same type, beginning with the first.
   *
   * @example orders.groupByKey().reduce('largest', (a, b) => (b.amount > a.amount ? b : a))
   */
  reduce(
    name: string,
    reducer: (total: V, value: V, record: StreamRecord<V, K> & R) => V,
    options: TtlOptions = {},
  ): Table<V, K> {
    return this.#fold(name, reducing(name, reducer), options)
  }

  /**
   * Folds each key's values into a total. A total of null deletes the key.
   *
   * @example orders.groupByKey().aggregate('spent', { initial: () => 0, add: (sum, order) => sum + order.amount })
   */
  aggregate<A>(name: string, options: AggregateOptions<V, A, K, R> & TtlOptions): Table<NonNullable<A>, K> {
    return this.#fold(name, aggregating(name, options, ['initial', 'add', 'ttl']), { ttl: options.ttl })
  }

  /**
   * Cuts each key's records into windows of event time.
   *
   * @example orders.groupByKey().window(tumbling('1m', { grace: '10s' })).count('per-minute')
   */
  window<Kind extends WindowKind, E extends Emit>(windows: Windows<Kind, E, V, K>): Windowed<V, K, Kind, E> {
    if (!WINDOW_KINDS.includes(windows?.kind)) {
      throw badOption(
        'window: after groupBy, the argument',
        'tumbling(...), hopping(...), sliding(...), session(...) or sameWindow()',
        windows?.kind ?? windows,
      )
    }
    return new Windowed(this[INTERNAL], windows as Windows)
  }
}
