import { checkFunction } from '../options.ts'
import { type Graph, type Handle, INTERNAL } from '../plan/graph.ts'
import type { Callback, Edge, StateSpec } from '../plan/nodes.ts'
import type { TableView } from '../ports/table.ts'
import type { StreamRecord } from '../record.ts'
import { expiring } from '../tables/expiry.ts'
import { mappedView, storedValues } from '../tables/rows.ts'
import { GroupedTable } from './grouped-table.ts'
import { type Combining, joinTables, type Referring } from './joins.ts'
import { Stream } from './stream.ts'
import { changesOf, type Lifetime, type TableHandle } from './table-handle.ts'

/** A view is computed anew for each read, when all that is left of the record is its key. */
type OfRow<V, K, T> = (value: V, row: { readonly key: K }) => T

/** The latest value `V` of each key `K`. */
export class Table<V, K = string> {
  /** @internal */
  readonly [INTERNAL]: TableHandle

  /** @internal */
  constructor(handle: TableHandle) {
    this[INTERNAL] = handle
    handle.graph.expose(handle.lookup)
  }

  /** `project` gives a row's new value, or null to leave it out. */
  #view<T>(project: OfRow<V, K, unknown>): Table<T, K> {
    const { lookup, ...handle } = this[INTERNAL]
    const view = mappedView(lookup.view, (value, key) => project(value as V, { key: key as K }))
    return new Table({ ...handle, lookup: { ...lookup, view } })
  }

  /**
   * A view with each value replaced. It keeps no state. Null deletes the row.
   *
   * @example customers.map((customer) => customer.country)
   */
  map<T>(project: OfRow<V, K, T>): Table<NonNullable<T>, K> {
    return this.#view(checkFunction('map: the argument', project))
  }

  /**
   * A view of the rows that pass. A change that does not pass becomes a tombstone.
   *
   * @example customers.filter((customer) => customer.active)
   */
  filter<T extends V>(predicate: (value: V, row: { readonly key: K }) => value is T): Table<T, K>
  filter(predicate: OfRow<V, K, unknown>): Table<V, K>
  filter(predicate: OfRow<V, K, unknown>): Table<V, K> {
    checkFunction('filter: the argument', predicate)
    return this.#view((value, row) => (predicate(value, row) ? value : null))
  }

  /**
   * Every change, with a null value for a deleted row.
   *
   * @example totals.toStream().to(topic('totals'))
   */
  toStream(): Stream<V | null, K> {
    return new Stream(changesOf('toStream', this[INTERNAL]))
  }

  /**
   * Regroups the rows, for totals that follow their changes.
   *
   * @example customers.groupBy((customer) => customer.country).count('customers-by-country')
   */
  groupBy<G>(group: (value: V, record: StreamRecord<V, K>) => G): GroupedTable<V, NonNullable<G>> {
    const groupOf = checkFunction('groupBy: the argument', group) as Callback
    return new GroupedTable(changesOf('groupBy', this[INTERNAL]), groupOf)
  }

  /**
   * A row for each key that both tables have, or with `foreignKey`, for each row here that refers to one there.
   *
   * @example orders.join('billed', customers, { foreignKey: (order) => order.customer, combine: (o, c) => ({ o, c }) })
   */
  join<W, F, T>(
    name: string,
    other: Table<W, F>,
    options: Combining<V, W, T> & Referring<V, K, F>,
  ): Table<NonNullable<T>, K>
  join<W, T>(name: string, other: Table<W, K>, options: Combining<V, W, T>): Table<NonNullable<T>, K>
  join(name: string, other: unknown, options: object): unknown {
    return new Table(joinTables('inner', name, this[INTERNAL], other, options))
  }

  /**
   * As `join`, and a row here with no partner is combined with null.
   *
   * @example customers.leftJoin('profiles', addresses, { combine: (customer, address) => ({ ...customer, address }) })
   */
  leftJoin<W, F, T>(
    name: string,
    other: Table<W, F>,
    options: Combining<V, W | null, T> & Referring<V, K, F>,
  ): Table<NonNullable<T>, K>
  leftJoin<W, T>(name: string, other: Table<W, K>, options: Combining<V, W | null, T>): Table<NonNullable<T>, K>
  leftJoin(name: string, other: unknown, options: object): unknown {
    return new Table(joinTables('left', name, this[INTERNAL], other, options))
  }

  /**
   * A row for each key that either table has, with null for a missing side.
   *
   * @example stock.outerJoin('supply', ordered, { combine: (have, want) => (have ?? 0) - (want ?? 0) })
   */
  outerJoin<W, T>(
    name: string,
    other: Table<W, K>,
    options: Combining<V | null, W | null, T>,
  ): Table<NonNullable<T>, K> {
    return new Table(joinTables('outer', name, this[INTERNAL], other, options as object))
  }
}

/** The table whose rows the operator at `edge` keeps. */
export const storedTable = <V, K>(graph: Graph, edge: Edge, view: TableView = storedValues): Table<V, K> =>
  new Table({ graph, edge, lookup: { node: edge.node, view } })

/** Adds an operator that keeps rows of the records at `handle`, and gives its table. */
export function addTable<V, K>(
  { graph, edge: input }: Handle,
  spec: StateSpec,
  lifetime: Lifetime,
  view: TableView = storedValues,
): Table<V, K> {
  const edge = graph.add(lifetime.ttl === undefined ? spec : expiring(spec, lifetime.ttl), input)
  return new Table({ graph, edge, lookup: { node: edge.node, view }, ...lifetime })
}
