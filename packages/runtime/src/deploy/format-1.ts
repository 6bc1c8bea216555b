// Reads the manifest of format 1 as one of the present format. Format 1 did not record where keys are, so that is found out.
import { type Log, MillraceError, names, type Partitioner, type Plan, type PlanNode } from '@millrace/core'
import type { Manifest, StateEntry } from '../checkpoint/manifest.ts'
import { findPartitioner } from '../input/partitioning.ts'

export interface Format1Manifest extends Pick<Manifest, 'id' | 'sinks' | 'firstSeen'> {
  readonly states: readonly { readonly name: string; readonly layout: string; readonly byBytes?: true }[]
  readonly links: Manifest['internalTopics']
  readonly retired?: Manifest['retired']
}

/** `rebuilt` names operators whose state is about to be computed anew, wherever it lies now. */
export async function upgradeManifest(
  plan: Plan,
  log: Log,
  old: Format1Manifest,
  rebuilt: readonly string[],
): Promise<Manifest> {
  const changelogOf = (name: string) => names.changelog(plan.name, name)
  const sources = plan.nodes.flatMap((node) =>
    node.kind === 'topics' && !(node.topics instanceof RegExp) ? node.topics : [],
  )
  const topics = await log.describeTopics([...old.states.map(({ name }) => changelogOf(name)), ...sources])
  const isRepartitioned = (node: PlanNode, input: number) => {
    const side = node.inputs.length === 1 ? '' : `-${['left', 'right'][input]}`
    return (
      node.kind === 'state' && old.links.some(({ topic }) => topic === `${plan.name}-${node.name}${side}-repartition`)
    )
  }

  /** The topic whose own partitions the records of `node` are still in, if there is one. */
  function homeOf(node: PlanNode): string | undefined {
    if (node.kind === 'topics') return node.topics instanceof RegExp ? undefined : node.topics[0]
    const direct = node.inputs.filter((edge, input) => !isRepartitioned(node, input) && edge.node.kind !== 'keyBy')
    return direct.map((edge) => homeOf(edge.node)).find(Boolean)
  }
  const isRouted = (node: PlanNode): boolean => node.inputs.some((_, input) => isRepartitioned(node, input))

  async function placementOf({ name, byBytes }: Format1Manifest['states'][number]): Promise<StateEntry['placement']> {
    const node = plan.nodes.find((each) => each.kind === 'state' && each.name === name)
    const partitions = topics.get(changelogOf(name))?.partitions
    if (node?.kind !== 'state' || !node.keyed || node.storesNothing || !partitions || rebuilt.includes(name))
      return undefined
    const home = topics.get(homeOf(node) ?? '')
    let partitioner: Partitioner | null = 'murmur2'
    // Format 1 routed by murmur2, and took the keys of a topic wherever its producers had put them.
    if (home && partitions > 1 && !isRouted(node)) partitioner = await findPartitioner(log, home, partitions)
    if (partitioner) return { partitions, partitioner, keysOf: byBytes && home?.name }
    const reason = `the keys of "${home!.name}" are not placed by any one partitioner, so the state of "${name}" has some keys in several partitions. Run millrace rebuild for "${name}" to compute it again from its input.`
    throw new MillraceError('MR_TOPOLOGY_CHANGED', reason)
  }

  const states = old.states.map(async (state) => {
    const { name, layout } = state
    return { name, layout, storage: name, changelog: changelogOf(name), placement: await placementOf(state) }
  })
  const { id, sinks, firstSeen, links: internalTopics, retired = [] } = old
  return {
    id,
    program: '',
    stages: [],
    states: await Promise.all(states),
    internalTopics,
    sinks,
    retired,
    inputs: [],
    growth: [],
    firstSeen,
    created: [],
    obsolete: [],
  }
}
