import {
  type AnyRecord,
  isLink,
  type LogRecord,
  names,
  type SinkPeer,
  type SinkStage,
  type SinkTask,
} from '@millrace/core'
import { timeOf } from '../commit/checkpoint.ts'
import type { TaskContext } from '../context.ts'
import { serdeBehind, tagIn } from '../input/schema-tags.ts'

/** The record that a writer is being asked about. */
export interface InHand {
  raw: LogRecord | undefined
}

type Context = Pick<TaskContext, 'app' | 'spec' | 'layout' | 'signal'>

/** What the runtime offers a sink's writer. */
export function writerTask(context: Context, hand: InHand, state?: unknown): SinkTask {
  const { app, spec, signal } = context
  const { host } = app
  const stage = spec.stage as SinkStage
  const { entry, window } = stage
  const place = { topic: spec.topic!, partition: spec.partition }
  const serdes = { key: serdeBehind(stage.sink, 'key'), value: serdeBehind(stage.sink, 'value') }
  // A tap is left out, since it may change a value in place.
  const untouched =
    !isLink(entry) && entry.value.plainJson && stage.nodes.every(({ kind }) => kind === 'filter' || kind === 'keyBy')
  return {
    app: app.plan.name,
    sink: stage.name,
    ...place,
    window: { partitionDuration: window.partitionDuration, grace: window.grace, timezone: window.timezone },
    signal,
    stopping: signal,
    async share(entry) {
      const prefix = `shared ${stage.name} `
      if (entry !== undefined) {
        const outbox = host.log.outbox()
        app.checkpoints.write(outbox, prefix + host.token(), { entry }, host.clock.now())
        await (await host.log.claim(names.transaction(app.plan, `shared/${spec.id}`))).commit({ outboxes: [outbox] })
      }
      await app.checkpoints.sync()
      const keys = app.checkpoints.keys().filter((key) => key.startsWith(prefix))
      return keys.map((key) => app.checkpoints.read<{ entry: unknown }>(key)!.entry)
    },
    clock: host.clock,
    logger: host.logger,
    state,
    token: () => host.token(),
    schemaOf(record: AnyRecord, part = 'value') {
      const serde = record[part] === null ? undefined : serdes[part]
      if (!serde?.schemaTags || !isLink(entry)) return serde?.schemaOf?.(record[part])
      const tag = hand.raw && tagIn(hand.raw, part)
      return tag && serde.schemaTags.schemaOf(tag)
    },
    bucketOf: (record: AnyRecord) => window.bucketOf(window.timeOf(record, host.clock.now())),
    jsonOf: () => (untouched && hand.raw?.value) || undefined,
    placeOf: () => ({ topic: place.topic, partition: place.partition, offset: hand.raw?.offset ?? -1 }),
    peers: () => peersOf(context),
    wrote: ({ name, records, bytes }) =>
      app.report.emit({ type: 'wrote', task: spec.id, sink: stage.name, name, records, bytes }),
  }
}

async function peersOf({ app, spec, layout }: Context): Promise<SinkPeer[]> {
  const places = layout.tasks
    .filter(({ stage }) => stage === spec.stage)
    .map(({ topic, partition }) => ({ topic: topic!, partition }))
  await app.checkpoints.sync()
  const bounds = await app.host.log.bounds(places)
  return places.map(({ topic, partition }, index) => {
    const { inputs, sink } = app.checkpoints.read(names.sinkTask(spec.stage.name, topic, partition)) ?? {}
    const { start, stable } = bounds[index]!
    const caughtUp = (inputs?.[0]?.offset ?? start) >= stable
    return {
      topic,
      partition,
      state: sink?.state,
      clock: timeOf(sink?.clock),
      pending: sink?.pending !== undefined,
      caughtUp,
    }
  })
}
