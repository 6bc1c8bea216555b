// Answers "why is there no result yet?" for the operators that go by event time.
import { ancestry, isLookup, type Layout, type NodeOf, type PlanNode } from '@millrace/core'
import { lagOf } from './lag.ts'
import type { EventTimeOverview, TaskOverview } from './overview.ts'

const ascending = (a: number, b: number) => (a === b ? 0 : a - b)
const timeOf = ({ eventTime }: { readonly eventTime: number | null }) => eventTime ?? -Infinity

function heldBy(
  layout: Layout,
  node: NodeOf<'state'>,
  { partition, watermark }: Pick<EventTimeOverview, 'partition' | 'watermark'>,
  tasksOf: (node: PlanNode) => readonly TaskOverview[],
): EventTimeOverview['heldBy'] {
  const upstream = ancestry(node, (each, input) => !isLookup(each, input))
  const inPlace = ancestry(node, (each, input) => !isLookup(each, input) && !layout.topicInto(each, input))
  const feeding = (each: PlanNode) =>
    tasksOf(each).filter((task) => !inPlace.includes(each) || task.partition === partition)

  const inputs = upstream.flatMap((source) => {
    if (source.kind !== 'topics' && source.kind !== 'source') return []
    const topics = source.kind === 'source' ? [source.source.name] : layout.topicsOf(source).map(({ name }) => name)
    return feeding(source).flatMap((task) =>
      topics.flatMap((topic) => {
        const input = task.inputs.find((each) => each.topic === topic)
        const time = task.eventTimes.find((each) => each.topic === topic)
        if (!input && !time) return []
        const lag = input ? lagOf(input) : 0
        return [
          {
            topic,
            partition: task.partition,
            eventTime: time?.eventTime ?? null,
            idle: !!time?.idle && lag === 0,
            lag,
          },
        ]
      }),
    )
  })
  inputs.sort((a, b) => ascending(timeOf(a), timeOf(b)))
  const slowest = inputs.find(({ idle }) => !idle)
  const input = slowest ?? inputs.at(-1)
  if (!input) return null

  const isOpen = (each: PlanNode): each is NodeOf<'state'> =>
    each !== node &&
    each.kind === 'state' &&
    feeding(each).some(({ operators }) =>
      operators.some(({ name, closesAt }) => name === each.name && closesAt !== null),
    )
  const earlier = input.lag === 0 && (watermark ?? -Infinity) < timeOf(input) ? upstream.find(isOpen) : undefined
  return earlier ? { kind: 'operator', name: earlier.name } : { kind: slowest ? 'slowest' : 'quiet', ...input }
}

/** `tasksOf` gives the tasks of the processing stage that runs a node. */
export function eventTimeOf(layout: Layout, tasksOf: (node: PlanNode) => readonly TaskOverview[]): EventTimeOverview[] {
  return layout.plan.nodes.flatMap((node) => {
    if (node.kind !== 'state' || node.timeless) return []
    const onlyInput = node.inputs.length === 1 ? layout.topicInto(node, 0)?.topic : undefined
    const partitions = tasksOf(node).flatMap(({ partition, operators, eventTimes }) => {
      const time = operators.find(({ name }) => name === node.name)
      // A task is not woken for a watermark that closes nothing, so its input may know a later one.
      const heard = eventTimes.find(({ topic }) => topic === onlyInput)?.eventTime ?? -Infinity
      return time
        ? [{ ...time, partition, watermark: heard > (time.watermark ?? -Infinity) ? heard : time.watermark }]
        : []
    })
    // A partition that has never had a record has no watermark, and nothing waits for it.
    const [next] = partitions.toSorted(
      (a, b) =>
        ascending(a.closesAt ?? Infinity, b.closesAt ?? Infinity) ||
        ascending(a.watermark ?? Infinity, b.watermark ?? Infinity),
    )
    if (!next) return []
    const open = partitions.filter(({ closesAt }) => closesAt !== null).length
    return [{ ...next, step: `n${node.id}`, open, heldBy: heldBy(layout, node, next, tasksOf) }]
  })
}
