import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { root } from '../../scripts/checkout.mjs'
import { load } from './load.mjs'
import { mutants } from './mutant-list.mjs'

// A bundle runs much faster than modules under the test runner.
const { simulate } = await load()

const seeds = (from, count) => Array.from({ length: count }, (_, index) => from + index)

describe('the simulation', () => {
  it.each([0, 50, 100, 150])('finds every promise kept in 50 seeds from %i', async (from) => {
    for (const seed of seeds(from, 50)) expect([seed, (await simulate(seed)).violations]).toEqual([seed, []])
  })

  it('replays a seed exactly, whatever ran before it', async () => {
    const traceOf = async (seed) => {
      const lines = []
      await simulate(seed, (line) => lines.push(line))
      return lines.join('\n')
    }
    const traces = new Map()
    for (const seed of seeds(0, 12)) traces.set(seed, await traceOf(seed))
    for (const seed of seeds(0, 12).reverse()) expect(await traceOf(seed)).toBe(traces.get(seed))
    expect(new Set(traces.values()).size).toBe(12)
  })
})

describe('a mutant', () => {
  it('is an error once its patch no longer applies', async () => {
    await expect(load([['packages/runtime/src/pipeline.ts', 'no such text', '']])).rejects.toThrow('no longer applies')
  })

  it.each(Object.entries(mutants))('"%s" still applies', (_, patches) => {
    for (const [file, text] of patches) expect(readFileSync(join(root, file), 'utf8').split(text), text).toHaveLength(2)
  })

  it('is caught', async () => {
    const mutant = await load(mutants['no fencing'])
    let violations = []
    for (let seed = 0; violations.length === 0 && seed < 300; seed++) ({ violations } = await mutant.simulate(seed))
    expect(violations).not.toEqual([])
  })
})
