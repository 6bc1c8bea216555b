import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { root } from '../../scripts/checkout.mjs'
import { load } from '../simulation/load.mjs'
import { ENTRY, firstCatch, mutants } from './mutants.mjs'

const { simulate } = await load([], ENTRY)

it('finds that an edited app agrees with a fresh one, in 15 seeds', async () => {
  for (let seed = 0; seed < 15; seed++) expect([seed, (await simulate(seed)).violations]).toEqual([seed, []])
})

it('catches a mutant', async () => {
  expect(await firstCatch('no history for a new branch', simulate, 100)).toMatch(/^seed \d+: out-\d+ of the /)
})

it.each(Object.entries(mutants))('can still apply the mutant "%s"', (_, patches) => {
  for (const [file, text] of patches) expect(readFileSync(join(root, file), 'utf8').split(text), text).toHaveLength(2)
})
