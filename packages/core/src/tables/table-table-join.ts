// The join of two tables by key. It stores no rows: it reads both sides, and combines them whenever it is read.
import { keyId, keyOf } from '../codec/index.ts'
import { type Combine, JOIN_CALLS, type JoinType } from '../operators/join-type.ts'
import { keyCheck, sampledSides } from '../operators/key-kinds.ts'
import { snapshot } from '../operators/snapshot.ts'
import type { StateSpec } from '../plan/nodes.ts'
import type { ProcessorContext } from '../ports/processor.ts'
import type { JoinedRow, Row, RowSource, TableView } from '../ports/table.ts'
import { isJoined, loaderOf, ROWS, readValue, storedValues, takeValue, timeOfRow } from './rows.ts'

/** The view of a join's rows. Format 1 stored their combined values. */
export function joinedView(type: JoinType, left: TableView, right: TableView, combine: Combine): TableView {
  async function load(rows: readonly Row[]): Promise<void> {
    const joined = rows.filter(isJoined)
    await loaderOf(left)?.(joined.map((row) => row.left))
    await loaderOf(right)?.(joined.map((row) => row.right))
  }
  return {
    valueOf(row, key) {
      if (!isJoined(row)) return storedValues.valueOf(row, key)
      const ours = takeValue(left, row.left, key)
      const theirs = takeValue(right, row.right, row.rightId === undefined ? key : keyOf(row.rightId))
      const present = [ours !== null, theirs !== null]
      const joins = type === 'inner' ? present[0] && present[1] : type === 'left' ? present[0] : present.includes(true)
      return joins ? combine(ours, theirs) : null
    },
    load: (left.load ?? right.load) && load,
  }
}

/**
 * Gives the function that emits a key's joined row. A delete is emitted only where there was a result, and a backfill
 * emits each result once. `entryOf` gives what to store for a key that has a result.
 */
export function joinResults(context: ProcessorContext, view: TableView, entryOf: (row: JoinedRow) => unknown) {
  const results = context.store(ROWS)
  return (key: unknown, row: JoinedRow): void => {
    const id = keyId(key)
    const had = results.get(id) !== undefined
    if (had && context.isBackfill) return
    const has = readValue(view, row, key) !== null
    if (has) results.set(id, entryOf(row))
    else results.delete(id)
    if (has || had) context.emit({ key, value: has ? snapshot(row) : null, timestamp: row.timestamp })
  }
}

function rowOf(id: string, { input }: Pick<RowSource, 'input'>, changedAt = -Infinity): JoinedRow {
  const [left = null, right = null] = [input(0, id), input(1, id)]
  return { left, right, timestamp: Math.max(changedAt, timeOfRow(left), timeOfRow(right)) }
}

/** Each change of either table gives the key's new result. `textKeys` says whose keys are known to be text. */
export const tableTableJoin = (
  name: string,
  type: JoinType,
  view: TableView,
  textKeys: readonly boolean[],
): StateSpec => ({
  kind: 'state',
  name,
  label: `${JOIN_CALLS[type]} of tables`,
  layout: `table-table join ${type}`,
  keyed: true,
  timeless: true,
  tableInputs: { 0: 'left', 1: 'right' },
  sampledInputs: sampledSides(textKeys),
  row: (id, source) => rowOf(id, source),
  create(context) {
    const publish = joinResults(context, view, () => true)
    const sides = { input: context.row }
    const canMatch = [1, 0].map((other) => keyCheck(context, textKeys[other]!, () => context.sampleIds(other), other))
    return {
      prepare:
        view.load &&
        ((records, inputs) =>
          view.load!(
            records.flatMap(({ key, value, timestamp }, index) => {
              const [left = null, right = null] = inputs[index] === 0 ? [value as Row] : [null, value as Row]
              return [{ left, right, timestamp }, rowOf(keyId(key), sides)]
            }),
          )),
      process({ key, value, timestamp }, input) {
        const row = rowOf(keyId(key), sides, timestamp)
        if (value === null || (row.left && row.right) || canMatch[input]!(key)) publish(key, row)
      },
    }
  },
})
