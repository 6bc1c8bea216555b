// npm run brokers [-- -t 3.9]: the log and one whole pipeline on other releases of Kafka than the tests' own.
import { randomBytes } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { partitionsIn } from '@millrace/core'
import { openKafkaLog } from '@millrace/kafka'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { EndTxn } from '../../packages/kafka/src/protocol/transaction-apis.ts'
import { expectPipelineToWork } from '../../packages/kafka/test/pipeline.ts'
import { Tap } from '../../packages/kafka/test/tap.ts'
import { logConformance } from '../conformance/log.ts'
import { outboxOf, PATIENCE, readValues } from '../conformance/log-steps.ts'
import { startKafka } from '../servers/kafka.ts'
import { isOlder } from '../servers/kafka-jars.ts'
import { temporaryFolder } from '../servers/process.ts'

const RELEASES = ['3.1.2', '3.9.2', '4.4.0']

const tieredIn = (folder) => ({
  'remote.log.storage.system.enable': true,
  'remote.log.storage.manager.class.name': 'org.apache.kafka.server.log.remote.storage.LocalTieredStorage',
  'remote.log.metadata.manager.listener.name': 'INTERNAL',
  'rsm.config.dir': folder,
  'rlmm.config.remote.log.metadata.topic.replication.factor': 1,
  'rlmm.config.remote.log.metadata.topic.min.isr': 1,
  'rlmm.config.remote.log.metadata.topic.num.partitions': 1,
  'remote.log.manager.task.interval.ms': 500,
  'log.retention.check.interval.ms': 500,
  'log.initial.task.delay.ms': 500,
})

describe.each(RELEASES)('Kafka %s', (version) => {
  const tiered = !isOlder(version, '3.9')
  let kafka
  beforeAll(async () => {
    kafka = await startKafka({ version, properties: tiered ? tieredIn(temporaryFolder('remote')) : {} })
  })
  afterAll(() => kafka?.stop())

  logConformance('the log', () => openKafkaLog({ brokers: kafka.brokers }))

  const transactions = isOlder(version, '4.0') ? 1 : 2
  it(`runs a pipeline, in version ${transactions} of the transaction protocol`, async () => {
    const tap = new Tap()
    await expectPipelineToWork(kafka, 'pipeline', { socketFactory: tap.socketFactory })
    expect([...new Set(tap.sent(EndTxn).map((request) => (request.version < 5 ? 1 : 2)))]).toEqual([transactions])
  })

  it.runIf(tiered)('reads several partitions whose start is only in tiered storage', async () => {
    const log = await openKafkaLog({ brokers: kafka.brokers })
    onTestFinished(() => log.close())
    const config = {
      'remote.storage.enable': 'true',
      'segment.bytes': String(1 << 20),
      'local.retention.bytes': '1',
      'retention.ms': '-1',
    }
    const spec = { name: 'tiered', partitions: 4, config }
    await log.createTopics([spec])
    const places = partitionsIn(spec)
    const values = Array.from({ length: 300 }, () => randomBytes(5000).toString('hex'))
    await (await log.claim('tiered')).commit({ outboxes: places.map((place) => outboxOf(log, place, values)) })
    const startsLocally = (place) => readdirSync(kafka.folderOf(place)).includes(`${'0'.repeat(20)}.log`)
    await expect.poll(() => places.filter(startsLocally), { ...PATIENCE, timeout: 90_000 }).toEqual([])
    expect(await Promise.all(places.map((place) => readValues(log, place)))).toEqual(places.map(() => values))
  })
})
