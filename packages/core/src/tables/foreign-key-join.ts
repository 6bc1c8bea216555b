// The join of each row of a table with the row that it refers to. It is three operators, with a repartition on every
// arrow but that of the right table:
//
//   left ─► references ─► subscriptions ─► result
//               │      right ─┘              ▲
//               └────────────────────────────┘
//
// The paths to the result overtake each other freely, so it trusts no order but that within one path. It keeps the
// left row, and apart from it what each foreign key's partition last said about that row. It joins the two only
// when they name the same foreign key, so an answer about an older reference can never replace a newer result.
import { keyId, keyOf } from '../codec/index.ts'
import { JOIN_CALLS } from '../operators/join-type.ts'
import { keyCheck } from '../operators/key-kinds.ts'
import { snapshot } from '../operators/snapshot.ts'
import { endOfPrefix, keyPrefix } from '../operators/store-keys.ts'
import type { Graph } from '../plan/graph.ts'
import type { Callback, Edge, StateSpec } from '../plan/nodes.ts'
import type { JoinedRow, Row, TableView } from '../ports/table.ts'
import type { AnyRecord } from '../record.ts'
import { finishedRow, loaderOf, type RowCopy, readValue, rowOfCopy, timeOfRow } from './rows.ts'
import { STORED_TABLE } from './table.ts'
import { joinResults } from './table-table-join.ts'

/** To the partition of a foreign key: a left row begins or ceases to refer to it. */
type Subscription = readonly [leftId: string, refers: boolean]
/** To the partition of a left key: the right row, null for none, or undefined once the reference has ended. */
type Answer = readonly [foreignId: string, row?: RowCopy | null]
/** To the partition of a left key: its row, or null, and what that refers to. Format 1 sent a value, with no flag. */
type LeftChange = readonly [row: unknown, foreignId: string | null, isRow?: true]

/** `rightTime` is the timestamp of the right row that it was last joined with. Format 1 stored a `value`. */
interface Left {
  readonly row?: Row
  readonly value?: unknown
  readonly foreignId: string | null
  readonly rightTime: number
}

const LEFT_ROWS_PORT = 1

export interface ForeignKeyJoin {
  readonly type: 'inner' | 'left'
  readonly foreignKey: Callback
  readonly left: TableView
  readonly joined: TableView
  /** The right table's keys are known to be text. */
  readonly textKeys: boolean
}

const hop = (partOf: string, part: string, label = `foreign-key ${part}`) =>
  ({
    kind: 'state',
    name: `${partOf}.${part}`,
    partOf,
    label,
    layout: label,
    keyed: true,
    timeless: true,
    rekeys: true,
  }) as const

const references = (name: string, { foreignKey, left, textKeys }: ForeignKeyJoin): StateSpec => ({
  ...hop(name, 'references'),
  takesRows: true,
  sideOutputs: ['rows'],
  create(context) {
    const targets = context.store<string>('references')
    const load = loaderOf(left)
    const canMatch = keyCheck(context, textKeys, () => [])
    return {
      prepare: load && ((records) => load(records.map(({ value }) => value))),
      process(record) {
        const { key, timestamp } = record
        const id = keyId(key)
        const value = readValue(left, record.value as Row | null, key)
        const target = value === null ? null : (foreignKey(value, { ...record, value }) ?? null)
        if (target !== null && !canMatch(target)) return
        const next = target === null ? null : keyId(target)
        const former = targets.get(id) ?? null
        const change: LeftChange = [value === null ? null : record.value, next, true]
        context.emit({ key, value: change, timestamp }, LEFT_ROWS_PORT)
        if (next === former) return
        if (former !== null) context.emit({ key: keyOf(former), value: [id, false] satisfies Subscription, timestamp })
        if (next === null) return targets.delete(id)
        targets.set(id, next)
        context.emit({ key: target, value: [id, true] satisfies Subscription, timestamp })
      },
    }
  },
})

const subscriptions = (name: string, { textKeys }: ForeignKeyJoin): StateSpec => ({
  ...hop(name, 'subscriptions'),
  tableInputs: { 1: 'right' },
  sampledInputs: textKeys ? [] : [1],
  create(context) {
    const subscribers = context.store<true>('subscribers')
    const canMatch = keyCheck(context, textKeys, () => context.sampleIds(1), 1)
    const answer = (leftId: string, value: Answer, timestamp: number) =>
      context.emit({ key: keyOf(leftId), value, timestamp })
    return {
      process(record, input) {
        const foreignId = keyId(record.key)
        const head = keyPrefix(record.key)
        const row = context.row(1, foreignId)
        const found: Answer = [foreignId, row ? [row] : null]
        if (input === 1) {
          // Whoever subscribes is answered then, so a backfill has nothing to add.
          if (context.isBackfill) return
          for (const [at] of subscribers.range(head, endOfPrefix(head)))
            answer(at.slice(head.length), found, record.timestamp)
          return
        }
        const [leftId, refers] = record.value as Subscription
        if (refers && !row && !canMatch(record.key)) return
        if (refers) subscribers.set(head + leftId, true)
        else subscribers.delete(head + leftId)
        if (refers) answer(leftId, found, Math.max(record.timestamp, timeOfRow(row)))
        else answer(leftId, [foreignId], record.timestamp)
      },
    }
  },
})

const result = (name: string, { type, joined }: ForeignKeyJoin): StateSpec => ({
  ...STORED_TABLE,
  name,
  label: `${JOIN_CALLS[type]} by foreign key`,
  layout: `foreign-key join ${type}`,
  create(context) {
    const lefts = context.store<Left>('left')
    const answers = context.store<RowCopy | null>('answers')
    const publish = joinResults(context, joined, snapshot)
    const rowOfLeft = (left: Left) => left.row ?? finishedRow(left.value, -Infinity)
    const pair = (left: Row | null, foreignId: string | null, copy: RowCopy | null | undefined, timestamp: number) =>
      ({ left, right: copy ? rowOfCopy(copy) : null, rightId: foreignId ?? '', timestamp }) satisfies JoinedRow

    function join(key: unknown, row: Row, foreignId: string | null, copy: RowCopy | null, timestamp: number): void {
      const rightTime = timeOfRow(copy && rowOfCopy(copy))
      lefts.set(keyId(key), { row, foreignId, rightTime })
      publish(key, pair(row, foreignId, copy, timestamp))
    }

    function changeLeft({ key, value: change, timestamp }: AnyRecord): void {
      const [given, foreignId, isRow] = change as LeftChange
      const id = keyId(key)
      if (given === null) {
        publish(key, pair(null, null, null, Math.max(timestamp, lefts.get(id)?.rightTime ?? -Infinity)))
        lefts.delete(id)
        return
      }
      const row = isRow ? (given as Row) : finishedRow(given, timestamp)
      const copy = foreignId === null ? null : answers.get(keyPrefix(key) + foreignId)
      if (copy === undefined) lefts.set(id, { row, foreignId, rightTime: -Infinity })
      else join(key, row, foreignId, copy, Math.max(timestamp, timeOfRow(copy && rowOfCopy(copy))))
    }

    function takeAnswer({ key, value: answer, timestamp }: AnyRecord): void {
      const [foreignId, copy] = answer as Answer
      if (copy === undefined) {
        answers.delete(keyPrefix(key) + foreignId)
        return
      }
      answers.set(keyPrefix(key) + foreignId, copy)
      const left = lefts.get(keyId(key))
      if (left?.foreignId === foreignId) join(key, rowOfLeft(left), foreignId, copy, timestamp)
    }

    /** The row that a record brings, with the stored one that it will meet. */
    function meeting({ key, value, timestamp }: AnyRecord, input: number): JoinedRow {
      if (input === 1) return pair(lefts.get(keyId(key))?.row ?? null, null, (value as Answer)[1], timestamp)
      const [row, foreignId, isRow] = value as LeftChange
      return pair(isRow ? (row as Row) : null, null, answers.get(keyPrefix(key) + foreignId), timestamp)
    }

    return {
      prepare:
        joined.load && ((records, inputs) => joined.load!(records.map((each, at) => meeting(each, inputs[at]!)))),
      process: (record, input) => (input === 0 ? changeLeft(record) : takeAnswer(record)),
    }
  },
})

/** The result keeps the left key. */
export function foreignKeyJoin(graph: Graph, left: Edge, right: Edge, name: string, join: ForeignKeyJoin): Edge {
  const referring = graph.add(references(name, join), left)
  const answers = graph.add(subscriptions(name, join), referring, right)
  return graph.add(result(name, join), { node: referring.node, port: LEFT_ROWS_PORT }, answers)
}
