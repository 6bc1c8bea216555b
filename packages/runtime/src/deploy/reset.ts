// Forgets the state and positions of a stopped app, or moves one of its sinks.
import {
  badOption,
  formatOrigin,
  isInternal,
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
import { envOf } from '../base/env.ts'
import type { Host } from '../base/host.ts'
import { controller } from '../base/waiting.ts'
import { claimLock, fenceAll } from '../checkpoint/fencing.ts'
import { type Checkpoint, kindOfTask } from '../checkpoint/format.ts'
import { CREATED_PREFIX, MANIFEST_KEY, RESET_KEY, sharedPrefix } from '../checkpoint/manifest.ts'
import { CheckpointStore } from '../checkpoint/store.ts'
import { RESET_OFFSETS } from '../input/starting-points.ts'
import { awaitNoMembers } from './checks.ts'
import { lastManifest } from './deploy.ts'
import { externalOf, finishPending, lastCheckpoint, type Offline } from './offline-sinks.ts'
import { checkSinkName } from './plan-topics.ts'
import { manifestOf } from './proposal.ts'
import { bookkeeping } from './provision.ts'
import { ownTopicsOf, type Survey, survey } from './survey.ts'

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

/** Finishes pending uploads and works out a reset. It refuses while the app runs, and to rewind into objects that exist. The caller closes the host. */
export async function planReset(plan: Plan, host: Host, options: ResetOptions = {}): Promise<Reset> {
  const { log } = host
  const { sink, partition } = options
  const env = envOf(plan, host, controller().signal)
  const checkpoints = new CheckpointStore(env)
  const afresh = await survey(plan, log, undefined)
  if (sink !== undefined)
    checkSinkName(
      afresh.layout.stages.flatMap(({ kind, name }) => (kind === 'sink' ? [name] : [])),
      sink,
    )
  else if (partition !== undefined)
    throw badOption('reset: partition', 'given with a sink, since state spans partitions', partition)
  await awaitNoMembers(env, NOT_RUNNING)
  await log.createTopics(bookkeeping(plan))
  const fenceTasks = () => fenceAll(env, checkpoints)
  await claimLock(env)
  await fenceTasks()

  const states = plan.nodes.flatMap((node) => (node.kind === 'state' ? [node.name] : []))
  const { previous } = await lastManifest(env, checkpoints, states)
  const found = sink === undefined ? afresh : await survey(plan, log, previous)
  const { layout } = found
  const offline = { env, checkpoints, fitted: found }
  const stages = layout.stages.filter((stage) => sink === undefined || (stage.kind === 'sink' && stage.name === sink))
  const unfinished = await unfinishedWindows(offline, stages)
  const moves = await Promise.all(stages.map((stage) => moveOf(host, found, stage, options)))
  await checkCollisions(checkpoints, moves, options)
  const staying = partition === undefined ? [] : await storedPositions(offline, stages[0]!, partition)

  const feeds = new Set(layout.internalTopics.flatMap(({ topic, to }) => (to.kind === 'sink' ? [topic] : [])))
  const kept = [
    ...ownTopicsOf(layout),
    ...(previous?.states.flatMap(({ changelog }) => changelog ?? []) ?? []),
    ...(previous?.internalTopics.map(({ topic }) => topic) ?? []),
    ...(previous?.obsolete ?? []),
  ].sort((a, b) => Number(b.endsWith('-changelog')) - Number(a.endsWith('-changelog')))
  // A sink's internal topic stays, so that its offsets, and the names of objects, are not used twice.
  const topics =
    sink === undefined
      ? [...(await log.describeTopics([...new Set(kept)].filter((name) => !feeds.has(name)))).keys()]
      : []
  const isOfSink = (key: string) =>
    partition === undefined
      ? key.startsWith(`sink/${sink}/`) || key.startsWith(sharedPrefix(sink!))
      : key.startsWith(`sink/${sink}/`) && key.endsWith(`/${partition}`)
  const outlivesReset = (key: string) => key === MANIFEST_KEY || key.startsWith(CREATED_PREFIX)
  const keys = checkpoints.keys().filter((key) => (sink === undefined ? !outlivesReset(key) : isOfSink(key)))
  const mark = sink === undefined ? RESET_KEY : `${RESET_KEY} ${sink}`
  const contents = () => JSON.stringify([checkpoints.read(MANIFEST_KEY), checkpoints.tasks()])
  const shown = contents()
  const owners = stages.flatMap((stage) => externalOf({ stage }) ?? []).filter(({ kind }) => kind === 'owning-offsets')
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
      await awaitNoMembers(env, NOT_RUNNING)
      const lock = await claimLock(env)
      await fenceTasks()
      if (contents() !== shown)
        throw new MillraceError('MR_RESET', `"${plan.name}" has run since this reset was worked out. Run it again.`)
      const write = (entries: readonly (readonly [key: string, content: object | null])[]) => {
        const outbox = log.outbox()
        for (const [key, content] of entries) checkpoints.write(outbox, key, content)
        return lock.commit({ outboxes: [outbox] })
      }
      // The mark refuses every start until it goes, with the checkpoints. Until then the reset can be run again.
      await write([[mark, {}]])
      const offsets = moves
        .filter(({ positions }) => positions.length > 0)
        .map(({ stage, positions }) => ({
          group: names.group(plan, stage),
          positions: [...positions, ...staying].map((each) => ({ ...each, metadata: RESET_OFFSETS })),
        }))
      if (offsets.length > 0) await lock.commit({ outboxes: [], offsets })
      for (const owner of owners) await owner.forget!({ app: plan.name, sink: owner.name })
      if (topics.length > 0) await log.deleteTopics(topics)
      const after = (key: string) =>
        options.to === 'latest' && kindOfTask(key) ? sourcesOnly(checkpoints.checkpoint(key)) : null
      const manifest = manifestOf(
        found,
        { created: previous?.created ?? [] },
        { id: env.token(), growth: [], obsolete: [], discarded: [] },
      )
      // With no program, the next start writes it again, and gives the positions of custom sources to their tasks.
      const renewed = sink === undefined ? [[MANIFEST_KEY, { ...manifest, program: '' }] as const] : []
      await write([...keys.map((key) => [key, after(key)] as const), ...renewed, [mark, null]])
    },
  }
}

/** A custom source has no end to go to, so the nearest that it gets to the latest is to stay where it is. */
function sourcesOnly(checkpoint: Checkpoint | undefined): Checkpoint | null {
  if (!checkpoint?.sources?.length) return null
  const sources = checkpoint.sources.map(({ name, position, offset }) => ({ name, position, offset, time: null }))
  return { log: checkpoint.log, inputs: [], sources }
}

/** A target forgets the positions of all partitions. Those not moved go on from the group, which may be a window behind. */
async function storedPositions(offline: Offline, stage: Stage, moved: number): Promise<Position[]> {
  if (externalOf({ stage })?.kind !== 'owning-offsets') return []
  const positions: Position[] = []
  for (const spec of offline.fitted.layout.tasks.filter((task) => task.stage === stage && task.partition !== moved)) {
    const { inputs = [] } = (await lastCheckpoint(offline, spec)) ?? {}
    positions.push(...inputs.map(({ topic, partition, offset }) => ({ topic, partition, offset })))
  }
  return positions
}

/** Finishes the pending windows, and gives a line for each that can no longer be finished. */
async function unfinishedWindows(offline: Offline, stages: readonly Stage[]): Promise<string[]> {
  const unfinished: string[] = []
  for (const spec of offline.fitted.layout.tasks.filter(({ stage }) => stages.includes(stage))) {
    const failure = await finishPending(offline, spec)
    if (!failure) continue
    const { from, to } = offline.checkpoints.checkpoint(spec.id)!.sink!.pending!
    const start = formatOrigin({ ...spec.inputs[0]!, offset: from })
    unfinished.push(
      `the window of "${spec.stage.name}" from ${start} to ${to - 1}, which cannot be finished: ${reasonOf(failure.error)}`,
    )
  }
  return unfinished
}

async function moveOf({ log }: Host, { layout, topics }: Survey, stage: Stage, options: ResetOptions): Promise<Move> {
  const entries = stage.kind === 'sink' ? stage.entries : stage.entries.filter((entry) => !isInternal(entry))
  // In a whole reset, a sink's internal topic is passed over: its stage sends all that is to be written again.
  const to = options.sink === undefined && entries.some(isInternal) ? 'latest' : (options.to ?? 'earliest')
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

async function checkCollisions(
  checkpoints: CheckpointStore,
  moves: readonly Move[],
  options: ResetOptions,
): Promise<void> {
  const read = checkpoints.tasks().flatMap(([id, { inputs }]) => (kindOfTask(id) === 'sink' ? [] : inputs))
  const rewound = moves
    .filter(({ stage }) => stage.kind === 'processing')
    .flatMap(({ positions }) => positions)
    .some((to) =>
      read.some(
        ({ topic, partition, offset }) => topic === to.topic && partition === to.partition && offset > to.offset,
      ),
    )
  for (const { stage, positions } of moves) {
    const sink = externalOf({ stage })
    if (!sink?.collisions) continue
    const fedAgain =
      options.sink === undefined &&
      stage.entries.some(isInternal) &&
      (rewound ||
        (options.to !== 'latest' && sourcesOf((stage as SinkStage).sink).some(({ kind }) => kind === 'source')))
    const existing = await sink.collisions(positions.map((each) => ({ ...each, offset: fedAgain ? 0 : each.offset })))
    if (existing.length === 0) continue
    const reason = `the sink "${sink.name}" has already written what this would read again, such as ${existing.slice(0, 3).join(', ')}. A reset deletes no output: move that away first, point the sink elsewhere, or choose a later position.`
    throw new MillraceError('MR_RESET', reason)
  }
}
