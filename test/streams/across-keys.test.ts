// Work on the results of a window, joins by window, windows on the wall clock, and busy sliding windows.
import { hopping, sameWindow, sliding, topology, tumbling } from '@millrace/core'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { batchSize, checkBriefly, driving, events, inTwoRuns, SHAPES, upTo } from './property-rig.ts'
import { appOf, backlog, drive, JOINS, pair, rowsOf, sorted, windowsOf } from './rig.ts'
import { windowModel } from './window-model.ts'

const grouped = (rows, nameOf) => {
  const groups = new Map()
  for (const row of rows) groups.set(nameOf(row), [...(groups.get(nameOf(row)) ?? []), row])
  return [...groups.values()]
}
const latest = (rows) => Math.max(...rows.map((row) => row.timestamp))
const boundsOf = ({ window }) => `${window.start} ${window.end}`
const inOrder = (topics = ['in']) =>
  events({ topics, disorder: 0 }).map((all) => all.map(({ partition, ...rest }) => rest))

describe.each(Object.keys(SHAPES))('the results of %s windows', (kind) => {
  const checkResults = (build, model) =>
    checkBriefly(
      { shape: SHAPES[kind], input: inOrder(), batchSize, cut: upTo(45) },
      ({ shape, input, batchSize, cut }) => {
        const app = appOf((app) => build(app.stream('in').groupByKey().window(windowsOf(kind, shape)).count('count')))
        return driving(app, { batchSize, partitions: 3 }, async (driver) => {
          await inTwoRuns(driver, input, cut)
          await driver.advanceEventTime(100)
          const { rows } = windowModel(kind, { ...shape, grace: 0, emit: 'final' }, input, Infinity)
          const counts = rows.map((row) => ({ ...row, value: row.value.length }))
          expect(sorted(await rowsOf(driver))).toEqual(sorted(model(counts)))
        })
      },
    )

  test('give the top of the model', () =>
    checkResults(
      (counts) => counts.top('top', 2),
      (counts) =>
        grouped(counts, boundsOf).map((rows) => ({
          key: null,
          window: rows[0].window,
          timestamp: latest(rows),
          value: rows
            .toSorted((a, b) => b.value - a.value || (a.key < b.key ? -1 : 1))
            .slice(0, 2)
            .map(({ key, value }) => ({ key, value })),
        })),
    ))

  test('are regrouped within their window as in the model', () =>
    checkResults(
      (counts) =>
        counts
          .groupBy((_, { key }) => key[0])
          .window(sameWindow())
          .reduce('sum', (a, b) => a + b),
      (counts) =>
        grouped(counts, (row) => row.key[0] + boundsOf(row)).map((rows) => ({
          key: rows[0].key[0],
          window: rows[0].window,
          timestamp: latest(rows),
          value: rows.reduce((sum, row) => sum + row.value, 0),
        })),
    ))
})

test('the top of a window comes as soon as that window has closed', async () => {
  const by = (views) => -views
  const app = appOf((app) =>
    app.stream('in').groupByKey().window(hopping(10, 5)).count('views').top('least', 1, { by }),
  )
  const driver = await drive(app)
  await driver.send(
    'in',
    ['a', 'a', 'b'].map((key) => ({ key, value: 1, timestamp: 1 })),
  )
  await driver.send('in', [{ key: 'a', value: 1, timestamp: 10 }])
  expect(await rowsOf(driver)).toEqual([
    { key: null, value: [{ key: 'b', value: 1 }], timestamp: 1, window: { start: 0, end: 10 } },
  ])
})

describe.each(Object.keys(JOINS))('the %s join by window', (type) => {
  const pairsOf = (lefts, rights) => {
    const alone = lefts.length === 0 ? type === 'outer' : rights.length === 0 && type !== 'inner'
    const [a, b] = [lefts, rights].map((side) => (alone && side.length === 0 ? [null] : side))
    return a.flatMap((left) =>
      b.map((right) => ({
        key: (left ?? right).key,
        window: (left ?? right).window,
        value: [left?.value ?? null, right?.value ?? null],
        timestamp: latest([left, right].filter(Boolean)),
      })),
    )
  }
  const checkJoin = (build, rowsOfSide) =>
    checkBriefly(
      { shape: SHAPES.hopping, input: inOrder(['left', 'right']), batchSize, cut: upTo(45) },
      ({ shape, input, batchSize, cut }) => {
        const app = appOf((app) => build(app.stream('left'), app.stream('right'), windowsOf('hopping', shape)))
        return driving(app, { batchSize, partitions: { left: 2, right: 3 } }, async (driver) => {
          await inTwoRuns(driver, input, cut)
          await driver.flush({ closeWindows: true })
          const rows = ['left', 'right'].flatMap((side) => {
            const own = input.filter(({ topic }) => topic === side)
            const windows = windowModel('hopping', { ...shape, grace: 0, emit: 'final' }, own, Infinity).rows
            return windows.flatMap((row) => rowsOfSide(row, input)).map((row) => ({ ...row, side }))
          })
          const expected = grouped(rows, (row) => `${row.key} ${boundsOf(row)}`).flatMap((all) =>
            pairsOf(...['left', 'right'].map((side) => all.filter((row) => row.side === side))),
          )
          expect(sorted(await rowsOf(driver))).toEqual(sorted(expected))
        })
      },
    )

  test('pairs the records of the model', () =>
    checkJoin(
      (left, right, window) => left[JOINS[type]]('join', right, { window, combine: pair }),
      (row, input) => row.value.map((value) => ({ ...row, value, timestamp: input[value - 1].timestamp })),
    ))

  test('pairs the results of the model', () =>
    checkJoin(
      (left, right, window) => {
        const [a, b] = [left, right].map((side, index) => side.groupByKey().window(window).count(`count${index}`))
        return a[JOINS[type]]('join', b, { window: sameWindow(), combine: pair })
      },
      (row) => [{ ...row, value: row.value.length }],
    ))
})

test.each<[(counts, app) => unknown, string]>([
  [(_, app) => app.stream('a').top('x', 1), 'none comes before it'],
  [(counts) => counts(tumbling(1, { emit: 'updates' })).top('x', 1), 'would count every update'],
  [(counts) => counts(tumbling(1)).top('x', 0), 'the count must be'],
  [
    (counts) => counts(tumbling(1)).join('x', counts(tumbling(2)), { window: sameWindow(), combine: pair }),
    'do not share windows',
  ],
  [(_, app) => app.stream('a').join('x', app.stream('b'), { window: sliding(1), combine: pair }), 'window must be'],
  [() => tumbling(1, { clock: 'wall', grace: 1 }), 'Remove grace'],
])('a window that cannot work is refused, case %#', (build, reason) => {
  const app = topology('test')
  let names = 0
  const counts = (windows) => app.stream('a').groupByKey().window(windows).count(`count${names++}`)
  expect(() => build(counts, app)).toThrow(reason)
})

test('windows on the wall clock count records by when they came, whatever their timestamps', () =>
  checkBriefly({ input: events(), pauses: fc.array(upTo(7), { minLength: 6, maxLength: 6 }) }, ({ input, pauses }) => {
    const windows = hopping(10, 5, { clock: 'wall' })
    const app = appOf((app) => app.stream('in').groupByKey().window(windows).count('count').top('all', 3))
    return driving(app, { now: 0, partitions: 2 }, async (driver) => {
      const stamped = []
      for (const [turn, pause] of pauses.entries()) {
        const some = input.filter((_, index) => index % pauses.length === turn).map(({ partition, ...rest }) => rest)
        stamped.push(...some.map((record) => ({ ...record, timestamp: driver.now, clock: 0 })))
        await backlog(driver, some)
        await driver.advance(pause)
        if (turn === 2) await driver.crash()
      }
      const { rows } = windowModel('hopping', { size: 10, advance: 5, grace: 0, emit: 'final' }, stamped, driver.now)
      const got = (await rowsOf(driver)).flatMap(({ window, value }) => value.map((each) => ({ ...each, window })))
      expect(sorted(got)).toEqual(sorted(rows.map(({ key, window, value }) => ({ key, window, value: value.length }))))
    })
  }))

describe('a busy key in a sliding window', () => {
  const summing = (options, merges, onCall = () => {}) => {
    const plus = (a, b) => {
      onCall()
      return a + b
    }
    const fold = { initial: () => 0, add: plus, ...(merges && { merge: plus }) }
    return appOf((app) =>
      app
        .stream('in')
        .groupByKey()
        .window(sliding(options.size, { grace: options.grace }))
        .aggregate('sum', fold),
    )
  }
  const busy = fc
    .array(fc.tuple(upTo(1), fc.oneof(fc.constant(0), upTo(12))), { minLength: 150, maxLength: 150 })
    .map((steps) => {
      let now = 30
      return steps.map(([step, behind], index) => {
        now += step
        return { key: 'a', value: index + 1, timestamp: now - behind }
      })
    })

  test('gives the totals of the model, also when deployments add and remove merge', () =>
    checkBriefly({ size: upTo(40, 15), grace: upTo(6), input: busy }, ({ input, ...params }) =>
      driving(summing(params, false), {}, async (driver) => {
        for (const [turn, merges] of [true, true, false, true, true].entries()) {
          await driver.send('in', input.slice(turn * 30, turn * 30 + 30))
          await driver.crash(summing(params, merges))
        }
        await driver.flush({ closeWindows: true })
        const { rows } = windowModel('sliding', { ...params, emit: 'final' }, input, Infinity)
        expect(await rowsOf(driver)).toEqual(rows.map((row) => ({ ...row, value: row.value.reduce((a, b) => a + b) })))
      }),
    ))

  test('takes about ten times the calls for ten times the records', async () => {
    async function callsFor(length) {
      let calls = 0
      const driver = await drive(summing({ size: length / 2 }, true, () => calls++))
      await driver.send(
        'in',
        Array.from({ length }, (_, timestamp) => ({ key: 'a', value: 1, timestamp })),
      )
      await driver.flush({ closeWindows: true })
      expect(Math.max(...(await rowsOf(driver)).map((row) => row.value))).toBe(length / 2 + 1)
      return calls
    }
    expect((await callsFor(4000)) / (await callsFor(400))).toBeLessThan(14)
  })
})
