import type { SinkTask } from '@millrace/core'
import { faultOf } from '../database/failure.ts'
import { Bindings, NeedsEvolving } from './bindings.ts'
import { evolve } from './evolve.ts'
import type { SinkSettings } from './options.ts'
import type { SinkDatabase, Transaction } from './port.ts'
import type { Rejection } from './refusal.ts'
import type { Row } from './row.ts'

/** After a deadlock, or a table that changed under us. Beyond this, the runtime pauses and takes the task afresh. */
const MOST_RETRIES = 8

/** Rolls a pass back, so that its dead letters are written before anything commits and while no lock is held. */
class HasRejections extends Error {
  constructor(readonly rejections: Rejection[]) {
    super()
  }
}

/** What a pass over a window's rows did. */
export interface Outcome {
  readonly rejections: Rejection[]
  /** Records applied, by table. */
  readonly written: ReadonlyMap<string, number>
}

/** The writing of one window, which may take several passes. */
export class WindowWrite {
  /** The numbers of the rows that have gone to `onError`. */
  readonly rejected = new Set<number>()
  #evolved = false
  #checksAtOnce = false

  constructor(
    private readonly database: SinkDatabase,
    private readonly settings: SinkSettings,
    private readonly task: SinkTask,
    readonly rows: () => Generator<Row>,
  ) {}

  /** Repeats `pass`, each time in a transaction from `commit`, until the tables take every row that it tries. */
  async settle<T extends Outcome>(
    commit: (write: (transaction: Transaction) => Promise<T>) => Promise<T>,
    pass: (transaction: Transaction, bindings: Bindings) => Promise<T>,
  ): Promise<T> {
    const { database, settings, task } = this
    for (let retries = 0; ; ) {
      try {
        const outcome = await commit(async (transaction) => {
          if (this.#checksAtOnce) await transaction.checkAtOnce()
          const made = await pass(transaction, new Bindings(transaction, settings, database.dialect, this.#evolved))
          if (made.rejections.length > 0) throw new HasRejections(made.rejections)
          return made
        })
        for (const [name, records] of outcome.written) task.wrote({ name, records })
        return outcome
      } catch (error) {
        const fault = faultOf(error)
        if (error instanceof NeedsEvolving) {
          await evolve(database, settings, this.rows)
          this.#evolved = true
        } else if (error instanceof HasRejections) await this.#reject(error.rejections)
        else if (fault === 'row' && !this.#checksAtOnce) this.#checksAtOnce = true
        else if ((fault !== 'conflict' && fault !== 'schema') || ++retries > MOST_RETRIES) throw error
        task.signal.throwIfAborted()
      }
    }
  }

  /** Rejects that are begun together share one transaction of the log. */
  async #reject(rejections: Rejection[]): Promise<void> {
    rejections.sort((a, b) => a.row.number - b.row.number)
    const some = this.settings.failsFast ? rejections.slice(0, 1) : rejections
    await Promise.all(some.map(({ row, error }) => row.batch.reject(row.index, error)))
    for (const { row } of some) this.rejected.add(row.number)
  }
}
