import type { AnyRecord, Entry } from '@millrace/core'
import type { Trace } from '../base/record-batch.ts'

/** One input of a processing task: a partition of a topic, or a custom source. */
export interface TaskInput {
  readonly entries: readonly Entry[]
  /** How far it has been taken, and how far it has arrived, in a unit of its own. */
  readonly position: number
  readonly fetched: number
  /** It is known to have records that have not arrived yet, or have not been taken. */
  readonly expects: boolean
  /** The timestamp of the first record that it ever had. For a table, that of any partition counts. */
  firstTime: number | undefined
  /** The timestamp of what comes next, -Infinity if that has none, or undefined if nothing has arrived. */
  peek(now: number): number | undefined
  /** How far a table must have come for what `peek` saw, where that may be past its timestamp. */
  readonly reach?: number
  /** Moves what `peek` saw into the batch after `slot`, and gives the last slot used. */
  take(slot: number): number
}

/** Gathers the records of one entry for the next batch. */
export class BatchBuilder {
  private records: AnyRecord[] = []
  private traces: Trace[] = []

  /** Hands the batch over and keeps nothing of it, so that it is garbage by the time another task has its turn. */
  end(): { records: AnyRecord[]; traces: Trace[] } {
    const { records, traces } = this
    this.records = []
    this.traces = []
    return { records, traces }
  }

  add(record: AnyRecord, trace: Trace): void {
    this.records.push(record)
    this.traces.push(trace)
  }
}
