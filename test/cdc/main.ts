import { parseArgs } from 'node:util'
import { startKafka } from '../servers/kafka.ts'
import { mysqlSource } from './mysql-source.ts'
import { postgresSource } from './postgres-source.ts'
import { record } from './record.ts'

const { values } = parseArgs({ options: { record: { type: 'boolean' }, source: { type: 'string' } } })
for (const source of [postgresSource, mysqlSource].filter(({ name }) => name === (values.source ?? name))) {
  const [kafka, server] = await Promise.all([startKafka(), source.start()])
  try {
    await record(source, server, kafka)
  } finally {
    await Promise.all([kafka.stop(), server.stop()])
  }
}
process.exit(0)
