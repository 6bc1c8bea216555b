// Puts together what the processes say of themselves.
import { consumersOf, isInternal, type Layout, type PlanNode, type SinkStage, type Stage } from '@millrace/core'
import type { StageStatus, Status, StepCount } from '../base/status.ts'
import { eventTimeOf } from './event-time.ts'
import { type InputsOf, lagByTopic, lagOf, lagOfAll, lagOfApp, readingsBefore, sum } from './lag.ts'
import type {
  Health,
  Overview,
  Problem,
  SinkOverview,
  StageOverview,
  StepOverview,
  TaskOverview,
  Write,
} from './overview.ts'
import { sinkOf } from './pauses.ts'
import { KEPT, keyOfProblem } from './recent-events.ts'

/** What one process says of itself. */
export interface ProcessReport extends Pick<Status, 'instance' | 'phase' | 'startedAt' | 'memory' | 'standbys'> {
  readonly address: string
  readonly tasks: readonly TaskOverview[]
  readonly stages: readonly (StageStatus & {
    readonly lastCommit: StageOverview['lastCommit']
    readonly steps: Readonly<Record<number, StepCount>>
  })[]
  readonly problems: readonly Problem[]
  readonly writes: readonly Write[]
}

/** The health of something that depends on these tasks. `thing` tells it from all others. */
export type HealthOf = (thing: string, tasks: readonly TaskOverview[]) => Health

const latest = <T extends { readonly at: number }>(items: readonly T[]) => items.toSorted((a, b) => b.at - a.at)

function addUp(counters: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const totals = new Map<string, number>()
  for (const [name, count] of counters.flatMap(Object.entries)) totals.set(name, (totals.get(name) ?? 0) + count)
  return Object.fromEntries(totals)
}

function problemsOf(reports: readonly ProcessReport[]): Problem[] {
  const grouped = new Map<string, Problem>()
  for (const problem of reports.flatMap(({ problems }) => problems).sort((a, b) => a.lastAt - b.lastAt)) {
    const key = keyOfProblem(problem)
    const { count = 0, firstAt = Infinity } = grouped.get(key) ?? {}
    grouped.set(key, { ...problem, count: count + problem.count, firstAt: Math.min(firstAt, problem.firstAt) })
  }
  return [...grouped.values()].sort((a, b) => b.lastAt - a.lastAt).slice(0, KEPT)
}

/** `tasks` are those of the layout, in its order. This process's report comes first. */
export function totalsOf(
  layout: Layout,
  tasks: readonly TaskOverview[],
  reports: readonly ProcessReport[],
  healthOf: HealthOf,
): Pick<Overview, 'lag' | 'stages' | 'sinks' | 'steps' | 'eventTime' | 'problems' | 'writes'> {
  const { plan } = layout
  const byStage = new Map(
    layout.stages.map((stage) => [stage, tasks.filter((_, at) => layout.tasks[at]!.stage === stage)]),
  )
  const tasksOf = (stage: Stage | undefined) => (stage && byStage.get(stage)) ?? []
  const inputsOf: InputsOf = ({ stage, topic }) =>
    tasksOf(stage).flatMap(({ inputs }) => inputs.filter((input) => input.topic === topic))
  const partsOf = ({ kind, name }: Stage) =>
    reports.flatMap(({ stages }) =>
      stages.filter((each) => each.name === name && (each.sink !== null) === (kind === 'sink')),
    )
  const processing = (node: PlanNode) =>
    layout.stages.find(({ kind, nodes }) => kind === 'processing' && nodes.includes(node))
  const sinkStage = (node: PlanNode) =>
    layout.stages.find((stage): stage is SinkStage => stage.kind === 'sink' && stage.sink === node)

  const stages = layout.stages.map((stage): StageOverview => {
    const parts = partsOf(stage)
    const { name, sink, paused } = parts[0]!
    return {
      name,
      sink,
      paused,
      tasks: tasksOf(stage).length,
      read: sum(parts.map(({ read }) => read)),
      written: sum(parts.map(({ written }) => written)),
      counters: addUp(parts.map(({ counters }) => counters)),
      health: healthOf(`${stage.kind} stage ${name}`, tasksOf(stage)),
      lag: sum(tasksOf(stage).flatMap(({ inputs }) => inputs.map(lagOf))),
      lastCommit: latest(parts.flatMap(({ lastCommit }) => lastCommit ?? []))[0] ?? null,
    }
  })

  /** Of the stages that run a node, the one that has come furthest speaks for it. */
  function countOf({ id }: PlanNode): Pick<StepOverview, 'received' | 'emitted' | 'lastAt'> {
    const counts = layout.stages.map((stage) => partsOf(stage).flatMap(({ steps }) => steps[id] ?? []))
    const most = (field: 'received' | 'emitted') =>
      Math.max(0, ...counts.map((parts) => sum(parts.map((part) => part[field]))))
    return { received: most('received'), emitted: most('emitted'), lastAt: latest(counts.flat())[0]?.at || null }
  }
  const lagInto = (entry: unknown) => {
    const readings = layout.stages.flatMap((stage) =>
      stage.entries
        .filter((each) => each === entry)
        .flatMap(layout.topicsOf)
        .map(({ name }) => ({ stage, topic: name })),
    )
    return readings.length > 0 ? lagOfAll(readings, inputsOf) : null
  }
  const counters = Object.entries(addUp(stages.map((stage) => stage.counters)))
  const countersOf = (prefix: string) =>
    Object.fromEntries(
      counters.flatMap(([name, count]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), count]] : [])),
    )
  const steps: StepOverview[] = [
    ...plan.nodes.map((node) => ({
      id: `n${node.id}`,
      ...countOf(node),
      lag: lagInto(node),
      counters: node.kind === 'state' ? countersOf(`${node.name}.`) : {},
    })),
    ...layout.internalTopics.map((internal, index) => {
      const { emitted, lastAt } = countOf(internal.from.node)
      return { id: `t${index}`, received: emitted, emitted, lastAt, lag: lagInto(internal), counters: {} }
    }),
  ]

  const sinks = plan.nodes.flatMap((node): SinkOverview[] => {
    const stage = sinkStage(node)
    if (node.kind !== 'sink' || (stage && sinkOf(stage) !== stage.name)) return []
    const readings = readingsBefore(layout, node)
    const committers = consumersOf(plan, node).map((committer) => sinkStage(committer.node))
    const sources = stage?.entries.filter(isInternal).map(({ from }) => processing(from.node)) ?? []
    const needed = new Set([
      stage ?? processing(node),
      ...committers,
      ...sources,
      ...readings.map((each) => each.stage),
    ])
    const lags = lagByTopic(readings, inputsOf)
    const total = stage && stages[layout.stages.indexOf(stage)]!
    return [
      {
        name: node.sink.name,
        step: `n${node.id}`,
        stage: stage?.name ?? null,
        // Whatever happens upstream, a paused sink writes nothing.
        health: healthOf(`sink ${node.id}`, total?.paused ? tasksOf(stage) : [...needed].flatMap(tasksOf)),
        lag: sum(Object.values(lags)),
        lagByTopic: lags,
        waiting: sum(tasksOf(stage).map(({ window }) => window?.records ?? 0)),
        written: total?.written ?? countOf(node).emitted,
      },
    ]
  })

  return {
    lag: lagOfApp(layout, inputsOf),
    stages,
    sinks,
    steps,
    eventTime: eventTimeOf(layout, (node) => tasksOf(processing(node))),
    problems: problemsOf(reports),
    writes: latest(reports.flatMap(({ writes }) => writes)).slice(0, KEPT),
  }
}
