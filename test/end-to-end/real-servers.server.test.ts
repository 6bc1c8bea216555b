import { openKafkaLog } from '@millrace/kafka'
import { afterAll, beforeAll, describe } from 'vitest'
import { describeWith } from '../servers/availability.ts'
import { startKafka } from '../servers/kafka.ts'
import { startMinio } from '../servers/minio.ts'
import { startPostgres } from '../servers/postgres.ts'
import { backlogSuite } from './backlog.ts'
import { earthquakesSuite } from './earthquakes.ts'
import { kafkaInputSuite } from './kafka-input.ts'
import { killSuite } from './kills.ts'
import { outageSuite } from './outages.ts'
import { partitionerSuite } from './partitioners.ts'

describeWith(['kafka', 'minio', 'postgres', 'readers'], 'on Kafka, MinIO and PostgreSQL', () => {
  const servers = {}
  beforeAll(async () => {
    const [kafka, minio, postgres] = await Promise.all([
      startKafka(),
      startMinio({ buckets: ['lake'] }),
      startPostgres(),
    ])
    const env = { ...minio.env, MILLRACE_BROKERS: kafka.bootstrap, DATABASE_URL: postgres.url }
    Object.assign(servers, { kafka, minio, postgres, env, log: await openKafkaLog({ brokers: kafka.brokers }) })
  })
  afterAll(async () => {
    await servers.log?.close()
    await Promise.all([servers.kafka?.stop(), servers.minio?.stop(), servers.postgres?.stop()])
  })

  describe('the main example', () => earthquakesSuite(servers))
  describe('kill -9', () => killSuite(servers))
  describe('awkward input', () => kafkaInputSuite(servers))
  describe('keys from librdkafka', () => partitionerSuite(servers))
  describe('an ordered backlog of 200,000 records', () => backlogSuite(servers))
  describeWith(['chromium'], 'what an operator sees', () => outageSuite(servers))
})
