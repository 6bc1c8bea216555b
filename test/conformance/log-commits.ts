import { expect, it } from 'vitest'
import type { Connect } from './log.ts'
import { newTopic, outboxOf, readAll, readValues, uniqueName, write } from './log-steps.ts'

export function commitConformance(connect: Connect): void {
  const byPlace = (a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition

  it('writes outboxes in order, and gives the offset after the last record of each partition', async () => {
    const log = await connect()
    const [first, other] = [await newTopic(log, 2), await newTopic(log)]
    const second = { ...first, partition: 1 }
    const mixed = outboxOf(log, first, ['a'])
    mixed.append(other.topic, 0, null, 'x', 1000, [])
    mixed.append(first.topic, 0, null, 'b', 1000, [])
    const writer = await log.claim(uniqueName('writer'))
    const ends = await writer.commit({
      outboxes: [mixed, log.outbox(), outboxOf(log, second, ['m']), outboxOf(log, first, ['c'])],
    })
    expect(ends.sort(byPlace)).toMatchObject(
      [
        { ...first, offset: 3 },
        { ...second, offset: 1 },
        { ...other, offset: 1 },
      ].sort(byPlace),
    )
    const next = await write(log, first, ['d'], writer)
    expect((await readAll(log, first)).at(-1)!.offset).toBe(next - 1)
    const values = await Promise.all([first, second, other].map((partition) => readValues(log, partition)))
    expect(values).toEqual([['a', 'b', 'c', 'd'], ['m'], ['x']])
  })

  it('copies what is appended, and counts it', async () => {
    const log = await connect()
    const first = await newTopic(log)
    const outbox = log.outbox()
    expect([outbox.count, outbox.bytes]).toEqual([0, 0])
    const reused = Buffer.from('original')
    outbox.append(first.topic, 0, reused, reused, 1000, [['name', reused]])
    reused.fill(0)
    expect(outbox.count).toBe(1)
    expect(outbox.bytes).toBeGreaterThanOrEqual(24)
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })
    const [record] = await readAll(log, first)
    expect([record!.key, record!.value, record!.headers[0]![1]].map(String)).toEqual(Array(3).fill('original'))
  })

  it('takes an empty commit', async () => {
    const log = await connect()
    const writer = await log.claim(uniqueName('writer'))
    expect(await writer.commit({ outboxes: [] })).toEqual([])
    expect(await writer.commit({ outboxes: [log.outbox()] })).toEqual([])
    expect(await write(log, await newTopic(log), ['still usable'], writer)).toBe(1)
  })

  it('writes a commit that is many times the size of a batch', async () => {
    const log = await connect()
    const first = await newTopic(log, 1, { 'max.message.bytes': '50000' })
    const values = Array.from({ length: 6000 }, (_, index) => String(index).padEnd(100, '.'))
    function* outboxes() {
      for (let at = 0; at < values.length; at += 2000) yield outboxOf(log, first, values.slice(at, at + 2000))
    }
    const ends = await (await log.claim(uniqueName('writer'))).commit({ outboxes: outboxes() })
    expect(ends).toMatchObject([{ ...first, offset: values.length }])
    expect(await readValues(log, first)).toEqual(values)
  })

  it('commits group offsets with their metadata, with records or alone', async () => {
    const log = await connect()
    const first = await newTopic(log, 3)
    const group = uniqueName('group')
    const at = (partition, offset, metadata) => ({ topic: first.topic, partition, offset, metadata })
    expect(await log.groupOffsets(group)).toEqual([])
    const writer = await log.claim(uniqueName('writer'))
    await writer.commit({
      outboxes: [outboxOf(log, first, ['a'])],
      offsets: [{ group, positions: [at(0, 1, 'früh'), at(1, 0, '')] }],
    })
    await writer.commit({ outboxes: [], offsets: [{ group, positions: [at(0, 2 ** 40, 'spät')] }] })
    expect((await log.groupOffsets(group)).sort(byPlace)).toEqual([at(0, 2 ** 40, 'spät'), at(1, 0, '')])
  })

  it('commits the offsets of several groups together, and takes the last of those given for a partition', async () => {
    const log = await connect()
    const first = await newTopic(log, 2)
    const [one, other, empty] = ['one', 'other', 'empty'].map(uniqueName)
    const at = (partition, offset) => ({ topic: first.topic, partition, offset, metadata: '' })
    const offsets = [
      { group: one, positions: [at(0, 1)] },
      { group: other, positions: [at(0, 2)] },
      { group: empty, positions: [] },
      { group: one, positions: [at(1, 3), at(0, 4)] },
    ]
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outboxOf(log, first, ['a'])], offsets })
    const found = await Promise.all([one, other, empty].map((group) => log.groupOffsets(group)))
    expect(found.map((positions) => positions.sort(byPlace))).toEqual([[at(0, 4), at(1, 3)], [at(0, 2)], []])
  })

  it('fences the earlier writer of an id, and no other', async () => {
    const [log, rival] = [await connect(), await connect()]
    const first = await newTopic(log)
    const [id, group] = [uniqueName('writer'), uniqueName('group')]
    const [old, bystander] = [await log.claim(id), await log.claim(uniqueName('writer'))]
    await write(log, first, ['old'], old)
    const successor = await rival.claim(id)
    const offsets = [{ group, positions: [{ ...first, offset: 1, metadata: '' }] }]
    await expect(old.commit({ outboxes: [outboxOf(log, first, ['zombie'])], offsets })).rejects.toMatchObject({
      code: 'MR_FENCED',
      retryable: true,
    })
    await write(rival, first, ['new'], successor)
    await write(log, first, ['bystander'], bystander)
    expect(await readValues(log, first)).toEqual(['old', 'new', 'bystander'])
    expect(await log.groupOffsets(group)).toEqual([])
  })

  it('shows nothing of a commit that fails half way', async () => {
    const log = await connect()
    const first = await newTopic(log)
    const [id, group] = [uniqueName('writer'), uniqueName('group')]
    function* outboxes() {
      yield outboxOf(log, first, ['half'])
      yield outboxOf(log, first, ['written'])
      throw new Error('the spool file is gone')
    }
    const offsets = [{ group, positions: [{ ...first, offset: 1, metadata: '' }] }]
    await expect((await log.claim(id)).commit({ outboxes: outboxes(), offsets })).rejects.toThrow('spool file')
    await write(log, first, ['whole'], await log.claim(id))
    expect(await readValues(log, first)).toEqual(['whole'])
    expect(await log.groupOffsets(group)).toEqual([])
  })

  it('keeps the order of each writer when several share a partition', async () => {
    const logs = [await connect(), await connect()]
    const first = await newTopic(logs[0]!)
    const rounds = ['0', '1', '2', '3', '4']
    const names = ['a', 'b', 'c', 'd']
    await Promise.all(
      names.map(async (name, index) => {
        const log = logs[index % 2]!
        const writer = await log.claim(uniqueName(name))
        for (const round of rounds) await write(log, first, [name + round], writer)
      }),
    )
    const values = await readValues(logs[0]!, first)
    expect(names.map((name) => values.filter((value) => value!.startsWith(name)))).toEqual(
      names.map((name) => rounds.map((round) => name + round)),
    )
  })
}
