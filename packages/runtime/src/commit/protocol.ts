import { isRetryable, MillraceError, names, type Outbox, type Position, type Writer } from '@millrace/core'
import type { TaskContext } from '../context.ts'
import { MANIFEST_KEY, type Manifest } from '../deploy/manifest.ts'
import { abortable, ignore } from '../waiting.ts'
import type { Checkpoint } from './checkpoint.ts'

// The commit protocol.
//
// A task has a fixed transactional id, and only the last process to claim that id can commit. So nothing here trusts
// the consumer group: two processes may both believe that they own a task, and one of them is wrong at no cost.
//
// Takeover, in this order:
//   1. Claim the id. The old owner's open transaction ends, and it can begin no other.     Ownership.take
//   2. Read the checkpoint, which can no longer change, and check it against the log.      startingPoints
//   3. Restore state from the changelogs, or finish the uploads that the checkpoint lists.
//   4. Read on.
//
// Commit: outputs, changelog entries, dead letters, the checkpoint and the group's offsets are one transaction. Local
// state is written only afterwards. Sinks outside the log build on the same commit, in sink/deliveries.ts.
//
// After a commit that failed in any way, nobody knows whether it took effect, and nobody guesses: the task is dropped
// with all that it holds in memory, and taken over afresh.

/** Marks the group offsets that we wrote, so that another tool's can be told from them. */
export const OUR_OFFSETS = 'millrace'

/** What a task knows of its own checkpoint. */
export type Progress = Omit<Checkpoint, 'log' | 'plan'>

/** The right to commit for one task, until another owner claims it. */
export class Ownership {
  private last: Promise<unknown> = Promise.resolve()
  private failure: { readonly error: unknown } | undefined

  private constructor(
    private readonly context: TaskContext,
    private readonly writer: Writer,
  ) {}

  /** Fences the old owner. On return, `app.checkpoints` holds its last word. */
  static async take(context: TaskContext): Promise<Ownership> {
    const { app, spec, signal, manifest } = context
    signal.throwIfAborted()
    const writer = await abortable(app.host.log.claim(names.transaction(app.plan, spec.id)), signal)
    await abortable(app.checkpoints.sync(), signal)
    if (app.checkpoints.read<Manifest>(MANIFEST_KEY)?.id !== manifest.id) {
      const reason = `the app "${app.plan.name}" has been reset, or deployed with another topology, since this process started. Start it again with the current one.`
      throw new MillraceError('MR_PLAN_CHANGED', reason)
    }
    return new Ownership(context, writer)
  }

  checkpoint(progress: Progress): Checkpoint {
    return { log: this.context.app.host.log.id, plan: this.context.manifest.fingerprint, ...progress }
  }

  /** Commits `outboxes` together with the checkpoint. `positions` are mirrored to the consumer group, for lag tools. */
  commit(outboxes: Iterable<Outbox>, progress: Progress, positions: readonly Position[]): Promise<Position[]> {
    const { app, spec } = this.context
    const last = app.host.log.outbox()
    app.checkpoints.write(last, spec.id, this.checkpoint(progress), app.host.clock.now())
    const mirrored = positions.map(({ topic, partition, offset }) => ({
      topic,
      partition,
      offset,
      metadata: OUR_OFFSETS,
    }))
    const offsets = mirrored.length > 0 ? [{ group: names.group(app.plan, spec.stage), positions: mirrored }] : []
    return this.send({ outboxes: filled(outboxes, last), offsets })
  }

  /** Commits records that the checkpoint does not cover, so that they are written at least once. */
  async commitApart(outbox: Outbox): Promise<void> {
    if (outbox.count > 0) await this.send({ outboxes: [outbox] })
  }

  /**
   * Whether the task may have passed to another owner. An owner that was frozen wakes to all kinds of errors, such as
   * input that its successor has trimmed, and none of them is a reason to stop the process.
   */
  async isInDoubt(): Promise<boolean> {
    const { app } = this.context
    const probe = app.host.log.outbox()
    app.checkpoints.write(probe, 'probe', null, app.host.clock.now())
    return this.send({ outboxes: [probe] }).then(() => false, isRetryable)
  }

  private send(commit: Parameters<Writer['commit']>[0]): Promise<Position[]> {
    const { signal } = this.context
    const sent = this.last.then(async () => {
      signal.throwIfAborted()
      if (this.failure) throw this.failure.error
      try {
        return await this.writer.commit(commit)
      } catch (error) {
        this.failure = { error }
        throw error
      }
    })
    this.last = sent.catch(ignore)
    return abortable(sent, signal)
  }
}

function* filled(outboxes: Iterable<Outbox>, last: Outbox): Iterable<Outbox> {
  for (const outbox of outboxes) if (outbox.count > 0) yield outbox
  yield last
}
