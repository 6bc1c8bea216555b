import { isRetryable } from '@millrace/core'
import { expect, it, onTestFinished } from 'vitest'
import { MEGABYTE, PATIENCE, recordingMember, settledEnd } from '../../../test/conformance/log-steps.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { startKafka } from '../../../test/servers/kafka.ts'
import { openKafkaLog } from '../src/index.ts'
import { Fetch } from '../src/protocol/data-apis.ts'
import { Tap } from './tap.ts'

const PARTITIONS = [0, 1, 2]

describeWith(['kafka'], 'on three Kafka brokers', () => {
  it('writes and reads each record once while leaders and coordinators die and come back', {
    timeout: 400_000,
  }, async () => {
    const kafka = await startKafka({
      brokers: 3,
      properties: {
        // Kafka's own default.
        'default.replication.factor': 1,
        'replica.selector.class': 'org.apache.kafka.common.replica.RackAwareReplicaSelector',
      },
    })
    onTestFinished(() => kafka.stop())
    const log = await openKafkaLog({ brokers: kafka.brokers })
    onTestFinished(() => log.close())
    const topic = 'durable'
    await log.createTopics([{ name: topic, partitions: PARTITIONS.length, replicationFactor: 'durable' }])
    const risks = async () => (await log.describeTopics([topic])).get(topic)!.risks
    const written = PARTITIONS.map(() => 0)
    const read = PARTITIONS.map((): string[] => [])
    const failures: unknown[] = []
    let writing = true
    const reading = new AbortController()

    /** As the runtime does, it starts afresh from what is committed after any failure that may pass. */
    async function persist(goesOn: () => boolean, work: () => Promise<void>) {
      while (goesOn()) {
        try {
          return await work()
        } catch (error) {
          if (!isRetryable(error)) return void failures.push(error)
        }
      }
    }
    // These names hash to all three partitions of Kafka's own topics, so every broker coordinates one of each kind.
    const nameOf = (partition) => `task-${partition}`
    const writers = PARTITIONS.map((partition) =>
      persist(
        () => true,
        async () => {
          const group = nameOf(partition)
          const writer = await log.claim(group)
          written[partition] = (await log.groupOffsets(group))[0]?.offset ?? 0
          while (writing) {
            const [outbox, count] = [log.outbox(), written[partition]!]
            for (const value of [count, count + 1]) outbox.append(topic, partition, null, String(value), Date.now(), [])
            const positions = [{ topic, partition, offset: count + 2, metadata: '' }]
            await writer.commit({ outboxes: [outbox], offsets: [{ group, positions }] })
            written[partition] = count + 2
          }
        },
      ),
    )
    const readers = PARTITIONS.map((partition) => {
      let offset = 0
      const { signal } = reading
      return persist(
        () => !signal.aborted,
        async () => {
          while (!signal.aborted) {
            const { records, next } = await log.fetch(
              { topic, partition, offset },
              { maxBytes: MEGABYTE, waitMs: 1000, signal },
            )
            for (const { value } of records) read[partition]!.push(String(value))
            offset = next
          }
        },
      )
    })
    const members = PARTITIONS.map(() => recordingMember('only', 'a', topic))
    const memberships = members.map((member, index) => log.join(nameOf(index), member))
    async function expectProgress() {
      const before = [...written]
      const moved = () => failures[0] ?? read.every((values, index) => values.length > before[index]! + 4)
      await expect.poll(moved, { ...PATIENCE, timeout: 120_000 }).toBe(true)
      await Promise.all(memberships.map((membership) => membership.confirm()))
    }

    await expectProgress()
    const tap = new Tap()
    const nearby = await openKafkaLog({ brokers: kafka.brokers, rack: 'rack-2', socketFactory: tap.socketFactory })
    onTestFinished(() => nearby.close())
    // Each broker leads one partition, and is asked for it until it names the follower in the rack.
    async function portsThatServe() {
      const before = tap.ports(Fetch.key).length
      for (const partition of PARTITIONS) {
        const { records } = await nearby.fetch({ topic, partition, offset: 0 }, { maxBytes: 1, waitMs: 0 })
        expect(records.map(({ value }) => String(value))).toEqual(['0'])
      }
      return [...new Set(tap.ports(Fetch.key).slice(before))]
    }
    await expect.poll(portsThatServe, PATIENCE).toEqual([kafka.ports[2]])
    await nearby.close()

    await kafka.kill(0)
    await expectProgress()
    expect(await risks()).toEqual([expect.stringContaining('replicas out of sync')])
    await kafka.restart(0)
    await expect.poll(risks, { ...PATIENCE, interval: 250 }).toEqual([])
    await kafka.kill(1, 'SIGTERM')
    await expectProgress()

    writing = false
    await Promise.all(writers)
    const expected = written.map((count) => Array.from({ length: count }, (_, index) => String(index)))
    await expect.poll(() => read, PATIENCE).toEqual(expected)
    reading.abort()
    await Promise.all([...readers, ...PARTITIONS.map((partition) => settledEnd(log, { topic, partition }))])
    expect((await kafka.javaConsume(topic)).map(({ value }) => value)).toEqual(expected.flat())
    expect([failures, members.flatMap((member) => member.failures)]).toEqual([[], []])
  })
})
