import { hasCode, MillraceError } from '@millrace/core'
import { faultOf } from '../database/failure.ts'
import type { Table } from '../database/table.ts'
import { type Binding, bind } from './binding.ts'
import { mayChange } from './evolve.ts'
import { noTypes } from './mirror/schemaless.ts'
import type { SinkSettings } from './options.ts'
import type { SinkDatabase, Transaction } from './port.ts'
import type { RowShape } from './row.ts'
import { checkTableName, missingTable } from './table-checks.ts'

/** Ends a pass, since a table may have to be created or changed first. */
export class NeedsEvolving extends Error {}

/** The tables of one transaction, and how each shape of row goes into its own. */
export class Bindings {
  readonly #tables = new Map<string, Table | undefined>()
  readonly #bindings = new Map<RowShape, Binding | MillraceError | undefined>()

  constructor(
    private readonly transaction: Transaction,
    private readonly settings: SinkSettings,
    private readonly dialect: SinkDatabase['dialect'],
    /** The tables have been given their chance, so a row that does not fit now is at fault itself. */
    private readonly evolved: boolean,
  ) {}

  has(shape: RowShape): boolean {
    return this.#bindings.has(shape)
  }

  /** Whether `add` would need no statement. */
  hasTable(shape: RowShape): boolean {
    return this.#tables.has(shape.tableId)
  }

  async add(shape: RowShape): Promise<void> {
    const binding = await this.#bind(shape)
    this.#bindings.set(shape, binding)
    // A mirror follows a new or a dropped column at once, even while its values are null.
    if (shape.change?.type && !(binding instanceof MillraceError) && binding?.differs) this.mayEvolve(shape)
  }

  /** Undefined for deletes from a table that is yet to be created. It throws if the table takes no such row. */
  of(shape: RowShape): Binding | undefined {
    const binding = this.#bindings.get(shape)
    if (binding instanceof MillraceError) throw binding
    return binding
  }

  /** Throws `NeedsEvolving` if a row that does not fit may yet do so. */
  mayEvolve(shape: RowShape): void {
    const binding = this.#bindings.get(shape)
    if (this.evolved || !binding || binding instanceof MillraceError) return
    if (mayChange(binding.table, shape, this.settings)) throw new NeedsEvolving()
  }

  async #bind(shape: RowShape): Promise<Binding | MillraceError | undefined> {
    const { settings, dialect } = this
    let table: Table | undefined
    try {
      checkTableName(dialect, shape.table)
      if (!this.#tables.has(shape.tableId)) this.#tables.set(shape.tableId, await this.transaction.pin(shape.table))
      table = this.#tables.get(shape.tableId)
      const wouldGuess = shape.change?.needsSchema && !shape.deletes && (table ? table.inferred : settings.autoCreate)
      if (wouldGuess) return noTypes(shape, table !== undefined, settings)
      if (table) return bind(shape, table, settings, dialect)
      if (settings.autoCreate && shape.deletes && !shape.change?.keyless) return undefined
      if (settings.autoCreate && !this.evolved) throw new NeedsEvolving()
      throw missingTable(shape.table, settings)
    } catch (error) {
      if (!hasCode(error, 'MR_SQL_TABLE') || faultOf(error)) throw error
      const isOwnFault = table ? !table.unsafe && settings.pkFields.length === 0 : settings.autoCreate
      if (settings.oneTable && !isOwnFault) throw error
      return error as MillraceError
    }
  }
}
