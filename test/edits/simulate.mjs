// npm run edits [-- --seeds 10000 --from 0 | --seed N | --mutants <part of a name>...]
import { parseArgs } from 'node:util'
import { load } from '../simulation/load.mjs'
import { ENTRY, firstCatch, mutants } from './mutants.mjs'

const { values: flags, positionals: parts } = parseArgs({
  allowPositionals: true,
  options: {
    seeds: { type: 'string', default: '10000' },
    from: { type: 'string', default: '0' },
    seed: { type: 'string' },
    mutants: { type: 'boolean' },
  },
})
const { simulate } = await load([], ENTRY)

async function one(seed) {
  const { violations } = await simulate(seed, console.log)
  console.log(violations.join('\n') || 'The edited app agrees with a fresh one.')
  return violations.length === 0
}

async function many(from, seeds) {
  const totals = new Map()
  const began = process.cpuUsage()
  let [failed, refused] = [0, 0]
  for (let done = 0; done < seeds; done++) {
    const { violations, counts } = await simulate(from + done)
    for (const [what, count] of counts) totals.set(what, (totals.get(what) ?? 0) + count)
    if (violations.length > 0) console.log(`Seed ${from + done}: ${violations[0].slice(0, 400)}`)
    failed += Math.sign(violations.length)
    refused += Number(counts.has('refusals'))
    if (done % 250 === 249) console.error(`${done + 1} seeds, ${failed} failed`)
  }
  for (const [what, count] of [...totals].sort()) console.log(`${what}: ${count}`)
  const share = ((100 * (totals.get('refusals') ?? 0)) / totals.get('edits')).toFixed(1)
  console.log(`${seeds - failed} of ${seeds} seeds agree. ${share}% of the edits were refused, in ${refused} seeds.`)
  const { user, system } = process.cpuUsage(began)
  console.log(`A seed took ${((user + system) / 1000 / seeds).toFixed(1)} ms of CPU.`)
  if (failed > 0) console.log('Replay one with: npm run edits -- --seed N')
  return failed === 0
}

async function everyMutant(seeds) {
  const names = Object.keys(mutants).filter((name) => parts.length === 0 || parts.some((part) => name.includes(part)))
  let caught = 0
  for (const name of names) {
    const how = await firstCatch(name, simulate, seeds)
    console.log(how ? `Caught "${name}" at ${how}` : `MISSED "${name}" in ${seeds} seeds`)
    if (how) caught++
  }
  console.log(`${caught} of ${names.length} faults were caught.`)
  return caught > 0 && caught === names.length
}

// Stacks take much of the time, and a replay has them.
if (flags.seed === undefined) Error.stackTraceLimit = 0
const [seed, from, seeds] = [flags.seed ?? 0, flags.from, flags.seeds].map(Number)
if (![seed, from, seeds].every(Number.isInteger)) throw new Error('--seed, --from and --seeds take whole numbers.')
const passed = await (flags.mutants ? everyMutant(seeds) : flags.seed === undefined ? many(from, seeds) : one(seed))
process.exitCode = passed ? 0 : 1
