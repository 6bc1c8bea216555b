// Finds the nulls in change events that may stand for a large value which did not change.
import { type MillraceError, show } from '@millrace/core'
import { LARGE_TEXT } from '@millrace/formats'
import type { Session } from '../../database/session.ts'
import type { SqlColumn } from '../../database/table.ts'
import type { Binding } from '../binding.ts'
import { valueFree } from '../refusal.ts'
import type { Change } from './change.ts'
import { FULL_IDENTITY } from './ordering.ts'
import { hasLargeValue } from './row-sql.ts'

const columnsByBinding = new WeakMap<Binding, number[]>()

/** The columns for which Debezium sends null in place of a large value that did not change. */
function ambiguousColumns(binding: Binding): number[] {
  if (!columnsByBinding.has(binding)) {
    const places = binding.columns.flatMap(({ type }, at) => {
      const source = binding.fields[at]?.source
      // A schema calls the elements of an inet[] strings, as it does those of a text[], which has a placeholder.
      const element = type.kind === 'array' && !['uuid', 'json', 'bytes', 'date', 'text'].includes(type.element.kind)
      const isWhole = type.kind === 'array' && type.element.kind === 'integer' && type.element.max > 2n ** 15n
      return at >= binding.keyCount && (source?.lacksPlaceholder || (element && !isWhole)) ? [at] : []
    })
    columnsByBinding.set(binding, places)
  }
  return columnsByBinding.get(binding)!
}

function ambiguousNull({ row }: Change, { name }: SqlColumn): MillraceError {
  const fault = `The event has null for the large column ${show(name)} of the table ${show(row.shape.tableId)}`
  const reason = `${fault}, and for this type Debezium also sends null when the value did not change.`
  return valueFree(`${reason} ${FULL_IDENTITY}`)
}

/** The error for a change that would empty a large value which it may merely lack, if there is such a change. */
export async function findAmbiguousNull(
  session: Session,
  changes: readonly Change[],
): Promise<MillraceError | undefined> {
  const suspects = new Map<SqlColumn, Change[]>()
  const madeLarge = new Set<string>()
  for (const change of changes) {
    const { binding, parameters, facts, id } = change
    for (const at of id === undefined || binding.keyCount === 0 ? [] : ambiguousColumns(binding)) {
      const [column, value] = [binding.columns[at]!, parameters[at]]
      if (value === null && facts.mayLack) {
        if (madeLarge.has(id!)) return ambiguousNull(change, column)
        suspects.get(column)?.push(change) ?? suspects.set(column, [change])
      } else if (String(value).length >= LARGE_TEXT / 2) madeLarge.add(id!)
    }
  }
  for (const [column, some] of suspects) {
    const rows = some.map(({ parameters }) => parameters)
    if (await hasLargeValue(session, some[0]!.binding, column, rows)) return ambiguousNull(some[0]!, column)
  }
  return undefined
}
