import { createHash } from 'node:crypto'
import { type Entry, isLink, type Layout, labelOf, type TopicShape } from '@millrace/core'

export const MANIFEST_KEY = 'plan'
/** While a reset is under way, an entry stands under this key, or for one sink under `reset <sink>`. */
export const RESET_KEY = 'reset'

/** How records reach a sink: it reads its source for itself, or an internal topic, or it is part of a processing stage. */
export type Route = 'direct' | 'feed' | 'stage'

/** What a deployment keeps in the log, as far as the next one must know to tell a safe edit from a harmful one. */
export interface Shape {
  /** With `byBytes`, its keys are spread over several partitions by a serde's bytes, and not by their text. */
  readonly states: readonly { readonly name: string; readonly layout: string; readonly byBytes?: true | undefined }[]
  /** `owner` is the operator or sink that the internal topic feeds. */
  readonly links: readonly { readonly topic: string; readonly owner: string }[]
  readonly sinks: readonly { readonly name: string; readonly target: string | null; readonly route: Route }[]
  /** What each processing stage reads and holds. */
  readonly stages: readonly string[]
}

/** The record of the topology last deployed. It is kept beside the checkpoints. */
export interface Manifest extends Shape {
  /** New whenever the manifest is written. */
  readonly id: string
  readonly fingerprint: string
  /** The partitions that each source or sink found when it first ran. */
  readonly firstSeen: readonly { readonly reader: string; readonly topics: readonly TopicShape[] }[]
  /** The sinks that were removed and not discarded, since one may be put back. */
  readonly retired?: Shape['sinks'] | undefined
}

const sorted = <T>(items: readonly T[]): T[] =>
  items.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1))

export function shapeOf({ plan, links, stages, placementOf }: Layout): Shape {
  const sinks = plan.nodes
    .filter((node) => node.kind === 'sink')
    .map((node) => {
      const stage = stages.filter((each) => each.kind === 'sink').find((each) => each.sink === node)
      const { sink } = node
      const target = sink.kind === 'topic' ? `topic ${sink.topic}` : (sink.description ?? null)
      const route: Route = !stage ? 'stage' : isLink(stage.entry) ? 'feed' : 'direct'
      return { name: sink.name, target, route }
    })
  const states = plan.nodes
    .filter((node) => node.kind === 'state')
    .map((node) => {
      const placement = node.keyed ? placementOf(node) : undefined
      const byBytes = placement?.keysOf && placement.partitions > 1 ? (true as const) : undefined
      return { name: node.name, layout: node.layout, byBytes }
    })
  const named = new Set(['topics', 'source', 'state'])
  return {
    states: sorted(states),
    links: sorted(links.map(({ topic, to }) => ({ topic, owner: labelOf(to) }))),
    sinks: sorted(sinks),
    stages: sorted(
      stages.flatMap((stage) =>
        stage.kind === 'processing'
          ? [sorted(stage.nodes.filter(({ kind }) => named.has(kind)).map(labelOf)).join(' ')]
          : [],
      ),
    ),
  }
}

/** A sink's target is left out: it may name a host, and that is free to change. */
export function fingerprintOf({ states, links, sinks, stages }: Shape): string {
  const routes = sinks.map(({ name, route }) => [name, route])
  return createHash('sha256')
    .update(JSON.stringify([states, links, routes, stages]))
    .digest('hex')
    .slice(0, 16)
}

export function manifestOf(
  layout: Layout,
  id: string,
  previous: Manifest | undefined,
  discarded: readonly string[],
): Manifest {
  const shape = shapeOf(layout)
  const readers = layout.stages.flatMap((stage): { reader: string; entry: Entry }[] =>
    stage.kind === 'sink'
      ? [{ reader: stage.name, entry: stage.entry }]
      : stage.entries.flatMap((entry) => (isLink(entry) ? [] : [{ reader: labelOf(entry), entry }])),
  )
  const firstSeen = readers.map(
    ({ reader, entry }) =>
      previous?.firstSeen.find((each) => each.reader === reader) ?? { reader, topics: layout.topicsOf(entry) },
  )
  const retired = [...(previous?.sinks ?? []), ...(previous?.retired ?? [])].filter(
    ({ name }) => !discarded.includes(name) && !shape.sinks.some((sink) => sink.name === name),
  )
  return { id, fingerprint: fingerprintOf(shape), ...shape, firstSeen, retired }
}
