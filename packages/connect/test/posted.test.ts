import { outline, planOf } from '@millrace/core'
import { expect, it } from 'vitest'
import { openConnector } from '../src/index.ts'
import { POSTED } from './posted-configs.ts'

/** These lack a key that Connect's connector requires too. Each is given with its first problem. */
const INVALID = {
  "Debezium's sink with only Confluent's keys": 'primary.key.mode',
  'words with no quotes in the path, and no size': 'path.format',
  'an upsert with no key': 'primary.key.mode',
  'time folders with no duration': 'partition.duration.ms',
}

it('describes every posted config that is valid in Connect, and names the fault in the others', async () => {
  const refused = {}
  for (const [title, config] of POSTED) {
    try {
      expect(outline(planOf((await openConnector(config, {}, true)).app)).stages.length).toBeGreaterThan(0)
    } catch (error) {
      refused[title] = /has (?:a problem|\d problems):\n {2}([\w.]+):/.exec(error.message)?.[1] ?? error.message
    }
  }
  expect(POSTED).toHaveLength(74)
  expect(refused).toEqual(INVALID)
})
