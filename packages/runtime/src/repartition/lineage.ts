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

/** Whether what it carries ends up on either side of a join of a stream with a table. */
const leadsToLookup = ({ plan }: Layout, { to }: InternalTopic): boolean =>
  descendants(plan, to).some((node) => isLookup(node, 1))

/** Whether its readers need to know how far its upstream tasks have come. */
export const carriesTime = (layout: Layout, internal: InternalTopic): boolean =>
  usesEventTime(layout.plan, internal.to) || leadsToLookup(layout, internal)

/** Whether its values are the rows of a table. */
export const carriesRows = ({ to, input }: InternalTopic): boolean =>
  to.kind === 'state' && (to.takesRows === true || to.tableInputs?.[input] !== undefined)

export const isCustomSource = (entry: Entry): boolean => !isInternal(entry) && entry.kind === 'source'
