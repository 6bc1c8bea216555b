// Where the past records of an operator's or sink's input can be had, and which part of a stage they go through.
import {
  type Consumer,
  consumersOf,
  descendants,
  isLookup,
  type Layout,
  labelOf,
  type NodeOf,
  type PlanNode,
} from '@millrace/core'
import type { Target } from '../checkpoint/format.ts'
import type { Route } from './chain.ts'

/** What lies upstream of an input, as far as records pass without leaving a trace in state. */
export interface Upstream {
  /** The operators on the way. */
  readonly between: readonly PlanNode[]
  /** Where the way begins: at sources, at state, or at an operator behind an internal topic. */
  readonly origins: readonly PlanNode[]
}

export const targetOf = ({ node, input }: Consumer): Target => [
  node.kind === 'sink' ? 'sink' : 'state',
  labelOf(node),
  input,
]

export const consumersNamed = ({ plan }: Layout, targets: readonly Target[]): Consumer[] =>
  targets.flatMap(([kind, name, input]) =>
    plan.nodes
      .filter((node) => node.kind === kind && labelOf(node) === name && node.inputs[input])
      .map((node) => ({ node, input })),
  )

export function upstreamOf(layout: Layout, { node, input }: Consumer): Upstream {
  const found = new Set([node.inputs[input]!.node])
  const between: PlanNode[] = []
  const origins: PlanNode[] = []
  for (const each of found) {
    const inputs = each.inputs.flatMap((edge, index) => (isLookup(each, index) ? [] : [{ edge, index }]))
    const remembers = each.kind === 'sink' || (each.kind === 'state' && !each.storesNothing)
    if (inputs.length === 0 || remembers || inputs.some(({ index }) => layout.topicInto(each, index)))
      origins.push(each)
    else {
      between.push(each)
      for (const { edge } of inputs) found.add(edge.node)
    }
  }
  return { between, origins }
}

export const isTopics = (node: PlanNode): node is NodeOf<'topics'> => node.kind === 'topics'
export const isTable = (node: PlanNode): node is NodeOf<'state'> => node.kind === 'state' && node.row !== undefined

/** The parts of a stage that take part in a backfill. */
export interface BackfillRoute extends Route {
  /** The sources or the table that it starts from. */
  readonly origins: readonly PlanNode[]
  /** The nodes upstream of the targets that feed something else too, and so have seen these records. */
  readonly repeating: ReadonlySet<PlanNode>
  /** Those that feed only the targets. */
  readonly exclusive: ReadonlySet<PlanNode>
  /** Whether it changes a table that live records are looked up in. */
  readonly changesLookups: boolean
  isTarget(node: PlanNode, input: number): boolean
}

/** With `quiet`, nothing after the targets takes part. `from` leaves out the other origins. */
export function routeTo(layout: Layout, targets: readonly Consumer[], quiet: boolean, from?: PlanNode): BackfillRoute {
  const { plan } = layout
  const ways = targets.map((target) => upstreamOf(layout, target))
  const origins = from ? [from] : [...new Set(ways.flatMap((way) => way.origins))]
  const between = new Set(ways.flatMap((way) => way.between))
  const isTarget = (node: PlanNode, input: number) =>
    targets.some((target) => target.node === node && target.input === input)
  const inStage = targets.filter(({ node, input }) => !layout.topicInto(node, input)).map(({ node }) => node)
  const flows = (node: PlanNode, input: number) => !quiet && !isLookup(node, input) && !layout.topicInto(node, input)
  const downstream = new Set(inStage.flatMap((node) => descendants(plan, node, flows)))

  const exclusive = new Set<PlanNode>()
  for (const node of [...origins, ...between].sort((a, b) => b.id - a.id)) {
    const feedsOnlyTargets = consumersOf(plan, node).every(
      (each) => isTarget(each.node, each.input) || exclusive.has(each.node),
    )
    if (feedsOnlyTargets && !quiet && node !== from) exclusive.add(node)
  }
  const repeating = new Set(
    [...origins, ...between, ...(quiet ? downstream : [])].filter((node) => !exclusive.has(node)),
  )
  const followsDownstream = (node: PlanNode, input: number) => !quiet && downstream.has(node.inputs[input]!.node)
  return {
    origins,
    repeating,
    exclusive,
    changesLookups:
      quiet ||
      [...downstream].some((table) => consumersOf(plan, table).some(({ node, input }) => isLookup(node, input))),
    isTarget,
    runs: (node) => origins.includes(node) || between.has(node) || downstream.has(node),
    isOpen: (node, input) =>
      isTarget(node, input) || followsDownstream(node, input) || (between.has(node) && !isLookup(node, input)),
  }
}
