import type { Log, TopicPartition } from '@millrace/core'
import { expect } from 'vitest'
import { MEGABYTE, newTopic, outboxOf, settledEnd, uniqueName, valuesOf } from './log-steps.ts'

const FOREVER = { maxBytes: MEGABYTE, waitMs: 600_000 }

/** Gives each partition a new leader epoch, in which it has lost everything from `offset` on, if that is given. */
export type Elect = (partitions: ReadonlyArray<TopicPartition & { offset?: number }>) => unknown

/** What a log with leader epochs must do. It is one story, because an election costs Kafka a restart. */
export async function truncationConformance(connect: () => Log | Promise<Log>, elect: Elect): Promise<void> {
  const [log, reader] = [await connect(), await connect()]
  const [refilled, shortened, intact] = [await newTopic(log), await newTopic(log), await newTopic(log)]
  /** Gives the position after the commit's marker. */
  async function commit(to: TopicPartition, values: string[]) {
    const [written] = await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outboxOf(log, to, values)] })
    return { ...written!, offset: await settledEnd(log, to) }
  }
  const kept = []
  const ends = []
  for (const place of [refilled, shortened, intact]) {
    kept.push(await commit(place, ['a', 'b']))
    ends.push(await commit(place, ['c', 'd', 'e']))
  }
  const running = ends.map((from) => reader.fetch(from, FOREVER).catch((error) => error))
  await reader.recentEnds(ends)

  await elect([kept[0], kept[1], intact])
  await log.describeTopics([refilled.topic, intact.topic])
  const refill = await commit(refilled, ['1', '2', '3', '4', '5', '6'])
  const later = await commit(intact, ['f'])
  expect(later.epoch).toBeGreaterThan(ends[2].epoch)

  const truncated = {
    code: 'MR_TRUNCATED',
    retryable: false,
    origin: { offset: 7 },
    message: expect.stringContaining('diverges at offset 3'),
  }
  const [first, second, third] = await Promise.all(running)
  expect([first, second]).toMatchObject([truncated, truncated])
  expect([valuesOf(third.records), third.epoch]).toEqual([['f'], later.epoch])

  const restarted = await connect()
  for (const from of ends.slice(0, 2)) await expect(restarted.fetch(from, FOREVER)).rejects.toMatchObject(truncated)
  const unheardOf = { ...later, epoch: later.epoch + 50 }
  const found = await restarted.diverges([...ends, ...kept, refill, later, unheardOf])
  expect(found).toEqual([3, 3, ...Array(6).fill(undefined), 0])

  const epochs = new Map()
  for (let from = { ...refilled, offset: 0 }; from.offset < refill.offset; ) {
    const { records, next, epoch } = await restarted.fetch(from, FOREVER)
    epochs.set(epoch, (epochs.get(epoch) ?? '') + valuesOf(records).join(''))
    from = { ...from, offset: next, epoch }
  }
  expect([...epochs]).toEqual([
    [kept[0].epoch, 'ab'],
    [refill.epoch, '123456'],
  ])
}
