import { run, topic, topology } from 'millrace'
import { expect, it, onTestFinished } from 'vitest'
import { readersPython } from '../readers/index.ts'
import { runProcess, temporaryFolder } from '../servers/process.ts'

const KEYS = Array.from({ length: 60 }, (_, index) => `kund-${index}-å`)

const PRODUCER = `
import json, sys
from confluent_kafka import Producer
brokers, topic, partitioner, records = sys.argv[1:]
producer = Producer({'bootstrap.servers': brokers, **({} if partitioner == 'default' else {'partitioner': partitioner})})
for key, value in json.loads(records):
    producer.produce(topic, key=key, value=json.dumps(value))
assert producer.flush(60) == 0`

/** Inputs that librdkafka writes, as it does for Python, .NET and C, and with the partitioners of Java and Go. */
export function partitionerSuite(servers) {
  const produce = async (name, partitioner, valueFor) => {
    const records = JSON.stringify(KEYS.map((key) => [key, valueFor(key)]))
    await runProcess(await readersPython(), ['-c', PRODUCER, servers.kafka.bootstrap, name, partitioner, records])
  }

  it.each([
    ['both by CRC-32', 'default', ['default', 'default'], []],
    ['both by FNV-1a', 'fnv1a', ['fnv1a', 'fnv1a'], []],
    ['a table from Java and a stream from Python', 'murmur2', ['default', 'default'], ['named-left']],
    ['a stream whose producer changes while the app runs', 'default', ['default', 'random'], ['n', 'named-left']],
  ])('joins, counts and looks up every key of %s', async (_, ofTable, [first, second], repartitioned) => {
    const { kafka, log } = servers
    const name = ['keys', ofTable, first, second].join('-')
    const [users, clicks] = [`${name}.users`, `${name}.clicks`]
    await log.createTopics([users, clicks].map((name) => ({ name, partitions: 3 })))
    await produce(users, ofTable, (key) => `name of ${key}`)
    await produce(clicks, first, () => 1)

    const app = topology(name)
    const [table, stream] = [app.table(users), app.stream(clicks)]
    stream.leftJoin('named', table, { combine: (_, user) => user ?? 'nobody' }).to(topic(`${name}.named`))
    const counts = stream.groupByKey().count('n')
    const running = await run(app, {
      brokers: kafka.brokers,
      dataDir: temporaryFolder(),
      idleAfter: 0,
      logLevel: 'silent',
    })
    onTestFinished(() => running.stop())
    await running.idle()
    await produce(clicks, second, () => 1)
    await running.idle()

    const lookUp = (store) => Promise.all(KEYS.map((key) => running.store(store).get(key)))
    expect(await lookUp(table)).toEqual(KEYS.map((key) => `name of ${key}`))
    expect(await lookUp(counts)).toEqual(KEYS.map(() => 2))
    const named = (await kafka.javaConsume(`${name}.named`)).map(({ value }) => JSON.parse(value))
    expect(named.sort()).toEqual([...KEYS, ...KEYS].map((key) => `name of ${key}`).sort())
    const internal = (await log.listTopics()).flatMap(
      (each) => new RegExp(`^${name}-(.+)-repartition$`).exec(each)?.[1] ?? [],
    )
    expect(internal.sort()).toEqual(repartitioned)
  })
}
