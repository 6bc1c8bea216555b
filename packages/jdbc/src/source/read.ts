import { Instant, type SourceBatch, type SourceContext, sleep, systemClock } from '@millrace/core'
import { dialectOf, Pool } from '../database/pool.ts'
import { Session } from '../database/session.ts'
import { cursorOf, idOf, type Position, positionOf, type RawRow, resume } from './cursor.ts'
import { DEFAULT_MARGIN, Horizon } from './horizon.ts'
import { refuseMixedTimes, refuseNulls, refuseRestartedIds } from './missed-rows.ts'
import { observe, presentOf } from './observe.ts'
import type { SourceSettings } from './options.ts'
import { readPage } from './pages.ts'
import { idReader, timeParameter, timeReader } from './places.ts'
import { recordsOf } from './records.ts'
import { describeRelation, type Relation } from './relation.ts'

/** The least pause while rows are held back, and how far past the delay that goes on before it is logged. */
const SHORT_PAUSE = 200
const LONG_WAIT = 30_000

const ORDER_CHECK_INTERVAL = 600_000

type Batch<V> = SourceBatch<V, string | null, Position | undefined>

/** One run of a source, from a committed position. */
export class TableReader<V> {
  readonly #pool: Pool
  readonly #setting
  readonly #horizon
  #position: Position | undefined

  constructor(
    private readonly settings: SourceSettings,
    private readonly context: SourceContext<Position | undefined>,
  ) {
    const { connection, mode } = settings
    this.#pool = new Pool(connection)
    this.#setting = { dialect: dialectOf(connection).name, timezone: connection.timezone }
    // SQLite has one writer at a time, so its ids commit in order.
    const inOrder = mode === 'incrementing' && this.#setting.dialect === 'sqlite' && settings.delay === undefined
    this.#horizon = mode === 'bulk' || inOrder ? undefined : new Horizon(settings.delay)
    this.#position = context.position
  }

  async *read(): AsyncGenerator<Batch<V>> {
    const { signal, logger } = this.context
    const { mode, pollInterval, delay = mode === 'incrementing' ? 0 : DEFAULT_MARGIN } = this.settings
    const heldPause = Math.min(pollInterval, Math.max(SHORT_PAUSE, delay / 2))
    const release = this.#pool.hold()
    let waitingSince: number | undefined
    let goesOn = false
    let checkedAt = -Infinity
    try {
      // Otherwise a slow first query would pass for having caught up.
      yield { records: [], position: this.#position, caughtUp: false }
      while (!signal.aborted) {
        if (mode !== 'bulk' && Math.abs(systemClock.now() - checkedAt) > ORDER_CHECK_INTERVAL) {
          await this.#pool.use((session) => this.#checkOrder(session))
          checkedAt = systemClock.now()
        }
        const { relation, batch, more } = await this.#pool.use((session) => this.#next(session, goesOn))
        goesOn = more === true
        if (batch) yield batch
        else yield* this.#scan(relation)
        const waits = batch !== undefined && !batch.caughtUp && batch.records.length === 0
        waitingSince = waits ? (waitingSince ?? systemClock.now()) : undefined
        if (waitingSince !== undefined && systemClock.now() - waitingSince > delay + LONG_WAIT) {
          logger.warn({}, 'jdbcSource is waiting for an open transaction, which may yet commit an earlier row')
          waitingSince = undefined
        }
        if (!batch || batch.caughtUp) await this.context.sleep(pollInterval)
        // A flush cuts the context's sleep short, and would have us ask the database without a pause.
        else if (!more) await sleep(systemClock, heldPause, signal)
      }
    } finally {
      await release()
    }
  }

  /** The next page, unless the rows have no order to be paged by. `goesOn` says that the last page left safe rows. */
  async #next(session: Session, goesOn: boolean): Promise<{ relation: Relation; batch?: Batch<V>; more?: boolean }> {
    const { mode, batchSize } = this.settings
    const relation = await describeRelation(session, this.settings)
    if (relation.order.length === 0) return { relation }
    const after = resume(this.#position, relation)
    const horizon = this.#horizon
    const observation = horizon && !goesOn ? await observe(session, relation, this.settings) : undefined
    if (observation) horizon!.observe(observation)
    const start = this.settings.since === 'now' && observation ? presentOf(observation) : this.settings.since
    const since = this.#position ? this.#position.since : start?.toString()
    const least = since === undefined ? undefined : timeParameter(session, relation, new Instant(since))

    const read = mode === 'incrementing' ? idReader(relation) : timeReader(session, relation)
    const placeOf = (row: RawRow) => read(row.at(-relation.order.length))
    const lastId = mode === 'incrementing' ? idOf(after) : undefined
    if (lastId !== undefined && !goesOn) await refuseRestartedIds(session, relation, this.settings, lastId)
    const settled = (rows: readonly RawRow[]) => horizon?.countSafe(rows.map(placeOf), lastId) ?? rows.length
    const page = await readPage(session, { relation, after, size: batchSize, least, peeks: mode !== 'bulk', settled })
    const caughtUp = !page.more && !(page.held && horizon?.isDue(placeOf(page.held)))
    if (caughtUp) horizon?.rest()

    const last = page.rows.at(-1)
    const reached = last ? cursorOf(last, relation, session.dialect) : after
    this.#position = positionOf(relation, mode === 'bulk' && caughtUp ? null : reached, since)
    let { rows } = page
    if (since !== undefined && least === undefined && mode.includes('timestamp')) {
      const earliest = new Instant(since).epochMicroseconds
      rows = rows.filter((row) => placeOf(row) >= earliest)
    }
    const records = recordsOf<V>(rows, relation, this.#setting)
    return { relation, batch: { records, position: this.#position, caughtUp }, more: page.more }
  }

  /** All rows in one query, which cannot be resumed. */
  async *#scan(relation: Relation): AsyncGenerator<Batch<V>> {
    const { connection, batchSize } = this.settings
    const position = positionOf(relation, null)
    const session = await Session.open(dialectOf(connection), connection)
    try {
      for await (const rows of session.scan(relation.select, batchSize)) {
        yield { records: recordsOf(rows, relation, this.#setting), position, caughtUp: false }
        if (this.context.signal.aborted) return
      }
    } finally {
      await session.close()
    }
    yield { records: [], position, caughtUp: true }
  }

  async #checkOrder(session: Session): Promise<void> {
    const { mode, skipNulls } = this.settings
    const relation = await describeRelation(session, this.settings)
    if (!skipNulls) await refuseNulls(session, relation)
    if (mode.includes('timestamp') && session.dialect.name === 'sqlite') await refuseMixedTimes(session, relation)
  }
}
