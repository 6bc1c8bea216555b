import { aggregating, counting, type Fold, reducing } from '../operators/fold.ts'
import { windowedAggregate } from '../operators/windowed-aggregate.ts'
import type { Emit, WindowKind, Windows } from '../operators/windows.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { StreamRecord, WindowBounds } from '../record.ts'
import type { AggregateOptions } from './grouped.ts'
import { addLateSink } from './rolled.ts'
import { Stream } from './stream.ts'

/** What a record has after a windowed aggregate. */
export interface InWindow {
  readonly window: WindowBounds
}

/** Session updates take back each session that a record has absorbed, with a null value. */
type Totals<A, K, Kind, E> = Stream<
  A | (Kind extends 'session' ? (E extends 'updates' ? null : never) : never),
  K,
  InWindow
>

interface Merging<A> {
  /** Joins two totals: of sessions that a record has bridged, or of parts of a sliding window. */
  readonly merge: (earlier: A, later: A) => A
}

/** A grouped stream in event-time windows. Each aggregate gives one record per key and window, or one per change. */
export class Windowed<V, K = string, Kind extends WindowKind = WindowKind, E extends Emit = Emit> {
  /** @internal */
  readonly [INTERNAL]: Handle & { readonly windows: Windows }

  /** @internal */
  constructor(handle: Handle, windows: Windows) {
    this[INTERNAL] = { ...handle, windows }
  }

  #fold<A>(name: string, fold: Fold): Totals<A, K, Kind, E> {
    const { graph, edge, windows } = this[INTERNAL]
    const totals = graph.add(windowedAggregate(name, windows, fold, edge), edge)
    addLateSink({ graph, edge: totals }, windows.latePolicy)
    return new Stream({ graph, edge: totals })
  }

  /**
   * The number of records in each window.
   *
   * @example clicks.groupByKey().window(session('30m')).count('visits')
   */
  count(name: string): Totals<number, K, Kind, E> {
    return this.#fold(name, counting)
  }

  /**
   * Folds each window's values into one of the same type, beginning with the first.
   *
   * @example prices.groupByKey().window(tumbling('1h')).reduce('high', (a, b) => Math.max(a, b))
   */
  reduce(name: string, reducer: (total: V, value: V, record: StreamRecord<V, K>) => V): Totals<V, K, Kind, E> {
    return this.#fold(name, reducing(name, reducer))
  }

  /**
   * Folds each window's values into a total. Sessions need `merge` as well, and it makes sliding windows fast.
   *
   * @example minutes.aggregate('revenue', { initial: () => 0, add: (total, order) => total + order.amount })
   */
  aggregate<A>(
    name: string,
    options: AggregateOptions<V, A, K> & (Kind extends 'session' ? Merging<A> : Partial<Merging<A>>),
  ): Totals<A, K, Kind, E> {
    return this.#fold(name, aggregating(name, options, ['initial', 'add', 'merge']))
  }
}
