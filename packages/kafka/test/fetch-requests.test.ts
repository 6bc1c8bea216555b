import { setTimeout as sleep } from 'node:timers/promises'
import { systemClock } from '@millrace/core'
import { expect, it, onTestFinished, vi } from 'vitest'
import { PATIENCE } from '../../../test/conformance/log-steps.ts'
import { openKafkaLog } from '../src/index.ts'
import { writeInt64 } from '../src/protocol/wire.ts'
import { Batch } from '../src/records/batch.ts'
import { mockBroker, TOPIC_ID } from './mock-broker.ts'

const FOREVER = { maxBytes: 1000, waitMs: 600_000 }
const at = (partition, offset = 0) => ({ topic: 'orders', partition, offset })
const never = new Promise(() => {})
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)

/** A partition's part of a reply: it ends at `end`, and has one record at `offset` if that is given. */
function part(partition, end, offset = undefined, changes = {}) {
  const batch = new Batch(1000)
  batch.add(null, 'value', 5, [])
  const records = offset === undefined ? null : batch.seal({ producerId: 1, epoch: 0, sequence: 0 })
  if (records) writeInt64(records, offset, 0)
  return { partition, error: 0, end, stable: end, start: 0, aborted: [], preferredReplica: -1, records, ...changes }
}
const reply = (partitions, session = 0) => ({
  throttleMs: 0,
  error: 0,
  session,
  topics: [{ id: TOPIC_ID, partitions }],
})

/** Brokers of one cluster, with the topic `orders`. `leaders` has the broker of each partition. */
async function cluster(count, leaders, options = {}) {
  const all = await Promise.all(Array.from({ length: count }, () => mockBroker()))
  const brokers = all.map(({ port }, id) => ({ id, host: '127.0.0.1', port, rack: null }))
  for (const { handlers } of all) {
    const { Metadata } = handlers
    handlers.Metadata = (request) => {
      const { topics, ...rest } = Metadata(request)
      const withLeaders = (topic) => ({
        ...topic,
        partitions: leaders.map((leader, partition) => ({ ...topic.partitions[0], partition, leader })),
      })
      return { ...rest, brokers, topics: topics.map(withLeaders) }
    }
  }
  const log = await openKafkaLog({ brokers: all[0].brokers, ...options })
  onTestFinished(() => log.close())
  return { log, handlers: all.map(({ handlers }) => handlers) }
}

it('opens a new session when the broker has dropped the old one, and its readers do not notice', async () => {
  const { log, handlers } = await cluster(1, [0], { retryTimeoutMs: 0 })
  const requests = []
  const replies = [
    reply([part(0, 0)]),
    reply([part(0, 0)], 7),
    reply([], 7),
    { ...reply([]), error: 70 },
    reply([part(0, 1, 0)], 8),
  ]
  handlers[0].Fetch = ({ session, sessionEpoch, topics }) =>
    replies[requests.push([session, sessionEpoch, topics.length]) - 1]
  expect((await log.fetch(at(0), FOREVER)).next).toBe(1)
  expect(requests).toEqual([
    [0, -1, 1],
    [0, 0, 1],
    [7, 1, 0],
    [7, 2, 0],
    [7, 0, 1],
  ])
})

it('reads every partition from a broker that serves one remote read for each request, and only within its wait', async () => {
  const leaders = Array(40).fill(0)
  const { log, handlers } = await cluster(1, leaders)
  const sizes = []
  handlers[0].Fetch = ({ maxWaitMs, topics: [{ partitions }] }) => {
    sizes.push(...partitions.map(({ maxBytes }) => maxBytes))
    const served = (partition, index) => index === 0 && maxWaitMs >= (partition === 7 ? 3000 : 300)
    return reply(partitions.map(({ partition }, index) => part(partition, 1, served(partition, index) ? 0 : undefined)))
  }
  const fetched = await Promise.all(leaders.map((_, partition) => log.fetch(at(partition), FOREVER)))
  expect(fetched.map(({ records }) => records.length)).toEqual(leaders.map(() => 1))
  expect(Math.max(...sizes)).toBe(1_048_588)
})

it('reads from the follower that the leader names for its rack, and from the leader once that fails', async () => {
  const {
    log,
    handlers: [leader, follower],
  } = await cluster(2, [0], { rack: 'b' })
  const asked = []
  const offsetOf = (request) => request.topics[0].partitions[0].offset
  leader.Fetch = (request) => {
    asked.push(`leader ${request.rack} ${offsetOf(request)}`)
    return reply([request.rack ? part(0, 9, undefined, { preferredReplica: 1 }) : part(0, 9, offsetOf(request))])
  }
  follower.Fetch = (request) => {
    asked.push(`follower ${offsetOf(request)}`)
    return reply([offsetOf(request) < 2 ? part(0, 2, offsetOf(request)) : part(0, -1, undefined, { error: 1 })])
  }
  for (const offset of [0, 1, 2, 3]) expect((await log.fetch(at(0, offset), FOREVER)).next).toBe(offset + 1)
  expect(asked).toEqual(['leader b 0', 'follower 0', 'follower 1', 'follower 2', 'leader  2', 'leader  3'])
})

/** The partition 0 has records on one broker, and 1 is polled on another, which answers when the test says so. */
async function join(options = {}) {
  const {
    log,
    handlers: [events, table],
  } = await cluster(2, [0, 1], { fetchMaxWaitMs: 600_000, ...options })
  const rig = { log, asks: 0, tableEnd: 0, answerPoll: undefined }
  events.Fetch = ({ topics }) => reply([part(0, topics[0].partitions[0].offset + 1, topics[0].partitions[0].offset)])
  table.Fetch = ({ maxWaitMs }) => {
    if (maxWaitMs === 0) return reply([part(1, 0)])
    return rig.answerPoll
      ? never
      : new Promise((resolve) => {
          rig.answerPoll = resolve
        })
  }
  table.ListOffsets = () => {
    rig.asks++
    return {
      throttleMs: 0,
      topics: [
        {
          topic: 'orders',
          partitions: [{ partition: 1, error: 0, timestamp: -1, offset: rig.tableEnd, leaderEpoch: 0 }],
        },
      ],
    }
  }
  void log.fetch(at(1), FOREVER)
  await expect.poll(() => rig.answerPoll, PATIENCE).toBeDefined()
  return rig
}

it('ends the pause between two polls when a commit is about to begin', async () => {
  const { log, handlers } = await cluster(1, [0])
  let polls = 0
  handlers[0].Fetch = () => reply([part(0, ++polls, polls - 1)], 7)
  // Time stands still, so only `pollNow` can end a pause.
  vi.spyOn(performance, 'now').mockReturnValue(performance.now())
  vi.spyOn(systemClock, 'timer').mockReturnValue(() => {})
  onTestFinished(() => void vi.restoreAllMocks())
  for (const offset of [0, 1]) await log.fetch(at(0, offset), FOREVER)

  const fetching = log.fetch(at(0, 2), FOREVER)
  await sleep(20)
  expect(polls).toBe(2)
  await log.pollNow(100)
  expect(polls).toBe(3)
  expect(await fetching).toMatchObject({ next: 3 })
})

it('takes a silent poll on another broker for proof that nothing came there', async () => {
  const rig = await join()
  // A poll counts only once it has been out for a while, which is longer on a slow machine.
  let offset = 0
  async function asksForOneEvent() {
    const before = rig.asks
    await rig.log.fetch(at(0, offset++), { ...FOREVER, waitMs: 0 })
    expect(await rig.log.recentEnds([at(1)])).toEqual([0])
    return rig.asks - before
  }
  await expect.poll(asksForOneEvent, PATIENCE).toBe(0)
  expect([await asksForOneEvent(), await asksForOneEvent()]).toEqual([0, 0])
})

it('does not take a reply that lies unread for silence', async () => {
  const rig = await join()
  await sleep(300)
  await rig.log.fetch(at(0), FOREVER)
  rig.tableEnd = 1
  rig.answerPoll(reply([part(1, 1, 0)]))
  await Promise.resolve().then(() => {})
  block(300)
  expect(await rig.log.recentEnds([at(1)])).toEqual([1])
})

it('asks where a poll would stay silent about a few records', async () => {
  const rig = await join({ fetchMinBytes: 10_000 })
  await sleep(300)
  rig.tableEnd = 1
  await rig.log.fetch(at(0), FOREVER)
  expect([await rig.log.recentEnds([at(1)]), rig.asks]).toEqual([[1], 1])
})
