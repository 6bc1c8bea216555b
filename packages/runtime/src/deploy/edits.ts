import { MillraceError, names, partitionsIn, type TopicInfo } from '@millrace/core'
import type { Checkpoint } from '../commit/checkpoint.ts'
import type { App } from '../context.ts'
import { openEnvelope } from '../input/envelope.ts'
import type { Manifest, Shape } from './manifest.ts'

/** What an edit leaves behind, and may now be deleted. */
export interface Leftovers {
  readonly topics: readonly string[]
  /** Sinks whose checkpoints go. */
  readonly sinks: readonly string[]
}

function checkpointsOf({ checkpoints }: App, prefix: string): Checkpoint[] {
  return checkpoints.keys().flatMap((key) => (key.startsWith(prefix) ? [checkpoints.read(key)!] : []))
}

async function isEmpty({ host }: App, topic: TopicInfo | undefined): Promise<boolean> {
  return !topic || (await host.log.bounds(partitionsIn(topic))).every(({ start, end }) => start === end)
}

/** Marks and transaction markers do not count. */
async function hasUnread(app: App, topic: TopicInfo | undefined): Promise<boolean> {
  if (!topic) return false
  const { log } = app.host
  const inputs = [...checkpointsOf(app, 'stage/'), ...checkpointsOf(app, 'sink/')].flatMap((each) => each.inputs)
  const partitions = partitionsIn(topic)
  for (const [partition, { start, stable }] of (await log.bounds(partitions)).entries()) {
    const read = inputs.filter(
      (input) => input.id === topic.id && input.topic === topic.name && input.partition === partition,
    )
    for (let offset = Math.max(start, ...read.map((input) => input.offset)); offset < stable; ) {
      const from = { topic: topic.name, partition, offset }
      const { records, next } = await log.fetch(from, { maxBytes: 256 * 1024, waitMs: 500 })
      if (records.some((raw) => openEnvelope(raw, from).record)) return true
      offset = next
    }
  }
  return false
}

/** Refuses an edit that would orphan a store, strand records or write some again. No task of the old plan can still commit. */
export async function checkEdit(app: App, old: Manifest, next: Shape): Promise<Leftovers> {
  const { plan, host } = app
  const discards = (name: string) =>
    plan.settings.discard?.some((each) => name === each || name.startsWith(`${each}.`)) ?? false
  const toDiscard = (name: string) => `list "${name}" in topology(name, { discard })`
  const refuse = (reason: string) => new MillraceError('MR_TOPOLOGY_CHANGED', reason)
  const changelogOf = (name: string) => names.changelog(plan.name, name)
  const topics = await host.log.describeTopics([
    ...old.states.map(({ name }) => changelogOf(name)),
    ...old.links.map(({ topic }) => topic),
  ])
  const leftovers = { topics: [] as string[], sinks: [] as string[] }

  const rerouted = JSON.stringify(old.links) !== JSON.stringify(next.links)
  for (const { name, layout, byBytes } of old.states) {
    const kept = next.states.find((state) => state.name === name)
    if (rerouted && kept && kept.byBytes !== byBytes && !(await isEmpty(app, topics.get(changelogOf(name))))) {
      throw refuse(
        `"${name}" has state, and with a repartition added or removed before it, its keys would go to other partitions: they are not plain text. Undo the edit, or give it another name and ${toDiscard(name)}.`,
      )
    }
    if (kept?.layout === layout) continue
    if (!kept) leftovers.topics.push(changelogOf(name))
    if ((!kept && discards(name)) || (await isEmpty(app, topics.get(changelogOf(name))))) continue
    throw refuse(
      kept
        ? `"${name}" holds state of the kind "${layout}", and is now "${kept.layout}" (times are in milliseconds). Change it back, or give the new one another name and ${toDiscard(name)}.`
        : `"${name}" has state, and is no longer in the topology. If it was renamed, give it its old name back; to delete its state, ${toDiscard(name)}.`,
    )
  }

  for (const { topic, owner } of old.links) {
    if (next.links.some((link) => link.topic === topic)) continue
    if (discards(owner)) leftovers.topics.push(topic)
    else if (await hasUnread(app, topics.get(topic))) {
      throw refuse(
        `the internal topic "${topic}" is no longer in the topology, and holds records that "${owner}" has not read. Run the previous version with --until-idle first, or to drop them, remove "${owner}" and ${toDiscard(owner)}.`,
      )
    }
  }

  const hasRead = (prefix: string) =>
    checkpointsOf(app, prefix).some(({ inputs, sources }) =>
      [...inputs, ...(sources ?? [])].some(({ offset }) => offset > 0),
    )
  for (const { name, target, route } of [...old.sinks, ...(old.retired ?? [])]) {
    const kept = next.sinks.filter((sink) => sink.name === name)
    if (kept.some((sink) => sink.route === route)) continue
    if (kept.length === 0 && discards(name)) {
      leftovers.sinks.push(name)
      continue
    }
    if (checkpointsOf(app, `sink/${name}/`).some(({ sink }) => sink?.pending)) {
      throw refuse(
        `the sink "${name}" has committed output that is not visible yet. Start the previous version and stop it, or ${toDiscard(name)}.`,
      )
    }
    if (!hasRead(route === 'stage' ? 'stage/' : `sink/${name}/`)) continue
    const isNew = (sink: Shape['sinks'][number]) => !old.sinks.some((each) => each.name === sink.name)
    const heir = kept[0] ?? next.sinks.find((sink) => target !== null && sink.target === target && isNew(sink))
    if (!heir || (route !== 'direct' && heir.route !== 'direct')) continue
    throw refuse(
      heir.name === name
        ? `the sink "${name}" ${route === 'direct' ? 'read its source for itself, and now follows other work' : 'followed other work, and now reads its source for itself'}, so its position does not carry over and it would get records again. Undo the edit; or run the previous version with --until-idle, then this one's millrace reset --to latest.`
        : `the sink "${name}" seems to have been renamed to "${heir.name}", which would write everything again. Give it name: '${name}', or to start afresh, ${toDiscard(name)}.`,
    )
  }
  return { topics: leftovers.topics.filter((topic) => topics.has(topic)), sinks: leftovers.sinks }
}
