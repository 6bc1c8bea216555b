// Decides what becomes of each change from the state of its key. It does no I/O.
import { type MillraceError, show } from '@millrace/core'
import { valueFree } from '../refusal.ts'
import type { Change } from './change.ts'
import { precedes, versionOf } from './facts.ts'
import type { RowState } from './row-states.ts'

/** Of the changes of one key that went to `onError`, the first and the last are always among those remembered. */
const MOST_REFUSED = 16

/** A connector takes longer than this to start again, in microseconds. */
const SHORTEST_RESTART = 3_000_000

/** The marks of a key change whose events have no place in the source's log. */
const DELETED = 'deleted'
const CREATED = 'created'

export const FULL_IDENTITY = `Set REPLICA IDENTITY FULL on the source's table, and have Debezium take a new snapshot of the row.`

export interface StateStore {
  get(id: string): RowState | undefined
  set(id: string, state: RowState): void
}

export const lacksOf = ({ row }: Change): readonly string[] => row.shape.change?.lacks ?? []

export function lostValues(change: Change, why: string): MillraceError {
  const columns = lacksOf(change).map(show).join(', ')
  const table = show(change.row.shape.tableId)
  return valueFree(`The event for the table ${table} lacks the unchanged value of ${columns}, and ${why}`)
}

/**
 * In a table with no key, an event is known by its place in the log and its values. PostgreSQL logs many rows of a
 * COPY in one place, so equal rows there are told from a repeat by the connector's clock: it reads them in one go.
 */
function isRepeat({ facts: { read } }: Change, state: RowState): boolean {
  if (read === undefined || state.read === undefined) return false
  return read === state.read ? read % 1000 !== 0 : Math.abs(read - state.read) > SHORTEST_RESTART
}

/** Whether the table already has this change, or a later one. */
export function isStale(change: Change, state: RowState | undefined): boolean {
  if (!state) return false
  return change.row.shape.change?.keyless ? isRepeat(change, state) : precedes(change.facts, state)
}

/** Whether the row still has values that an earlier change, which went to `onError`, would have replaced. */
export const followsRefused = (change: Change, state: RowState | undefined): boolean =>
  state?.refused?.some(
    (refused) => !precedes(change.facts, refused) && lacksOf(change).some((name) => !refused.lacks.includes(name)),
  ) ?? false

/** For the create of a key change: whether its delete has been applied. */
export const hasLeftOldKey = ({ facts: { log } }: Change, state: RowState | undefined): boolean =>
  state?.keyChange === (log ?? DELETED) || (log !== undefined && state?.log === log)

/** For the delete of a key change: whether the new key has had its create already, so that there is nothing to move. */
export function hasReachedNewKey({ facts }: Change, target: RowState | undefined): boolean {
  if (!target) return false
  if (facts.log === undefined) return target.keyChange === CREATED
  return target.log === facts.log || precedes(facts, target)
}

export function noteRefused(states: StateStore, change: Change): void {
  if (change.id === undefined || change.row.shape.keyCount === 0) return
  const state = states.get(change.id)
  const refused = [
    ...(state?.refused ?? []).slice(0, MOST_REFUSED - 1),
    { ...versionOf(change.facts), lacks: lacksOf(change) },
  ]
  states.set(change.id, { ...state, refused })
}

export function noteApplied(states: StateStore, change: Change): void {
  const { id, facts } = change
  if (id === undefined) return
  const state = states.get(id)
  const refused = state?.refused?.filter((later) => precedes(facts, later))
  // A tombstone says only that it came later, so the times of the change before it go on standing for it.
  const version = versionOf(facts.tombstone ? { ...state, log: undefined, offset: facts.offset } : facts)
  const isEarly = facts.arrives && facts.log === undefined && state?.keyChange !== DELETED
  const keyChange = isEarly ? CREATED : facts.arrives ? undefined : state?.keyChange
  states.set(id, { ...version, refused: refused?.length ? refused : undefined, keyChange })
}

/** Notes the delete of a key change on the new key. A row that `moved` takes its version and its refusals along. */
export function noteKeyChange(states: StateStore, change: Change, moved: boolean): void {
  const { facts, to } = change
  const target = states.get(to!.id)
  if (hasReachedNewKey(change, target)) {
    if (facts.log === undefined) states.set(to!.id, { ...target, keyChange: undefined })
    return
  }
  // Offsets of the old key's partition mean nothing in the new key's.
  const inPlace = <V extends RowState>(version: V) => ({ ...version, offset: undefined })
  const carried = moved && { ...inPlace(versionOf(facts)), refused: states.get(change.id!)?.refused?.map(inPlace) }
  states.set(to!.id, { ...(carried || target), keyChange: facts.log ?? DELETED })
}
