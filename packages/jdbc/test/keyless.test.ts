import { join } from 'node:path'
import Sqlite from 'libsql'
import { topology } from 'millrace'
import { jdbc } from 'millrace/jdbc'
import { testDriver } from 'millrace/testing'
import { expect, it } from 'vitest'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { sourceTable } from './events.ts'

it('sets aside the changes of a table with no key that lack the old row, and stops nothing', async () => {
  const file = join(temporaryFolder(), 'mirror.db')
  const visits = sourceTable({ who: { type: 'string' } })
  const app = topology('app')
  app.stream('visits').to(jdbc(`jdbc:sqlite:${file}`, { table: 'visits', debezium: true, autoCreate: true }))
  const driver = await testDriver(app)
  const unusable = visits.update(2, { who: 'bob' })
  await driver.send('visits', [visits.create(1, { who: 'ann' }), unusable, visits.create(3, { who: 'cy' })])
  await driver.flush()
  const letters = await driver.read('app-set-aside')
  await driver.close()

  expect(new Sqlite(file).prepare('SELECT who FROM visits').raw().all()).toEqual([['ann'], ['cy']])
  expect(letters.map(({ value }) => value)).toEqual([unusable.value])
  expect(String(new Map(letters[0].headers).get('millrace.error.message'))).toMatch(/no key.*REPLICA IDENTITY FULL/)
})
