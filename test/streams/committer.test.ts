// The one committer of a sink, through the public API.
import { defineSink, rolling, topology } from '@millrace/core'
import { expect, test } from 'vitest'
import { drive } from './rig.ts'

test('a committer takes a backlog in parts of about 16 MB, with each entry once and in order', async () => {
  const commits = []
  const sink = defineSink.withCommitter(
    'catalog',
    () => ({ prepare: async ({ records }) => [records[0].value, '.'.repeat(512 << 10)] }),
    {
      commitInterval: '1h',
      committer: () => ({ commit: async (entries) => void commits.push(entries.map(({ prepared }) => prepared[0])) }),
    },
  )
  const app = topology('test')
  app
    .stream('in')
    .window(rolling({ flushSize: 1 }))
    .to(sink)
  const driver = await drive(app, { partitions: 1 })
  const values = Array.from({ length: 40 }, (_, index) => index)
  await driver.send(
    'in',
    values.map((value) => ({ value })),
  )
  await driver.flush()
  expect(commits).toEqual([values.slice(0, 32), values.slice(32)])
})
