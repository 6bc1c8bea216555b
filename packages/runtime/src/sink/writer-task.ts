// What the runtime offers a sink's writer.
import {
  type AnyRecord,
  isInternal,
  type LogRecord,
  type Outbox,
  type SinkPeer,
  type SinkStage,
  type SinkTask,
  type TaskSpec,
} from '@millrace/core'
import type { Env, Fitted } from '../base/env.ts'
import { abortable } from '../base/waiting.ts'
import { timeOf } from '../checkpoint/format.ts'
import { sharedPrefix } from '../checkpoint/manifest.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import { serdeUpstreamOf, tagIn } from '../repartition/schema-tags.ts'

/** The record that a writer is being asked about. */
export interface CurrentRecord {
  raw: LogRecord | undefined
}

export interface WriterContext {
  readonly env: Env
  readonly spec: TaskSpec
  readonly checkpoints: CheckpointStore
  readonly stopping: AbortSignal
  current(): Fitted
  hasMore(): boolean
  /** Commits records outside the task's checkpoint. */
  send(fill: (outbox: Outbox) => void): Promise<void>
}

export function writerTask(context: WriterContext, currentRecord: CurrentRecord, state?: unknown): SinkTask {
  const { env, spec, checkpoints } = context
  const stage = spec.stage as SinkStage
  const {
    entries: [entry],
    window,
  } = stage
  const { topic, partition } = spec.inputs[0]!
  const serdes = { key: serdeUpstreamOf(stage.sink, 'key'), value: serdeUpstreamOf(stage.sink, 'value') }
  // A tap is left out, since it may change a value in place.
  const untouched =
    !isInternal(entry) &&
    entry.value.plainJson &&
    stage.nodes.every(({ kind }) => kind === 'filter' || kind === 'keyBy')
  // What a committer makes visible is the output of the sink before it.
  const owner = isInternal(entry) && entry.from.node.kind === 'sink' ? entry.from.node.sink.name : stage.name
  return {
    app: env.plan.name,
    sink: stage.name,
    topic,
    topicId: context.current().topics.get(topic)?.id ?? '',
    partition,
    window: { partitionDuration: window.partitionDuration, grace: window.grace, timezone: window.timezone },
    signal: env.signal,
    stopping: context.stopping,
    clock: env.clock,
    logger: env.logger,
    state,
    token: () => env.token(),
    schemaOf(record: AnyRecord, part = 'value') {
      const serde = record[part] === null ? undefined : serdes[part]
      if (!serde?.schemaTags || !isInternal(entry)) return serde?.schemaOf?.(record[part])
      const tag = currentRecord.raw && tagIn(currentRecord.raw, part)
      return tag && serde.schemaTags.schemaOf(tag)
    },
    bucketOf: (record: AnyRecord) => window.bucketOf(window.timeOf(record, env.clock.now())),
    jsonOf: () => (untouched && currentRecord.raw?.value) || undefined,
    placeOf: () => ({ topic, partition, offset: currentRecord.raw?.offset ?? -1 }),
    hasMore: context.hasMore,
    peers: () => peersOf(context),
    async share(entry) {
      const prefix = sharedPrefix(stage.name)
      if (entry !== undefined)
        await context.send((outbox) => checkpoints.write(outbox, prefix + env.token(), { entry }))
      await abortable(checkpoints.sync(), env.signal)
      return checkpoints.keys(prefix).map((key) => structuredClone(checkpoints.read<{ entry: unknown }>(key)!.entry))
    },
    wrote: ({ name, records, bytes }) =>
      env.report.emit({ type: 'wrote', task: spec.id, sink: owner, name, records, bytes }),
  }
}

async function peersOf({ env, spec, checkpoints, current }: WriterContext): Promise<SinkPeer[]> {
  const peers = current().layout.tasks.filter(({ stage }) => stage.kind === 'sink' && stage.name === spec.stage.name)
  await checkpoints.sync()
  const bounds = await env.log.bounds(peers.map(({ inputs }) => inputs[0]!))
  return peers.map(({ id, inputs: [place] }, index) => {
    const { inputs, sink } = checkpoints.checkpoint(id) ?? {}
    const { start, stable } = bounds[index]!
    return {
      ...place!,
      state: sink?.state,
      clock: timeOf(sink?.clock),
      watermark: timeOf(sink?.watermark === undefined ? sink?.clock : sink.watermark),
      pending: sink?.pending !== undefined,
      caughtUp: (inputs?.[0]?.offset ?? start) >= stable,
    }
  })
}
