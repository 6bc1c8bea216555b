// Sends changes to their tables. What a table turns out not to take is thrown, and the caller undoes the statements.
import { type MillraceError, show } from '@millrace/core'
import { LARGE_TEXT } from '@millrace/formats'
import type { Session } from '../../database/session.ts'
import type { SqlColumn } from '../../database/table.ts'
import type { Binding } from '../binding.ts'
import type { SinkSettings } from '../options.ts'
import { noRowToUpdate, valueFree } from '../refusal.ts'
import { statementsOf } from '../statements.ts'
import type { Change } from './change.ts'
import { FULL_IDENTITY, lacksOf, lostValues } from './ordering.ts'
import { deleteOne, hasLargeValue } from './row-sql.ts'

/** The rows of a table are not as a change needs them. Of several changes, it says only that one of them is at fault. */
export class Unmet extends Error {
  constructor(
    readonly error: MillraceError,
    /** An event from another partition may yet mend that. */
    readonly mayWait = false,
  ) {
    super()
  }
}

const doubted = new WeakMap<Binding, number[]>()

/** The columns for which Debezium sends null in place of a large value that did not change. */
function doubtedIn(binding: Binding): number[] {
  if (!doubted.has(binding)) {
    const places = binding.columns.flatMap(({ type }, at) => {
      const source = binding.fields[at]?.source
      // A schema calls the elements of an inet[] strings, as it does those of a text[], which has a placeholder.
      const element = type.kind === 'array' && !['uuid', 'json', 'bytes', 'date', 'text'].includes(type.element.kind)
      const isWhole = type.kind === 'array' && type.element.kind === 'integer' && type.element.max > 2n ** 15n
      return at >= binding.keyCount && (source?.lacksPlaceholder || (element && !isWhole)) ? [at] : []
    })
    doubted.set(binding, places)
  }
  return doubted.get(binding)!
}

function doubt({ row }: Change, { name }: SqlColumn): Unmet {
  const fault = `The event has null for the large column ${show(name)} of the table ${show(row.shape.tableId)}`
  const reason = `${fault}, and for this type Debezium also sends null when the value did not change.`
  return new Unmet(valueFree(`${reason} ${FULL_IDENTITY}`))
}

/** Throws if a change would empty a large value that it may merely lack. */
async function checkNulls(session: Session, changes: readonly Change[]): Promise<void> {
  const suspects = new Map<SqlColumn, Change[]>()
  const madeLarge = new Set<string>()
  for (const change of changes) {
    const { binding, parameters, facts, id } = change
    for (const at of id === undefined || binding.keyCount === 0 ? [] : doubtedIn(binding)) {
      const [column, value] = [binding.columns[at]!, parameters[at]]
      if (value === null && facts.mayLack) {
        if (madeLarge.has(id!)) throw doubt(change, column)
        suspects.get(column)?.push(change) ?? suspects.set(column, [change])
      } else if (String(value).length >= LARGE_TEXT / 2) madeLarge.add(id!)
    }
  }
  for (const [column, some] of suspects) {
    const rows = some.map(({ parameters }) => parameters)
    if (await hasLargeValue(session, some[0]!.binding, column, rows)) throw doubt(some[0]!, column)
  }
}

/** Applies changes in few statements. */
export async function applyTogether(session: Session, changes: readonly Change[], settings: SinkSettings) {
  await checkNulls(session, changes)
  for (const { change, rows } of statementsOf(changes, settings.insertMode !== 'insert')) {
    const first = rows[0] as Change
    const send = session.dialect.stage({ ...change, exactKeys: true })
    const missed = change.rows.length - (await send(session, change.action))
    if (change.action !== 'update' || missed <= 0) continue
    const partial = (rows as Change[]).find((row) => lacksOf(row).length > 0)
    if (partial) throw new Unmet(lostValues(partial, `the table has no row to take it from. ${FULL_IDENTITY}`))
    if (!first.binding.orUpsert) throw noRowToUpdate(settings)
    await send(session, 'upsert')
  }
}

/** Applies the update or the delete of a table with no key, in which equal rows stand in for one another. */
export async function applyKeyless(session: Session, { binding, parameters, before, row }: Change): Promise<void> {
  if (!(await deleteOne(session, binding, before ?? parameters))) {
    const reason = `The table ${show(row.shape.tableId)} has no key, and no row with the values that the event changes.`
    throw new Unmet(valueFree(reason, 'MR_SQL_ROW'), true)
  }
  if (before) await session.dialect.stage({ ...binding, rows: [parameters] })(session, 'insert')
}
