import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { streamJoinModel, withoutNeedlessTombstones } from './join-model.ts'
import { appOf, drive, JOINS, pair, rowsOf, sendEach, sorted, windowsOf } from './rig.ts'

const vectors = readFileSync(new URL('../vectors/streams.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))

const plus = (a, b) => a + b

function build(app, { op, params }) {
  const { type, groups, ...reach } = params
  const join = (left, right, options = {}) => left[JOINS[type]]('join', right, { combine: pair, ...options })
  switch (op) {
    case 'stream-stream':
      return join(app.stream('left'), app.stream('right'), reach)
    case 'stream-table':
      return join(app.stream('left'), app.table('right'))
    case 'versioned':
      return join(app.stream('left'), app.table('right', reach))
    case 'table-table':
      return join(app.table('left'), app.table('right')).toStream()
    case 'foreign-key':
      return join(app.table('left'), app.table('right'), { foreignKey: (v) => (v % 4 ? `k${v % 4}` : null) }).toStream()
    case 'table-aggregate':
      return app
        .table('in')
        .groupBy((value) => `g${value % groups}`)
        .aggregate('sum', { initial: () => 0, add: plus, remove: (total, value) => total - value })
        .toStream()
    default:
      return app
        .stream('in')
        .groupByKey()
        .window(windowsOf(op, params))
        .aggregate('sum', { initial: () => 0, add: plus, merge: plus })
  }
}

const same = (a, b) => sorted([a])[0] === sorted([b])[0]
const slidingRow = (value, timestamp) => ({ key: 'c', window: { start: 70, end: 80 }, value, timestamp })

function insertAfter(rows, isBefore, row) {
  const index = rows.findLastIndex(isBefore)
  expect(index).toBeGreaterThan(-1)
  return rows.toSpliced(index + 1, 0, row)
}

const repeatedWindow = {
  fault: 'emits a new sliding window twice',
  correct: ({ output }) => output.filter((row, index) => index === 0 || !same(row, output[index - 1])),
}
const waitingOrder = (...omitted) => ({
  fault: `emits unmatched records before or after their time${omitted.length > 0 ? ', or never' : ''}`,
  correct({ params, input, output }) {
    const rows = streamJoinModel(params, input)
    expect(sorted(rows)).toEqual(sorted([...output, ...omitted]))
    return rows
  },
})
const needlessTombstones = {
  fault: 'deletes rows that do not exist',
  correct: ({ output }) => withoutNeedlessTombstones(output),
}

/** The cases that a fault of Kafka Streams decides, and how the right answer follows from what it gave. */
const DIFFERENCES = {
  'sliding-updates-grace3': repeatedWindow,
  'sliding-updates-grace20': repeatedWindow,
  'sliding-updates-grace0': {
    fault: 'misses the sliding window that follows a straggler',
    correct: ({ output }) =>
      insertAfter(
        insertAfter(
          output,
          (row) => row.key === 'c' && row.timestamp === 70 && row.window.start !== 60,
          slidingRow(26, 70),
        ),
        (row, index, rows) => row.timestamp === 70 && rows[index + 1].timestamp === 75,
        slidingRow(53, 75),
      ),
  },
  'sliding-final-grace0': {
    fault: 'misses the sliding window that follows a straggler',
    correct: ({ output }) => insertAfter(output, (row) => row.window.start < 70, slidingRow(53, 75)),
  },
  'stream-stream-left-10-10-20': waitingOrder(),
  'stream-stream-outer-10-10-20': waitingOrder(),
  'stream-stream-left-0-10-5': waitingOrder(),
  'stream-stream-outer-0-10-5': waitingOrder({ key: 'c', value: [null, 22], timestamp: 35 }),
  'stream-stream-left-7-2-3': waitingOrder(),
  'stream-stream-outer-7-2-3': waitingOrder(),
  'table-table-inner-picked': needlessTombstones,
  'table-table-inner-1': needlessTombstones,
  'table-table-left-picked': needlessTombstones,
  'foreign-key-inner-picked': needlessTombstones,
  'foreign-key-inner-1': needlessTombstones,
}

describe.each([
  ['with no crash', false],
  ['with a crash after every record', true],
])('the output of Kafka Streams 4.1.1, %s', (_, crash) => {
  for (const vector of vectors) {
    const difference = DIFFERENCES[vector.name]
    test(difference ? `${vector.name}, except that it ${difference.fault}` : vector.name, async () => {
      const expected = difference?.correct(vector) ?? vector.output
      if (difference) expect(expected).not.toEqual(vector.output)
      const driver = await drive(appOf((app) => build(app, vector)))
      await sendEach(driver, vector.input, { crash })
      expect(await rowsOf(driver)).toEqual(expected)
    })
  }
})
