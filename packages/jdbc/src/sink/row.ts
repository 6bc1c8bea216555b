import { decodeValue, type SinkBatch } from '@millrace/core'
import type { Column, EventType, SourceField } from '@millrace/formats'
import type { TableName } from '../database/table-name.ts'

export interface Field {
  readonly name: string
  /** What messages call it, such as `value.amount`. */
  readonly where: string
  readonly fromKey: boolean
  readonly declared: Column | undefined
  /** The column of the source that it mirrors, where a change event has a schema. */
  readonly source?: SourceField | undefined
  /** It is as Debezium wrote it in an event with no schema, so only its column can say what it means. */
  readonly untyped?: boolean | undefined
}

/** What the rows of one shape have in common as change events. */
export interface ChangeShape {
  /** What their schema says of the source's table. */
  readonly type: EventType | undefined
  /** The columns whose values did not change, and which the events do not carry. */
  readonly lacks: readonly string[]
  /** The source's table has no key, so a row is known by all its values. */
  readonly keyless: boolean
  /** Nothing says what the values mean, so no column may be made from them. */
  readonly needsSchema: boolean
  /** Debezium's name for the source's kind of database. */
  readonly connector: string | undefined
}

/** What rows have in common when they go to one table with the same fields. */
export interface RowShape {
  readonly id: number
  readonly table: TableName
  readonly tableId: string
  readonly deletes: boolean
  /** The key's come first. */
  readonly fields: readonly Field[]
  readonly keyCount: number
  /** Every column that the value's schema declares, whether these rows have it or not. */
  readonly declared: readonly Column[]
  /** The declared columns that these rows leave empty. */
  readonly absent: readonly string[]
  readonly change: ChangeShape | undefined
  /** The number of the last row that had this shape. */
  lastUsed: number
}

/** A row waits in the window as its values, the facts of its change event if it has one, then its shape's id and its own number. */
export interface Row {
  readonly shape: RowShape
  readonly values: readonly unknown[]
  /** Rises in the order of the input. */
  readonly number: number
  readonly bytes: number
  readonly batch: SinkBatch
  readonly index: number
}

function* rowsOfBatch(batch: SinkBatch, shapes: ReadonlyMap<number, RowShape>): Generator<Row> {
  let index = 0
  for (const encoded of batch.encoded()) {
    const values = decodeValue(encoded) as unknown[]
    const number = values.pop() as number
    yield { shape: shapes.get(values.pop() as number)!, values, number, bytes: encoded.length, batch, index: index++ }
  }
}

/** Time buckets part the changes of one key, so they are merged back into the order of the input. */
function* merged(sources: Generator<Row>[]): Generator<Row> {
  const heads = new Map<number, readonly [Row, Generator<Row>]>()
  const advance = (source: Generator<Row>) => {
    const { value } = source.next()
    if (value) heads.set(value.number, [value, source])
  }
  sources.forEach(advance)
  for (let number = [...heads.keys()].reduce((a, b) => Math.min(a, b), Infinity); heads.size > 0; number++) {
    const head = heads.get(number)
    if (!head) continue
    heads.delete(number)
    advance(head[1])
    yield head[0]
  }
}

/** A window's rows, one at a time. */
export function rowsOf(batches: readonly SinkBatch[], shapes: ReadonlyMap<number, RowShape>): Generator<Row> {
  const sources = batches.map((batch) => rowsOfBatch(batch, shapes))
  return sources.length === 1 ? sources[0]! : merged(sources)
}
