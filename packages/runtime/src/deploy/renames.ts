// Applies a topology's `rename` to what earlier deployments stored. State keeps its topics, and only its name changes.
import type { Plan } from '@millrace/core'
import type { Checkpoint, Target } from '../checkpoint/format.ts'
import type { Manifest } from '../checkpoint/manifest.ts'

/** Gives the present name of an operator that the last deployment knew. */
export type Renaming = (name: string) => string

/** A rename has been carried out once the manifest has the new name. The parts of an operator are renamed with it. */
export function renamingOf({ nodes, settings }: Plan, manifest: Manifest | undefined): Renaming {
  const known = new Set(manifest?.states.map(({ name }) => name))
  const names = new Map<string, string>()
  for (const [from, to] of Object.entries(settings.rename ?? {})) {
    if (!known.has(from) || known.has(to)) continue
    names.set(from, to)
    for (const node of nodes)
      if (node.kind === 'state' && node.partOf === to) names.set(from + node.name.slice(to.length), node.name)
  }
  return (name) => names.get(name) ?? name
}

export const renamedManifest = (manifest: Manifest, rename: Renaming): Manifest => ({
  ...manifest,
  states: manifest.states.map((state) => ({ ...state, name: rename(state.name) })),
  internalTopics: manifest.internalTopics.map(({ topic, owner }) => ({ topic, owner: rename(owner) })),
})

export function renamedCheckpoint(checkpoint: Checkpoint, rename: Renaming): Checkpoint {
  const inputsOf = ({ inputs }: Pick<Checkpoint, 'inputs'>) =>
    inputs.map((input) => ({
      ...input,
      streams: input.streams?.map((stream) => ({ ...stream, feeds: stream.feeds && rename(stream.feeds) })),
    }))
  const targetOf = ([kind, name, input]: Target): Target => [kind, kind === 'state' ? rename(name) : name, input]
  return {
    ...checkpoint,
    inputs: inputsOf(checkpoint),
    operators: checkpoint.operators?.map((operator) => ({ ...operator, name: rename(operator.name) })),
    backfills: checkpoint.backfills?.map((backfill) => ({
      ...backfill,
      targets: backfill.targets.map(targetOf),
      ...(backfill.kind === 'replay' ? { inputs: inputsOf(backfill) } : { table: rename(backfill.table) }),
    })),
  }
}
