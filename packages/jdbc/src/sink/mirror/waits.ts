import { type SinkTask, sleep, systemClock } from '@millrace/core'
import type { Change } from './change.ts'
import type { Peers, WaitTimes } from './peers.ts'
import { nameOf } from './progress.ts'

/** A wait that lasts this long is logged. */
const NOTABLE_WAIT = 5000

/** Keeps the time for one task's waiting changes. The database's own clock is the real one, and so is this. */
export class Waits {
  readonly close: () => void
  readonly #inherited: WaitTimes
  #since: WaitTimes = new Map()
  /** When the source made the first change that waits. */
  #waitingFrom = -Infinity
  /** When something from before that was last committed. The awaited event may be next, so every wait starts again. */
  #restarted = -Infinity
  #wake = new AbortController()
  #logged = false

  constructor(
    private readonly task: SinkTask,
    private readonly peers: Peers,
    private readonly timeout: number,
  ) {
    this.#inherited = peers.takeTimes(task)
    this.close = peers.listen((earliest) => {
      if (earliest <= this.#waitingFrom && this.#since.size > 0) this.#restarted = systemClock.now()
      this.#wake.abort()
    })
  }

  /** Begins a pass. It gives whether a change's time is up, which is false for all of them in most passes. */
  begin(): (change: Change) => boolean {
    this.#wake = new AbortController()
    const limit = systemClock.now() - this.timeout
    if (this.#restarted > limit) return () => false
    return ({ facts }) => (this.#startOf(nameOf(facts)) ?? Infinity) <= limit
  }

  /** Says which changes a pass has left waiting. */
  note(waiting: ReadonlySet<Change>): void {
    const now = systemClock.now()
    const names = Array.from(waiting, ({ facts }) => nameOf(facts))
    this.#since = new Map(names.map((name) => [name, this.#startOf(name) ?? now]))
    const [first] = waiting
    this.#waitingFrom = first?.facts.committed ?? -Infinity
    const isNotable = first !== undefined && now - this.#since.get(names[0]!)! >= NOTABLE_WAIT
    if (isNotable && !this.#logged) {
      const { sink, topic, partition, logger } = this.task
      const fields = { sink, table: first.row.shape.tableId, waiting: waiting.size }
      logger.warn(
        fields,
        `${waiting.size} change events of ${topic}[${partition}] are waiting for events they depend on`,
      )
    }
    this.#logged = isNotable
  }

  /** Leaves the times for the writer that reads these changes again. */
  handOver(): void {
    this.peers.leaveTimes(this.task, this.#since)
  }

  /** Ends early if a peer has committed since the pass began, and throws if the task is to stop. */
  async pause(ms: number): Promise<void> {
    const ends = [this.task.signal, this.task.stopping]
    const abort = () => this.#wake.abort()
    for (const end of ends) end.throwIfAborted()
    for (const end of ends) end.addEventListener('abort', abort)
    await sleep(systemClock, ms, this.#wake.signal)
    for (const end of ends) end.removeEventListener('abort', abort)
    for (const end of ends) end.throwIfAborted()
  }

  #startOf(name: string): number | undefined {
    return this.#since.get(name) ?? this.#inherited.get(name)
  }
}
