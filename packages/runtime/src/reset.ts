import {
  badOption,
  type ExternalSink,
  formatOrigin,
  isLink,
  isRetryable,
  type Layout,
  MillraceError,
  names,
  type Plan,
  type Position,
  partitionsIn,
  reasonOf,
  type SinkStage,
  type Stage,
  sourcesOf,
  type TopicPartition,
} from '@millrace/core'
import { appOf } from './app.ts'
import { type Checkpoint, readVersioned } from './commit/checkpoint.ts'
import { RESET_OFFSETS } from './commit/starting-points.ts'
import type { App } from './context.ts'
import { checkSinkName } from './control/flush.ts'
import { awaitNoMembers, fenceAll } from './deploy/deploy.ts'
import { MANIFEST_KEY, type Manifest, RESET_KEY } from './deploy/manifest.ts'
import { bookkeeping, changelogsOf } from './deploy/provision.ts'
import { type Survey, survey } from './deploy/survey.ts'
import type { Host } from './host.ts'
import { publish } from './sink/deliveries.ts'
import { writerTask } from './sink/writer-task.ts'
import { controller } from './waiting.ts'

export interface ResetOptions {
  /** Where the inputs are read from afterwards. By default the start. */
  readonly to?: 'earliest' | 'latest' | { readonly time: number } | { readonly offset: number } | undefined
  /** Moves only this sink, and leaves state and the other stages alone. */
  readonly sink?: string | undefined
  /** With `sink`: moves only this partition. */
  readonly partition?: number | undefined
}

/** What a reset will do, once `apply` is called. */
export interface Reset {
  /** One line for each thing that will be forgotten. */
  readonly forgets: readonly string[]
  /** Where each input will be read from. */
  readonly positions: readonly Position[]
  apply(): Promise<void>
}

interface Move {
  readonly stage: Stage
  readonly positions: readonly Position[]
}

const NOT_RUNNING = 'a reset moves their positions'
const externalOf = (stage: Stage): ExternalSink | undefined =>
  stage.kind === 'sink' && stage.sink.sink.kind !== 'topic' ? stage.sink.sink : undefined

/** Finishes pending uploads and works out a reset. It refuses while the app runs, and to rewind into objects that exist. The caller closes the host. */
export async function planReset(plan: Plan, host: Host, options: ResetOptions = {}): Promise<Reset> {
  const { log } = host
  const { sink, partition } = options
  const app = appOf(plan, host, controller().signal)
  const found = await survey(plan, log, changelogsOf(plan))
  const { layout } = found
  if (sink !== undefined)
    checkSinkName(
      layout.stages.flatMap(({ kind, name }) => (kind === 'sink' ? [name] : [])),
      sink,
    )
  else if (partition !== undefined)
    throw badOption('reset: partition', 'given with a sink, since state spans partitions', partition)
  await awaitNoMembers(app, NOT_RUNNING, async () => false)
  await log.createTopics(bookkeeping(plan))
  await app.checkpoints.skim()
  await fenceAll(app, layout)

  const stages = layout.stages.filter((stage) => sink === undefined || (stage.kind === 'sink' && stage.name === sink))
  const unfinished = await finishPending(app, layout, stages)
  const moves = await Promise.all(stages.map((stage) => moveOf(app, found, stage, options)))
  await checkCollisions(app, moves, options)
  const staying = partition === undefined ? [] : await storedPositions(app, layout, stages[0]!, partition)

  const old = app.checkpoints.read<Manifest>(MANIFEST_KEY)
  const feeds = new Set(layout.links.flatMap(({ topic, to }) => (to.kind === 'sink' ? [topic] : [])))
  const kept = [
    ...changelogsOf(plan),
    ...(old?.states.map(({ name }) => names.changelog(plan.name, name)) ?? []),
    ...[...layout.links, ...(old?.links ?? [])].map(({ topic }) => topic),
  ]
  // A sink's internal topic stays, so that its offsets, and the names of objects, are not used twice.
  const topics =
    sink === undefined ? [...(await log.describeTopics(kept.filter((name) => !feeds.has(name)))).keys()] : []
  const keys = app.checkpoints
    .keys()
    .filter(
      (key) =>
        sink === undefined ||
        (key.startsWith(`sink/${sink}/`) && (partition === undefined || key.endsWith(`/${partition}`))),
    )
  const mark = sink === undefined ? RESET_KEY : `${RESET_KEY} ${sink}`
  const contents = () =>
    JSON.stringify(app.checkpoints.keys().flatMap((key) => (key === mark ? [] : [key, app.checkpoints.read(key)])))
  const shown = contents()
  const owners = stages.flatMap((stage) => externalOf(stage) ?? []).filter(({ kind }) => kind === 'owning-offsets')
  const stubborn = owners.find(({ forget }) => !forget)
  if (stubborn)
    throw new MillraceError(
      'MR_RESET',
      `the sink "${stubborn.name}" stores its own positions, and has no \`forget\` option to delete them. Give it one.`,
    )

  return {
    forgets: [
      ...stages.map(({ kind, name }) => `the positions of the ${kind === 'sink' ? 'sink' : 'stage'} "${name}"`),
      ...owners.map(({ name }) => `the checkpoints that the sink "${name}" keeps in its target`),
      ...topics.map((name) => `${name.endsWith('-changelog') ? 'the state in' : 'the internal topic'} "${name}"`),
      ...unfinished,
    ],
    positions: moves.flatMap(({ positions }) => positions),
    async apply() {
      await awaitNoMembers(app, NOT_RUNNING, async () => false)
      await fenceAll(app, layout)
      if (contents() !== shown)
        throw new MillraceError('MR_RESET', `"${plan.name}" has run since this reset was worked out. Run it again.`)
      const writer = await log.claim(names.transaction(plan, MANIFEST_KEY))
      const write = (entries: readonly (readonly [key: string, content: object | null])[]) => {
        const outbox = log.outbox()
        for (const [key, content] of entries) app.checkpoints.write(outbox, key, content, host.clock.now())
        return writer.commit({ outboxes: [outbox] })
      }
      // The mark refuses every start until it goes, with the checkpoints. Until then the reset can be run again.
      await write([[mark, {}]])
      for (const { stage, positions } of moves.filter((move) => move.positions.length > 0)) {
        const offsets = {
          group: names.group(plan, stage),
          positions: [...positions, ...staying].map((each) => ({ ...each, metadata: RESET_OFFSETS })),
        }
        await writer.commit({ outboxes: [], offsets: [offsets] })
      }
      for (const owner of owners) await owner.forget!({ app: plan.name, sink: owner.name })
      if (topics.length > 0) await log.deleteTopics(topics)
      const after = (key: string) => (options.to === 'latest' ? sourcesOnly(app.checkpoints.read(key)) : null)
      await write([...keys.map((key) => [key, after(key)] as const), [mark, null]])
    },
  }
}

/** A user's source has no end to go to, so the nearest that it gets to the latest is to stay where it is. */
function sourcesOnly(checkpoint: Checkpoint | undefined): Checkpoint | null {
  if (!checkpoint?.sources?.length) return null
  const sources = checkpoint.sources.map((source) => ({ ...source, clock: null }))
  return { log: checkpoint.log, plan: checkpoint.plan, inputs: [], sources }
}

/** A target forgets the positions of all partitions. Those not moved go on from the group, which may be a window behind. */
async function storedPositions(app: App, layout: Layout, stage: Stage, moved: number): Promise<Position[]> {
  const sink = externalOf(stage)
  if (sink?.kind !== 'owning-offsets') return []
  const positions: Position[] = []
  for (const spec of layout.tasks.filter((task) => task.stage === stage && task.partition !== moved)) {
    const writer = await sink.writer(writerTask({ app, spec, layout, signal: app.signal }, { raw: undefined }))
    try {
      const stored = await writer.claim()
      const saved = stored ? readVersioned<Checkpoint>(`The position that "${sink.name}" stores`, stored) : undefined
      if (saved?.log !== app.host.log.id) continue
      positions.push(...saved.inputs.map(({ topic, partition, offset }) => ({ topic, partition, offset })))
    } finally {
      await writer.close?.()
    }
  }
  return positions
}

/** Gives a line for each window that can no longer be finished. */
async function finishPending(app: App, layout: Layout, stages: readonly Stage[]): Promise<string[]> {
  const unfinished: string[] = []
  for (const spec of layout.tasks.filter(({ stage }) => stages.includes(stage))) {
    const sink = externalOf(spec.stage)
    const { pending, state } = app.checkpoints.read(spec.id)?.sink ?? {}
    if (!pending || sink?.kind !== 'two-phase') continue
    const writer = await sink.writer(writerTask({ app, spec, layout, signal: app.signal }, { raw: undefined }, state))
    try {
      await publish(writer, pending, app.signal)
    } catch (error) {
      if (isRetryable(error)) throw error
      const from = formatOrigin({ topic: spec.topic!, partition: spec.partition, offset: pending.from })
      unfinished.push(
        `the window of "${sink.name}" from ${from} to ${pending.to - 1}, which cannot be finished: ${reasonOf(error)}`,
      )
    } finally {
      await writer.close?.()
    }
  }
  return unfinished
}

async function moveOf(
  { host: { log } }: App,
  { layout, topics }: Survey,
  stage: Stage,
  options: ResetOptions,
): Promise<Move> {
  const entries = stage.kind === 'sink' ? [stage.entry] : stage.entries.filter((entry) => !isLink(entry))
  // In a whole reset, a sink's internal topic is passed over: its stage sends all that is to be written again.
  const to = options.sink === undefined && entries.some(isLink) ? 'latest' : (options.to ?? 'earliest')
  const partitions = [...new Set(entries.flatMap(layout.topicsOf).map(({ name }) => name))]
    .flatMap((name) => partitionsIn({ name, partitions: topics.get(name)?.partitions ?? 0 }))
    .filter(({ partition }) => partition === (options.partition ?? partition))
  if (options.partition !== undefined && partitions.length === 0)
    throw badOption('reset: partition', 'one that the sink reads', options.partition)
  const bounds = partitions.length > 0 ? await log.bounds(partitions) : []
  async function offsetOf(partition: TopicPartition, index: number): Promise<number> {
    const { start, stable } = bounds[index]!
    if (typeof to === 'string') return to === 'earliest' ? start : stable
    return Math.min(Math.max('time' in to ? await log.offsetAt(partition, to.time) : to.offset, start), stable)
  }
  return {
    stage,
    positions: await Promise.all(
      partitions.map(async (each, index) => ({ ...each, offset: await offsetOf(each, index) })),
    ),
  }
}

async function checkCollisions(app: App, moves: readonly Move[], options: ResetOptions): Promise<void> {
  const read = app.checkpoints
    .keys()
    .flatMap((key) => (key.startsWith('stage/') ? app.checkpoints.read(key)!.inputs : []))
  const rewound = moves
    .filter(({ stage }) => stage.kind === 'processing')
    .flatMap(({ positions }) => positions)
    .some((to) =>
      read.some(
        ({ topic, partition, offset }) => topic === to.topic && partition === to.partition && offset > to.offset,
      ),
    )
  for (const { stage, positions } of moves) {
    const sink = externalOf(stage)
    if (!sink?.collisions) continue
    const fedAgain =
      options.sink === undefined &&
      isLink((stage as SinkStage).entry) &&
      (rewound ||
        (options.to !== 'latest' && sourcesOf((stage as SinkStage).sink).some(({ kind }) => kind === 'source')))
    const existing = await sink.collisions(positions.map((each) => ({ ...each, offset: fedAgain ? 0 : each.offset })))
    if (existing.length === 0) continue
    const reason = `the sink "${sink.name}" has already written what this would read again, such as ${existing.slice(0, 3).join(', ')}. A reset deletes no output: move that away first, point the sink elsewhere, or choose a later position.`
    throw new MillraceError('MR_RESET', reason)
  }
}
