import { MillraceError } from '../errors.ts'
import { checkEditedNames } from './edit-options.ts'
import { ancestry, labelOf, mayHoldTombstones, sourcesOf, titleOf } from './lineage.ts'
import type { Plan } from './nodes.ts'

const refuse = (reason: string) => new MillraceError('MR_TOPOLOGY', reason)
const repeated = (names: readonly string[]) => names.find((name, index) => names.indexOf(name) !== index)

/** Throws for a plan that cannot run, and gives a warning for each likely mistake. */
export function checkPlan(plan: Plan): string[] {
  if (plan.nodes.length === 0) throw refuse(`the app "${plan.name}" reads nothing. Add app.stream(...).`)
  checkEditedNames(plan)

  const sinks = plan.nodes.filter((node) => node.kind === 'sink')
  const sink = repeated(sinks.filter((node) => node.window || node.sink.kind !== 'topic').map(labelOf))
  if (sink)
    throw refuse(
      `two sinks are named "${sink}". A name identifies what a sink has written: give one a \`name\`, or merge their streams.`,
    )

  const sources = plan.nodes.filter((node) => node.kind === 'source')
  const source = repeated(sources.map(labelOf))
  if (source)
    throw refuse(
      `two sources are named "${source}". Call app.stream once and use that stream twice, or give each its own name.`,
    )

  for (const node of sinks) {
    if (node.sink.kind === 'topic' || node.sink.tombstones !== 'require' || mayHoldTombstones(node)) continue
    throw refuse(
      `the sink "${node.sink.name}" deletes on null values (deleteEnabled), but its stream can hold none. Read the topic with \`tombstones: true\`.`,
    )
  }

  for (const node of plan.nodes) {
    if (node.kind !== 'topics' || typeof node.onError !== 'object' || node.topics instanceof RegExp) continue
    if (!node.topics.includes(node.onError.topic)) continue
    throw refuse(
      `"${node.onError.topic}" is its own dead-letter topic, so a bad record would go round for ever. Give deadLetter another topic.`,
    )
  }

  const kept = plan.nodes.filter((node) => node.kind === 'sink' || node.kind === 'state').map(labelOf)
  const discarded = plan.settings.discard?.find((name) => kept.includes(name))
  if (discarded)
    throw refuse(`"${discarded}" is listed in \`discard\`, but the app still has it. Take it out of one or the other.`)

  const used = new Set(sinks.flatMap((node) => ancestry(node)))
  const loose = plan.nodes.filter(
    (node) =>
      !used.has(node) &&
      !(node.kind === 'topics' && node.global) &&
      !plan.nodes.some((other) => other.inputs.some((edge) => edge.node === node)),
  )
  return [
    ...loose
      .filter((node) => !(node.kind === 'state' && plan.tables.has(node.name)))
      .map(
        (node) =>
          `the branch from "${labelOf(sourcesOf(node)[0]!)}" that ends in "${titleOf(node)}" has no sink, so its results are not written. Add .to(...).`,
      ),
    ...sources
      .filter((node) => node.source.replayable === false)
      .map(
        (node) => `the source "${node.source.name}" cannot replay: a crash loses what it gave since the last commit.`,
      ),
  ]
}
