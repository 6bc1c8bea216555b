// npm run cdc [-- --source postgresql|mysql] [--accounts N] [--transactions N] [--kills N] [--record]
import { parseArgs } from 'node:util'
import { startKafka } from '../servers/kafka.ts'
import { live } from './live.ts'
import { mysqlSource } from './mysql-source.ts'
import { postgresSource } from './postgres-source.ts'
import { record } from './record.ts'

const { values } = parseArgs({
  options: {
    record: { type: 'boolean' },
    source: { type: 'string' },
    accounts: { type: 'string', default: '100000' },
    transactions: { type: 'string', default: '5000' },
    kills: { type: 'string', default: '6' },
  },
})
const size = {
  accounts: Number(values.accounts),
  transactions: Number(values.transactions),
  kills: Number(values.kills),
}
const sources = [postgresSource, mysqlSource].filter(({ name }) => name === (values.source ?? name))
if (sources.length === 0) throw new Error('--source is postgresql or mysql')

for (const source of sources) {
  const [kafka, server] = await Promise.all([startKafka(), source.start()])
  try {
    await (values.record ? record(source, server, kafka) : live(source, server, kafka, size))
  } finally {
    await Promise.all([kafka.stop(), server.stop()])
  }
}
process.exit(0)
