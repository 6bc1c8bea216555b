// Forgets the state and positions of a stopped app, or moves one of its sinks or inputs.
import {
  badOption,
  descendants,
  formatOrigin,
  isInternal,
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
  type TaskSpec,
  type TopicPartition,
} from '@millrace/core'
import { envOf } from '../base/env.ts'
import type { Host } from '../base/host.ts'
import type { Skip } from '../base/skips.ts'
import { controller } from '../base/waiting.ts'
import { claimLock, fenceAll } from '../checkpoint/fencing.ts'
import { type Checkpoint, kindOfTask } from '../checkpoint/format.ts'
import { CREATED_PREFIX, MANIFEST_KEY, RESET_KEY, sharedPrefix } from '../checkpoint/manifest.ts'
import { CheckpointStore } from '../checkpoint/store.ts'
import { describeAppTopics, ownTopicsOf } from '../deploy/app-topics.ts'
import { awaitNoMembers } from '../deploy/checks.ts'
import { lastManifest } from '../deploy/deploy.ts'
import { externalOf, finishPending, lastCheckpoint, type Offline } from '../deploy/offline-sinks.ts'
import { checkSinkName } from '../deploy/plan-topics.ts'
import { manifestOf } from '../deploy/proposal.ts'
import { bookkeeping, deadLetterSpec } from '../deploy/provision.ts'
import { keyOfSkip } from '../deploy/skip.ts'
import { RESET_OFFSETS } from '../input/starting-points.ts'

export interface ResetOptions {
  /** Where the inputs are read from afterwards. By default the start. */
  readonly to?: 'earliest' | 'latest' | { readonly time: number } | { readonly offset: number } | undefined
  /** Moves only this sink, and leaves state and the other stages alone. */
  readonly sink?: string | undefined
  /** Moves only the readers of this topic, and leaves state alone. */
  readonly topic?: string | undefined
  /** With `sink` or `topic`: moves only this partition. */
  readonly partition?: number | undefined
  /** Goes straight to an offset ahead. By default the records before it are still read, and those that fail are dead-lettered. */
  readonly dropUnread?: boolean | undefined
  /** Leaves a reader where it is if it has not come that far. */
  readonly onlyBack?: boolean | undefined
}

/** What a reset will do, once `apply` is called. */
export interface Reset {
  /** One line for each thing that will be forgotten. */
  readonly forgets: readonly string[]
  /** Where each input will be read from. */
  readonly positions: readonly Position[]
  /** The records that are read though they lie before the offset asked for. Those that fail become dead letters. */
  readonly skips: readonly Skip[]
  apply(): Promise<void>
}

interface Move {
  readonly stage: Stage
  readonly positions: readonly Position[]
  readonly skips: readonly Skip[]
  /** One line for each partition whose unread records are passed over. */
  readonly dropped: readonly string[]
}

const NOT_RUNNING = 'this command moves their positions'

/** Finishes pending uploads and works out a reset. It refuses while the app runs, and to rewind into objects that exist. The caller closes the host. */
export async function planReset(plan: Plan, host: Host, options: ResetOptions = {}): Promise<Reset> {
  const { log } = host
  const { sink, topic, partition } = options
  const isWhole = sink === undefined && topic === undefined
  const env = envOf(plan, host, controller().signal)
  const checkpoints = new CheckpointStore(env)
  const afresh = await describeAppTopics(plan, log, undefined)
  if (sink !== undefined) checkMovable(afresh.layout, sink)
  if (isWhole && partition !== undefined) throw badOption('reset: partition', 'given with a sink or a topic', partition)
  await awaitNoMembers(env, NOT_RUNNING)
  await log.createTopics(bookkeeping(plan))
  const fenceTasks = () => fenceAll(env, checkpoints)
  await claimLock(env)
  await fenceTasks()

  const states = plan.nodes.flatMap((node) => (node.kind === 'state' ? [node.name] : []))
  const { previous } = await lastManifest(env, checkpoints, states)
  const found = isWhole ? afresh : await describeAppTopics(plan, log, previous)
  const { layout } = found
  const offline = { env, checkpoints, fitted: found }
  const specs = layout.tasks.filter(
    ({ stage, inputs }) =>
      isWhole ||
      ((sink === undefined || (stage.kind === 'sink' && stage.name === sink)) && inputs.some(isChosen(options))),
  )
  if (specs.length === 0 && (topic ?? partition) !== undefined) {
    const place = `${topic ?? 'partition '}${partition === undefined ? '' : `[${partition}]`}`
    throw new MillraceError(
      'MR_RESET',
      `${sink === undefined ? 'the app' : `the sink "${sink}"`} does not read ${place}.`,
    )
  }
  const stages = layout.stages.filter(
    (stage) => isWhole || specs.some((spec) => spec.stage === stage) || (stage.kind === 'sink' && stage.name === sink),
  )
  const unfinished = await unfinishedWindows(offline, specs)
  const moves = await Promise.all(stages.map((stage) => moveOf(offline, stage, options)))
  await checkCollisions(offline, moves, isWhole ? options : undefined)
  const staying = new Map<Stage, Position[]>()
  for (const stage of stages) staying.set(stage, await storedPositions(offline, stage, specs))
  const skips = moves.flatMap((move) => move.skips)

  const feeds = new Set(layout.internalTopics.flatMap(({ topic, to }) => (to.kind === 'sink' ? [topic] : [])))
  const kept = [
    ...ownTopicsOf(layout),
    ...(previous?.states.flatMap(({ changelog }) => changelog ?? []) ?? []),
    ...(previous?.internalTopics.map(({ topic }) => topic) ?? []),
    ...(previous?.obsolete ?? []),
  ].sort((a, b) => Number(b.endsWith('-changelog')) - Number(a.endsWith('-changelog')))
  // A sink's internal topic stays, so that its offsets, and the names of objects, are not used twice.
  const topics = isWhole
    ? [...(await log.describeTopics([...new Set(kept)].filter((name) => !feeds.has(name)))).keys()]
    : []
  const isOfSink = (key: string) => key.startsWith(`sink/${sink}/`) || key.startsWith(sharedPrefix(sink!))
  const isMoved = (key: string) =>
    (topic ?? partition) === undefined ? isOfSink(key) : specs.some(({ id }) => id === key)
  const scope = [sink, topic && `--topic ${topic}`].filter(Boolean)
  const mark = [RESET_KEY, ...scope].join(' ')
  const outlivesReset = (key: string) => key === MANIFEST_KEY || key.startsWith(CREATED_PREFIX)
  const keys = checkpoints.keys().filter((key) => (isWhole ? !outlivesReset(key) : isMoved(key)))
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
      ...stages.map(
        ({ kind, name }) =>
          `the positions of the ${kind === 'sink' ? 'sink' : 'stage'} "${name}"${topic === undefined ? '' : ` in "${topic}"`}`,
      ),
      ...owners.map(({ name }) => `the checkpoints that the sink "${name}" keeps in its target`),
      ...topics.map((name) => `${name.endsWith('-changelog') ? 'the state in' : 'the internal topic'} "${name}"`),
      ...unfinished,
      ...moves.flatMap(({ dropped }) => dropped),
    ],
    skips,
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
          positions: [...positions, ...staying.get(stage)!].map((each) => ({ ...each, metadata: RESET_OFFSETS })),
        }))
      if (offsets.length > 0) await lock.commit({ outboxes: [], offsets })
      for (const owner of owners) await owner.forget!({ app: plan.name, sink: owner.name })
      if (topics.length > 0) await log.deleteTopics(topics)
      if (skips.length > 0) await log.createTopics([deadLetterSpec(names.skipped(plan.name))])
      function after(key: string): Checkpoint | null {
        if (!kindOfTask(key) || kindOfTask(key) === 'sink') return null
        const checkpoint = checkpoints.checkpoint(key)!
        if (isWhole) return options.to === 'latest' ? sourcesOnly(checkpoint) : null
        // A task that has no position for an input takes the group's.
        return { ...checkpoint, inputs: checkpoint.inputs.filter((input) => !isChosen(options)(input)) }
      }
      const manifest = manifestOf(
        found,
        { created: previous?.created ?? [] },
        { id: env.token(), growth: [], obsolete: [], discarded: [] },
      )
      // With no program, the next start writes it again, and gives the positions of custom sources to their tasks.
      const renewed = isWhole ? [[MANIFEST_KEY, { ...manifest, program: '' }] as const] : []
      await write([
        ...keys.map((key) => [key, after(key)] as const),
        ...skips.map((skip) => [keyOfSkip(skip), skip] as const),
        ...renewed,
        [mark, null],
      ])
    },
  }
}

const isChosen =
  ({ topic, partition }: ResetOptions) =>
  (input: TopicPartition) =>
    input.topic === (topic ?? input.topic) && input.partition === (partition ?? input.partition)

function checkMovable({ plan, stages }: Layout, sink: string): void {
  const movable = stages.flatMap(({ kind, name }) => (kind === 'sink' ? [name] : []))
  if (!movable.includes(sink) && plan.nodes.some((node) => node.kind === 'sink' && node.sink.name === sink)) {
    const reason = `the sink "${sink}" commits with its stage, and has no position of its own. To give it its records again, run millrace backfill.`
    throw new MillraceError('MR_RESET', reason)
  }
  checkSinkName(movable, sink)
}

/** A custom source has no end to go to, so the nearest that it gets to the latest is to stay where it is. */
function sourcesOnly(checkpoint: Checkpoint | undefined): Checkpoint | null {
  if (!checkpoint?.sources?.length) return null
  const sources = checkpoint.sources.map(({ name, position, offset }) => ({ name, position, offset, time: null }))
  return { log: checkpoint.log, inputs: [], sources }
}

/** A target forgets the positions of all partitions. Those not moved go on from the group, which may be a window behind. */
async function storedPositions(offline: Offline, stage: Stage, moved: readonly TaskSpec[]): Promise<Position[]> {
  if (externalOf({ stage })?.kind !== 'owning-offsets') return []
  const positions: Position[] = []
  for (const spec of offline.fitted.layout.tasks.filter((task) => task.stage === stage && !moved.includes(task))) {
    const { inputs = [] } = (await lastCheckpoint(offline, spec)) ?? {}
    positions.push(...inputs.map(({ topic, partition, offset }) => ({ topic, partition, offset })))
  }
  return positions
}

/** Finishes the pending windows, and gives a line for each that can no longer be finished. */
async function unfinishedWindows(offline: Offline, specs: readonly TaskSpec[]): Promise<string[]> {
  const unfinished: string[] = []
  for (const spec of specs) {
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

/** How far a stage has committed in each partition, where that still says something about the log. */
async function committedBy(offline: Offline, stage: Stage): Promise<Position[]> {
  const { env, fitted, checkpoints } = offline
  const positions: Position[] = []
  for (const spec of fitted.layout.tasks.filter((task) => task.stage === stage)) {
    // A target that cannot be asked may be the very reason for the reset.
    const checkpoint = await lastCheckpoint(offline, spec).catch(() => checkpoints.checkpoint(spec.id))
    if (checkpoint?.log === env.log.id)
      positions.push(...checkpoint.inputs.filter(({ topic, id }) => fitted.topics.get(topic)?.id === id))
  }
  return positions
}

async function moveOf(offline: Offline, stage: Stage, options: ResetOptions): Promise<Move> {
  const { log, plan } = offline.env
  const { layout, topics } = offline.fitted
  const refuse = (reason: string) => new MillraceError('MR_RESET', reason)
  const entries = stage.kind === 'sink' ? stage.entries : stage.entries.filter((entry) => !isInternal(entry))
  const isFed = entries.some(isInternal)
  // In a whole reset, a sink's internal topic is passed over: its stage sends all that is to be written again.
  const isPassed = isFed && options.sink === undefined
  const to = isPassed ? 'latest' : (options.to ?? 'earliest')
  const isOffset = typeof to === 'object' && 'offset' in to
  const partitions = [...new Set(entries.flatMap(layout.topicsOf).map(({ name }) => name))]
    .flatMap((name) => partitionsIn({ name, partitions: topics.get(name)?.partitions ?? 0 }))
    .filter(isChosen(options))
  const read = [...new Set(partitions.map(({ topic }) => topic))]
  if (isOffset && read.length > 1)
    throw refuse(
      `an offset belongs to one topic, and "${stage.name}" reads ${read.join(', ')}. Choose one with --topic.`,
    )
  const bounds = partitions.length > 0 ? await log.bounds(partitions) : []
  if (isFed && to === 'earliest' && bounds.some(({ start }) => start > 0)) {
    throw refuse(
      `the internal topic before "${stage.name}" no longer holds all that the sink was given. To give it its history again, run millrace backfill. To write again what that topic still holds, use --to 0.`,
    )
  }
  const committed = isPassed ? [] : await committedBy(offline, stage)
  const keepsState = options.topic !== undefined && stage.kind === 'processing'
  const [positions, skips, dropped] = [[] as Position[], [] as Skip[], [] as string[]]
  for (const [index, place] of partitions.entries()) {
    const { start, stable } = bounds[index]!
    const inside = (offset: number) => Math.min(Math.max(offset, start), stable)
    const asked = inside(
      typeof to === 'string'
        ? { earliest: start, latest: stable }[to]
        : 'time' in to
          ? await log.offsetAt(place, to.time)
          : to.offset,
    )
    const last = committed.find(({ topic, partition }) => topic === place.topic && partition === place.partition)
    const reached = inside(last?.offset ?? asked)
    const stays = reached < asked && (options.onlyBack || (isOffset && !options.dropUnread))
    if (keepsState && asked < reached && reachesState(layout, entries, place.topic)) {
      throw refuse(
        `state has already taken in the records from ${formatOrigin({ ...place, offset: asked })} on, and would count them twice. Run millrace rebuild for that state, or millrace backfill for a sink.`,
      )
    }
    positions.push({ ...place, offset: stays ? reached : asked })
    if (stays && isOffset && isFed)
      throw refuse(
        `"${stage.name}" has not read up to there. Run millrace skip for a record that stops it, or add --drop-unread.`,
      )
    if (stays && isOffset) {
      const sink = stage.kind === 'sink' && options.sink !== undefined ? stage.name : undefined
      const deadLetters = names.skipped(plan.name)
      skips.push({ ...place, topicId: topics.get(place.topic)!.id, from: reached, to: asked, deadLetters, sink })
    } else if (reached < asked && !stays)
      dropped.push(
        `the records from ${formatOrigin({ ...place, offset: reached })} to ${asked - 1}, which "${stage.name}" has not read`,
      )
  }
  return { stage, positions, skips, dropped }
}

const reachesState = (layout: Layout, entries: Stage['entries'], topic: string) =>
  entries
    .flatMap((entry) =>
      !isInternal(entry) && layout.topicsOf(entry).some(({ name }) => name === topic) ? [entry] : [],
    )
    .some((entry) => descendants(layout.plan, entry).some((node) => node.kind === 'state' && !node.storesNothing))

/** Gives each position the last offset up to it that is known to lie between two of the sink's windows. */
async function withWindowStarts(offline: Offline, stage: Stage, positions: readonly Position[]) {
  const { env, fitted, checkpoints } = offline
  const pending = fitted.layout.tasks.flatMap(({ id, stage: own, inputs }) => {
    const offset = own === stage ? checkpoints.checkpoint(id)?.sink?.pending?.from : undefined
    return offset === undefined ? [] : [{ ...inputs[0]!, offset }]
  })
  const grouped = await env.log.groupOffsets(names.group(env.plan, stage))
  const known = [...(await committedBy(offline, stage)), ...pending, ...grouped]
  const bounds = positions.length > 0 ? await env.log.bounds(positions) : []
  return positions.map((to, index) => {
    const earlier = known
      .filter(({ topic, partition, offset }) => topic === to.topic && partition === to.partition && offset <= to.offset)
      .map(({ offset }) => offset)
    return { ...to, windowStart: to.offset >= bounds[index]!.stable ? to.offset : Math.max(0, ...earlier) }
  })
}

async function checkCollisions(
  offline: Offline,
  moves: readonly Move[],
  whole: ResetOptions | undefined,
): Promise<void> {
  const read = offline.checkpoints.tasks().flatMap(([id, { inputs }]) => (kindOfTask(id) === 'sink' ? [] : inputs))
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
      whole !== undefined &&
      stage.entries.some(isInternal) &&
      (rewound || (whole.to !== 'latest' && sourcesOf((stage as SinkStage).sink).some(({ kind }) => kind === 'source')))
    const from = positions.map((each) => ({ ...each, offset: fedAgain ? 0 : each.offset }))
    const existing = await sink.collisions(await withWindowStarts(offline, stage, from))
    if (existing.length === 0) continue
    const reason = `the sink "${sink.name}" has already written what this would read again, such as ${existing.slice(0, 3).join(', ')}. A reset deletes no output: move that away first, point the sink elsewhere, or choose a later position. To write again only what has been deleted, run millrace backfill.`
    throw new MillraceError('MR_RESET', reason)
  }
}
