import type { SinkTask } from '@millrace/core'

type Partition = Pick<SinkTask, 'topic' | 'partition'>

/** When each waiting row began to wait, by its name in its partition. */
export type WaitTimes = Map<string, number>

/** What the tasks of one sink in one process tell each other, and their successors. */
export class Peers {
  readonly #listeners = new Set<(earliest: number) => void>()
  readonly #left = new Map<string, WaitTimes>()

  /** Says that changes were committed, the oldest of which the source made at `earliest`. */
  announce(earliest: number): void {
    for (const listener of this.#listeners) listener(earliest)
  }

  /** Gives what stops the listening. */
  listen(listener: (earliest: number) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** For a task that is about to read its rows again, so that their waits do not start over. */
  leaveTimes({ topic, partition }: Partition, times: WaitTimes): void {
    this.#left.set(`${topic} ${partition}`, times)
  }

  takeTimes({ topic, partition }: Partition): WaitTimes {
    const times = this.#left.get(`${topic} ${partition}`)
    this.#left.delete(`${topic} ${partition}`)
    return times ?? new Map()
  }
}
