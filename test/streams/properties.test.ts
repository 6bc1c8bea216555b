import { topic, topology } from '@millrace/core'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { streamJoinModel, tableOf, withoutNeedlessTombstones } from './join-model.ts'
import { batchSize, check, driving, events, many, SHAPES, upTo } from './property-rig.ts'
import { appOf, backlog, counted, JOINS, pair, rowsOf, sendEach, show, sorted, windowsOf } from './rig.ts'
import { windowModel } from './window-model.ts'

const withoutClocks = (input) => input.map(({ clock, ...record }) => record)

/** The key travels in the value, so that the records must be repartitioned to meet. */
const scattered = (input) => input.map((record) => ({ ...record, key: null, value: [record.key, record.value] }))
const gathered = (stream) => stream.keyBy(([key]) => key).map(([, value]) => value)

// It changes its total in place, as users' aggregates do.
const members = (windowed) =>
  windowed
    .aggregate('members', {
      initial: () => [],
      add(all, value) {
        all.push(value)
        return all
      },
      merge: (earlier, later) => [...earlier, ...later],
    })
    .map((all) => all?.toSorted((a, b) => a - b) ?? null)

describe.each(Object.keys(SHAPES))('%s windows', (kind) => {
  test.each(['final', 'updates'])('give the %s rows and the late records of the model', (emit) =>
    check(
      { shape: SHAPES[kind], grace: upTo(8), input: events(), batchSize, cut: upTo(45) },
      ({ shape, grace, input, batchSize, cut }) => {
        const params = { ...shape, grace, emit }
        const windows = windowsOf(kind, { ...params, late: topic('late') })
        const app = appOf((app) => members(app.stream('in').groupByKey().window(windows)))
        return driving(app, { batchSize }, async (driver) => {
          await backlog(driver, input.slice(0, cut))
          await driver.idle()
          await driver.crash()
          await backlog(driver, input.slice(cut))
          await driver.idle()

          const { rows, late } = windowModel(kind, params, input)
          // The model has no order among the sliding windows that one record changes.
          const inOrder = (all) =>
            kind === 'sliding' && emit === 'updates' ? all.toSorted((a, b) => a.window.start - b.window.start) : all
          expect(inOrder(await rowsOf(driver))).toEqual(inOrder(rows))
          expect(await rowsOf(driver, 'late')).toEqual(late.map((event) => event.value))
        })
      },
    ),
  )

  // Whether a sliding window or a session takes a straggler depends on its neighbours, and so on their order.
  const disorder = kind === 'tumbling' || kind === 'hopping' ? 25 : 6
  test('give the rows of the model for a backlog behind a repartition, with one partition empty', () =>
    check(
      { shape: SHAPES[kind], input: events({ partitions: 3, disorder }), batchSize },
      ({ shape, input, batchSize }) => {
        const params = { ...shape, grace: 6, emit: 'final' }
        const app = appOf((app) => members(gathered(app.stream('in')).groupByKey().window(windowsOf(kind, params))))
        return driving(app, { batchSize, partitions: 4 }, async (driver) => {
          await backlog(driver, scattered(input))
          await driver.flush({ closeWindows: true })

          const { rows, late } = windowModel(kind, params, input, Infinity)
          expect(sorted(await rowsOf(driver))).toEqual(sorted(rows))
          expect(counted(driver, 'late')).toBe(late.length)
        })
      },
    ))

  test('lose nothing when they feed a second window under another key', () =>
    check(
      { shape: SHAPES[kind], input: events({ partitions: 3, disorder: 4 }), batchSize },
      ({ shape, input, batchSize }) => {
        const params = { ...shape, grace: 4, emit: 'final' }
        const second = { size: 7, grace: 0, emit: 'final' }
        const app = appOf((app) => {
          const counts = gathered(app.stream('in')).groupByKey().window(windowsOf(kind, params)).count('first')
          return members(counts.groupBy(() => 'all').window(windowsOf('tumbling', second)))
        })
        return driving(app, { batchSize, partitions: 3 }, async (driver) => {
          await backlog(driver, scattered(input))
          await driver.flush({ closeWindows: true })

          const counts = windowModel(kind, params, input, Infinity).rows.map(({ value, timestamp, window }) => ({
            key: 'all',
            value: value.length,
            timestamp: kind === 'hopping' && shape.advance < shape.size ? window.end - 1 : timestamp,
            clock: 0,
          }))
          expect(sorted(await rowsOf(driver))).toEqual(sorted(windowModel('tumbling', second, counts, Infinity).rows))
        })
      },
    ))
})

const SIDES = ['left', 'right']

describe.each(Object.keys(JOINS))('the %s join of two streams', (type) => {
  test('gives the rows of the model, in order', () =>
    check(
      { before: upTo(8), after: upTo(8), grace: upTo(6), input: events({ topics: SIDES }) },
      ({ input, ...reach }) => {
        const app = appOf((app) =>
          app.stream('left')[JOINS[type]]('join', app.stream('right'), { ...reach, combine: pair }),
        )
        return driving(app, {}, async (driver) => {
          await sendEach(driver, withoutClocks(input))
          expect(await rowsOf(driver)).toEqual(streamJoinModel({ type, ...reach }, input))
        })
      },
    ))

  test('gives the rows of the model for a backlog with both sides repartitioned', () =>
    check(
      { before: upTo(8), after: upTo(8), input: events({ topics: SIDES, partitions: 3, disorder: 5 }), batchSize },
      ({ input, batchSize, ...reach }) => {
        const app = appOf((app) =>
          gathered(app.stream('left'))[JOINS[type]]('join', gathered(app.stream('right')), {
            ...reach,
            grace: 5,
            combine: pair,
          }),
        )
        return driving(app, { batchSize, partitions: { left: 3, right: 4 } }, async (driver) => {
          await backlog(driver, scattered(input))
          await driver.flush({ closeWindows: true })
          expect(sorted(await rowsOf(driver))).toEqual(
            sorted(streamJoinModel({ type, ...reach, grace: 5 }, input, Infinity)),
          )
        })
      },
    ))
})

const changes = many(
  fc.record({
    topic: fc.constantFrom(...SIDES),
    key: fc.constantFrom('k1', 'k2', 'k3', 'k4', 'k5'),
    value: fc.option(upTo(30), { freq: 4 }),
  }),
).map((all) => all.map((change, index) => ({ ...change, timestamp: index })))
const sideOf = (input, name) => tableOf(input.filter((change) => change.topic === name))
const referredTo = (value) => (value % 6 === 0 ? null : `k${value % 6}`)

describe('tables of 3 and 4 partitions', () => {
  const checkTable = (build, model) =>
    check({ input: changes, batchSize, cut: upTo(45) }, ({ input, batchSize, cut }) => {
      const app = topology('test')
      const table = build(app.table('left'), app.table('right'))
      show(table.toStream())
      return driving(app, { batchSize, partitions: { left: 3, right: 4 } }, async (driver) => {
        await backlog(driver, input.slice(0, cut))
        await driver.flush()
        await driver.crash()
        await backlog(driver, input.slice(cut))
        await driver.flush()

        const expected = model(sideOf(input, 'left'), sideOf(input, 'right'))
        const rows = await rowsOf(driver)
        expect(tableOf(rows)).toEqual(expected)
        expect(rows).toEqual(withoutNeedlessTombstones(rows))
        for (const key of ['k1', 'k2', 'k3', 'k4', 'k5'])
          expect(await driver.store(table).get(key)).toEqual(expected[key])
      })
    })
  const joined = (type, keys, sides) =>
    Object.fromEntries(
      keys
        .map((key) => [key, sides(key).map((value) => value ?? null)])
        .filter(([, [left, right]]) => type === 'outer' || (left !== null && (type === 'left' || right !== null))),
    )

  test.each(Object.keys(JOINS))('end as the %s join of their rows', (type) =>
    checkTable(
      (left, right) => left[JOINS[type]]('join', right, { combine: pair }),
      (left, right) => joined(type, Object.keys({ ...left, ...right }), (key) => [left[key], right[key]]),
    ),
  )

  test.each(['inner', 'left'])('end as the %s join of their rows by foreign key', (type) =>
    checkTable(
      (left, right) => left[JOINS[type]]('join', right, { combine: pair, foreignKey: referredTo }),
      (left, right) => joined(type, Object.keys(left), (key) => [left[key], right[referredTo(left[key])]]),
    ),
  )

  test('end as the totals of their groups', () => {
    const groupOf = (value) => `k${1 + (value % 3)}`
    return checkTable(
      (left) =>
        left
          .filter((value) => value > 4)
          .groupBy(groupOf)
          .aggregate('sum', {
            initial: () => 0,
            add: (sum, value) => sum + value,
            remove: (sum, value) => sum - value || null,
          }),
      (left) => {
        const sums = {}
        for (const value of Object.values(left))
          if (value > 4) sums[groupOf(value)] = (sums[groupOf(value)] ?? 0) + value
        return sums
      },
    )
  })
})

describe.each(['inner', 'left'])('the %s join of a stream with a table', (type) => {
  const model = (input) =>
    input.flatMap(({ topic, key, value, timestamp }, index) => {
      const row = sideOf(input.slice(0, index), 'right')[key] ?? null
      return topic === 'left' && value !== null && (row !== null || type === 'left')
        ? [{ key, value: [value, row], timestamp }]
        : []
    })

  const joinBacklog = (partitions, verify) =>
    check({ input: changes, batchSize }, ({ input: drawn, batchSize }) => {
      // A record from before a table's first row would see the table as it was loaded.
      const firstRows = ['k1', 'k2', 'k3', 'k4', 'k5'].map((key) => ({ topic: 'right', key, value: null }))
      const input = [...firstRows, ...drawn].map((change, timestamp) => ({ ...change, timestamp }))
      const app = appOf((app) => app.stream('left')[JOINS[type]]('join', app.table('right'), { combine: pair }))
      return driving(app, { batchSize, partitions }, async (driver) => {
        await backlog(driver, input)
        await driver.flush()
        verify(await rowsOf(driver), input)
      })
    })

  test('sees the table as it was at each record of a backlog', () =>
    joinBacklog(3, (rows, input) => expect(sorted(rows)).toEqual(sorted(model(input)))))

  test('never sees an older table when the stream is repartitioned', () =>
    joinBacklog({ left: 3, right: 4 }, (rows, input) => {
      const events = input.filter(({ topic, value }) => topic === 'left' && value !== null)
      const seen = events.map(({ key, timestamp }) =>
        rows.find((row) => row.key === key && row.timestamp === timestamp),
      )
      expect(seen.filter(Boolean)).toHaveLength(type === 'left' ? events.length : rows.length)
      for (const [index, { key, timestamp }] of events.entries()) {
        const since = input
          .slice(timestamp)
          .map((change) => sideOf(input.slice(0, change.timestamp + 1), 'right')[key] ?? null)
        expect(since).toContain(seen[index]?.value[1] ?? null)
      }
    }))
})
