import { expect, it } from 'vitest'
import type { Connect } from './log.ts'
import {
  MEGABYTE,
  newTopic,
  outboxOf,
  readAll,
  readValues,
  settledEnd,
  uniqueName,
  valuesOf,
  write,
} from './log-steps.ts'

/** Longer than a test may take, so a fetch that waits it out fails the test. */
const FOREVER = { maxBytes: MEGABYTE, waitMs: 600_000 }

export function readConformance(connect: Connect): void {
  it('gives back keys, values, timestamps and headers exactly', async () => {
    const log = await connect()
    const first = await newTopic(log)
    const binary = Buffer.from([0, 255, 128, 10])
    const headers = [
      ['größe', binary],
      ['twice', null],
      ['twice', Buffer.alloc(0)],
    ] as const
    const rows = [
      ['key', 'value', 1_700_000_000_000, []],
      [null, null, 0, []],
      ['', '', 1, []],
      [Buffer.alloc(4), binary, 999, headers],
      ['ключ', '値🙂'.repeat(40), 1_600_000_000_000, []],
      ['before 1970', 'x'.repeat(20_000), -86_400_000, []],
    ] as const
    const outbox = log.outbox()
    for (const row of rows) outbox.append(first.topic, 0, ...row)
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })

    const bytes = (payload) => (payload === null ? null : Buffer.from(payload))
    const records = await readAll(await connect(), first)
    expect(
      records.map((record) => [record.offset, record.key, record.value, record.timestamp, record.headers]),
    ).toEqual(rows.map(([key, value, ...rest], offset) => [offset, bytes(key), bytes(value), ...rest]))
  })

  it('reads from the middle of a commit', async () => {
    const log = await connect()
    const first = await newTopic(log)
    await write(log, first, ['a', 'b', 'c', 'd'])
    expect(await readValues(log, first, 2)).toEqual(['c', 'd'])
  })

  it('makes progress under a byte limit that no record fits', async () => {
    const log = await connect()
    const first = await newTopic(log)
    const values = ['a', 'b', 'c'].map((letter) => letter.repeat(5000))
    const writer = await log.claim(uniqueName('writer'))
    for (const value of values) await write(log, first, [value], writer)
    await settledEnd(log, first)
    expect(valuesOf(await readAll(log, first, 0, 1))).toEqual(values)
    const { records } = await log.fetch({ ...first, offset: 0 }, { maxBytes: 1, waitMs: 1000 })
    expect(valuesOf(records)).toEqual(values.slice(0, 1))
  })

  it('gives what is there without waiting, and reaches the stable offset', async () => {
    const log = await connect()
    const first = await newTopic(log)
    // Kafka reads one segment at a time, and starts a new one for the marker that follows an old record.
    const outbox = log.outbox()
    for (const value of ['a', 'b']) outbox.append(first.topic, 0, null, value, Date.now(), [])
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })
    const end = await settledEnd(log, first)
    const { records, epoch: _, ...rest } = await log.fetch({ ...first, offset: 0 }, { maxBytes: MEGABYTE, waitMs: 0 })
    expect([valuesOf(records), rest]).toEqual([['a', 'b'], { next: end, stable: end }])
  })

  it('gives nothing, and the same position, when the wait is over', async () => {
    const log = await connect()
    const first = await newTopic(log)
    await write(log, first, ['a'])
    const offset = await settledEnd(log, first)
    for (const waitMs of [0, 50]) {
      const fetched = await log.fetch({ ...first, offset }, { maxBytes: MEGABYTE, waitMs })
      expect(fetched).toEqual({ records: [], next: offset, stable: offset })
    }
  })

  it('wakes every fetch that waits on a partition when another connection writes to it', async () => {
    const [reader, writer] = [await connect(), await connect()]
    const first = await newTopic(writer)
    const waiting = [1, 2].map(() => reader.fetch({ ...first, offset: 0 }, FOREVER))
    await write(writer, first, ['news'])
    expect((await Promise.all(waiting)).map(({ records }) => valuesOf(records))).toEqual([['news'], ['news']])
  })

  it('serves one partition at several offsets while other fetches wait', async () => {
    const log = await connect()
    const first = await newTopic(log, 4)
    const stop = new AbortController()
    const options = { ...FOREVER, signal: stop.signal }
    const waiting = [1, 2, 3].map((partition) => log.fetch({ ...first, partition, offset: 0 }, options))
    await write(log, first, ['a', 'b', 'c'])
    waiting.push(log.fetch({ ...first, offset: await settledEnd(log, first) }, options))
    const fetched = await Promise.all([0, 2, 1, 0].map((offset) => log.fetch({ ...first, offset }, FOREVER)))
    expect(fetched.map(({ records }) => valuesOf(records).join(''))).toEqual(['abc', 'c', 'bc', 'abc'])
    stop.abort()
    expect((await Promise.all(waiting)).map(({ records }) => records)).toEqual([[], [], [], []])
  })

  it('ends a fetch when its signal aborts, or has aborted, or the log closes', async () => {
    const log = await connect()
    const from = { ...(await newTopic(log)), offset: 0 }
    const stop = new AbortController()
    const aborted = log.fetch(from, { ...FOREVER, signal: stop.signal })
    const closed = log.fetch(from, FOREVER)
    stop.abort()
    expect(await aborted).toMatchObject({ records: [], next: 0 })
    expect(await log.fetch(from, { ...FOREVER, signal: stop.signal })).toMatchObject({ records: [], next: 0 })
    await log.close()
    expect(await closed).toMatchObject({ records: [], next: 0 })
  })

  it('gives bounds in the order asked', async () => {
    const log = await connect()
    const first = await newTopic(log, 2)
    const second = { ...first, partition: 1 }
    const after = await write(log, second, ['a', 'b', 'c'])
    const end = await settledEnd(log, second)
    expect([after, end >= after]).toEqual([3, true])
    const written = { start: 0, stable: end, end }
    expect(await log.bounds([second, first, second])).toEqual([written, { start: 0, stable: 0, end: 0 }, written])
    expect(await log.ends([second, first, second])).toEqual([end, 0, end])
    expect([await log.bounds([]), await log.ends([]), await log.recentEnds([])]).toEqual([[], [], []])
  })

  it('gives recent ends that cover whatever was written before the records that it has delivered', async () => {
    const [reader, log] = [await connect(), await connect()]
    const [events, table] = [await newTopic(log), await newTopic(log)]
    const writer = await log.claim(uniqueName('writer'))
    let offset = 0
    for (const round of ['a', 'b', 'c']) {
      // In the first round nobody reads the table. Then a fetch waits at its end, as a join's does.
      const from = { ...table, offset: await settledEnd(log, table) }
      const waiting = round === 'a' ? undefined : reader.fetch(from, FOREVER)
      await write(log, table, [round], writer)
      const end = await settledEnd(log, table)
      const after = await write(log, events, [round], writer)
      while (offset < after) offset = (await reader.fetch({ ...events, offset }, FOREVER)).next
      const [tableEnd, eventsEnd] = await reader.recentEnds([table, events])
      expect([tableEnd, eventsEnd >= offset]).toEqual([end, true])
      await waiting
    }
  })

  it('agrees with a writer on the epoch of a position, and finds that it does not diverge', async () => {
    const log = await connect()
    const first = await newTopic(log)
    const [written] = await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outboxOf(log, first, ['a'])] })
    const { next, epoch } = await log.fetch({ ...first, offset: 0 }, FOREVER)
    expect(epoch).toBe(written.epoch)
    const positions = [written, { ...first, offset: next, epoch }, { ...first, offset: 99 }]
    expect(await (await connect()).diverges(positions)).toEqual([undefined, undefined, undefined])
    const end = { ...first, offset: await settledEnd(log, first), epoch }
    expect(await log.fetch(end, { maxBytes: MEGABYTE, waitMs: 0 })).toMatchObject({
      next: end.offset,
      ...(epoch !== undefined && { epoch }),
    })
  })

  it('finds the first offset at or after a time, or the end', async () => {
    const log = await connect()
    const first = await newTopic(log)
    expect(await log.offsetAt(first, 5)).toBe(0)
    const outbox = log.outbox()
    for (const timestamp of [100, 300, 200, 400]) outbox.append(first.topic, 0, null, 'x', timestamp, [])
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })
    const end = await settledEnd(log, first)
    const found = await Promise.all(
      [-2, -1, 0, 100, 200, 301, Date.now() + 3_600_000].map((time) => log.offsetAt(first, time)),
    )
    expect(found).toEqual([0, 0, 0, 0, 1, 3, end])
  })

  it('trims what lies before a position, and refuses a read outside the bounds', async () => {
    const log = await connect()
    const first = await newTopic(log)
    await write(log, first, ['a', 'b', 'c', 'd'])
    const end = await settledEnd(log, first)
    await log.trim([{ ...first, offset: 2 }])
    await log.trim([{ ...first, offset: 1 }])
    expect(await log.bounds([first])).toEqual([{ start: 2, stable: end, end }])
    expect(await readValues(log, first, 2)).toEqual(['c', 'd'])
    for (const offset of [1, end + 10]) {
      await expect(log.fetch({ ...first, offset }, FOREVER)).rejects.toMatchObject({ code: 'MR_OFFSET_RANGE' })
    }
  })
}
