// Deliberate faults in how edits are carried out, as patches `[file, text, replacement]` to a bundle.
import { load } from '../simulation/load.mjs'

export const ENTRY = 'test/edits/run.ts'

const runtime = (file) => `packages/runtime/src/${file}.ts`

export const mutants = {
  'no rows for new readers of a table': [
    [runtime('deploy/history'), 'if (!isFresh(table)) scans.set(', 'if (false) scans.set('],
  ],
  'no history for a new branch': [[runtime('deploy/history'), '(keepsRows || isAskedFor)', 'keepsRows']],
  'live records beside a replay': [[runtime('task/backfills'), 'routes.length === 0', 'true']],
  'an unfinished backfill dropped by the next edit': [
    [runtime('deploy/carry-over'), '...unfinished(spec.partition), ', ''],
  ],
  'a rerouted sink starts where its stage is': [[runtime('deploy/carry-over'), 'backfills.unshift(', 'void (']],
  'a rebuild leaves stale rows in sinks': [[runtime('deploy/history'), '...sweeps,', '']],
  'a rebuild keeps the old state': [
    [runtime('deploy/app-topics'), 'known !== undefined && !rebuild.includes(operator)', 'known !== undefined'],
  ],
  'renamed state starts empty': [
    [
      runtime('deploy/renames'),
      'name: rename(state.name) }',
      'name: rename(state.name), storage: rename(state.name) }',
    ],
  ],
  'values are not migrated': [[runtime('operators/migrated-state'), 'let step = from;', 'let step = version;']],
  'state moves with its input': [['packages/core/src/plan/placement.ts', '?? catalog.placementOf(node.name)', '']],
  'a deployment fences no task': [
    [runtime('checkpoint/fencing'), '[...also, ...checkpoints.tasks().flatMap(([, { owner }]) => owner ?? [])]', '[]'],
  ],
}

const does =
  (...whats) =>
  (edits) =>
    edits.some(({ what }) => whats.includes(what))
const isDirect = ({ kind, waits, outlets }) =>
  kind === 'copy' && !waits && outlets.some((outlet) => outlet.kind === 'database')
const readsEvents = ({ kind, variant }) => kind === 'total' || kind === 'window' || (kind === 'groups' && variant)

/** For a fault that only some edits can show, which seeds are worth running. */
const likelyIn = {
  'a rerouted sink starts where its stage is': (edits) =>
    edits.some(
      ({ before, version }) =>
        before.branches.some(readsEvents) &&
        before.branches.some(
          (branch) => isDirect(branch) && version.branches.find(({ id }) => id === branch.id)?.waits,
        ),
    ),
  'a rebuild leaves stale rows in sinks': does('change a callback and rebuild'),
  'a rebuild keeps the old state': does('change a callback and rebuild'),
  'renamed state starts empty': does('rename'),
  'values are not migrated': does('migrate'),
  'state moves with its input': does('add a partition'),
}

/** Says at which seed a mutant first fails where the sound code passes. */
export async function firstCatch(name, sound, seeds) {
  const { simulate, editsOf } = await load(mutants[name], ENTRY)
  for (let seed = 0; seed < seeds; seed++) {
    if (likelyIn[name]?.(editsOf(seed)) === false) continue
    const [violation] = (await simulate(seed)).violations
    if (violation === undefined) continue
    if (/ReferenceError|SyntaxError|TypeError/.test(violation)) throw new Error(`The patch is broken: ${violation}`)
    if ((await sound(seed)).violations.length === 0) return `seed ${seed}: ${violation.slice(0, 120)}`
  }
}
