// Which entries of a stage lie upstream of what, and which internal topics have to carry event time.
import {
  ancestry,
  descendants,
  type Entry,
  type InternalTopic,
  isInternal,
  isLookup,
  type Layout,
  type PlanNode,
  usesEventTime,
} from '@millrace/core'

/** The entries whose records reach `node` within its stage, other than to be looked up on the way. */
export function entriesOf(layout: Layout, node: PlanNode): Entry[] {
  const nodes = ancestry(node, (each, input) => !layout.topicInto(each, input) && !isLookup(each, input))
  return nodes.flatMap((each): Entry[] => {
    if (each.kind === 'topics' || each.kind === 'source') return [each]
    return each.inputs.flatMap((_, input) => layout.topicInto(each, input) ?? [])
  })
}

/** The entries whose records reach one input of `node`. */
export function entriesInto(layout: Layout, node: PlanNode, input: number): Entry[] {
  const internal = layout.topicInto(node, input)
  return internal ? [internal] : entriesOf(layout, node.inputs[input]!.node)
}

/** Whether what it carries ends up in a table that a stream looks things up in. */
const leadsToLookup = ({ plan }: Layout, { to }: InternalTopic): boolean => {
  const downstream = descendants(plan, to, (node, input) => !isLookup(node, input))
  return plan.nodes.some((join) =>
    join.inputs.some(({ node }, input) => isLookup(join, input) && downstream.includes(node)),
  )
}

/** Whether its readers need to know how far its upstream tasks have come. */
export const carriesTime = (layout: Layout, internal: InternalTopic): boolean =>
  usesEventTime(layout.plan, internal.to) || leadsToLookup(layout, internal)

/** Whether its values are the rows of a table. */
export const carriesRows = ({ to, input }: InternalTopic): boolean =>
  to.kind === 'state' && (to.takesRows === true || to.tableInputs?.[input] !== undefined)

export const isCustomSource = (entry: Entry): boolean => !isInternal(entry) && entry.kind === 'source'
