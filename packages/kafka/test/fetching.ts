import { partitionsIn } from '@millrace/core'
import { expect, it } from 'vitest'
import {
  MEGABYTE,
  newTopic,
  outboxOf,
  PATIENCE,
  settledEnd,
  uniqueName,
  valuesOf,
  write,
} from '../../../test/conformance/log-steps.ts'
import { Fetch, ListOffsets } from '../src/protocol/data-apis.ts'
import { Tap } from './tap.ts'

const FOREVER = { maxBytes: MEGABYTE, waitMs: 600_000 }
const partitionsAsked = ({ topics }) => topics.flatMap(({ partitions }) => partitions.map(({ partition }) => partition))

/** What reading costs, in requests and in memory. */
export function fetchingTests({ connect }): void {
  async function tapped(options = {}) {
    const tap = new Tap()
    return { tap, reader: await connect({ socketFactory: tap.socketFactory, ...options }), writer: await connect() }
  }
  async function newPartitions(log, partitions) {
    const all = partitionsIn({ name: (await newTopic(log, partitions)).topic, partitions })
    await log.bounds(all)
    return all
  }
  /** Reads a partition until the log closes, and gives the values as they come. */
  function follow(log, place, options = FOREVER) {
    const values = []
    const read = async (from) => {
      const { records, next, epoch } = await log.fetch(from, options)
      values.push(...valuesOf(records))
      if (next > from.offset) await read({ ...from, offset: next, epoch })
    }
    void read({ ...place, offset: 0 })
    return values
  }

  it('reads many partitions in a few requests though their batches are larger than it asks for', async () => {
    const tap = new Tap()
    const [reader, writer] = [await connect({ socketFactory: tap.socketFactory }), await connect()]
    const { topic } = await newTopic(writer, 32)
    const all = Array.from({ length: 32 }, (_, partition) => ({ topic, partition, offset: 0 }))
    const outbox = writer.outbox()
    for (const { partition } of all) outbox.append(topic, partition, null, 'x'.repeat(30_000), Date.now(), [])
    await (await writer.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })
    await Promise.all(all.map((place) => settledEnd(writer, place)))
    const fetched = await Promise.all(all.map((from) => reader.fetch(from, { maxBytes: 10_000, waitMs: 1000 })))
    expect([fetched.flatMap(({ records }) => records).length, tap.count(Fetch.key)]).toEqual([32, 3])
  })

  it('polls 128 partitions in one request, and serves a busy one while that poll waits', async () => {
    const tap = new Tap()
    const [reader, writer] = [
      await connect({ socketFactory: tap.socketFactory, fetchMaxWaitMs: 600_000 }),
      await connect(),
    ]
    const [quiet, busy] = [await newTopic(writer, 128), await newTopic(writer)]
    const all = Array.from({ length: 128 }, (_, partition) => ({ ...quiet, partition, offset: 0 }))
    await writer.bounds(all)
    const waiting = all.map((from) => reader.fetch(from, FOREVER))
    await expect.poll(() => tap.count(Fetch.key), PATIENCE).toBe(2)
    let offset = 0
    for (const value of ['a', 'b', 'c']) {
      const written = write(writer, busy, [value])
      let fetched
      do {
        fetched = await reader.fetch({ ...busy, offset }, FOREVER)
        offset = fetched.next
      } while (fetched.records.length === 0)
      expect(valuesOf(fetched.records)).toEqual([value])
      await written
    }
    await write(writer, all[77]!, ['woken'])
    expect(valuesOf((await Promise.race(waiting)).records)).toEqual(['woken'])
  })

  it('names only the partitions that changed once it has a session, and opens a new one after a failure', async () => {
    const { tap, reader, writer } = await tapped({ fetchMaxWaitMs: 50 })
    const all = await newPartitions(writer, 16)
    const values = all.map((place) => follow(reader, place))
    const polls = () => tap.sent(Fetch).filter(({ sessionEpoch }) => sessionEpoch >= 0)
    await expect.poll(() => polls().length, PATIENCE).toBeGreaterThan(3)
    await write(writer, all[5], ['a'])
    await expect.poll(() => polls().map(partitionsAsked).slice(1).flat(), PATIENCE).toContain(5)
    const [opening, ...later] = polls().map(partitionsAsked)
    expect([opening.length, [...new Set(later.flat())], values[5]]).toEqual([16, [5], ['a']])

    tap.fate = (key) => (key === Fetch.key && tap.sent(Fetch).at(-1).sessionEpoch > 0 ? 'lose reply' : undefined)
    await write(writer, all[9], ['b'])
    await expect
      .poll(() => polls().filter(({ sessionEpoch }) => sessionEpoch === 0).length, PATIENCE)
      .toBeGreaterThan(1)
    tap.fate = () => undefined
    await write(writer, all[9], ['c'])
    await expect.poll(() => values.flat(), PATIENCE).toEqual(['a', 'b', 'c'])
  })

  it('gives the recent ends of polled partitions without a request, and asks about others', async () => {
    const { tap, reader, writer } = await tapped()
    const [events, table, unread] = await newPartitions(writer, 3)
    const transactions = await writer.claim(uniqueName('writer'))
    const rows = follow(reader, table)
    let offset = 0
    const asked = []
    for (let round = 0; round < 12; round++) {
      const end =
        round % 4 === 1 && (await write(writer, table, ['row'], transactions)) && (await settledEnd(writer, table))
      const [fetched] = await Promise.all([
        reader.fetch({ ...events, offset }, FOREVER),
        write(writer, events, ['event'], transactions),
      ])
      offset = fetched.next
      const before = tap.count(ListOffsets.key)
      const [tableEnd] = await reader.recentEnds([table])
      asked.push(tap.count(ListOffsets.key) - before)
      if (end) expect(tableEnd).toBe(end)
    }
    // It asks when this process or the broker was held up, which a loaded machine does now and then.
    expect(asked.filter((count) => count > 0).length).toBeLessThan(10)
    const before = tap.count(ListOffsets.key)
    expect([await reader.recentEnds([unread]), tap.count(ListOffsets.key) - before, rows.length]).toEqual([[0], 1, 3])
  })

  it('asks once for the ends that many callers want at once, and fails only those of a missing topic', async () => {
    const { tap, reader, writer } = await tapped()
    const all = await newPartitions(writer, 8)
    await write(writer, all[3], ['a'])
    await settledEnd(writer, all[3])
    const calls = [...all, { topic: 'absent', partition: 0 }].map((place) =>
      reader.ends([place]).catch(({ code }) => code),
    )
    expect((await Promise.all(calls)).flat()).toEqual([0, 0, 0, 2, 0, 0, 0, 0, 'MR_TOPIC_MISSING'])
    expect(tap.count(ListOffsets.key)).toBe(1)
  })

  it('keeps what comes while a reader is away, and does not fetch it again', async () => {
    const { tap, reader, writer } = await tapped({ fetchMaxWaitMs: 50 })
    const [away, other] = await newPartitions(writer, 2)
    const transactions = await writer.claim(uniqueName('writer'))
    const values = follow(reader, other)
    await write(writer, away, ['a'], transactions)
    const offset = await settledEnd(writer, away)
    const askedAtEnd = () =>
      tap
        .sent(Fetch)
        .filter(({ topics }) => topics[0]?.partitions.some((one) => one.partition === 0 && one.offset === offset))
    for (let next = 0; next < offset; ) next = (await reader.fetch({ ...away, offset: next }, FOREVER)).next
    await expect.poll(() => askedAtEnd().length, PATIENCE).toBe(1)
    await writer
      .claim(uniqueName('writer'))
      .then((one) => one.commit({ outboxes: [outboxOf(writer, away, ['b']), outboxOf(writer, other, ['x'])] }))
    await expect.poll(() => tap.sent(Fetch).some(({ forgotten }) => forgotten.length > 0), PATIENCE).toBe(true)
    const { records } = await reader.fetch({ ...away, offset }, FOREVER)
    expect([valuesOf(records), askedAtEnd().length]).toEqual([['b'], 1])
    await expect.poll(() => values, PATIENCE).toEqual(['x'])
  })

  it('cuts large compressed batches to the size asked for, also for readers that wait on each other', async () => {
    const { tap, reader } = await tapped({ fetchMaxBytes: MEGABYTE })
    const writer = await connect({ compression: 'zstd', batchSize: MEGABYTE })
    const all = await newPartitions(writer, 8)
    const values = Array.from({ length: 1800 }, (_, index) => String(index).padEnd(1000, '.'))
    await (await writer.claim(uniqueName('writer'))).commit({
      outboxes: all.map((place) => outboxOf(writer, place, values)),
    })
    await Promise.all(all.map((place) => settledEnd(writer, place)))
    const maxBytes = 64_000
    async function* pagesOf(place) {
      for (let offset = 0; offset < values.length; ) {
        const { records, next } = await reader.fetch({ ...place, offset }, { ...FOREVER, maxBytes })
        const buffers = [...new Set(records.map(({ bytes }) => bytes.buffer))]
        expect(buffers.reduce((sum, { byteLength }) => sum + byteLength, 0)).toBeLessThanOrEqual(maxBytes + 16_384)
        yield valuesOf(records)
        offset = next
      }
    }

    const alone = []
    for await (const page of pagesOf(all[0])) alone.push(...page)
    expect(alone).toEqual(values)
    // Each of the two batches is fetched once, and not once for each of its fifteen pages.
    expect(tap.count(Fetch.key)).toBeLessThan(6)

    // There is room for two open batches, and no reader goes on until all eight have their page.
    const readers = all.map(pagesOf)
    const read = all.map(() => [])
    while (read.some(({ length }) => length < values.length)) {
      for (const [index, { value = [] }] of (await Promise.all(readers.map((pages) => pages.next()))).entries())
        read[index].push(...value)
    }
    expect(read).toEqual(all.map(() => values))
  })
}
