// How a rolled window becomes visible, for each kind of sink. Each builds on the commit in task/protocol.ts.
import {
  type ExternalSink,
  MillraceError,
  NO_HEADERS,
  names,
  type OffsetOwningWriter,
  type Outbox,
  type PlainWriter,
  type PreparingWriter,
  type SinkBatch,
  type SinkStage,
  type SinkTask,
  type SinkWriter,
  show,
  type TaskSpec,
  type TopicSink,
  type TwoPhaseWriter,
} from '@millrace/core'
import pLimit from 'p-limit'
import type { Env } from '../base/env.ts'
import { traceAt } from '../base/record-batch.ts'
import { abortable, coalesce, ignore } from '../base/waiting.ts'
import { type Checkpoint, type Pending, type Progress, writeVersioned } from '../checkpoint/format.ts'
import { readCheckpoint } from '../checkpoint/upgrade.ts'
import type { Outputs } from '../output/outputs.ts'
import { TopicRouter } from '../output/topic-router.ts'
import { InternalWriter } from '../repartition/writer.ts'
import { packLetter, unpackLetter } from './packing.ts'

const AT_ONCE = 8
const OUTBOX_BYTES = 4 * 1024 * 1024

/** What a delivery needs of its task. */
export interface DeliveryContext {
  readonly env: Env
  readonly spec: TaskSpec
  readonly outputs: Outputs
  /** The task's progress after the window in hand. */
  progress(pending?: Pending): Progress
  /** Commits records, the dead letters so far and a checkpoint to the log. Without `progress`, it commits only the records. */
  commit(outboxes: Iterable<Outbox>, progress: Progress | undefined): Promise<void>
  /** Reads a committed window from the topic once more, and has `use` work on its batches. It never returns: the task starts afresh. */
  readAgain(pending: Pending, use: (batches: readonly SinkBatch[]) => Promise<void>): Promise<never>
}

export interface Delivery {
  readonly writer: SinkWriter
  /** The checkpoint that counts, given the log's. Nothing in it is pending any more. */
  recover(logged: Checkpoint): Promise<Checkpoint | undefined>
  /** Makes the batches, which may be none, visible and commits the position. `range` is what they span. */
  deliver(batches: readonly SinkBatch[], range: Omit<Pending, 'prepared'>): Promise<void>
  /** Awaited after a record of a batch was dead-lettered. */
  rejected?(): Promise<void>
}

const logged = async (checkpoint: Checkpoint) => checkpoint

/** The window's records are one log transaction, which is open only while they are written. */
export function toTopic({ env, spec, outputs, progress, commit }: DeliveryContext, sink: TopicSink): Delivery {
  const router = new TopicRouter(env.plan.name, (spec.stage as SinkStage).sink, outputs.topics, spec.partition)
  /** That of the record in hand. Where the sink chooses topics, each is a bucket of the window. */
  let topic = sink.topic
  let packed!: Buffer
  const packer: Pick<Outbox, 'append'> = {
    append(_topic, partition, key, value, timestamp, headers) {
      packed = packLetter({ key, value, timestamp, headers }, partition)
    },
  }
  function* outboxes(batches: readonly SinkBatch[]): Iterable<Outbox> {
    let outbox = env.log.outbox()
    for (const batch of batches) {
      for (const bytes of batch.encoded()) {
        const { partition, key, value, timestamp, headers } = unpackLetter(bytes)
        outbox.append(batch.bucket.name || sink.topic, partition, key, value, timestamp, headers)
        if (outbox.bytes < OUTBOX_BYTES) continue
        yield outbox
        outbox = env.log.outbox()
      }
    }
    yield outbox
  }
  return {
    writer: {
      ...(sink.route && {
        ready(record) {
          topic = router.topicOf(record)
          return router.open([topic])
        },
        bucket: () => topic,
      }),
      encode(record) {
        router.encoderOf(topic)!.write(record, packer, env.clock.now())
        return packed
      },
    },
    recover: logged,
    async deliver(batches) {
      await outputs.topics.prepare()
      await commit(outboxes(batches), progress())
      for (const { bucket, count: records } of batches)
        env.report.emit({ type: 'wrote', task: spec.id, sink: sink.name, name: bucket.name || sink.topic, records })
    },
  }
}

/** Write, then commit: a crash between the two writes again. */
function plainly({ env, progress, commit }: DeliveryContext, writer: PlainWriter): Delivery {
  return {
    writer,
    recover: logged,
    async deliver(batches) {
      for (const batch of batches) await abortable(writer.write(batch), env.signal)
      await commit([], progress())
    },
  }
}

/** Stores batches out of sight. `lost` has what each was prepared as before, if it was. */
async function prepare(
  writer: PreparingWriter,
  batches: readonly SinkBatch[],
  signal: AbortSignal,
  lost: readonly unknown[] = [],
) {
  const prepared: unknown[] = []
  const one = async (batch: SinkBatch, index: number) => {
    prepared[index] = (await (index in lost ? writer.prepare(batch, lost[index]) : writer.prepare(batch))) ?? null
  }
  const all = async (): Promise<unknown[]> => {
    try {
      await everyOf(batches, one, signal)
      // A successor gets these from JSON, so this owner does too.
      return JSON.parse(JSON.stringify(prepared))
    } catch (error) {
      // No commit has been offered these, so nobody else can know of them.
      await Promise.all(prepared.map(async (each) => writer.abort?.(each))).catch(ignore)
      throw error
    }
  }
  return abortable(all(), signal)
}

/**
 * Makes visible what a checkpoint lists. It is idempotent, and so safe for any owner, past or present. It gives the
 * errors of those that the target has lost, by their place in the list.
 */
export async function publish(
  writer: TwoPhaseWriter,
  { prepared }: Pending,
  signal: AbortSignal,
): Promise<Map<number, unknown>> {
  const lost = new Map<number, unknown>()
  async function commit(each: unknown, index: number): Promise<void> {
    try {
      await writer.commit(each)
    } catch (error) {
      if (Object(error).lost !== true) throw error
      lost.set(index, error)
    }
  }
  await abortable(everyOf(prepared, commit, signal), signal)
  return lost
}

/** Prepare out of sight, commit the checkpoint that lists it, make it visible, commit the emptied list. */
function inTwoPhases(
  { env: { signal }, spec, progress, commit, readAgain }: DeliveryContext,
  writer: TwoPhaseWriter,
): Delivery {
  /** Puts batches that are prepared anew in the place of the lost ones. The buckets of a window have a fixed order. */
  async function replace(
    checkpoint: Progress,
    pending: Pending,
    lost: readonly number[],
    batches: readonly SinkBatch[],
  ) {
    if (batches.length !== pending.prepared.length) {
      const reason = `the target of "${spec.stage.name}" has lost a committed window, and its records up to offset ${pending.to - 1} now fall into other buckets, so it cannot be written again as it was. Run the version of the app that wrote it.`
      throw new MillraceError('MR_SINK', reason, { origin: { ...spec.inputs[0]!, offset: pending.from } })
    }
    const pick = <T>(all: readonly T[]) => lost.map((index) => all[index]!)
    const again = await prepare(writer, pick(batches), signal, pick(pending.prepared))
    const prepared = pending.prepared.map((each, index) => (lost.includes(index) ? again[lost.indexOf(index)] : each))
    await commit([], { ...checkpoint, sink: { ...checkpoint.sink!, pending: { ...pending, prepared } } })
  }
  return {
    writer,
    async recover(checkpoint) {
      const { inputs, sink } = checkpoint
      if (!sink?.pending) return checkpoint
      const { pending, ...rest } = sink
      const lost = [...(await publish(writer, pending, signal)).keys()].sort((a, b) => a - b)
      if (lost.length > 0) await readAgain(pending, (batches) => replace({ inputs, sink }, pending, lost, batches))
      await commit([], { inputs, sink: rest })
      return { ...checkpoint, sink: rest }
    },
    async deliver(batches, range) {
      if (batches.length > 0) {
        const pending = { ...range, prepared: await prepare(writer, batches, signal) }
        await commit([], progress(pending))
        // The next owner finds the loss again, and mends it.
        for (const error of (await publish(writer, pending, signal)).values())
          throw Object.assign(Object(error), { retryable: true })
      }
      await commit([], progress())
    },
  }
}

/** Prepare out of sight, and hand the results to the sink's one committer in the transaction of the checkpoint. */
function throughCommitter(
  { env, spec, outputs, progress, commit }: DeliveryContext,
  writer: PreparingWriter,
): Delivery {
  const results = new InternalWriter(env, spec.stage.sends[0]!, spec.partition, outputs)
  return {
    writer,
    recover: logged,
    async deliver(batches) {
      const prepared = await prepare(writer, batches, env.signal)
      const timestamp = env.clock.now()
      batches.forEach(({ topic, partition, firstOffset: offset }, index) => {
        const record = {
          key: null,
          value: prepared[index],
          timestamp,
          headers: NO_HEADERS,
          origin: { topic, partition, offset },
        }
        results.append(record, traceAt(0), timestamp)
      })
      await commit([], progress())
    },
  }
}

/** The position that a target stores for a task, if it has one. Earlier writers of that task are shut out. */
export async function storedPosition(sink: string, writer: OffsetOwningWriter): Promise<Checkpoint | undefined> {
  const position = await writer.claim()
  if (position && typeof position !== 'string' && !Buffer.isBuffer(position)) {
    throw new Error(`claim must return the very text that write was given as its position, got ${show(position)}.`)
  }
  return position ? readCheckpoint(`The position that "${sink}" stores`, position) : undefined
}

/** The target stores the checkpoint with the data. The log gets a copy, for lag tools and for the checks at a start. */
function owningOffsets(
  { env, spec, outputs, progress, commit }: DeliveryContext,
  writer: OffsetOwningWriter,
): Delivery {
  // Records that are refused at the same moment share one transaction.
  const sendLetters = coalesce(async () => {
    if (outputs.outbox.count > 0) await commit([], undefined)
  })
  // A deployment that moves the sink to other tasks fences this one in the log, and then takes its position from the target.
  // A claim that came after that would write on unhindered. So the task shows that it is not fenced, once it has claimed.
  let isConfirmed = false
  async function confirm(): Promise<void> {
    const probe = env.log.outbox()
    probe.append(names.checkpoints(env.plan.name), 0, 'probe', null, env.clock.now(), NO_HEADERS)
    await commit([probe], undefined)
    isConfirmed = true
  }
  return {
    writer,
    recover: () => abortable(storedPosition(spec.stage.name, writer), env.signal),
    rejected: sendLetters,
    async deliver(batches) {
      await sendLetters()
      if (!isConfirmed) await confirm()
      await abortable(writer.write(batches, writeVersioned({ log: env.log.id, ...progress() })), env.signal)
      await commit([], progress())
    },
  }
}

/** A missing method would otherwise show only at the first roll, which may be hours away. */
function complete<W>(writer: W, ...methods: (keyof W & string)[]): W {
  const missing = methods.find((method) => typeof writer?.[method] !== 'function')
  if (missing === undefined) return writer
  throw new Error(
    `its writer has no method "${missing}". Its function must return one: (task) => ({ ${methods.join(', ')} }).`,
  )
}

export async function toExternal(context: DeliveryContext, sink: ExternalSink, task: SinkTask): Promise<Delivery> {
  switch (sink.kind) {
    case 'plain':
      return plainly(context, complete(await sink.writer(task), 'write'))
    case 'two-phase':
      return inTwoPhases(context, complete(await sink.writer(task), 'prepare', 'commit'))
    case 'preparing':
      return throughCommitter(context, complete(await sink.writer(task), 'prepare'))
    case 'owning-offsets':
      return owningOffsets(context, complete(await sink.writer(task), 'claim', 'write'))
  }
}

/** A few at a time. After a failure it begins no more, and waits for those under way. */
async function everyOf<T>(
  items: readonly T[],
  work: (item: T, index: number) => unknown,
  signal: AbortSignal,
): Promise<void> {
  const limit = pLimit(AT_ONCE)
  const failures: unknown[] = []
  const attempt = async (item: T, index: number) => {
    try {
      signal.throwIfAborted()
      if (failures.length === 0) await work(item, index)
    } catch (error) {
      failures.push(error)
    }
  }
  await Promise.all(items.map((item, index) => limit(attempt, item, index)))
  if (failures.length > 0) throw failures[0]
}
