import {
  type Commit,
  type Headers,
  hasCode,
  MillraceError,
  type Outbox,
  type Payload,
  type Position,
  reasonOf,
  type Writer,
} from '@millrace/core'
import type { MemoryCluster } from './memory-log-cluster.ts'
import type { MemoryLink } from './memory-log-link.ts'
import type { MemoryPartition, Unwritten } from './memory-log-partition.ts'

/** Where a commit stands: nothing sent, one more outbox written, about to end, or committed but not yet answered. */
export type CommitStep = 'begin' | 'appended' | 'ending' | 'ended'

/** Delays a commit by not resolving, or makes its outcome unknown by throwing. */
export type CommitHook = (step: CommitStep, transactionalId: string) => void | Promise<void>

const copy = (payload: Payload | null) => (payload === null ? null : Buffer.from(payload))

/** The outbox of a `MemoryLog`. */
export class MemoryOutbox implements Outbox {
  readonly records: Unwritten[] = []
  bytes = 0

  get count(): number {
    return this.records.length
  }

  append(
    topic: string,
    partition: number,
    key: Payload | null,
    value: Payload | null,
    timestamp: number,
    headers: Headers,
  ): void {
    const copied = headers.length > 0 ? headers.map(([name, bytes]) => [name, copy(bytes)] as const) : headers
    const record = { topic, partition, key: copy(key), value: copy(value), timestamp, headers: copied }
    this.records.push(record)
    this.bytes += 8 + (record.key?.length ?? 0) + (record.value?.length ?? 0)
    for (const [name, bytes] of headers) this.bytes += name.length + (bytes?.length ?? 0)
  }
}

interface Transaction {
  readonly partitions: Set<MemoryPartition>
  readonly cancelTimeout: () => void
}

/** A transactional producer. A commit that fails leaves its transaction open, until a claim or the timeout aborts it. */
export class MemoryWriter implements Writer {
  private transaction: Transaction | undefined
  private fenced: string | undefined
  private spent = false

  constructor(
    private readonly id: string,
    private readonly cluster: MemoryCluster,
    private readonly link: MemoryLink,
    private readonly hook: CommitHook | undefined,
  ) {}

  fence(reason: string): void {
    this.fenced ??= reason
    this.finish(false)
  }

  async commit(commit: Commit): Promise<Position[]> {
    if (this.spent) throw this.fenced ? this.fencedError() : this.unknown('an earlier commit failed or is still open')
    this.spent = true
    try {
      const written = await this.transact(commit)
      this.spent = false
      return written
    } catch (error) {
      if (hasCode(error, 'MR_FENCED') || (error instanceof MillraceError && !error.retryable)) throw error
      throw this.unknown(reasonOf(error), error)
    }
  }

  private async transact({ outboxes, offsets = [] }: Commit): Promise<Position[]> {
    const { cluster } = this
    await this.step('begin')
    this.checkOwner()
    const cancelTimeout = cluster.clock.timer(cluster.transactionTimeoutMs, () =>
      this.fence('its transaction timed out'),
    )
    const transaction = { partitions: new Set<MemoryPartition>(), cancelTimeout }
    this.transaction = transaction
    const written = new Map<MemoryPartition, Position>()
    for (const outbox of outboxes) {
      for (const record of (outbox as MemoryOutbox).records) {
        const partition = cluster.partition(record)
        transaction.partitions.add(partition)
        const offset = partition.append(transaction, record, cluster.clock.now())
        written.set(partition, { topic: record.topic, partition: record.partition, offset, epoch: partition.epoch })
      }
      await this.step('appended')
      this.checkOwner()
    }
    await this.step('ending')
    this.checkOwner()
    for (const { group, positions } of offsets) cluster.setGroupOffsets(group, positions)
    this.finish(true)
    await this.step('ended')
    return [...written.values()]
  }

  private async step(step: CommitStep): Promise<void> {
    await (this.hook ?? this.cluster.hook)?.(step, this.id)
    await this.link.cross()
  }

  private finish(committed: boolean): void {
    const { transaction } = this
    if (!transaction) return
    this.transaction = undefined
    transaction.cancelTimeout()
    for (const partition of transaction.partitions) partition.finish(transaction, committed)
  }

  private checkOwner(): void {
    if (this.fenced) throw this.fencedError()
  }

  private fencedError(): MillraceError {
    return new MillraceError('MR_FENCED', `The writer "${this.id}" is fenced: ${this.fenced}.`, { retryable: true })
  }

  private unknown(why: string, cause?: unknown): MillraceError {
    const reason = `The outcome of a commit by "${this.id}" is unknown: ${why}`
    return new MillraceError('MR_COMMIT_UNKNOWN', reason, { cause, retryable: true })
  }
}
