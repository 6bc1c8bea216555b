// Writes one partition of change events. Partitions are written apart, so an event may come before one that it depends
// on, such as its parent row's. It then waits, while the rest of its window commits: other partitions may be waiting for
// that. If its partition has more, it is carried into the next window, since a later event of its own row may make it
// needless. The position in the database stays before it until it has been applied or has gone to `onError`.
import { MillraceError, type SinkTask } from '@millrace/core'
import type { Claim } from '../checkpoint.ts'
import type { SinkSettings } from '../options.ts'
import type { SinkDatabase } from '../port.ts'
import type { Row } from '../row.ts'
import { WindowWrite } from '../window-write.ts'
import type { Change } from './change.ts'
import { MirrorPass, type WaitLimits } from './mirror-pass.ts'
import type { Peers } from './peers.ts'
import { type Progress, ProgressTracker } from './progress.ts'
import { States, stateId, statesTableOf } from './row-states.ts'
import { Waits } from './waits.ts'

const LEAST_REFUSALS = 8
const SHORTEST_PAUSE = 20
const LONGEST_PAUSE = 500

/** With more than this waiting, the partition reads no further. */
const MOST_CARRIED_ROWS = 10_000
const MOST_CARRIED_BYTES = 16 * 1024 * 1024

/** Rolls back a pass that has nothing to commit. */
class Stalled extends Error {
  constructor(
    readonly pass: MirrorPass,
    readonly mayCarry: boolean,
  ) {
    super()
  }
}

/** A window whose position has not been committed, and the number of the last row up to it. */
interface OpenWindow {
  readonly position: string
  readonly lastRow: number
}

const firstRowOf = ([first]: ReadonlySet<Change>) => first?.row.number ?? Infinity

export class Mirror {
  readonly #waits: Waits
  #prepared = false
  /** The waiting rows of earlier windows, whose batches are gone. */
  #carried: readonly Row[] = []
  #open: OpenWindow[] = []
  #lastRow = -1

  constructor(
    private readonly database: SinkDatabase,
    private readonly settings: SinkSettings,
    private readonly task: SinkTask,
    private readonly peers: Peers,
    private readonly claim: Claim,
  ) {
    this.#waits = new Waits(task, peers, settings.debezium!.waitTimeout)
  }

  close(): void {
    this.#waits.close()
  }

  async write(rows: () => Generator<Row>, position: string): Promise<void> {
    const { database, settings, task } = this
    if (!this.#prepared) await database.prepare(statesTableOf(settings))
    this.#prepared = true
    const lastCarried = this.#lastRow
    const window = new WindowWrite(database, settings, task, () => this.#withCarried(rows()))
    let maxRefusals = Math.max(LEAST_REFUSALS, this.#carried.length * 2)
    for (let pause = SHORTEST_PAUSE; ; ) {
      const limits = { maxRefusals, hasTimedOut: this.#waits.begin() }
      const outcome = await this.#commit(window, position, limits, lastCarried).catch((error: unknown) => {
        if (error instanceof Stalled) return error
        throw error
      })
      const pass = outcome instanceof Stalled ? outcome.pass : outcome
      if (pass === outcome) {
        this.#open = this.#open.filter(({ lastRow }) => lastRow >= firstRowOf(pass.waiting))
        this.peers.announce(pass.earliest)
      }
      this.#waits.note(pass.waiting)
      if (pass.waiting.size === 0) {
        this.#carried = []
        return
      }
      if (!(outcome instanceof Stalled)) pause = SHORTEST_PAUSE
      else if (outcome.mayCarry && task.hasMore()) {
        this.#carried = Array.from(pass.waiting, ({ row }) => row)
        this.#open.push({ position, lastRow: this.#lastRow })
        return
      } else {
        if (pass.ranOut) maxRefusals *= 2
        await this.#waits.pause(pause)
        pause = Math.min(pause * 2, LONGEST_PAUSE)
      }
    }
  }

  *#withCarried(rows: Iterable<Row>): Generator<Row> {
    yield* this.#carried
    for (const row of rows) {
      if (row.number > this.#lastRow) this.#lastRow = row.number
      yield row
    }
  }

  #commit(window: WindowWrite, position: string, limits: WaitLimits, lastCarried: number): Promise<MirrorPass> {
    const { settings, task } = this
    const progressId = stateId(task.topic, task.partition)
    const positionAfter = ({ waiting }: MirrorPass) =>
      waiting.size === 0 ? position : this.#open.findLast(({ lastRow }) => lastRow < firstRowOf(waiting))?.position
    return window.settle<MirrorPass>(
      (write) => this.claim.commitAsFar(write, positionAfter),
      async ({ session }, bindings) => {
        const progresses = new States<Progress>(session, settings, task)
        await progresses.load([progressId])
        const tracker = new ProgressTracker(progresses.get(progressId))
        const states = new States(session, settings, task)
        const pass = new MirrorPass(session, settings, bindings, states, window.rejected, limits)
        await pass.run(tracker.remaining(window.rows()))
        const { rejections, waiting, stale } = pass
        if (rejections.some(({ row }) => row.number <= lastCarried)) throw this.#readAgain()
        if (rejections.length > 0) return pass
        if (waiting.size > 0 && (waiting.size === tracker.given || tracker.hasUnnamed)) {
          const bytes = [...waiting].reduce((sum, { row }) => sum + row.bytes, 0)
          const fits = waiting.size <= MOST_CARRIED_ROWS && bytes <= MOST_CARRIED_BYTES
          throw new Stalled(pass, fits && !pass.ranOut && !tracker.hasUnnamed)
        }
        progresses.set(progressId, tracker.after(waiting))
        await progresses.save()
        if (stale > 0) task.logger.info({ sink: task.sink, stale }, `${stale} change events were older than their rows`)
        return pass
      },
    )
  }

  /** Only a row of the window in hand can go to `onError`. A retryable failure has the runtime read the others again. */
  #readAgain(): MillraceError {
    this.#waits.handOver()
    const reason = 'A change event that was waiting cannot be applied. It is read again, to go to onError.'
    return new MillraceError('MR_SQL_CONFLICT', reason, { retryable: true })
  }
}
