import { callName } from '../operators/call-name.ts'
import { aggregating, counting, type Fold, reducing } from '../operators/fold.ts'
import { checkKeys } from '../options.ts'
import { type Handle, INTERNAL } from '../plan/graph.ts'
import type { Callback } from '../plan/nodes.ts'
import type { StreamRecord } from '../record.ts'
import { type Remove, tableAggregate } from '../tables/table-aggregate.ts'
import { storedTable, type Table } from './table.ts'

interface Steps<V, A, K> {
  /** Gives the total with a row that has entered the group. */
  readonly add: (total: A, value: V, record: StreamRecord<V, K>) => A
  /** Gives the total without a row that has changed, moved or been deleted. */
  readonly remove: (total: A, value: V, record: StreamRecord<V, K>) => A
}

/** A table's rows by group. A changed row leaves its old group, then enters its new one. */
export class GroupedTable<V, K = string> {
  /** @internal */
  readonly [INTERNAL]: Handle & { readonly groupOf: Callback }

  /** @internal */
  constructor(handle: Handle, groupOf: Callback) {
    this[INTERNAL] = { ...handle, groupOf }
  }

  #fold<A>(name: string, fold: Fold, remove: unknown): Table<A, K> {
    const { graph, edge, groupOf } = this[INTERNAL]
    return storedTable(graph, tableAggregate(graph, edge, name, { groupOf, fold, remove: remove as Remove }))
  }

  /**
   * The number of rows in each group.
   *
   * @example customers.groupBy((customer) => customer.country).count('customers-by-country')
   */
  count(name: string): Table<number, K> {
    return this.#fold(name, counting, (total: number) => total - 1)
  }

  /**
   * Folds each group's rows into a value of the same type, beginning with the first.
   *
   * @example balances.groupBy(bankOf).reduce('by-bank', { add: (a, b) => a + b, remove: (a, b) => a - b })
   */
  reduce(name: string, options: Steps<V, V, K>): Table<V, K> {
    checkKeys(callName('reduce', name), options, ['add', 'remove'])
    return this.#fold(name, reducing(name, options.add), options.remove)
  }

  /**
   * Folds each group's rows into a total. A total of null deletes the group.
   *
   * @example
   * accounts.groupBy((account) => account.bank).aggregate('deposits', {
   *   initial: () => 0,
   *   add: (total, account) => total + account.balance,
   *   remove: (total, account) => total - account.balance,
   * })
   */
  aggregate<A>(name: string, options: { readonly initial: () => A } & Steps<V, A, K>): Table<NonNullable<A>, K> {
    return this.#fold(name, aggregating(name, options, ['initial', 'add', 'remove']), options.remove)
  }
}
