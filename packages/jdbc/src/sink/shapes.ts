import { type Payload, type SinkRecord, valueEncoder } from '@millrace/core'
import { formatTableName, parseTableName, type TableName } from '../database/table-name.ts'
import type { SinkSettings } from './options.ts'
import type { RowShape } from './row.ts'

/** Past this many shapes, those that no waiting row has are dropped. */
const MOST_SHAPES = 2000

/** All that tells two shapes apart. */
export interface Traits {
  readonly table: TableName
  readonly deletes: boolean
  readonly names: readonly string[]
  readonly keyCount: number
  /** The schemas of the key and the value, which are compared by identity. */
  readonly ofKey: unknown
  readonly ofValue: unknown
  /** Whatever else a change event's shape depends on. */
  readonly variant: string
}

/** Says the rest of a shape, the first time that a row has its traits. */
export type Describe<T> = (traits: T) => Pick<RowShape, 'fields' | 'declared' | 'absent' | 'change'>

function alike(a: Traits, b: Traits): boolean {
  if (a.table.name !== b.table.name || a.table.schema !== b.table.schema || a.deletes !== b.deletes) return false
  if (a.keyCount !== b.keyCount || a.ofKey !== b.ofKey || a.ofValue !== b.ofValue) return false
  if (a.variant !== b.variant || a.names.length !== b.names.length) return false
  for (let at = 0; at < a.names.length; at++) if (a.names[at] !== b.names[at]) return false
  return true
}

export const tableOf = ({ table }: SinkSettings, record: SinkRecord): TableName =>
  typeof table === 'function' ? parseTableName('The result of table()', table(record)) : table

/** The shapes of one task's rows. It numbers the rows, and gives the bytes as which they wait in the window. */
export class Shapes {
  readonly byId = new Map<number, RowShape>()
  readonly #byNames = new Map<string, (readonly [Traits, RowShape])[]>()
  readonly #encodeValue = valueEncoder()
  #last: readonly [Traits, RowShape] | undefined
  #rows = 0

  /** The bytes are valid until the next call. */
  encode<T extends Traits>(values: unknown[], traits: T, describe: Describe<T>): Payload {
    const shape = this.#last && alike(this.#last[0], traits) ? this.#last[1] : this.#find(traits, describe)
    shape.lastUsed = this.#rows++
    values.push(shape.id, shape.lastUsed)
    return this.#encodeValue(values)
  }

  /** Says that no row up to this number is needed any more. */
  release(number: number): void {
    if (this.byId.size < MOST_SHAPES) return
    this.#byNames.clear()
    this.#last = undefined
    for (const { id, lastUsed } of this.byId.values()) if (lastUsed <= number) this.byId.delete(id)
  }

  #find<T extends Traits>(traits: T, describe: Describe<T>): RowShape {
    const { table, deletes, keyCount } = traits
    const id = `${table.name}\n${traits.names.join('\n')}`
    const similar = this.#byNames.get(id) ?? []
    this.#last = similar.find(([other]) => alike(other, traits))
    if (!this.#last) {
      const own = { id: this.#rows, table, tableId: formatTableName(table), deletes, keyCount, lastUsed: this.#rows }
      this.#last = [traits, { ...own, ...describe(traits) }]
      this.#byNames.set(id, [...similar, this.#last])
      this.byId.set(own.id, this.#last[1])
    }
    return this.#last[1]
  }
}
