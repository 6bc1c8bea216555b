import {
  type AnyRecord,
  keyId,
  type NodeOf,
  outerKeys,
  ROWS,
  type Row,
  type RowCopy,
  type RowSource,
  rowOfCopy,
  type Store,
  snapshot,
} from '@millrace/core'
import { DecodedRows } from './decoded-rows.ts'
import type { Stores } from './migrated-state.ts'

/**
 * The rows that one operator gives as a table, and those that it reads from the tables on its inputs.
 *
 * All operators of a task share one store for each table. The table's own operator has run over the whole batch before
 * its readers begin, so it remembers what each row was before the batch. A reader starts from those rows, and lays the
 * table's changes over them as it comes to each.
 */
export class TableRows {
  readonly decoded = new DecodedRows((id) => this.row(id))
  private readonly source: RowSource
  /** Kept only once an operator reads this table. */
  private before: Map<string, Row | undefined> | undefined
  private readonly changed: Map<string, Row | undefined>[]
  private readonly stores = new Map<string, Store>()

  /** `shared` has the table on each input, unless that comes through an internal topic and has to be copied. */
  constructor(
    private readonly node: NodeOf<'state'>,
    private readonly state: Stores | undefined,
    private readonly shared: readonly (TableRows | undefined)[],
  ) {
    this.changed = shared.map(() => new Map())
    for (const table of shared) if (table) table.before ??= new Map()
    this.source = { stored: (store, id) => this.store(store).get(id), input: this.input }
  }

  /** The present row of this operator's own table. */
  row(id: string): Row | undefined {
    return this.node.row!(id, this.source)
  }

  /** The same, as of the last commit. */
  committed(id: string): Row | undefined {
    const stored = (store: string, key: string) => this.state!.committed(store, key)
    const input = (index: number, key: string) =>
      this.shared[index] ? this.shared[index].committed(key) : copied(stored(this.node.tableInputs![index]!, key))
    return this.node.row!(id, { stored, input })
  }

  /** The row of the table on an input, as of the record in hand. */
  readonly input = (input: number, id: string): Row | undefined => {
    const table = this.shared[input]
    if (!table) return copied(this.store(this.node.tableInputs![input]!).get(id))
    const changed = this.changed[input]!
    if (changed.size > 0 && changed.has(id)) return changed.get(id)
    return table.before!.size > 0 && table.before!.has(id) ? table.before!.get(id) : table.decoded.row(id)
  }

  /** The least and the greatest `keyId` of the table on an input. */
  sampleIds(input: number): string[] {
    return outerKeys(this.shared[input]?.store(ROWS) ?? this.store(this.node.tableInputs![input]!))
  }

  /** Called before the operator processes a record, which may change the row of its key. */
  arriving({ key, value }: AnyRecord, input: number): void {
    const copies = this.node.tableInputs?.[input]
    if (!this.before && copies === undefined) return
    const id = keyId(key)
    this.willChange(id)
    if (copies === undefined) return
    if (this.shared[input]) this.changed[input]!.set(id, (value ?? undefined) as Row | undefined)
    // Format 1 kept a copy of a shared table too, which goes as its rows change.
    if (this.state && (value === null || this.shared[input])) this.store(copies).delete(id)
    else if (this.state) this.store(copies).set(id, [snapshot(value)])
  }

  willChange(id: string): void {
    if (!this.before || this.before.has(id)) return
    this.decoded.forget(id)
    const row = this.row(id)
    this.before.set(id, Buffer.isBuffer(row) ? row : snapshot(row))
  }

  endBatch(): void {
    this.before?.clear()
    for (const changed of this.changed) changed.clear()
  }

  private store(name: string): Store {
    const store = this.stores.get(name) ?? this.state!.store(name)
    this.stores.set(name, store)
    return store
  }
}

const copied = (copy: unknown) => (copy === undefined ? undefined : rowOfCopy(copy as RowCopy))
