import {
  ancestry,
  type Entry,
  isLink,
  type Layout,
  MillraceError,
  type Position,
  partitionsIn,
  type Stage,
  sleep,
  suggest,
  type TopicInfo,
} from '@millrace/core'
import type { App } from '../context.ts'
import { deadLetterTopics, topicSinks } from '../deploy/survey.ts'
import type { Supervisor } from '../group/supervisor.ts'
import type { Drain } from '../task/task.ts'
import { abortable, persist } from '../waiting.ts'
import type { Switchboard } from './switchboard.ts'

/** How long another producer's open transaction is waited for. What it holds is not in the input yet. */
const OPEN_TRANSACTION_WAIT = 3000
const POLL = 20

export interface FlushRequest extends Omit<Drain, 'ends'> {
  readonly sink?: string | undefined
}

export interface Plant {
  readonly app: App
  readonly supervisor: Supervisor
  readonly switchboard: Switchboard
}

const entriesOf = (stage: Stage): readonly Entry[] => (stage.kind === 'sink' ? [stage.entry] : stage.entries)

export function checkSinkName(known: readonly string[], sink: string): void {
  if (known.includes(sink)) return
  const help = suggest(sink, known) || ` There is ${known.map((name) => `"${name}"`).join(', ') || 'none'}.`
  throw new MillraceError('MR_NO_SUCH_SINK', `there is no such sink as "${sink}".${help}`)
}

const answerOf = <T>({ patience, signal }: App, ask: () => Promise<T>): Promise<T> =>
  persist(() => abortable(ask(), signal), { clock: patience, signal })

/** A commit returns before its markers are written, so the end of what we wrote may lie past the stable offset. */
export async function endsOf(app: App, layout: Layout, stage: Stage): Promise<Position[]> {
  const partitions = entriesOf(stage).flatMap((entry) =>
    layout
      .topicsOf(entry)
      .flatMap(partitionsIn)
      .map((place) => ({ ...place, own: isLink(entry) })),
  )
  if (partitions.length === 0) return []
  const look = () => answerOf(app, () => app.host.log.bounds(partitions))
  const noted = await look()
  let bounds = noted
  const open = () => partitions.some(({ own }, index) => !own && bounds[index]!.stable < noted[index]!.end)
  for (let waited = 0; open() && waited < OPEN_TRANSACTION_WAIT; waited += POLL) {
    await sleep(app.patience, POLL, app.signal)
    bounds = await look()
  }
  return partitions.map(({ topic, partition, own }, index) => {
    const { end } = noted[index]!
    return { topic, partition, offset: own ? end : Math.min(end, bounds[index]!.stable) }
  })
}

/** A committed record can be read only once its marker is written, and every earlier transaction there has ended. */
async function awaitVisible(app: App, topics: readonly TopicInfo[]): Promise<void> {
  const places = topics.flatMap(partitionsIn)
  if (places.length === 0) return
  const look = () => answerOf(app, () => app.host.log.bounds(places))
  const noted = await look()
  for (let bounds = noted, waited = 0; ; bounds = await look()) {
    const hidden = places.find((_, index) => bounds[index]!.stable < noted[index]!.end)
    if (!hidden) return
    if (waited > OPEN_TRANSACTION_WAIT) {
      const message = `A flush waits for an open transaction in ${hidden.topic}[${hidden.partition}], which hides later output from readers until it ends or times out.`
      app.report.warn('MR_OPEN_TRANSACTION', message)
    }
    const pause = Math.max(POLL, Math.min(waited / 4, 1000))
    await sleep(app.patience, pause, app.signal)
    waited += pause
  }
}

/** The stages that a sink depends on, or all. */
function stagesFor(layout: Layout, sink: string | undefined, loops: boolean): readonly Stage[] {
  if (sink === undefined) return layout.stages
  const sinks = layout.plan.nodes.filter((node) => node.kind === 'sink')
  checkSinkName([...new Set(sinks.map((node) => node.sink.name))], sink)
  const needed = new Set(sinks.filter((node) => node.sink.name === sink).flatMap((node) => ancestry(node)))
  return layout.stages.filter((stage) =>
    stage.kind === 'sink' ? stage.name === sink : loops || stage.nodes.some((node) => needed.has(node)),
  )
}

/** Drains stage after stage, each to the ends that its input has once those before it are done. */
export async function flush(
  { app, supervisor, switchboard }: Plant,
  { sink, ...request }: FlushRequest,
): Promise<void> {
  await answerOf(app, supervisor.refresh)
  if (request.closeWindows && supervisor.share.others.some(({ tasks }) => tasks.length > 0)) {
    const reason =
      'closing windows needs every task in one process, since others would go on reading. Stop the other processes first.'
    throw new MillraceError('MR_NOT_ALONE', reason)
  }
  const { layout } = supervisor.deployment
  const read = new Set(
    [...layout.stages.flatMap(entriesOf), ...layout.globals].flatMap(layout.topicsOf).map(({ name }) => name),
  )
  // Each topic that the app both writes and reads may need another round.
  const loops = [...topicSinks(app.plan).map(({ sink }) => sink.topic), ...deadLetterTopics(app.plan)].filter((name) =>
    read.has(name),
  ).length
  const stages = stagesFor(layout, sink, loops > 0)

  async function round(wanted: readonly Stage[], drain: Omit<Drain, 'ends'>): Promise<void> {
    await abortable(supervisor.globals.catchUp(), app.signal)
    const one = async (stage: Stage) => switchboard.drain(stage, { ...drain, ends: await endsOf(app, layout, stage) })
    for (const stage of wanted) if (stage.kind === 'processing') await one(stage)
    await Promise.all(wanted.filter(({ kind }) => kind === 'sink').map(one))
  }
  const feeding = stages.filter((stage) => stage.kind === 'processing' || stage.sink.sink.kind === 'topic')
  const open = { ...request, closeWindows: false, eventTime: undefined }
  for (let done = 0; done < loops; done++) await round(feeding, open)
  if (request.closeWindows || request.eventTime !== undefined)
    for (let done = 0; done < loops; done++) await round(feeding, request)
  await round(stages, request)
  const outputs = topicSinks(app.plan).filter(({ node }) =>
    stages.some((stage) => (stage.kind === 'sink' ? stage.sink === node : stage.nodes.includes(node))),
  )
  const written = new Set([...outputs.map((node) => node.sink.topic), ...deadLetterTopics(app.plan)])
  await awaitVisible(
    app,
    [...written].flatMap((name) => supervisor.deployment.topics.get(name) ?? []),
  )
}
