import type { Stage } from '@millrace/core'
import type { FanOut } from './fan-out.ts'

/** A batch of calls that wait should end within about this long, since a commit or a stop waits for it. */
const BATCH_TIME = 1000
const FIRST_ASYNC_BATCH = 32
/** Where nothing waits, a batch gives about this much at most. The garbage collector copies all of the batch in hand. */
const BATCH_BYTES = 128 << 10
const LEAST_FOR_BYTES = 32

/** How many input records the next batch takes. It is less than the setting where they are slow, or fan out. */
export class BatchSize {
  value: number
  /** With `mapAsync`, enough to keep all its calls busy. */
  private readonly concurrency: number | undefined
  private readonly mayWait: boolean

  constructor(
    { nodes }: Stage,
    private readonly most: number,
    private readonly fanOut: FanOut,
  ) {
    const calls = nodes.flatMap((node) => (node.kind === 'mapAsync' ? [node.concurrency] : []))
    this.concurrency = calls.length > 0 ? Math.max(...calls) : undefined
    this.mayWait = nodes.some(({ kind }) => kind === 'mapAsync' || kind === 'tap' || kind === 'pipe')
    this.value = Math.min(most, this.concurrency ? Math.max(this.concurrency, FIRST_ASYNC_BATCH) : Infinity)
  }

  /** A batch of `size` took this long, and gave at most this many records on an edge and this many bytes. */
  note(size: number, ms: number, records: number, bytes: number): void {
    if (size === 0) return
    const inTime = this.concurrency
      ? Math.max(this.concurrency, Math.floor((size * BATCH_TIME) / Math.max(1, ms)))
      : Infinity
    const small = this.mayWait ? Infinity : Math.max(LEAST_FOR_BYTES, Math.floor((size * BATCH_BYTES) / bytes))
    this.value = Math.min(inTime, small, this.fanOut.fitting(size, records, bytes), this.value * 2, this.most)
  }
}
