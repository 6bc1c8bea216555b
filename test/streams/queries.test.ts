// Reads of a running app's state.
import { json, partitionFor, topology } from '@millrace/core'
import { describe, expect, test, vi } from 'vitest'
import { clusterRig } from '../../packages/runtime/test/cluster-rig.ts'
import { tableOf } from './join-model.ts'
import { checkBriefly, driving, events, inTwoRuns, SHAPES, upTo } from './property-rig.ts'
import { drive, show, sorted, windowsOf } from './rig.ts'
import { windowModel } from './window-model.ts'

async function listOf(entries) {
  const all = []
  for await (const entry of entries) all.push(entry)
  return all
}
const keysOf = async (entries) => (await listOf(entries)).map(({ key }) => key)

test.each(['table', 'globalTable'])('the scans of a %s give the rows of the model, in order', (kind) =>
  checkBriefly({ input: events(), cut: upTo(45) }, ({ input: given, cut }) => {
    const input = given.map(({ key, value }) => ({ key: key + (value % 4), value: value % 5 === 0 ? null : value }))
    const app = topology('test')
    const odd = app[kind]('in').filter((value) => value % 2 === 1)
    return driving(app, { partitions: 3 }, async (driver) => {
      await inTwoRuns(driver, input, cut)
      const rows = Object.entries(tableOf(input))
        .filter(([, value]) => (value as number) % 2 === 1)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([key, value]) => ({ key, value }))
      const store = driver.store(odd)
      expect(await listOf(store.all())).toEqual(rows)
      expect(await listOf(store.prefix('ab'))).toEqual(rows.filter(({ key }) => key.startsWith('ab')))
      expect(await listOf(store.range('a3', 'b1'))).toEqual(rows.filter(({ key }) => key >= 'a3' && key < 'b1'))
      expect(await listOf(store.range('b'))).toEqual(rows.filter(({ key }) => key >= 'b'))
    })
  }),
)

test('a range of numbers is in their order, and a number is no key of a text table', async () => {
  const app = topology('test')
  const [numbers, texts] = [app.table('in', { key: json<number>() }), app.table('texts')]
  const driver = await drive(app, { partitions: 2 })
  await driver.send(
    'in',
    [100, 9, -5, 20, 1000].map((key) => ({ key, value: 1 })),
  )
  expect(await keysOf(driver.store(numbers).range(-5, 1000))).toEqual([-5, 9, 20, 100])
  await expect(driver.store(texts).get(1 as never)).rejects.toThrow('MR_KEY_TYPE')
})

test.each(Object.keys(SHAPES))('the open %s windows are those of the model', (kind) =>
  checkBriefly({ shape: SHAPES[kind], input: events({ disorder: 5 }), cut: upTo(45) }, ({ shape, input, cut }) => {
    const params = { ...shape, grace: 8, emit: 'final' }
    const app = topology('test')
    const counts = app.stream('in').groupByKey().window(windowsOf(kind, params)).count('count')
    show(counts)
    return driving(app, {}, async (driver) => {
      await inTwoRuns(driver, input, cut)
      const closed = windowModel(kind, params, input).rows.length
      const open = windowModel(kind, params, input, Infinity)
        .rows.slice(closed)
        .map(({ key, window, value }) => ({ key, window, value: value.length }))
      expect(sorted(await listOf(driver.windows('count').all()))).toEqual(sorted(open))
      const from = open[1]?.window.start ?? 0
      expect(await driver.windows(counts).get('a', { from })).toEqual(
        open.filter(({ key, window }) => key === 'a' && window.start >= from),
      )
    })
  }),
)

describe('with two processes', () => {
  const keys = Array.from({ length: 1500 }, (_, index) => `k${index}`)
  const table = (app) => app.table('in')
  async function twoProcesses() {
    const rig = clusterRig({ in: 2 })
    const outbox = rig.log.outbox()
    for (const key of keys) outbox.append('in', partitionFor(key, 2), key, JSON.stringify(key.padEnd(2000)), 0, [])
    await (await rig.log.claim('test')).commit({ outboxes: [outbox] })
    const both = [await rig.launch(table, { instanceId: 'a' }), await rig.launch(table, { instanceId: 'b' })]
    await vi.waitFor(() => expect(both.map((each) => each.status().tasks.length)).toEqual([1, 1]), { timeout: 20_000 })
    await both[0].idle()
    const theirs = keys.find((key) => partitionFor(key, 2) === both[1].status().tasks[0].partition)
    return { rig, here: both[0], theirs }
  }

  test('rows are fetched from the other, page by page', async () => {
    const { here, theirs } = await twoProcesses()
    expect(await here.store('table-in').get(theirs)).toBe(theirs.padEnd(2000))
    expect(await keysOf(here.store('table-in').all())).toEqual(keys.toSorted())
  })

  test('an owner that does not answer is named by its address', async () => {
    const { rig, here, theirs } = await twoProcesses()
    // Without the control topic, no question reaches it.
    await rig.log.deleteTopics(['app-control'])
    await expect(here.store('table-in', { timeout: 100 }).get(theirs)).rejects.toMatchObject({
      code: 'MR_KEY_ELSEWHERE',
      address: 'host-b',
    })
  })
})
