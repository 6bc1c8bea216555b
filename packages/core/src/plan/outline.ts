import { isInternal, type Layout } from './layout.ts'
import { titleOf } from './lineage.ts'
import type { Plan, PlanNode } from './nodes.ts'
import { ASSUMED_TOPICS, layOut } from './planner.ts'

export interface OutlineNode {
  /** `n<number>` for a step, `t<number>` for an internal topic. It holds only within this outline. */
  readonly id: string
  readonly kind:
    | 'topics'
    | 'source'
    | 'map'
    | 'flatMap'
    | 'filter'
    | 'tap'
    | 'keyBy'
    | 'setHeaders'
    | 'setTimestamp'
    | 'branch'
    | 'merge'
    | 'mapAsync'
    | 'pipe'
    | 'state'
    | 'sink'
    | 'internal'
  readonly label: string
  /** What it does, or where it writes. */
  readonly detail: string
  /** A sink's rolling window. */
  readonly window: string | null
  /** The stages that run it. A source may be read by several. */
  readonly stages: readonly string[]
}

/** A topology as JSON, for `describe` and the dashboard. */
export interface Outline {
  readonly app: string
  /** Each after its inputs. */
  readonly nodes: readonly OutlineNode[]
  readonly edges: readonly { readonly from: string; readonly to: string; readonly label: string }[]
  /** Each after those that send to it. */
  readonly stages: readonly {
    readonly name: string
    readonly kind: 'processing' | 'sink'
    readonly guarantee: 'exactly once' | 'at least once'
    readonly nodes: readonly string[]
  }[]
  readonly warnings: readonly string[]
}

function detailOf(node: PlanNode): string {
  if (node.kind === 'state') return node.label
  if (node.kind === 'topics') return node.global ? 'global table' : 'topic'
  if (node.kind === 'source') return node.source.description ?? 'source'
  if (node.kind === 'mapAsync') return `${node.concurrency} at a time`
  if (node.kind !== 'sink') return ''
  return node.sink.kind === 'topic'
    ? `topic ${node.sink.route ? 'by record' : node.sink.topic}`
    : (node.sink.description ?? `${node.sink.kind} sink`)
}

const portLabel = (node: PlanNode, port: number): string =>
  node.kind === 'branch' ? (node.names[port] ?? 'rest') : (node.kind === 'state' && node.sideOutputs?.[port - 1]) || ''

/** With no `layout`, inputs are taken to have equally many partitions. */
export function outline(plan: Plan, layout: Layout = layOut(plan, ASSUMED_TOPICS)): Outline {
  const idOf = (node: PlanNode) => `n${node.id}`
  const stages = layout.stages.map((stage) => {
    const entries = stage.kind === 'sink' ? stage.entries : stage.entries.filter(isInternal)
    const ids = entries.map((entry) => (isInternal(entry) ? `t${layout.internalTopics.indexOf(entry)}` : idOf(entry)))
    const plain =
      stage.kind === 'sink' && stage.sink.sink.kind === 'plain' && stage.sink.inputs[0]!.node.kind !== 'sink'
    const nodes = [...ids, ...stage.nodes.map(idOf), ...(stage.kind === 'sink' ? [idOf(stage.sink)] : [])]
    return {
      name: stage.name,
      kind: stage.kind,
      guarantee: plain ? ('at least once' as const) : ('exactly once' as const),
      nodes,
    }
  })
  const stagesOf = (id: string) => stages.filter((stage) => stage.nodes.includes(id)).map((stage) => stage.name)
  const nodes: OutlineNode[] = []
  const edges: Outline['edges'][number][] = []
  for (const node of plan.nodes) {
    const to = idOf(node)
    node.inputs.forEach((edge, input) => {
      const index = layout.internalTopics.findIndex((internal) => internal.to === node && internal.input === input)
      const internal = layout.internalTopics[index]
      const id = `t${index}`
      edges.push({ from: idOf(edge.node), to: internal ? id : to, label: portLabel(edge.node, edge.port) })
      if (!internal) return
      nodes.push({
        id,
        kind: 'internal',
        label: internal.topic,
        detail: internal.placement ? 'repartition' : 'internal topic',
        window: null,
        stages: stagesOf(id),
      })
      edges.push({ from: id, to, label: '' })
    })
    if (node.kind === 'state')
      edges.push(...(node.globals ?? []).map((table) => ({ from: idOf(table), to, label: 'lookup' })))
    const window =
      layout.stages.filter((stage) => stage.kind === 'sink').find((stage) => stage.sink === node)?.window.description ??
      null
    nodes.push({ id: to, kind: node.kind, label: titleOf(node), detail: detailOf(node), window, stages: stagesOf(to) })
  }
  return { app: plan.name, nodes, edges, stages, warnings: layout.warnings }
}
