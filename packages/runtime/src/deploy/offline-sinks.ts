// Works with a sink's writer outside any task, for a deployment or a reset. Every task is fenced.
import {
  type ExternalSink,
  isRetryable,
  MillraceError,
  names,
  placeOf,
  type SinkStage,
  type SinkTask,
  type SinkWriter,
  type TaskSpec,
  type TopicPartition,
} from '@millrace/core'
import type { Env, Fitted } from '../base/env.ts'
import type { Checkpoint } from '../checkpoint/format.ts'
import type { Manifest } from '../checkpoint/manifest.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { consumersNamed, isTopics, upstreamOf } from '../operators/history.ts'
import { publish, storedPosition } from '../sink/deliveries.ts'
import { writerTask } from '../sink/writer-task.ts'
import type { Rerouted } from './carry-over.ts'
import { replayStarts } from './history.ts'

export interface Offline {
  readonly env: Env
  readonly checkpoints: CheckpointStore
  readonly fitted: Fitted
}

export const externalOf = ({ stage }: Pick<TaskSpec, 'stage'>): ExternalSink | undefined =>
  stage.kind === 'sink' && stage.sink.sink.kind !== 'topic' ? stage.sink.sink : undefined

async function withWriter<W extends SinkWriter, T>(
  { env, checkpoints, fitted }: Offline,
  spec: TaskSpec,
  open: (task: SinkTask) => W | Promise<W>,
  use: (writer: W) => Promise<T>,
): Promise<T> {
  const send = () => Promise.reject(new Error('A sink shares nothing while it is not running.'))
  const context = { env, spec, checkpoints, stopping: env.signal, current: () => fitted, send, hasMore: () => false }
  const writer = await open(
    writerTask(context, { raw: undefined }, structuredClone(checkpoints.checkpoint(spec.id)?.sink?.state)),
  )
  try {
    return await use(writer)
  } finally {
    await writer.close?.()
  }
}

/** Makes a task's pending window visible, if it has one. Gives why that can no longer be done, if so. */
export async function finishPending(
  offline: Offline,
  spec: TaskSpec,
): Promise<{ readonly error: unknown } | undefined> {
  const sink = externalOf(spec)
  const pending = offline.checkpoints.checkpoint(spec.id)?.sink?.pending
  if (!pending || sink?.kind !== 'two-phase') return undefined
  try {
    const [lost] = await withWriter(offline, spec, sink.writer, (writer) =>
      publish(writer, pending, offline.env.signal),
    )
    return lost && { error: lost[1] }
  } catch (error) {
    if (isRetryable(error)) throw error
    return { error }
  }
}

/** The checkpoint of a task that counts: the one in its target, if that stores it. */
export async function lastCheckpoint(offline: Offline, spec: TaskSpec): Promise<Checkpoint | undefined> {
  const sink = externalOf(spec)
  const logged = offline.checkpoints.checkpoint(spec.id)
  if (sink?.kind !== 'owning-offsets') return logged
  const stored = await withWriter(offline, spec, sink.writer, (writer) => storedPosition(sink.name, writer))
  return stored?.log === offline.env.log.id ? stored : undefined
}

/** Finishes the tasks of a sink that read its source for itself, and finds how far they came. */
export async function reroute(offline: Offline, previous: Manifest, sink: string): Promise<Rerouted> {
  const { checkpoints, fitted } = offline
  const stage = fitted.layout.stages.find((each): each is SinkStage => each.kind === 'sink' && each.name === sink)
  const found: Checkpoint[] = []
  for (const [id, logged] of checkpoints.tasks().filter(([key]) => key.startsWith(`sink/${sink}/`))) {
    const [topic, partition] = id.split('/').slice(2) as [string, string]
    const spec = stage && { id, stage, partition: Number(partition), inputs: [{ topic, partition: Number(partition) }] }
    if (spec && (await finishPending(offline, spec))) {
      const reason = `the sink "${sink}" has committed output that cannot be made visible. Start the previous version, which writes it again, and stop it.`
      throw new MillraceError('MR_TOPOLOGY_CHANGED', reason)
    }
    found.push((spec && (await lastCheckpoint(offline, spec))) ?? logged)
  }
  const begun = new Set(found.flatMap(({ inputs }) => inputs.map(placeOf)))
  const inputs = (await firstPositions(offline, previous, sink)).filter((input) => !begun.has(placeOf(input)))
  return { sink, checkpoints: [...found, { log: offline.env.log.id, inputs }] }
}

/** Where a direct sink would begin in each partition without a checkpoint: at its group's offset, or where `from` says. */
async function firstPositions({ env: { log, plan }, fitted }: Offline, previous: Manifest, sink: string) {
  const { origins } = upstreamOf(fitted.layout, consumersNamed(fitted.layout, [['sink', sink, 0]])[0]!)
  if (!origins.every(isTopics)) return []
  const [starts, grouped] = await Promise.all([
    replayStarts(log, fitted, origins),
    log.groupOffsets(plan.settings.takeOverGroup ?? names.sinkGroup(plan.name, sink)),
  ])
  const seen = previous.firstSeen.find(({ reader }) => reader === sink)?.topics ?? []
  const skipsHistory = ({ topic, partition }: TopicPartition) =>
    origins.every(({ from }) => from === 'latest') &&
    partition < (seen.find(({ name }) => name === topic)?.partitions ?? Infinity)
  return starts.flatMap(({ lost: _, ...start }) => {
    const offset = grouped.find((each) => placeOf(each) === placeOf(start))?.offset
    return offset !== undefined ? [{ ...start, offset }] : skipsHistory(start) ? [] : [start]
  })
}
