import { expect, it } from 'vitest'
import type { Connect } from './log.ts'
import { MEGABYTE, newTopic, PATIENCE, readValues, uniqueName, write } from './log-steps.ts'

export function topicConformance(connect: Connect, topicIds: boolean): void {
  const describeOne = async (log, name) => (await log.describeTopics([name])).get(name)

  it('has the same id on every connection', async () => {
    const [first, second] = [await connect(), await connect()]
    expect(first.id).toMatch(/./)
    expect(second.id).toBe(first.id)
    expect(first.description).toMatch(/./)
  })

  it('lists and describes a new topic at once, and leaves out one that does not exist', async () => {
    const log = await connect()
    const { topic } = await newTopic(log, 3, { 'cleanup.policy': 'compact' })
    const found = await log.describeTopics([topic, uniqueName('absent')])
    expect([...found.keys()]).toEqual([topic])
    expect(found.get(topic)).toMatchObject({
      name: topic,
      partitions: 3,
      config: { 'cleanup.policy': 'compact', 'retention.ms': '-1' },
      risks: expect.any(Array),
    })
    expect(await (await connect()).listTopics()).toContain(topic)
    expect(await log.describeTopics([])).toEqual(new Map())
  })

  it('leaves a topic that exists as it is', async () => {
    const log = await connect()
    const first = await newTopic(log, 2)
    await write(log, first, ['kept'])
    const before = await describeOne(log, first.topic)
    const other = uniqueName('topic')
    await log.createTopics([{ name: first.topic, partitions: 5, config: { 'retention.ms': '5' } }, { name: other }])
    expect(await describeOne(log, first.topic)).toEqual(before)
    expect((await describeOne(log, other)).partitions).toBeGreaterThan(0)
    expect(await readValues(log, first)).toEqual(['kept'])
  })

  it('creates a durable topic on however few brokers, with its tuning under its needed settings', async () => {
    const log = await connect()
    const name = uniqueName('topic')
    const tuning = { 'retention.ms': '5000', 'delete.retention.ms': '7000' }
    await log.createTopics([{ name, replicationFactor: 'durable', config: { 'retention.ms': '-1' }, tuning }])
    expect((await describeOne(log, name)).config).toMatchObject({ 'retention.ms': '-1', 'delete.retention.ms': '7000' })
  })

  it('grows a topic, and takes records for the new partition', async () => {
    const log = await connect()
    const first = await newTopic(log)
    await write(log, first, ['old'])
    await log.growTopic(first.topic, 3)
    const added = { ...first, partition: 2 }
    await write(log, added, ['new'])
    expect((await describeOne(log, first.topic)).partitions).toBe(3)
    expect([await readValues(log, first), await readValues(log, added)]).toEqual([['old'], ['new']])
  })

  it('changes the settings given and leaves the others', async () => {
    const log = await connect()
    const { topic } = await newTopic(log, 1, { 'cleanup.policy': 'compact' })
    await log.configureTopic(topic, { 'retention.ms': '86400000' })
    await expect
      .poll(async () => (await describeOne(log, topic)).config, PATIENCE)
      .toMatchObject({ 'cleanup.policy': 'compact', 'retention.ms': '86400000' })
  })

  it('gives a topic that is deleted and created again a new id and no records', async () => {
    const log = await connect()
    const first = await newTopic(log)
    await write(log, first, ['gone'])
    const { id } = await describeOne(log, first.topic)
    await log.deleteTopics([first.topic])
    await expect.poll(() => describeOne(log, first.topic), PATIENCE).toBeUndefined()
    await log.createTopics([{ name: first.topic, partitions: 1 }])
    const ids = [id, (await describeOne(log, first.topic)).id]
    if (topicIds) expect(ids[1]).not.toBe(id)
    else expect(ids).toEqual(['', ''])
    expect(await log.bounds([first])).toEqual([{ start: 0, stable: 0, end: 0 }])
  })

  it('says that a topic is missing, and does not create it', async () => {
    const log = await connect()
    const absent = { topic: uniqueName('absent'), partition: 0 }
    const missing = { code: 'MR_TOPIC_MISSING', message: expect.stringContaining(absent.topic) }
    await Promise.all([
      expect(log.bounds([absent])).rejects.toMatchObject(missing),
      expect(log.ends([absent])).rejects.toMatchObject(missing),
      expect(log.recentEnds([absent])).rejects.toMatchObject(missing),
      expect(log.offsetAt(absent, 0)).rejects.toMatchObject(missing),
      expect(log.fetch({ ...absent, offset: 0 }, { maxBytes: MEGABYTE, waitMs: 0 })).rejects.toMatchObject(missing),
      expect(write(log, absent, ['lost'])).rejects.toMatchObject(missing),
    ])
    expect(await log.listTopics()).not.toContain(absent.topic)
  })

  it('takes a record of the largest size that it states', async () => {
    const log = await connect()
    const first = await newTopic(log, 1, { 'max.message.bytes': '100000' })
    const { maxRecordBytes } = await describeOne(log, first.topic)
    const values = ['before', 'x'.repeat(maxRecordBytes), 'after']
    await write(log, first, values)
    expect(await readValues(log, first)).toEqual(values)
  })
}
