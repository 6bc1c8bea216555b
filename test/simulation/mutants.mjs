// npm run mutants [-- --seeds 20000 <part of a name>...]
import { parseArgs } from 'node:util'
import { load } from './load.mjs'
import { likelyIn, mutants } from './mutant-list.mjs'

const options = { seeds: { type: 'string', default: '20000' } }
const { values, positionals: parts } = parseArgs({ options, allowPositionals: true })
const MOST_SEEDS = Number(values.seeds)
const chosen = Object.entries(mutants).filter(
  ([name]) => parts.length === 0 || parts.some((part) => name.includes(part)),
)
if (chosen.length === 0) {
  console.error(`There is no such mutant. There are:\n  ${Object.keys(mutants).join('\n  ')}`)
  process.exit(2)
}
Error.stackTraceLimit = 0
const sound = await load()

/** The first seed that fails with the patches, and passes without them. */
async function firstCatch(patches, isLikely = () => true) {
  const { simulate } = await load(patches)
  for (let seed = 0; seed < MOST_SEEDS; seed++) {
    if (!isLikely(sound.scenarioOf(seed))) continue
    const [violation] = (await simulate(seed)).violations
    if (violation === undefined) continue
    if (/ReferenceError|SyntaxError|TypeError/.test(violation)) throw new Error(`The patch is broken: ${violation}`)
    if ((await sound.simulate(seed)).violations.length === 0) return `seed ${seed}: ${violation.slice(0, 120)}`
  }
}

let caught = 0
for (const [name, patches] of chosen) {
  const how = await firstCatch(patches, likelyIn[name])
  console.log(how ? `Caught "${name}" at ${how}` : `MISSED "${name}" in ${MOST_SEEDS} seeds`)
  if (how) caught++
}
console.log(`${caught} of ${chosen.length} faults were caught.`)
process.exitCode = caught === chosen.length ? 0 : 1
