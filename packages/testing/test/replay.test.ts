import { defineOperator, defineSink, topic, topology, tumbling } from '@millrace/core'
import { filter, map } from 'rxjs'
import { expect, test } from 'vitest'
import { checkReplay } from '../src/replay.ts'
import { firstDifference } from '../src/replay-difference.ts'

const input = {
  in: Array.from({ length: 20 }, (_, index) => ({ key: 'ab'[index % 2], value: index + 1, timestamp: index * 3 })),
}

function appOf(build, sink = topic('out')) {
  const app = topology('test')
  build(app.stream('in')).to(sink)
  return app
}
const failureOf = (app, options?) =>
  checkReplay(app, input, options).then(
    () => 'none',
    (error) => error.message,
  )

test('passes durable state, a repartition and windows, in several partitions', () =>
  checkReplay(
    appOf((stream) =>
      stream
        .scan('sum', { initial: () => 0, add: (sum, value) => sum + value })
        .pipe(map((record: { value: number }) => ({ ...record, value: record.value * 2 })))
        .groupBy((value) => `g${value % 3}`)
        .window(tumbling(10))
        .reduce('largest', (a, b) => Math.max(a, b)),
    ),
    input,
    { partitions: 3 },
  ))

test('catches an RxJS operator that uses its index, and shows the first record that differs', async () => {
  const sum = map((record: { value: number }, index) => ({ ...record, value: record.value + index }))
  expect((await failureOf(appOf((stream) => stream.pipe(sum)))).split('\n')).toEqual([
    'MR_REPLAY_DIFFERS: record 1 of the topic "out" differs in batches of one record.',
    "  at first: { key: 'b', timestamp: 3, value: 3 }",
    "  this run: { key: 'b', timestamp: 3, value: 2 }",
    expect.stringContaining('RxJS operator in pipe'),
  ])
})

test('shows a record that only one run has', async () => {
  const failure = await failureOf(appOf((stream) => stream.pipe(filter((_, index) => index < 2))))
  expect(failure).toContain("at first: no such record\n  this run: { key: 'a', timestamp: 6, value: 3 }")
})

test('catches state in a variable beside the topology', async () => {
  let total = 0
  expect(await failureOf(appOf((stream) => stream.map(() => ++total)))).toMatch(
    /record 0 .* a second time.*value: 1 .*value: 21 .*state in a variable/s,
  )
})

test("catches state in an operator's closure, in the same way for the same seed", async () => {
  const numbering = defineOperator('numbering', (context) => {
    let count = 0
    return () => context.emit(++count)
  })
  const app = appOf((stream) => stream.pipe(numbering))
  const failures = []
  for (const seed of [1, 2, 3, 4, 1]) failures.push(await failureOf(app, { seed }))
  for (const failure of failures)
    expect(failure).toMatch(/with \d crash(es)? \(seed \d, run \d+\).*state in a variable/s)
  expect(failures[4]).toBe(failures[0])
  expect(new Set(failures.map((failure) => /record \d+/.exec(failure)[0])).size).toBeGreaterThan(1)
})

test('compares what a sink outside the log would get, and does not write to it', async () => {
  const written = []
  const sink = defineSink('webhook', () => ({ write: (batch) => written.push(batch) }))
  let total = 0
  expect(await failureOf(appOf((stream) => stream.map((value) => new URL(`file:///${value}`)), sink))).toBe('none')
  expect(await failureOf(appOf((stream) => stream.map(() => ++total), sink))).toContain(
    'record 0 of the sink "webhook"',
  )
  expect(written).toEqual([])
})

test('refuses to pass an app that wrote nothing', async () => {
  expect(await failureOf(appOf((stream) => stream.filter(() => false)))).toContain('nothing to compare')
})

test("rejects with the app's own failure", async () => {
  expect(await failureOf(appOf((stream) => stream.keyBy(() => null).pairwise('pairs')))).toContain('MR_NULL_KEY')
})

test.each([
  ['a1 b1 a2', 'b1 a1 a2', undefined, undefined, undefined],
  ['b1 a1 a2', 'b1 a2 a1', 1, undefined, 2],
  ['a1 a2', 'a2', 0, 0, undefined],
  ['a1', 'a1 a1', 1, 1, undefined],
])('%s and %s first differ at %s in order, %s in any order and %s by last value', (a, b, ...indexes) => {
  const records = (text) => text.split(' ').map(([key, value]) => ({ key, value, timestamp: 0, headers: [] }))
  const comparisons = ['ordered', 'unordered', 'latest'] as const
  expect(comparisons.map((how) => firstDifference(records(a), records(b), how)?.index)).toEqual(indexes)
})
