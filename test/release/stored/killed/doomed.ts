import { ok } from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Log, partitionsIn } from '@millrace/core'
import type { Outline, Running } from 'millrace'
import { KEPT } from '../apps.ts'
import { Site } from './site.ts'

/** Longer than `idleAfter`, so that an app at rest has also said that it is idle. */
const QUIET = 1500

/** The site of a sample in the making, in the process that will be killed. */
export class Doomed extends Site {
  /** By topic: the offset in each partition from which readers are given nothing. */
  private readonly held = new Map<string, number[]>()

  /** `hold` works on every embedded log of this process, and so also on the one that `run` opens for itself. */
  static async open(path: string): Promise<Doomed> {
    const doomed = new Doomed(path)
    await doomed.withLog(async (log) => doomed.slowDown(Object.getPrototypeOf(log)))
    return doomed
  }

  /** Creates input topics with these partition counts. */
  create(topics: Record<string, number>): Promise<void> {
    const specs = Object.entries(topics).map(([name, partitions]) => ({ name, partitions, config: KEPT }))
    return this.withLog((log) => log.createTopics(specs))
  }

  /** What is written to these topics from now on stays unread, as if the log were slow to answer. */
  async hold(...topics: string[]): Promise<void> {
    await this.withLog(async (log) => {
      for (const topic of topics) if (!this.held.has(topic)) this.held.set(topic, await endsOf(log, topic))
    })
  }

  /**
   * Leaves unread records in each of the app's internal topics. One that is held starves those downstream of it, so
   * it takes a round of input for each level: the first round gets as far as the last level, and the last as far as
   * the first.
   */
  async strand(running: Running, ...rounds: (() => unknown)[]): Promise<void> {
    const levels = levelsOf(running.outline())
    await this.rest()
    for (const [index, round] of rounds.entries()) {
      await this.hold(...levels.filter(({ level }) => level >= rounds.length - index).map(({ topic }) => topic))
      await round()
      await this.rest()
    }
    const inputs = running.status().tasks.flatMap((task) => task.inputs)
    for (const { topic } of levels) {
      const ends = await this.withLog((log) => endsOf(log, topic))
      const lags = inputs.some((input) => input.topic === topic && input.committed < ends[input.partition]!)
      ok(lags, `Nothing is unread in ${topic}.`)
    }
  }

  /** Waits until nothing is written any more. An app whose input is held never becomes idle, so it cannot be asked. */
  rest(): Promise<void> {
    return this.withLog(async (log) => {
      for (let before = ''; ; await sleep(QUIET)) {
        const now = String(await Promise.all((await log.listTopics()).map((topic) => endsOf(log, topic))))
        if (now === before) return
        before = now
      }
    })
  }

  kill(): void {
    process.kill(process.pid, 'SIGKILL')
  }

  private slowDown(prototype: Log): void {
    const { fetch } = prototype
    const { held } = this
    prototype.fetch = async function (from, options) {
      const fetched = await fetch.call(this, from, options)
      const end = held.get(from.topic)?.[from.partition] ?? Infinity
      if (fetched.next <= end) return fetched
      if (from.offset >= end) await sleep(100)
      const records = fetched.records.filter(({ offset }) => offset < end)
      return { ...fetched, records, next: Math.max(from.offset, end) }
    }
  }
}

async function endsOf(log: Log, topic: string): Promise<number[]> {
  const partitions = partitionsIn((await log.describeTopics([topic])).get(topic)!)
  return (await log.bounds(partitions)).map(({ end }) => end)
}

/** Each internal topic, and how many a record may have passed through once it is in that one. */
function levelsOf({ nodes, edges }: Outline): { topic: string; level: number }[] {
  const levels = new Map<string, number>()
  for (const { id, kind } of nodes) {
    const before = edges.filter(({ to }) => to === id).map(({ from }) => levels.get(from)!)
    levels.set(id, Math.max(0, ...before) + (kind === 'internal' ? 1 : 0))
  }
  return nodes
    .filter(({ kind }) => kind === 'internal')
    .map(({ id, label }) => ({ topic: label, level: levels.get(id)! }))
}
