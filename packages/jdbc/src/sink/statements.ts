import type { Change, Parameter } from '../database/dialect.ts'
import type { SqlColumn, Table } from '../database/table.ts'
import type { Binding } from './binding.ts'
import type { Row } from './row.ts'

/** Rows are sent once they take this many bytes, if `batchSize` has not been reached. */
export const CHUNK_BYTES = 2 * 1024 * 1024

export interface BoundRow {
  readonly row: Row
  readonly binding: Binding
  readonly parameters: readonly Parameter[]
}

interface Group {
  readonly at: number
  readonly binding: Binding
  readonly rows: BoundRow[]
  /** The columns of inserts whose fields differ. */
  merged?: SqlColumn[]
}

/** What one statement applies, and the rows that it stands for. */
export interface Statement {
  readonly change: Change
  readonly rows: readonly BoundRow[]
}

/** To leave out such a column of a new row is to make it null. */
const nullByDefault = ({ nullable, defaulted }: SqlColumn) => nullable && !defaulted

/** Adds an insert to a group with other columns, if filling the gaps with null changes nothing. */
function merge(group: Group, { action, columns }: Binding): boolean {
  if (action !== 'insert' || group.binding.action !== 'insert') return false
  const before = group.merged ?? group.binding.columns
  const added = columns.filter((column) => !before.includes(column))
  if (!added.every(nullByDefault) || !before.every((column) => nullByDefault(column) || columns.includes(column)))
    return false
  group.merged = [...before, ...added]
  return true
}

function changeOf({ binding, rows, merged }: Group, superseded: ReadonlySet<BoundRow>): Change {
  const { action, table, columns, keyCount } = binding
  const kept = superseded.size > 0 ? rows.filter((row) => !superseded.has(row)) : rows
  if (!merged) return { action, table, columns, keyCount, rows: kept.map((row) => row.parameters) }
  const spread = ({ binding: own, parameters }: BoundRow) =>
    merged.map((column) => parameters[own.columns.indexOf(column)] ?? null)
  return { action, table, columns: merged, keyCount, rows: kept.map(spread) }
}

/**
 * Packs rows into few statements, with the effect of applying them one by one. A row joins an earlier statement if
 * nothing that must precede it comes later: a change of its key, of its table where keys cannot be compared here or
 * rows are inserted, or of any table where foreign keys or triggers are involved.
 */
export function statementsOf(rows: readonly BoundRow[], byKey: boolean): Statement[] {
  const groups: Group[] = []
  const lastOfStatement = new Map<string, Group>()
  const tables = new Map<Table, { last: Group | undefined; keys: Map<string, readonly [Group, BoundRow]> }>()
  const superseded = new Set<BoundRow>()
  let barrier = 0
  for (const row of rows) {
    const { binding } = row
    const { table, action } = binding
    if (!tables.has(table)) tables.set(table, { last: undefined, keys: new Map() })
    const state = tables.get(table)!
    const key = byKey ? binding.keyOf?.(row.parameters) : undefined
    const previous = key === undefined ? undefined : state.keys.get(key)
    const ownOrder = key === undefined ? state.last : previous?.[0]
    const earliest = table.linked ? groups.length - 1 : Math.max(barrier, ownOrder?.at ?? 0)
    let group = action === 'insert' ? state.last : lastOfStatement.get(binding.id)
    if (group && (group.at < earliest || (group.binding.id !== binding.id && !merge(group, binding)))) group = undefined
    else if (group?.merged && !merge(group, binding)) group = undefined
    // An UPDATE from two rows of one key takes either, and a trigger is owed every change.
    if (key === undefined ? action === 'update' : table.linked && previous?.[0] === group) group = undefined
    if (!group) {
      group = { at: groups.length, binding, rows: [] }
      groups.push(group)
      lastOfStatement.set(binding.id, group)
      state.last = group
    } else if (previous?.[0] === group) superseded.add(previous[1])
    group.rows.push(row)
    if (key !== undefined) state.keys.set(key, [group, row])
    if (table.linked) barrier = group.at
  }
  return groups.map((group) => ({ change: changeOf(group, superseded), rows: group.rows }))
}
