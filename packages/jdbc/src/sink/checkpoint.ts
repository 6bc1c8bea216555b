import { MillraceError } from '@millrace/core'
import type { Checkpoint, Checkpoints, SinkDatabase, TaskId, Transaction } from './port.ts'

const VERSION = 1

type Transactions = Pick<SinkDatabase, 'transaction'>

/** Raises the epoch under the row's lock, so it waits for a commit in flight and shuts out every later one. */
async function raiseEpoch(checkpoints: Checkpoints, task: TaskId, position?: string): Promise<Checkpoint> {
  const found = await checkpoints.lock(task, { version: VERSION, epoch: 0, position: '' })
  if (found.version !== VERSION) {
    const reason = `The offsets of the sink "${task.sink}" have version ${found.version}, and this release reads ${VERSION}.`
    throw new MillraceError('MR_FORMAT_VERSION', `${reason} Upgrade millrace.`)
  }
  const raised = { version: VERSION, epoch: found.epoch + 1, position: position ?? found.position }
  if (!(await checkpoints.replace(task, found, raised))) throw fenced(task)
  return raised
}

const fenced = ({ sink, topic, partition }: TaskId) =>
  new MillraceError('MR_FENCED', `Another writer has taken over ${topic}[${partition}] of the sink "${sink}".`)

/** The right to write one partition, until somebody else claims it. */
export class Claim {
  private constructor(
    private readonly database: Transactions,
    private readonly task: TaskId,
    private checkpoint: Checkpoint,
  ) {}

  static async take(database: Transactions, task: TaskId): Promise<Claim> {
    return new Claim(database, task, await database.transaction(({ checkpoints }) => raiseEpoch(checkpoints, task)))
  }

  /** What was last committed, if anything was. */
  get position(): string | undefined {
    return this.checkpoint.position || undefined
  }

  /**
   * Commits `position` and what `write` does together. It is safe to call again after any failure: if that commit
   * did land, the position has moved and this one is fenced.
   */
  async commit<T>(position: string, write: (transaction: Transaction) => Promise<T>): Promise<T> {
    const next = { ...this.checkpoint, position }
    const result = await this.database.transaction(async (transaction) => {
      if (!(await transaction.checkpoints.replace(this.task, this.checkpoint, next))) throw fenced(this.task)
      return write(transaction)
    })
    this.checkpoint = next
    return result
  }

  /** The same, where only the result of `write` tells how far the position may move, if at all. */
  async commitAsFar<T>(
    write: (transaction: Transaction) => Promise<T>,
    positionOf: (result: T) => string | undefined,
  ): Promise<T> {
    const { task, checkpoint } = this
    let reached = checkpoint
    const result = await this.commit(checkpoint.position, async (transaction) => {
      const part = await write(transaction)
      reached = { ...checkpoint, position: positionOf(part) ?? checkpoint.position }
      await transaction.checkpoints.replace(task, checkpoint, reached)
      return part
    })
    this.checkpoint = reached
    return result
  }
}

/** Empties a sink's positions. The rows stay, since an epoch that started again could let an old writer back in. */
export const forgetPositions = (database: Transactions, sink: Pick<TaskId, 'app' | 'sink'>): Promise<void> =>
  database.transaction(async ({ checkpoints }) => {
    for (const task of await checkpoints.tasksOf(sink)) await raiseEpoch(checkpoints, task, '')
  })
