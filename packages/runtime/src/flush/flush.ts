// A flush works through the stages in the order in which records pass them, each to the ends that its input has once
// those before it are done.
import { ancestry, consumersOf, isInternal, type Layout, MillraceError, type Stage } from '@millrace/core'
import { type Env, keepTrying } from '../base/env.ts'
import { abortable } from '../base/waiting.ts'
import { checkSinkName, deadLetterTopics, topicSinks } from '../deploy/plan-topics.ts'
import type { Supervisor } from '../group/supervisor.ts'
import type { Command } from '../task/body.ts'
import type { FlushCoordinator } from './coordinator.ts'
import { awaitVisible, depthOf, endsOf } from './ends.ts'

export interface FlushRequest {
  /** Only this sink, and what it depends on. */
  readonly sink?: string | undefined
  /** Custom sources must give all that they held at this tick. */
  readonly asked: number
  readonly roll: boolean
  readonly closeWindows: boolean
  /** Move the stream times on to this. For the test driver. */
  readonly eventTime?: number | undefined
}

/** The parts of an app that has started. */
export interface RunningApp {
  readonly env: Env
  readonly supervisor: Supervisor
  readonly coordinator: FlushCoordinator
}

/** The stages that a sink depends on, with its committer, or all. */
function stagesFor(layout: Layout, sink: string | undefined, loops: boolean): readonly Stage[] {
  if (sink === undefined) return layout.stages
  const sinks = layout.plan.nodes.filter((node) => node.kind === 'sink')
  checkSinkName([...new Set(sinks.map((node) => node.sink.name))], sink)
  const named = sinks.filter((node) => node.sink.name === sink)
  const needed = new Set([
    ...named.flatMap((node) => ancestry(node)),
    ...named.flatMap((node) => consumersOf(layout.plan, node).map((each) => each.node)),
  ])
  return layout.stages.filter((stage) =>
    stage.kind === 'sink' ? needed.has(stage.sink) : loops || stage.nodes.some((node) => needed.has(node)),
  )
}

/** The depths after which a stage has to be done: each from which it sends, and its last. */
function depthsOf(layout: Layout, stage: Stage): number[] {
  const last = Math.max(...stage.entries.map((entry) => depthOf(layout, entry)), ...stage.nodes.map(layout.depthOf))
  return [last, ...stage.sends.map(({ from }) => layout.depthOf(from.node))]
}

/** False if a new deployment came in between. */
async function pass(
  { env, supervisor, coordinator }: RunningApp,
  layout: Layout,
  stages: readonly Stage[],
  request: FlushRequest,
) {
  const { asked, roll, closeWindows, eventTime } = request
  await abortable(supervisor.globals.catchUp(), env.signal)
  async function one(stage: Stage, depth: number): Promise<boolean> {
    const entries = stage.entries.filter((entry) => depthOf(layout, entry) <= depth)
    const commands: Command[] = [{ kind: 'catchUp', ends: await endsOf(env, layout, entries), asked, settle: true }]
    if (eventTime !== undefined && !entries.every(isInternal)) commands.push({ kind: 'advanceTime', to: eventTime })
    if (closeWindows && stage.kind === 'processing') commands.push({ kind: 'closeWindows', depth })
    else if (roll) commands.push({ kind: 'roll', depth })
    return coordinator.request(stage, commands)
  }
  for (const kind of ['processing', 'sink']) {
    const steps = stages
      .filter((stage) => stage.kind === kind)
      .map((stage) => ({ stage, depths: depthsOf(layout, stage) }))
    const levelOf = (stage: Stage, depth: number) =>
      stage.kind === 'processing' ? depth : Number(stage.sink.inputs[0]!.node.kind === 'sink')
    const jobs = steps.flatMap(({ stage, depths }) =>
      [...new Set(depths)].map((depth) => ({ stage, depth, level: levelOf(stage, depth) })),
    )
    for (const level of [...new Set(jobs.map((job) => job.level))].sort((a, b) => a - b)) {
      const done = await Promise.all(
        jobs.filter((job) => job.level === level).map(({ stage, depth }) => one(stage, depth)),
      )
      if (done.includes(false)) return false
    }
  }
  return true
}

async function attempt(app: RunningApp, request: FlushRequest): Promise<boolean> {
  const { env, supervisor } = app
  await keepTrying(env, supervisor.refresh)
  if (supervisor.isSuperseded)
    throw new MillraceError(
      'MR_PLAN_CHANGED',
      `another version of "${env.plan.name}" has taken over. Ask one of its processes.`,
    )
  if (request.closeWindows && supervisor.assignment.others.some(({ tasks }) => tasks.length > 0)) {
    const reason =
      'closing windows needs every task in one process, since others would go on reading. Stop the other processes first.'
    throw new MillraceError('MR_NOT_ALONE', reason)
  }
  const { layout } = supervisor.deployment
  const read = new Set(
    [...layout.stages.flatMap(({ entries }) => entries), ...layout.globals]
      .flatMap(layout.topicsOf)
      .map(({ name }) => name),
  )
  // Each topic that the app both writes and reads may need another pass.
  const loops = [...topicSinks(env.plan).map(({ sink }) => sink.topic), ...deadLetterTopics(env.plan)].filter((name) =>
    read.has(name),
  ).length
  const stages = stagesFor(layout, request.sink, loops > 0)
  const feeding = stages.filter((stage) => stage.kind === 'processing' || stage.sink.sink.kind === 'topic')
  const open = { ...request, closeWindows: false, eventTime: undefined }
  const movesTime = request.closeWindows || request.eventTime !== undefined
  const earlier: FlushRequest[] = [...Array(loops).fill(open), ...Array(movesTime ? loops : 0).fill(request)]
  for (const each of earlier) if (!(await pass(app, layout, feeding, each))) return false
  if (!(await pass(app, layout, stages, request))) return false

  const outputs = topicSinks(env.plan).filter(({ node }) =>
    stages.some((stage) => (stage.kind === 'sink' ? stage.sink === node : stage.nodes.includes(node))),
  )
  const written = new Set([...outputs.map(({ sink }) => sink.topic), ...deadLetterTopics(env.plan)])
  const names = [...supervisor.outputTopics.chosen]
  const chosen = names.length === 0 ? [] : (await keepTrying(env, () => env.log.describeTopics(names))).values()
  await awaitVisible(env, [...[...written].flatMap((name) => supervisor.deployment.topics.get(name) ?? []), ...chosen])
  return true
}

export async function flush(app: RunningApp, request: FlushRequest): Promise<void> {
  while (!(await attempt(app, request)));
}
