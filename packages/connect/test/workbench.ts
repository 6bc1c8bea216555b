import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { stringifyJson } from '@millrace/core'
import { openLog, run } from '@millrace/host'
import Database from 'libsql'
import { temporaryFolder } from '../../../test/servers/process.ts'
import { loadConnector } from '../src/index.ts'

export const TRANSFORMS = 'org.apache.kafka.connect.transforms'

export const S3 = {
  name: 'lake',
  'connector.class': 'io.confluent.connect.s3.S3SinkConnector',
  topics: 'orders',
  's3.bucket.name': 'bucket',
  'format.class': 'io.confluent.connect.s3.format.json.JsonFormat',
  'flush.size': '100',
}

export const JDBC = { name: 'rows', 'connector.class': 'JdbcSinkConnector', topics: 'orders', 'auto.create': 'true' }

export const DEBEZIUM_SINK = 'io.debezium.connector.jdbc.JdbcSinkConnector'

export const UNWRAP = { transforms: 'unwrap', 'transforms.unwrap.type': 'io.debezium.transforms.ExtractNewRecordState' }

/** A JsonConverter envelope for a struct whose fields are types, or whole schemas. */
export function enveloped(types: object, payload: object, name = 'row') {
  const fields = Object.entries(types).map(([field, type]) => ({
    ...(typeof type === 'string' ? { type } : type),
    field,
  }))
  return { schema: { type: 'struct', name, fields }, payload }
}

/** An embedded log, a folder for a bucket and a SQLite file, unless `where` names brokers. */
export function workbench(where = {}) {
  const folder = temporaryFolder('connect')
  const options = { dataDir: folder, logLevel: 'silent', ...where } as const
  const bucket = join(folder, 'bucket')
  const url = `jdbc:sqlite:${join(folder, 'shop.db')}`

  async function withLog(use) {
    const log = await openLog(options)
    try {
      return await use(log)
    } finally {
      await log.close()
    }
  }

  async function start(config, own = {}) {
    const target = /S3/.test(config['connector.class']) ? { 'store.url': `file:${folder}` } : { 'connection.url': url }
    return run((await loadConnector({ ...target, ...config }, own)).app, options)
  }

  const keys = (): string[] =>
    (existsSync(bucket) ? readdirSync(bucket, { recursive: true, encoding: 'utf8' }) : [])
      .filter((key) => !/(^|\/)\./.test(key) && statSync(join(bucket, key)).isFile())
      .sort()

  return {
    bucket,
    url,
    keys,
    start,
    withLog,

    /** A value is written as JSON, unless it is null or bytes. */
    send: (topic: string, records, partitions = 1) =>
      withLog(async (log) => {
        await log.createTopics([{ name: topic, partitions }])
        const outbox = log.outbox()
        for (const { partition = 0, key = null, value, timestamp = 0, headers = [] } of records) {
          const payload = value === null || Buffer.isBuffer(value) ? value : stringifyJson(value)
          outbox.append(
            topic,
            partition,
            key,
            payload,
            timestamp,
            headers.map(([name, text]) => [name, Buffer.from(text)]),
          )
        }
        await (await log.claim('test')).commit({ outboxes: [outbox] })
      }),

    /** Commits offsets, one for each partition, as Connect would. */
    commit: (group: string, topic: string, offsets: number[]) =>
      withLog(async (log) => {
        const positions = offsets.map((offset, partition) => ({ topic, partition, offset, metadata: '' }))
        await (await log.claim('test')).commit({ outboxes: [], offsets: [{ group, positions }] })
      }),

    offsets: (group: string) =>
      withLog(async (log) =>
        (await log.groupOffsets(group)).sort((a, b) => a.partition - b.partition).map(({ offset }) => offset),
      ),

    read: (topic: string) =>
      withLog(async (log) => {
        const { records } = await log.fetch({ topic, partition: 0, offset: 0 }, { maxBytes: 1 << 20, waitMs: 0 })
        return records.map(({ key, value, headers }) => ({
          key,
          value,
          headers: Object.fromEntries(headers.map(([name, bytes]) => [name, String(bytes)])),
        }))
      }),

    /** Runs a config to the end of its input. */
    async drain(config, own = {}) {
      const running = await start(config, own)
      try {
        await Promise.race([running.flush(), running.done])
      } finally {
        await running.stop().catch(() => {})
      }
      await running.done
    },

    /** The text of each object. */
    texts: () => Object.fromEntries(keys().map((key) => [key, readFileSync(join(bucket, key), 'utf8')])),

    sql(statement: string) {
      const database = new Database(join(folder, 'shop.db'))
      try {
        return /^select/i.test(statement) ? database.prepare(statement).all() : void database.exec(statement)
      } finally {
        database.close()
      }
    },
  }
}
