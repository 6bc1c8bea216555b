import { afterAll, beforeAll, describe, it, onTestFinished } from 'vitest'
import { logConformance } from '../../../test/conformance/log.ts'
import { truncationConformance } from '../../../test/conformance/log-truncation.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { type KafkaServer, startKafka } from '../../../test/servers/kafka.ts'
import { openKafkaLog } from '../src/index.ts'
import { fetchingTests } from './fetching.ts'
import { expectOldOutputToStay, expectPipelineToWork } from './pipeline.ts'
import { readingTests } from './reading.ts'
import { securityTests } from './security.ts'
import { OLDEST, Tap } from './tap.ts'
import { writingTests } from './writing.ts'

describeWith(['kafka'], 'on one Kafka broker', () => {
  let kafka: KafkaServer
  beforeAll(async () => {
    kafka = await startKafka({
      security: true,
      policy: true,
      properties: {
        'log.cleaner.backoff.ms': 200,
        'log.retention.check.interval.ms': 1000,
        'log.initial.task.delay.ms': 1000,
      },
    })
  })
  afterAll(() => kafka?.stop())

  async function connect(options = {}) {
    const log = await openKafkaLog({ brokers: kafka.brokers, ...options })
    onTestFinished(() => log.close())
    return log
  }
  const setting = { server: () => kafka, connect }

  // First, while the broker has few partitions to recover.
  it('tells readers where a partition diverges after the broker lost its end', { timeout: 240_000 }, () =>
    truncationConformance(
      () => connect({ retryTimeoutMs: 200_000 }),
      async (partitions) => {
        await kafka.kill()
        for (const partition of partitions) if (partition.offset !== undefined) kafka.loseEnd(partition)
        await kafka.restart()
      },
    ),
  )
  logConformance('the log', () => openKafkaLog({ brokers: kafka.brokers }))
  logConformance(
    'the log in the oldest versions, with no topic ids',
    () => openKafkaLog({ brokers: kafka.brokers, socketFactory: new Tap(OLDEST).socketFactory }),
    { topicIds: false },
  )
  it.each([
    ['Confluent Cloud and Redpanda', 'cloud', OLDEST],
    ['MSK Serverless', 'serverless', {}],
  ])('runs a pipeline within the limits of %s', (_, name, caps) =>
    expectPipelineToWork(kafka, name, { socketFactory: new Tap(caps).socketFactory }),
  )
  it('keeps output with old event times in a topic that it made', () => expectOldOutputToStay(kafka))
  describe('reading', () => readingTests(setting))
  describe('fetching', () => fetchingTests(setting))
  describe('writing', () => writingTests(setting))
  describe('security', () => securityTests(setting))
})
