import { outline, planOf } from '@millrace/core'
import { expect, it } from 'vitest'
import { openConnector } from '../src/index.ts'
import { POSTED } from './posted-configs.ts'

/** Connect refuses these too, for the same key. */
const INVALID = {
  'an upsert with no key': 'primary.key.mode',
  'time folders with no duration': 'partition.duration.ms',
}

it('describes every posted config that is valid in Connect, and names the fault in the others', async () => {
  const refused = {}
  for (const [title, config] of POSTED) {
    try {
      expect(outline(planOf((await openConnector(config, {}, true)).app)).stages.length).toBeGreaterThan(0)
    } catch (error) {
      refused[title] = /has a problem:\n {2}([\w.]+):/.exec(error.message)?.[1] ?? error.message
    }
  }
  expect(POSTED).toHaveLength(44)
  expect(refused).toEqual(INVALID)
})
