import { type Duration, parseDuration } from '../duration.ts'
import { MillraceError } from '../errors.ts'
import type { Handle } from '../plan/graph.ts'
import { labelOf } from '../plan/lineage.ts'
import type { TableLookup } from '../plan/nodes.ts'
import type { Row } from '../ports/table.ts'
import { loaderOf, takeValue } from '../tables/rows.ts'

export interface TtlOptions {
  /** A row is deleted once event time is this far past its timestamp. By default it stays. */
  readonly ttl?: Duration | undefined
}

export interface LifetimeOptions extends TtlOptions {
  /**
   * Makes the table versioned: the row with the greatest timestamp wins, and a stream's record that is up to this far
   * out of order joins the row as it was at that record's time.
   */
  readonly history?: Duration | undefined
}

/** The same in milliseconds. */
export interface Lifetime {
  readonly ttl?: number | undefined
  readonly history?: number | undefined
}

export function lifetimeOf(call: string, { ttl, history }: LifetimeOptions): Lifetime {
  if (ttl !== undefined && history !== undefined)
    throw new MillraceError('MR_OPTION', `${call} takes a ttl or a history, and not both. Remove one.`)
  return {
    ttl: ttl === undefined ? undefined : parseDuration(`${call}: ttl`, ttl, 1),
    history: history === undefined ? undefined : parseDuration(`${call}: history`, history),
  }
}

/** Where a table's changes flow, as rows, and how those are read. */
export interface TableHandle extends Handle, Lifetime {
  readonly lookup: TableLookup
}

export const isGlobal = ({ lookup }: TableHandle): boolean => lookup.node.kind === 'topics'

/** The changes of a table. A global one has none to give: every process would repeat them. */
export function rowChangesOf(call: string, table: TableHandle): Handle {
  if (!isGlobal(table)) return { graph: table.graph, edge: table.edge }
  throw new MillraceError(
    'MR_TOPOLOGY',
    `${call} cannot use the global table "${labelOf(table.lookup.node)}", which is only for streams to look rows up in. Read the topic with app.table.`,
  )
}

/** The changes of a table with their values, which are null for a row that is deleted or left out. */
export function changesOf(call: string, table: TableHandle): Handle {
  const { graph, edge } = rowChangesOf(call, table)
  const { view } = table.lookup
  const values = (row: unknown, { key }: { readonly key: unknown }) => takeValue(view, row as Row | null, key)
  return { graph, edge: graph.add({ kind: 'map', shownAs: call, call: values, prepare: loaderOf(view) }, edge) }
}
