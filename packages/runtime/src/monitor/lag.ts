// Adds up lag so that a record counts once, however many stages have yet to take it.
import { consumersOf, isInternal, type Layout, type PlanNode, type Stage } from '@millrace/core'
import type { InputStatus } from '../base/status.ts'

/** One stage's reading of one topic. */
export interface Reading {
  readonly stage: Stage
  readonly topic: string
}

export type InputsOf = (reading: Reading) => readonly InputStatus[]

export const lagOf = ({ position, end }: InputStatus): number => Math.max(0, end - position)

/** Every reading that a record passes on its way to `node`. */
export function readingsBefore(layout: Layout, node: PlanNode): Reading[] {
  const readings: Reading[] = []
  const passed = new Set([node])
  for (const each of passed) {
    const own = layout.stages.find((stage) => stage.kind === 'sink' && stage.sink === each)
    const stage = own ?? layout.stages.find(({ kind, nodes }) => kind === 'processing' && nodes.includes(each))
    if (!stage) continue
    const entries = stage.entries.filter((entry) => own || entry === each || (isInternal(entry) && entry.to === each))
    readings.push(...entries.flatMap(layout.topicsOf).map(({ name }) => ({ stage, topic: name })))
    const sources = own ? entries.filter(isInternal).map(({ from }) => from) : each.inputs
    for (const source of sources) passed.add(source.node)
  }
  return readings
}

/** For each topic: the sum over its partitions of the lag of the slowest of these readings. */
export function lagByTopic(readings: readonly Reading[], inputsOf: InputsOf): Record<string, number> {
  const topics = new Map<string, Map<number, number>>()
  for (const reading of readings) {
    const partitions = topics.get(reading.topic) ?? new Map<number, number>()
    topics.set(reading.topic, partitions)
    for (const input of inputsOf(reading))
      partitions.set(input.partition, Math.max(partitions.get(input.partition) ?? 0, lagOf(input)))
  }
  return Object.fromEntries(Array.from(topics, ([topic, partitions]) => [topic, sum([...partitions.values()])]))
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0)

export const lagOfAll = (readings: readonly Reading[], inputsOf: InputsOf): number =>
  sum(Object.values(lagByTopic(readings, inputsOf)))

/**
 * Branches that share an input hold the same records, so of those only the one that is furthest behind counts, or
 * their inputs if those are more. Parts of the app that share nothing add up.
 */
export function lagOfApp(layout: Layout, inputsOf: InputsOf): number {
  const { plan } = layout
  let parts: Reading[][][] = []
  for (const end of plan.nodes.filter((node) => consumersOf(plan, node).length === 0)) {
    const branch = readingsBefore(layout, end)
    const topics = new Set(branch.map(({ topic }) => topic))
    const joined = parts.filter((part) => part.flat().some(({ topic }) => topics.has(topic)))
    parts = [...parts.filter((part) => !joined.includes(part)), [branch, ...joined.flat()]]
  }
  const internal = new Set(layout.internalTopics.map(({ topic }) => topic))
  return sum(
    parts.map((branches) => {
      const inputs = branches.flat().filter(({ topic }) => !internal.has(topic))
      return Math.max(...[inputs, ...branches].map((readings) => lagOfAll(readings, inputsOf)))
    }),
  )
}
