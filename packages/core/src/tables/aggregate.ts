import { keyId } from '../codec/index.ts'
import { accumulate, type Fold, type Stamped } from '../operators/fold.ts'
import { snapshot } from '../operators/snapshot.ts'
import type { StateSpec } from '../plan/nodes.ts'
import { ROWS } from './rows.ts'
import { STORED_TABLE } from './table.ts'

/** A running total per key, emitted at each change. A total of null deletes the key. */
export function aggregate(name: string, fold: Fold): StateSpec {
  return {
    ...STORED_TABLE,
    name,
    label: fold.kind,
    layout: fold.kind,
    valueAt: () => 0,
    create(context) {
      const rows = context.store<Stamped>(ROWS)
      return {
        process(record) {
          if (record.value === null) return context.count('tombstones')
          const id = keyId(record.key)
          const row = accumulate(fold, rows.get(id), record)
          if (row[0] === null) rows.delete(id)
          else rows.set(id, row)
          context.emit({
            key: record.key,
            value: row[0] === null ? null : [snapshot(row[0]), row[1]],
            timestamp: row[1],
          })
        },
      }
    },
  }
}
