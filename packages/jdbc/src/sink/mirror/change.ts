import type { Parameter } from '../../database/dialect.ts'
import { attempt } from '../../values/setting.ts'
import { type Binding, keyText } from '../binding.ts'
import type { SinkSettings } from '../options.ts'
import type { Row } from '../row.ts'
import type { BoundRow } from '../statements.ts'
import { type Facts, factsOf } from './facts.ts'
import { stateId } from './row-states.ts'

/** A row of a mirror's window, ready for its table. */
export interface Change extends BoundRow {
  readonly facts: Facts
  /** Names the state of its key. In a table with no key it names the event itself. */
  readonly id: string | undefined
  /** Where a key change leads. */
  readonly to?: { readonly id: string; readonly key: readonly Parameter[] } | undefined
  readonly before?: readonly Parameter[] | undefined
  /** Why its table cannot hold it. It has no `parameters` then. */
  readonly fault?: unknown
}

const idOf = ({ shape }: Row, key: readonly Parameter[]) => stateId(shape.tableId, key.map(keyText))

/** It throws nothing: a change that its table cannot hold still leaves a mark on its key. */
export function changeOf(row: Row, binding: Binding, settings: SinkSettings): Change {
  const { shape, values } = row
  const facts = factsOf(row) ?? { place: -1 }
  const isVersioned = shape.change !== undefined && shape.keyCount > 0 && settings.insertMode !== 'insert'
  try {
    const parameters = binding.convert(values)
    if (shape.change?.keyless) {
      const { log, row: number, snapshot } = facts
      const id =
        log === undefined || snapshot ? undefined : stateId(shape.tableId, log, number, parameters.map(keyText))
      return { row, binding, parameters, facts, id, before: facts.before && binding.convert(facts.before) }
    }
    if (!isVersioned) return { row, binding, parameters, facts, id: undefined }
    const newKey = facts.newKey && attempt(() => binding.convertKey(facts.newKey!))
    const to = newKey && { id: idOf(row, newKey), key: newKey }
    return { row, binding, parameters, facts, id: idOf(row, parameters.slice(0, shape.keyCount)), to }
  } catch (fault) {
    const key = isVersioned ? attempt(() => binding.convertKey(values)) : undefined
    return { row, binding, parameters: [], facts, id: key && idOf(row, key), fault }
  }
}
