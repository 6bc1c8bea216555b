import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, it } from 'vitest'
import { duckdb } from '../../../test/readers/index.ts'
import { describeWith } from '../../../test/servers/availability.ts'
import { kafkaClasspath, kafkaTool, QUICK_JVM, startKafka } from '../../../test/servers/kafka.ts'
import { startMinio } from '../../../test/servers/minio.ts'
import { startPostgres } from '../../../test/servers/postgres.ts'
import { startProcess, until } from '../../../test/servers/process.ts'
import { millrace, project, root } from '../../../test/support/cli.ts'
import { JDBC, S3, workbench } from './workbench.ts'

const example = (name) => readFileSync(join(root, 'examples/connect', name), 'utf8')
const HOUR = 3_600_000
const NINE = Date.parse('2024-03-01T09:00:00Z')

describeWith(['kafka', 'postgres', 'minio', 'readers'], 'Connect configs on Kafka, PostgreSQL and MinIO', () => {
  let kafka
  let postgres
  let minio
  let bench
  let mydb

  beforeAll(async () => {
    await Promise.all([
      startKafka().then((server) => {
        kafka = server
      }),
      startPostgres().then((server) => {
        postgres = server
      }),
      startMinio({ buckets: ['archive', 'bucket'] }).then((server) => {
        minio = server
      }),
    ])
    bench = workbench({ brokers: kafka.brokers })
    await postgres.query("CREATE ROLE shop LOGIN PASSWORD 'hunter2'")
    await postgres.query('CREATE DATABASE mydb OWNER shop')
    mydb = postgres.url.replace(/postgres$/, 'mydb')
    await bench.withLog((log) =>
      log.createTopics([{ name: 'my_topic', partitions: 2, config: { 'retention.ms': '-1' } }]),
    )
    const records = Array.from({ length: 60 }, (_, n) => ({
      key: String(n % 20),
      value: JSON.stringify({ name: `customer ${n % 20}`, orders: n }),
      timestamp: NINE + n * (HOUR / 20),
    }))
    await kafka.javaProduce('my_topic', records)
  })

  afterAll(() => Promise.all([kafka?.stop(), postgres?.stop(), minio?.stop()]))

  async function command(verb, name, text, env = {}) {
    const flags = verb === 'run' ? ['--until-idle', '--brokers', kafka.bootstrap] : []
    const exit = await millrace([verb, name, ...flags], {
      cwd: project({ [name]: text }),
      env: { ...minio.env, ...env },
    })
    expect(exit.code, exit.stderr).toBe(0)
    expect(exit.stdout + exit.stderr).not.toContain('hunter2')
    return exit
  }

  it('runs the JDBC sink example', async () => {
    const text = example('postgres-sink.properties').replace('localhost:5432', `127.0.0.1:${postgres.port}`)
    await command('run', 'sink.properties', text, { DB_USER: 'shop', DB_PASSWORD: 'hunter2' })
    expect(await postgres.query('SELECT id::int, name, orders::int FROM my_topic ORDER BY 1', mydb)).toEqual(
      Array.from({ length: 20 }, (_, id) => ({ id, name: `customer ${id}`, orders: 40 + id })),
    )
    await until(async () => (await bench.offsets('connect-postgres-sink')).reduce((a, b) => a + b, 0) === 60)
    const ids = await kafkaTool('TransactionsCommand', ['--bootstrap-server', kafka.bootstrap, 'list'])
    expect(ids).toMatch(/^sink-connector-transactional-id\S+/m)
  })

  it('describes and runs the hourly Parquet archive example', async () => {
    const { name, config } = JSON.parse(example('hourly-archive.json'))
    const text = JSON.stringify({ name, config: { ...config, 'store.url': minio.endpoint } })
    const { stdout } = await command('describe', 'archive.json', text)
    for (const part of ['flushSize', 'rotateSchedule', 's3://archive/topics/ as .snappy.parquet'])
      expect(stdout).toContain(part)
    await command('run', 'archive.json', text)
    const keys = await minio.keys('archive')
    expect(keys).toHaveLength(6)
    for (const key of keys) {
      expect(key).toMatch(
        /^topics\/my_topic\/year=2024\/month=03\/day=01\/hour=\d\d\/my_topic\+[01]\+\d{10}\.snappy\.parquet$/,
      )
    }
    const files = `read_parquet('${await minio.download('archive')}/**/*.parquet', hive_partitioning = true)`
    expect(await duckdb(`SELECT hour::int AS hour, orders::int AS orders FROM ${files} ORDER BY 2`)).toEqual(
      Array.from({ length: 60 }, (_, orders) => ({ hour: 9 + Math.floor(orders / 20), orders })),
    )
  })

  it('takes over once the connector has stopped, and leaves each record in the bucket once', async () => {
    const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => from + at)
    const lines = (from, to) =>
      numbers(from, to)
        .map((n) => `{"n":${n}}\n`)
        .join('')
    const key = (offset) => `topics/orders/partition=0/orders+0+${String(offset).padStart(10, '0')}.json`
    await bench.send(
      'orders',
      numbers(0, 11).map((n) => ({ value: { n }, timestamp: Date.now() })),
    )
    await bench.commit('connect-lake', 'orders', [3])
    for (const offset of [0, 3, 6]) await minio.put('bucket', key(offset), lines(offset, offset + 3))
    const config = {
      ...S3,
      'flush.size': '3',
      'store.url': minio.endpoint,
      'aws.access.key.id': minio.options.credentials.accessKeyId,
      'aws.secret.access.key': minio.options.credentials.secretAccessKey,
    }

    // A sink task is a Java consumer in the connector's group that commits only when it is told to.
    const consumer = ['org.apache.kafka.tools.consumer.ConsoleConsumer', '--bootstrap-server', kafka.bootstrap]
    const asTask = ['--topic', 'orders', '--group', 'connect-lake', '--consumer-property', 'enable.auto.commit=false']
    const task = startProcess('java', [...QUICK_JVM, '-cp', kafkaClasspath, ...consumer, ...asTask])
    const members = () => bench.withLog((log) => log.groupMembers('connect-lake'))
    try {
      await until(async () => (await members()).length > 0, { interval: 300 })
      await expect(bench.drain(config)).rejects.toThrow(/connect-lake/)
    } finally {
      await task.stop('SIGTERM')
    }
    await until(async () => (await members()).length === 0, { interval: 300 })

    await bench.drain(config)
    expect(await minio.keys('bucket')).toEqual([0, 3, 6, 9].map(key))
    const texts = await Promise.all([0, 3, 6, 9].map((offset) => minio.read('bucket', key(offset))))
    expect(texts.join('')).toBe(lines(0, 11))
    expect((await bench.offsets('connect-lake'))[0]).toBeGreaterThanOrEqual(11)
  })

  it('copies a table through a topic with its types, under unquoted names', async () => {
    await postgres.query(`CREATE TABLE goods (id serial PRIMARY KEY, "Price" numeric(10,2), ratio numeric, day date,
      at timestamp, tags text[], extra jsonb, big bigint, raw bytea);
      INSERT INTO goods VALUES (1, 19.99, 1234.5, '2024-02-12', '2024-02-12 10:00:00.123', '{a,NULL}', '{"a": 1}', 9007199254740993, '\\x01ff'),
        (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
    const database = {
      'connection.url': `jdbc:postgresql://127.0.0.1:${postgres.port}/postgres`,
      'connection.user': 'postgres',
    }
    await bench.drain({
      ...database,
      name: 'goods',
      'connector.class': 'JdbcSourceConnector',
      mode: 'incrementing',
      'table.whitelist': 'goods',
    })
    await bench.drain({
      ...JDBC,
      ...database,
      topics: 'goods',
      'table.name.format': 'Copied',
      'quote.sql.identifiers': 'never',
    })
    const select = (price, table) =>
      postgres.query(
        `SELECT id, ${price} AS price, ratio::float8, day::text, extract(epoch FROM at)::float8 AS at, tags, extra::jsonb, big, raw FROM ${table} ORDER BY 1`,
      )
    expect(await select('price', 'copied')).toEqual(await select('"Price"', 'goods'))
  })
})
