import { MillraceError } from '@millrace/core'
import { LARGE_TEXT } from '@millrace/formats'
import { faultOf, type SqlFailure } from '../../database/failure.ts'
import type { Session } from '../../database/session.ts'
import type { Table } from '../../database/table.ts'
import { keyText } from '../binding.ts'
import type { Bindings } from '../bindings.ts'
import type { SinkSettings } from '../options.ts'
import { type Rejection, refusedRow } from '../refusal.ts'
import type { Row } from '../row.ts'
import { CHUNK_BYTES } from '../statements.ts'
import { applyKeyless, applyTogether, Unmet } from './apply.ts'
import { type Change, changeOf } from './change.ts'
import {
  FULL_IDENTITY,
  followsRefused,
  hasLeftOldKey,
  hasReachedNewKey,
  isStale,
  lacksOf,
  lostValues,
  noteApplied,
  noteKeyChange,
  noteRefused,
  type StateStore,
} from './ordering.ts'
import { atomically, changeKey, isReferenced } from './row-sql.ts'
import type { RowState, States } from './row-states.ts'

/** How a pass treats changes that must wait. */
export interface WaitLimits {
  /** Finding one costs many statements, so after this many the pass leaves all later changes untried. */
  readonly maxRefusals: number
  /** Whether a change has waited as long as it may. */
  hasTimedOut(change: Change): boolean
}

/**
 * `waits`: a later change of its key may overtake it and make it needless, if that one has every value.
 * `blocks`: none may.
 */
type Verdict = 'applies' | 'stale' | 'rejected' | 'waits' | 'blocks' | { readonly error: unknown }

/** What a run of changes would do to the states of their keys, kept apart until its statements have succeeded. */
class Draft implements StateStore {
  readonly states = new Map<string, RowState>()
  readonly held = new Map<string, Verdict>()

  constructor(private readonly base: States) {}

  get(id: string): RowState | undefined {
    return this.states.get(id) ?? this.base.get(id)
  }

  set(id: string, state: RowState): void {
    this.states.set(id, state)
  }
}

/** The create of a key change may lack such a value, so the row must have it before it moves. */
const hasLargeValue = ({ parameters }: Change) => parameters.some((value) => keyText(value).length >= LARGE_TEXT)

const standsAlone = ({ to, before, row: { shape } }: Change) =>
  to !== undefined || before !== undefined || (shape.deletes && shape.keyCount === 0)

/** One attempt at a window of change events, in one transaction. It applies those that it can, in order. */
export class MirrorPass {
  readonly rejections: Rejection[] = []
  readonly written = new Map<string, number>()
  /** The changes that wait for another partition's, and are left for a later pass. */
  readonly waiting = new Set<Change>()
  /** Changes that were dropped, since their rows have later ones. */
  stale = 0
  /** The earliest time in the source of what was applied. A snapshot counts as earlier than all else. */
  earliest = Infinity
  readonly #waitingByKey = new Map<string, Change[]>()
  readonly #held = new Map<string, Verdict>()
  readonly #referenced = new Map<Table, boolean>()
  #refusals = 0

  constructor(
    private readonly session: Session,
    private readonly settings: SinkSettings,
    private readonly bindings: Bindings,
    private readonly states: States,
    /** The numbers of the rows that have gone to `onError`. */
    private readonly rejected: ReadonlySet<number>,
    private readonly limits: WaitLimits,
  ) {}

  /** Whether it left some changes untried. */
  get ranOut(): boolean {
    return this.#refusals >= this.limits.maxRefusals
  }

  async run(rows: Iterable<Row>): Promise<void> {
    let chunk: Change[] = []
    let bytes = 0
    for (const row of rows) {
      if (!this.bindings.has(row.shape)) await this.bindings.add(row.shape)
      const change = this.#prepare(row)
      if (change) chunk.push(change)
      bytes += row.bytes
      if (chunk.length < this.settings.batchSize && bytes < CHUNK_BYTES) continue
      await this.#applyChunk(chunk)
      chunk = []
      bytes = 0
    }
    await this.#applyChunk(chunk)
  }

  #prepare(row: Row): Change | undefined {
    let binding: ReturnType<Bindings['of']>
    try {
      binding = this.bindings.of(row.shape)
    } catch (error) {
      if (!this.rejected.has(row.number)) this.rejections.push({ row, error })
    }
    const change = binding && changeOf(row, binding, this.settings)
    if (change?.fault) this.bindings.mayEvolve(row.shape)
    return change
  }

  async #applyChunk(chunk: readonly Change[]): Promise<void> {
    await this.states.load(chunk.flatMap(({ id, to }) => (id === undefined ? [] : to ? [id, to.id] : [id])))
    let run: Change[] = []
    for (const change of chunk) {
      const { table } = change.binding
      if (change.facts.arrives && !this.#referenced.has(table))
        this.#referenced.set(table, await isReferenced(this.session, table))
      if (!standsAlone(change)) run.push(change)
      else {
        await this.#attempt(run)
        await this.#attempt([change])
        run = []
      }
    }
    await this.#attempt(run)
    if (this.rejections.length === 0) await this.states.save()
  }

  /** Applies a run of changes together. If the tables refuse that, it takes each half in turn. */
  async #attempt(changes: readonly Change[]): Promise<void> {
    if (changes.length === 0 || (this.settings.failsFast && this.rejections.length > 0)) return
    let draft = new Draft(this.states)
    let verdicts = changes.map((change) => this.#note(change, this.#judge(change, draft), draft))
    const applied = changes.filter((_, at) => verdicts[at] === 'applies')
    try {
      if (applied.length > 0) await atomically(this.session, () => this.#send(applied, draft))
    } catch (error) {
      if (!(error instanceof Unmet) && faultOf(error) !== 'row') throw error
      if (changes.length > 1) {
        const half = Math.ceil(changes.length / 2)
        await this.#attempt(changes.slice(0, half))
        return this.#attempt(changes.slice(half))
      }
      const [change] = changes as [Change]
      const verdict = this.#verdictOn(change, error as Unmet | SqlFailure)
      // A row that cannot move is deleted at last, as its event says.
      if (change.to && typeof verdict === 'object') return this.#attempt([{ ...change, to: undefined }])
      draft = new Draft(this.states)
      verdicts = [this.#note(change, verdict, draft)]
    }
    for (const [id, state] of draft.states) this.states.set(id, state)
    for (const [id, verdict] of draft.held) this.#held.set(id, verdict)
    changes.forEach((change, at) => void this.#count(change, verdicts[at]!))
  }

  #judge(change: Change, draft: Draft): Verdict {
    const { id, row, facts, binding, to } = change
    const state = id === undefined ? undefined : draft.get(id)
    if (isStale(change, state)) return 'stale'
    if (this.rejected.has(row.number)) return 'rejected'
    if (change.fault) return { error: change.fault }
    const isPartial = lacksOf(change).length > 0
    if (isPartial && binding.action !== 'update')
      return { error: lostValues(change, `a new row has no other source for it. ${FULL_IDENTITY}`) }
    const held = id === undefined ? undefined : (draft.held.get(id) ?? this.#held.get(id))
    if (this.ranOut || held === 'blocks' || (held && to && this.#waitingByKey.get(id!)?.some(hasLargeValue)))
      return 'blocks'
    if (held && isPartial) return 'waits'
    if (isPartial && followsRefused(change, state))
      return { error: lostValues(change, 'an earlier change of the row was not applied. Replay both, in their order.') }
    return facts.arrives && this.#awaitsDelete(change, state) ? 'blocks' : 'applies'
  }

  /** The create of a key change waits until its delete has moved the row, wherever that makes a difference. */
  #awaitsDelete(change: Change, state: RowState | undefined): boolean {
    const { id, binding } = change
    if (
      id === undefined ||
      !this.settings.deleteEnabled ||
      this.limits.hasTimedOut(change) ||
      hasLeftOldKey(change, state)
    )
      return false
    const mayLackNulls = binding.fields.some(
      (field, at) => field?.source?.lacksPlaceholder && change.parameters[at] === null,
    )
    return lacksOf(change).length > 0 || mayLackNulls || this.#referenced.get(binding.table)! || !binding.keyOf
  }

  #verdictOn(change: Change, failure: Unmet | SqlFailure): Verdict {
    const { debezium, word } = this.settings
    const mayWait = failure instanceof Unmet ? failure.mayWait : failure.details.dependency && change.row.shape.change
    const waited = ` It waited ${debezium!.waitTimeout / 1000} s for another event (${word('debezium.waitTimeout')}).`
    const advice = mayWait ? waited : ''
    if (mayWait && !this.limits.hasTimedOut(change)) {
      this.#refusals++
      return change.to ? 'blocks' : 'waits'
    }
    if (!(failure instanceof Unmet)) return { error: refusedRow(change.row, failure, advice) }
    const reason = failure.error.reason + advice
    return { error: new MillraceError(failure.error.code, reason, { summary: reason }) }
  }

  /** Puts into the draft what follows from a verdict. A key change is noted once it is known whether its row moved. */
  #note(change: Change, verdict: Verdict, draft: Draft): Verdict {
    const { id, to, row } = change
    if (verdict === 'waits' || verdict === 'blocks') {
      if (id !== undefined && row.shape.keyCount > 0) draft.held.set(id, verdict)
    } else if (verdict === 'stale') {
      if (to) noteKeyChange(draft, change, false)
    } else if (verdict !== 'applies') noteRefused(draft, change)
    else if (!to) noteApplied(draft, change)
    return verdict
  }

  async #send(changes: readonly Change[], draft: Draft): Promise<void> {
    const { session, settings } = this
    const [first] = changes as [Change]
    const { to, binding, parameters } = first
    if (!to && standsAlone(first)) return applyKeyless(session, first)
    const mayMove = to && !hasReachedNewKey(first, draft.get(to.id))
    const moved = mayMove ? await changeKey(session, binding, parameters, to.key) : undefined
    if (moved === undefined) await applyTogether(session, changes, settings)
    if (!to) return
    for (const overtaken of this.#waitingByKey.get(first.id!) ?? []) noteRefused(draft, overtaken)
    noteKeyChange(draft, first, moved === true)
    // The key that the sink goes by need not be the one that changed.
    if (to.id !== first.id) noteApplied(draft, first)
  }

  #count(change: Change, verdict: Verdict): void {
    const { row, id, facts } = change
    if (typeof verdict === 'object') this.rejections.push({ row, error: verdict.error })
    else if (verdict === 'stale') this.stale++
    else if (verdict === 'waits' || verdict === 'blocks') {
      this.waiting.add(change)
      if (id !== undefined && row.shape.keyCount > 0)
        this.#waitingByKey.get(id)?.push(change) ?? this.#waitingByKey.set(id, [change])
    } else if (verdict === 'applies') {
      this.written.set(row.shape.tableId, (this.written.get(row.shape.tableId) ?? 0) + 1)
      this.earliest = Math.min(this.earliest, facts.snapshot ? -Infinity : (facts.committed ?? Infinity))
      if (id === undefined) return
      for (const overtaken of this.#waitingByKey.get(id) ?? []) this.waiting.delete(overtaken)
      this.#waitingByKey.delete(id)
      if (this.#held.get(id) === 'waits') this.#held.delete(id)
    }
  }
}
