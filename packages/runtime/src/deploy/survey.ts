import {
  ASSUMED_TOPICS,
  ancestry,
  type Catalog,
  type Layout,
  type Log,
  layOut,
  looksInternal,
  MillraceError,
  type NodeOf,
  names,
  type OnError,
  type Plan,
  suggest,
  type TopicInfo,
} from '@millrace/core'

/** The topics that exist, and the plan laid out for them. An input that the app has yet to create is taken at the size it will have. */
export interface Survey {
  readonly layout: Layout
  readonly topics: ReadonlyMap<string, TopicInfo>
  /** The topics that a pattern matches, and that are left out for their names alone. */
  readonly lookalikes: readonly string[]
}

const sourceNodes = (plan: Plan): NodeOf<'topics'>[] => plan.nodes.filter((node) => node.kind === 'topics')

export const topicSinks = (plan: Plan) =>
  plan.nodes.flatMap((node) => (node.kind === 'sink' && node.sink.kind === 'topic' ? [{ node, sink: node.sink }] : []))

export function deadLetterTopics(plan: Plan): string[] {
  const policies = plan.nodes.map((node): OnError | undefined => {
    if (node.kind === 'sink') return node.sink.onError
    if (node.kind === 'source') return node.source.onError
    return node.kind === 'topics' || node.kind === 'mapAsync' ? node.onError : undefined
  })
  return [...new Set(policies.flatMap((policy) => (typeof policy === 'object' ? [policy.topic] : [])))]
}

/** A pattern leaves out the broker's and the app's own topics, and those whose reading would make a loop. */
function matching(plan: Plan, source: NodeOf<'topics'>, pattern: RegExp, all: readonly string[]): string[] {
  const fed = topicSinks(plan).flatMap(({ node, sink }) => (ancestry(node).includes(source) ? [sink.topic] : []))
  const letters = deadLetterTopics(plan)
  const left = new Set([...fed, ...letters, ...letters.map(names.replayed)])
  const isOwn = (name: string) => name.startsWith('__') || looksInternal(plan.name, name)
  return all.filter((name) => pattern.test(name) && !left.has(name) && !isOwn(name)).sort()
}

/** `also` names further topics to describe. */
export async function survey(plan: Plan, log: Log, also: readonly string[]): Promise<Survey> {
  const sources = sourceNodes(plan)
  const outputs = topicSinks(plan)
  const made = [...outputs.map(({ sink }) => sink.topic), ...deadLetterTopics(plan)]
  const all = sources.some(({ topics }) => topics instanceof RegExp)
    ? [...new Set([...(await log.listTopics()), ...made])]
    : []
  const namesOf = new Map(
    sources.map((node) => [node, node.topics instanceof RegExp ? matching(plan, node, node.topics, all) : node.topics]),
  )
  const topics = new Map<string, TopicInfo>()
  const asked = new Set<string>()
  async function describe(wanted: readonly string[]): Promise<void> {
    const fresh = [...new Set(wanted)].filter((name) => !asked.has(name))
    for (const name of fresh) asked.add(name)
    if (fresh.length > 0) for (const [name, info] of await log.describeTopics(fresh)) topics.set(name, info)
  }
  const linksOf = (layout: Layout) => layout.links.map(({ topic }) => topic)
  await describe([...[...namesOf.values()].flat(), ...made, ...also, ...linksOf(layOut(plan, ASSUMED_TOPICS))])

  for (const { topics: named } of sources) {
    const missing =
      named instanceof RegExp ? undefined : named.find((name) => !topics.has(name) && !made.includes(name))
    if (missing === undefined) continue
    const hint = suggest(missing, await log.listTopics())
    const reason = `the topic "${missing}" does not exist on ${log.description}.${hint} Create it, or fill it with millrace produce.`
    throw new MillraceError('MR_TOPIC_MISSING', reason)
  }

  const planned = new Map<string, number>()
  const catalog: Catalog = {
    topicsOf: (node) =>
      namesOf
        .get(node)!
        .filter((name) => topics.has(name) || made.includes(name))
        .map((name) => ({ name, partitions: topics.get(name)?.partitions ?? planned.get(name) ?? 1 })),
    partitionsOf: (name) => topics.get(name)?.partitions,
  }
  // An output that is also an input takes its size from the stream that feeds it, which may itself read such a topic.
  for (let round = 0; ; round++) {
    const layout = layOut(plan, catalog)
    const before = `${asked.size} ${[...planned]}`
    await describe(linksOf(layout))
    for (const { node, sink } of outputs)
      if (!topics.has(sink.topic)) planned.set(sink.topic, sink.partitions ?? layout.widthOf(node))
    if (before !== `${asked.size} ${[...planned]}` && round <= outputs.length + 2) continue
    const known = new Set([...asked, names.checkpoints(plan.name), names.control(plan.name)])
    const matched = (name: string) => sources.some(({ topics }) => topics instanceof RegExp && topics.test(name))
    const lookalikes = all.filter((name) => looksInternal(plan.name, name) && !known.has(name) && matched(name))
    return { layout, topics, lookalikes }
  }
}
