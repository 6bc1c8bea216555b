import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { partitionsIn } from '@millrace/core'
import { expect, it } from 'vitest'
import {
  newTopic,
  outboxOf,
  PATIENCE,
  readAll,
  readValues,
  recordingMember,
  settledEnd,
  uniqueName,
  write,
} from '../../../test/conformance/log-steps.ts'
import { kafkaTool } from '../../../test/servers/kafka.ts'
import { OffsetForLeaderEpoch, Produce } from '../src/protocol/data-apis.ts'
import { Heartbeat } from '../src/protocol/group-apis.ts'
import { AddOffsetsToTxn, AddPartitionsToTxn, EndTxn, TxnOffsetCommit } from '../src/protocol/transaction-apis.ts'
import { At } from '../src/records/layout.ts'
import { manualProducer } from './manual-producer.ts'
import { Tap, TRANSACTIONS_V1 } from './tap.ts'

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)

export function writingTests({ server, connect }): void {
  async function tapped(options = {}, version = 2) {
    const tap = new Tap(version === 1 ? TRANSACTIONS_V1 : {})
    const log = await connect({ socketFactory: tap.socketFactory, ...options })
    const [first, id, group] = [await newTopic(log), uniqueName('writer'), uniqueName('group')]
    const commitOf = (values, offset) => ({
      outboxes: [outboxOf(log, first, values)],
      offsets: [{ group, positions: [{ ...first, offset, metadata: '' }] }],
    })
    return { tap, log, first, id, group, commitOf, writer: await log.claim(id) }
  }

  it.each([
    ...[AddPartitionsToTxn, Produce, AddOffsetsToTxn, TxnOffsetCommit, EndTxn].map((api) => ({ ...api, version: 1 })),
    ...[Produce, TxnOffsetCommit, EndTxn].map((api) => ({ ...api, version: 2 })),
  ])(
    'writes each record once when replies to $name are lost, in transaction version $version',
    async ({ key, version }) => {
      const { tap, log, first, group, commitOf, writer } = await tapped({ batchSize: 1 }, version)
      await writer.commit(commitOf(['before'], 1))
      tap.next(key, 'lose reply', 2)
      expect(await writer.commit(commitOf(['a', 'b'], 2))).toEqual([{ ...first, offset: 4, epoch: 0 }])
      await writer.commit(commitOf(['after'], 3))
      expect(tap.count(key)).toBeGreaterThanOrEqual(5)
      expect(await readValues(log, first)).toEqual(['before', 'a', 'b', 'after'])
      expect(await log.groupOffsets(group)).toMatchObject([{ offset: 3 }])
    },
  )

  it.each([
    [Produce.name, Produce.key, ['next']],
    [EndTxn.name, EndTxn.key, ['doubtful', 'next']],
  ])('is spent when %s is never answered, and a new claim loses nothing', async (_, key, expected) => {
    const { tap, log, first, id, writer } = await tapped()
    await write(log, await newTopic(log), ['warm'], writer)
    const impatient = await connect({ socketFactory: tap.socketFactory, retryTimeoutMs: 1500 })
    const own = await impatient.claim(id)
    tap.next(key, 'lose reply', Infinity)
    const unknown = { code: 'MR_COMMIT_UNKNOWN', retryable: true }
    await expect(write(impatient, first, ['doubtful'], own)).rejects.toMatchObject(unknown)
    tap.next(key, undefined)
    await expect(write(impatient, first, ['refused'], own)).rejects.toMatchObject(unknown)
    await write(log, first, ['next'], await log.claim(id))
    expect(await readValues(log, first)).toEqual(expected)
  })

  it.each([1, 2])(
    'does not let a delayed EndTxn commit half of the next transaction, in version %i',
    async (version) => {
      const { tap, log, first, id, writer } = await tapped({}, version)
      tap.next(EndTxn.key, 'hold')
      await write(log, first, ['whole'], writer)
      let released: Promise<number> | undefined
      // The stray copy arrives while the next transaction is open; then this process loses the broker for good.
      tap.fate = (key) => {
        if (key !== EndTxn.key) return undefined
        released ??= tap.release().finally(() => log.close())
        return 'hold'
      }
      await expect(write(log, first, ['half'], writer)).rejects.toThrow()
      expect(await released).toBe(1)
      const successor = await connect()
      await successor.claim(id)
      expect(await readValues(successor, first)).toEqual(['whole'])
    },
  )

  it.each([1, 2])(
    'sends a thousand small outboxes in one Produce, with a batch for each partition, in version %i',
    async (version) => {
      const { tap, log, group, writer } = await tapped({}, version)
      const { topic } = await newTopic(log, 8)
      const places = partitionsIn({ name: topic, partitions: 8 })
      await log.bounds(places)
      const outboxes = Array.from({ length: 1024 }, (_, task) =>
        outboxOf(log, places[task % 8], [`${task}a`, `${task}b`]),
      )
      const offsets = places.map((place) => ({ group, positions: [{ ...place, offset: 1, metadata: '' }] }))
      const written = await writer.commit({ outboxes, offsets })
      expect(written).toEqual(places.map((place) => ({ ...place, offset: 256, epoch: 0 })))

      const adds = version === 1 ? 1 : 0
      const counts = [AddPartitionsToTxn, Produce, EndTxn].map(({ key }) => tap.count(key))
      expect([counts, tap.sent(EndTxn)[0].version]).toEqual([[adds, 1, 1], version === 1 ? 2 : 5])
      const batches = tap.sent(Produce)[0].topics[0].partitions.map(({ records }) => records.readInt32BE(At.count))
      expect(batches).toEqual(Array(8).fill(256))
      expect(tap.sent(TxnOffsetCommit).at(-1).topics[0].partitions).toHaveLength(8)
      await Promise.all(places.map((place) => settledEnd(log, place)))
      const expected = places.flatMap((_, at) =>
        Array.from({ length: 128 }, (_, n) => [`${8 * n + at}a`, `${8 * n + at}b`]).flat(),
      )
      expect((await server().javaConsume(topic)).map(({ value }) => value)).toEqual(expected)
    },
  )

  it('asks for the leader epochs of only the topics that need them', async () => {
    const { tap, log, first, writer } = await tapped()
    const other = await newTopic(log)
    const commit = (wantsEpoch) =>
      writer.commit({ outboxes: [first, other].map((place) => outboxOf(log, place, ['a'])), wantsEpoch })
    const epochs = [await commit(() => false), await commit((topic) => topic === other.topic)]
    expect(epochs.flat().map(({ epoch }) => epoch)).toEqual([undefined, undefined, undefined, 0])
    expect(tap.sent(OffsetForLeaderEpoch).map(({ topics }) => topics.map(({ topic }) => topic))).toEqual([
      [other.topic],
    ])
  })

  it('sends a huge commit while it is still being made, and shows none of it if the making fails', async () => {
    const { tap, log, first, writer } = await tapped()
    const sentBefore = []
    function* outboxes() {
      for (let count = 0; count < 10; count++) {
        sentBefore.push(tap.count(Produce.key) > 0)
        yield outboxOf(log, first, Array(2).fill('x'.repeat(1 << 19)))
      }
      throw new Error('the spool file is gone')
    }
    await expect(writer.commit({ outboxes: outboxes() })).rejects.toThrow('spool file')
    expect(sentBefore).toEqual([...Array(8).fill(false), true, true])
    expect([await settledEnd(log, first), await readValues(log, first)]).toEqual([17, []])
  })

  it('commits offsets alone, back to back, and reads each back at once', async () => {
    const { log, first, group, writer } = await tapped()
    const other = await connect()
    for (let offset = 1; offset <= 15; offset++) {
      await writer.commit({ outboxes: [], offsets: [{ group, positions: [{ ...first, offset, metadata: '' }] }] })
      expect(await (offset % 2 ? log : other).groupOffsets(group)).toMatchObject([{ offset }])
    }
  })

  it('does not give an offset that an open transaction is about to replace', async () => {
    const { log, first, group, commitOf, writer } = await tapped()
    await writer.commit(commitOf(['a'], 1))
    const slow = await manualProducer(server().brokers, log, first)
    await slow.sendOffset(group, 9)
    const impatient = await connect({ retryTimeoutMs: 0 })
    await expect(impatient.groupOffsets(group)).rejects.toThrow('UNSTABLE_OFFSET_COMMIT')
    const offsets = log.groupOffsets(group)
    await slow.end(true)
    slow.close()
    expect(await offsets).toMatchObject([{ offset: 9 }])
  })

  it('aborts a commit that cannot succeed, so that readers are not held back', async () => {
    const log = await connect()
    const first = await newTopic(log, 1, { 'max.message.bytes': '1000' })
    await expect(write(log, first, ['small', 'x'.repeat(2000)])).rejects.toThrow(
      /MR_KAFKA_REFUSED.*max\.message\.bytes/,
    )
    expect([await settledEnd(log, first), await readValues(log, first)]).toEqual([2, []])
  })

  it('leaves out only the tuning that the cluster refuses, and reports a needed setting that it refuses', async () => {
    const log = await connect()
    const [name, other] = [uniqueName('topic'), uniqueName('topic')]
    const tuning = { 'segment.ms': '7000', 'segment.bytes': '1', 'no.such.setting': '1' }
    await log.createTopics([{ name, replicationFactor: 'durable', tuning }])
    const { config } = (await log.describeTopics([name])).get(name)
    expect(config).toMatchObject({ 'segment.ms': '7000', 'segment.bytes': String(2 ** 30) })
    const needed = { name: other, replicationFactor: 'durable', config: { 'segment.bytes': '1' }, tuning }
    await expect(log.createTopics([needed])).rejects.toThrow(/INVALID_CONFIG.*segment\.bytes/)
  })

  it('explains a record that the topic refuses', async () => {
    const log = await connect()
    const compacted = await newTopic(log, 1, { 'cleanup.policy': 'compact' })
    await expect(write(log, compacted, ['no key'])).rejects.toThrow(/INVALID_RECORD.*without key/)
  })

  it('takes an incompressible record of the largest size, with compression on', async () => {
    const log = await connect({ compression: 'snappy' })
    const first = await newTopic(log)
    const value = randomBytes((await log.describeTopics([first.topic])).get(first.topic).maxRecordBytes)
    const outbox = log.outbox()
    outbox.append(first.topic, 0, null, value, 1, [])
    await (await log.claim(uniqueName('writer'))).commit({ outboxes: [outbox] })
    expect((await readAll(log, first))[0]!.value!.equals(value)).toBe(true)
  })

  it('keeps a request that is in flight while the event loop is blocked for longer than its timeout', async () => {
    const { tap, log, first, writer } = await tapped({ requestTimeoutMs: 1500 })
    await write(log, first, ['warm'], writer)
    const before = tap.count(Produce.key)
    tap.fate = (key) => void (key === Produce.key && setImmediate(block, 2000))
    await write(log, first, ['a'], writer)
    expect(tap.count(Produce.key)).toBe(before + 1)
  })

  it('stays in its group through work that outlasts the session, and shows its lag to the tools', async () => {
    const { tap, log, first, group, commitOf, writer } = await tapped()
    await writer.commit(commitOf(['a', 'b', 'c'], 1))
    const member = recordingMember('only', 'a', first.topic, 2500)
    const membership = log.join(group, member)
    await membership.confirm()
    const describe = ['--bootstrap-server', server().bootstrap, '--describe', '--group', group]
    const [report] = await Promise.all([kafkaTool('consumer.group.ConsumerGroupCommand', describe), sleep(3000)])
    expect(report).toMatch(new RegExp(`${first.topic} +0 +1 +4 +3 +only-\\S+ +\\S+ +millrace`))
    tap.next(Heartbeat.key, 'lose reply')
    await membership.confirm()
    expect([member.assignments, member.failures]).toEqual([['a of a'], []])
  })

  it('joins again after a freeze that outlasts the session, before it confirms', async () => {
    const { log, first, group } = await tapped()
    const member = recordingMember('only', 'a', first.topic, 1000)
    const membership = log.join(group, member)
    await membership.confirm()
    const before = member.assignments.length
    block(1800)
    await membership.confirm()
    expect([member.assignments.length > before, member.failures]).toEqual([true, []])
  })

  it('fails a member whose session timeout the brokers do not allow', async () => {
    const { log, first, group } = await tapped()
    const member = recordingMember('only', 'a', first.topic, 1)
    log.join(group, member)
    await expect.poll(() => member.failures[0]?.message, PATIENCE).toMatch('group.min.session.timeout.ms')
  })
}
