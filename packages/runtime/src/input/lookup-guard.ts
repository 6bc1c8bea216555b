import {
  ancestry,
  type Entry,
  isLink,
  type Layout,
  type PlanNode,
  partitionsIn,
  sourcesOf,
  type TopicPartition,
} from '@millrace/core'
import type { Ends, LinkInlet } from './link-inlet.ts'
import type { Reader } from './reader.ts'

const isLookup = (node: PlanNode, input: number) => node.kind === 'state' && node.lookupInput === input

/** The entries of a stage whose records reach one input of a node, other than to be looked up on the way. */
export function entriesBehind(entries: readonly Entry[], node: PlanNode, input: number): Entry[] {
  const linkInto = (to: PlanNode, index: number) =>
    entries.find((entry) => isLink(entry) && entry.to === to && entry.input === index)
  const direct = linkInto(node, input)
  if (direct) return [direct]
  const nodes = ancestry(node.inputs[input]!.node, (each, index) => !linkInto(each, index) && !isLookup(each, index))
  return entries.filter((entry) =>
    isLink(entry) ? nodes.includes(entry.to) && !isLookup(entry.to, entry.input) : nodes.includes(entry),
  )
}

/** Whether what enters `node` here is later looked up in, in any stage. */
export const leadsToLookup = (layout: Layout, node: PlanNode, input: number): boolean =>
  isLookup(node, input) ||
  layout.plan.nodes.some((join) => {
    const table = join.kind === 'state' ? join.inputs[join.lookupInput ?? -1] : undefined
    return table !== undefined && ancestry(table.node).includes(node)
  })

/**
 * Holds a stream back until the table that it looks things up in has come through its internal topic: either as far
 * as the record's time, or as far as the table's input reached when the record was already here.
 */
export class LookupGuard {
  /** The source partitions of the tables. */
  readonly roots: readonly TopicPartition[]
  /** A record waits, and no ends have been noted for it. */
  wantsEnds = false
  private releasedTo = 0
  private noted: { readonly ends: Ends; readonly upTo: number } | undefined

  constructor(
    layout: Layout,
    private readonly stream: Reader,
    private readonly tables: readonly LinkInlet[],
  ) {
    this.roots = tables
      .flatMap(({ entries: [link] }) => sourcesOf(link.from.node).flatMap(layout.topicsOf))
      .flatMap(partitionsIn)
  }

  /** `upTo` is what had been fetched before `ends` were asked for. */
  note(ends: Ends, upTo: number): void {
    this.noted = { ends, upTo }
    this.wantsEnds = false
  }

  lets(timestamp: number): boolean {
    const { noted } = this
    if (this.stream.position < this.releasedTo) return true
    if (noted && this.tables.every((table) => table.covers(noted.ends))) {
      this.releasedTo = noted.upTo
      this.noted = undefined
      return this.lets(timestamp)
    }
    if (this.tables.every((table) => table.leastProgress() > timestamp) || timestamp === -Infinity) return true
    this.wantsEnds = !noted
    return false
  }
}
