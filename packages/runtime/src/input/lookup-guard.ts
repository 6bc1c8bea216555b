import { ignore } from '../base/waiting.ts'
import type { UpstreamWatermarks } from '../repartition/upstream-watermarks.ts'
import type { InternalInput } from './internal-input.ts'
import type { TaskInput } from './task-input.ts'

/**
 * Holds a stream back until the tables that it looks things up in have come through their internal topics: either as
 * far as the record's time, or as far as their own input reached when the record was already here.
 */
export class LookupGuard {
  private releasedTo = -1
  private asking = false
  /** The stream may go on to `upTo` once each table has come to its end. */
  private noted: { readonly ends: readonly number[]; readonly upTo: number } | undefined

  constructor(
    private readonly stream: Pick<TaskInput, 'position' | 'fetched'>,
    private readonly tables: readonly InternalInput[],
    private readonly upstream: UpstreamWatermarks,
    private readonly wake: () => void,
  ) {}

  /** `reach` is how far the tables must have come for the record. */
  lets(timestamp: number, reach: number): boolean {
    const { noted, tables } = this
    if (this.stream.position < this.releasedTo || timestamp === -Infinity) return true
    if (noted && tables.every((table, index) => table.position >= noted.ends[index]!)) {
      this.releasedTo = noted.upTo
      this.noted = undefined
      return this.lets(timestamp, reach)
    }
    // A record from before a table's first row sees the table as it was loaded.
    if (tables.every(({ watermarks, firstTime = Infinity }) => watermarks.least > reach && timestamp >= firstTime))
      return true
    if (!noted && !this.asking) this.ask().catch(ignore)
    return false
  }

  private async ask(): Promise<void> {
    const upTo = this.stream.fetched
    this.asking = true
    const endOf = async ({ reader }: InternalInput) =>
      (await this.upstream.barrier(reader.topic))[reader.partition] ?? 0
    this.noted = { ends: await Promise.all(this.tables.map(endOf)), upTo }
    this.asking = false
    this.wake()
  }
}
