import type { Log } from '@millrace/core'
import { afterEach, describe } from 'vitest'
import { commitConformance } from './log-commits.ts'
import { groupConformance } from './log-groups.ts'
import { readConformance } from './log-reads.ts'
import { topicConformance } from './log-topics.ts'

/** Gives a connection that is closed when the test ends. */
export type Connect = () => Promise<Log>

/** What every `Log` must do. Each call of `open` gives a new connection to the same store, which runs on real time. */
export function logConformance(title: string, open: () => Log | Promise<Log>, { topicIds = true } = {}): void {
  describe(title, () => {
    const logs: Log[] = []
    const connect: Connect = async () => {
      const log = await open()
      logs.push(log)
      return log
    }
    afterEach(() => Promise.all(logs.splice(0).map((log) => log.close())))

    describe('topics', () => topicConformance(connect, topicIds))
    describe('reads', () => readConformance(connect))
    describe('commits', () => commitConformance(connect))
    describe('groups', () => groupConformance(connect))
  })
}
