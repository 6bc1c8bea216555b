import { MillraceError, type SinkTask } from '@millrace/core'
import type { FileEncoder } from '@millrace/formats'
import { checkVersion, type SharedEntry, stateOf, VERSION } from './stored.ts'

/**
 * Gives each inferred column one type in all files of a sink. A task shares the columns that it has inferred before it
 * writes a file with them, and of the tasks that share a column, the first decides.
 */
export class ColumnAgreement {
  /** How many shared entries have been taken. */
  private taken = 0
  /** Whether they were read during the window in hand. */
  private current = false
  private turn: Promise<void> = Promise.resolve()

  /** `neighbours` are the sink's tasks in this process. */
  constructor(
    private readonly encoders: readonly FileEncoder[],
    private readonly task: SinkTask,
    private readonly neighbours: Set<ColumnAgreement>,
  ) {}

  async open(): Promise<void> {
    const { task } = this
    if (!this.encoders.some(({ columns }) => columns)) return
    let entries = await task.share()
    if (entries.length === 0) {
      const schemas = (await task.peers()).flatMap((peer) => [...(stateOf(peer).schemas ?? []).entries()])
      const proposals = schemas.filter(([, schema]) => schema)
      if (proposals.length > 0) entries = await task.share({ v: VERSION, proposals })
    }
    this.take(entries)
    this.neighbours.add(this)
  }

  /** Awaited before each file is written. */
  beforeFile(): Promise<void> {
    this.turn = this.turn.then(() => this.agree())
    return this.turn
  }

  committed(): void {
    this.current = false
  }

  close(): void {
    this.neighbours.delete(this)
  }

  private async agree(): Promise<void> {
    const { task } = this
    if (this.proposals().length === 0) {
      // With nothing new of its own, a task still gives its files the columns of the others.
      if (this.current || this.taken === 0) return
    } else {
      // The task that rolls first would otherwise fix a double where another one holds a 64-bit id.
      for (const other of this.neighbours) {
        for (const [file, proposal] of other.proposals()) this.encoders[file]!.columns!.consider(proposal)
      }
    }
    const proposals = this.proposals()
    const fits = this.take(await task.share(proposals.length > 0 ? { v: VERSION, proposals } : undefined))
    this.current = true
    if (fits) return
    const reason = `Another task of "${task.sink}" has given a column another type, so this one reads its window again.`
    throw new MillraceError('MR_SCHEMA', reason, { retryable: true })
  }

  private proposals(): SharedEntry['proposals'] {
    return this.encoders
      .map(({ columns }, file) => [file, columns?.proposal()] as const)
      .filter(([, proposal]) => proposal)
  }

  /** Says whether the rows in the window fit the columns that these entries give. */
  private take(entries: readonly unknown[]): boolean {
    const fresh = entries.slice(this.taken).flatMap((entry) => checkVersion(entry as SharedEntry).proposals)
    this.taken = entries.length
    const proposalsFor = (file: number) => fresh.filter(([at]) => at === file).map(([, proposal]) => proposal)
    return this.encoders.every(({ columns }, file) => columns?.agree(proposalsFor(file)) ?? true)
  }
}
