import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { brokerClasspath, compiled, isOlder, kafkaAvailable, kafkaClasspath, QUICK_JVM } from './kafka-jars.ts'
import { type JavaInput, type JavaProduceOptions, javaConsume, javaProduce } from './kafka-java.ts'
import { makeCertificates, SCRAM_USERS, securityProperties } from './kafka-security.ts'
import { freePort, runProcess, type StartedProcess, startProcess, temporaryFolder } from './process.ts'

export { KAFKA_VERSION, kafkaAvailable, kafkaClasspath, QUICK_JVM } from './kafka-jars.ts'
export { kafkaTool } from './kafka-java.ts'
export { KAFKA_USERS } from './kafka-security.ts'

export interface KafkaServerOptions {
  /** Another release than `KAFKA_VERSION`. One before 3.3 runs with ZooKeeper, as it did in production. */
  readonly version?: string
  /** Refuses the settings that managed services refuse, for topics whose names begin with `cloud` or `serverless`. */
  readonly policy?: boolean
  /** With 3, topics have three replicas and need two in sync. Brokers are numbered from 0. */
  readonly brokers?: 1 | 3
  /** Adds a SASL_SSL listener, one that wants a client certificate, and ACLs. */
  readonly security?: boolean
  readonly properties?: Record<string, string | number | boolean>
  /** The ports that the brokers tell clients to use, for a proxy that forwards them to `ports`. */
  readonly advertisedPorts?: readonly number[]
  /** In place of the flags for a quick start, as for a benchmark. */
  readonly jvmFlags?: readonly string[]
}

const LISTENERS = ['PLAINTEXT', 'INTERNAL', 'CONTROLLER', 'SASL_SSL', 'SSL'] as const
const address = (port: number) => `127.0.0.1:${port}`

function startZooKeeper(java: readonly string[], port: number): StartedProcess {
  const folder = temporaryFolder('zookeeper')
  const file = join(folder, 'zoo.cfg')
  writeFileSync(file, `dataDir=${folder}\nclientPort=${port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n`)
  return startProcess('java', [...QUICK_JVM, ...java, 'org.apache.zookeeper.server.ZooKeeperServerMain', file])
}

/** Starts Apache Kafka on loopback. */
export async function startKafka(options: KafkaServerOptions = {}) {
  const { version, brokers: count = 1, jvmFlags = [...QUICK_JVM, '-Xms256m', '-Xmx768m'] } = options
  if (!(await kafkaAvailable())) throw new Error('Kafka needs a JDK (17 or later) and Maven')
  const folder = temporaryFolder('kafka')
  const certificates = options.security ? await makeCertificates() : undefined
  const withZooKeeper = version !== undefined && isOlder(version, '3.3')
  const listeners = LISTENERS.slice(0, certificates ? 5 : 3).filter((name) => !(withZooKeeper && name === 'CONTROLLER'))
  const free = new Set<number>(options.advertisedPorts)
  const taken = free.size
  while (free.size < taken + count * LISTENERS.length) free.add(await freePort())
  const port = (id: number, listener: (typeof LISTENERS)[number]) =>
    [...free][taken + id * LISTENERS.length + LISTENERS.indexOf(listener)]!
  const advertised = (id: number, listener: (typeof LISTENERS)[number]) =>
    address((listener === 'PLAINTEXT' && options.advertisedPorts?.[id]) || port(id, listener))
  const ids = Array.from({ length: count }, (_, id) => id)

  const settings = (id: number) => ({
    ...(withZooKeeper
      ? { 'broker.id': id, 'zookeeper.connect': address(port(0, 'CONTROLLER')) }
      : {
          'process.roles': 'broker,controller',
          'node.id': id,
          'controller.quorum.voters': ids.map((voter) => `${voter}@${address(port(voter, 'CONTROLLER'))}`).join(),
          'controller.listener.names': 'CONTROLLER',
        }),
    'broker.rack': `rack-${id}`,
    'log.dirs': join(folder, `data-${id}`),
    listeners: listeners.map((name) => `${name}://${address(port(id, name))}`).join(),
    'advertised.listeners': listeners.map((name) => `${name}://${advertised(id, name)}`).join(),
    'listener.security.protocol.map': listeners
      .map((name) => `${name}:${/SSL/.test(name) ? name : 'PLAINTEXT'}`)
      .join(),
    'inter.broker.listener.name': 'INTERNAL',
    'default.replication.factor': count,
    'min.insync.replicas': Math.min(count, 2),
    'offsets.topic.replication.factor': count,
    'offsets.topic.num.partitions': 3,
    'transaction.state.log.replication.factor': count,
    'transaction.state.log.min.isr': Math.min(count, 2),
    'transaction.state.log.num.partitions': 3,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 500,
    'log.index.size.max.bytes': 1 << 20,
    'log.cleaner.dedupe.buffer.size': 8 << 20,
    'num.network.threads': 2,
    'num.io.threads': 4,
    // The cluster notices a killed broker in seconds.
    ...(count > 1 && { 'broker.heartbeat.interval.ms': 500, 'broker.session.timeout.ms': 4000 }),
    ...(certificates && securityProperties(certificates)),
    ...(options.policy && { 'create.topic.policy.class.name': 'ManagedPolicy' }),
    ...options.properties,
  })
  const file = (id: number) => join(folder, `server-${id}.properties`)
  const classpath = [version ? await brokerClasspath(version) : kafkaClasspath]
  if (options.policy) classpath.push(await compiled(fileURLToPath(new URL('ManagedPolicy.java', import.meta.url))))
  const java = ['-cp', classpath.join(delimiter)]
  const running: StartedProcess[] = []

  async function launch(id: number): Promise<void> {
    const main = withZooKeeper ? 'KafkaServer' : 'KafkaRaftServer'
    const logging = ['defaultLogLevel=warn', `log.kafka.server.${main}=info`, 'showDateTime=true']
    const flags = [...jvmFlags, ...logging.map((flag) => `-Dorg.slf4j.simpleLogger.${flag}`)]
    const server = startProcess('java', [...flags, ...java, 'kafka.Kafka', file(id)])
    running[id] = server
    await server.until(() => /Kafka ?Server.* started/.test(server.output()), { timeout: 240_000 })
  }
  const zooKeeper = withZooKeeper ? startZooKeeper(java, port(0, 'CONTROLLER')) : undefined
  const stop = async () => void (await Promise.all([...running, zooKeeper].map((server) => server?.stop())))

  // A leading dash would be read as an option.
  const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`
  await Promise.all(
    ids.map((id) => {
      const lines = Object.entries(settings(id)).map(([name, value]) => `${name}=${value}\n`)
      writeFileSync(file(id), lines.join(''))
      if (withZooKeeper) return undefined
      const format = ['format', '-t', clusterId, '-c', file(id), ...(certificates ? SCRAM_USERS : [])]
      return runProcess('java', [...QUICK_JVM, ...java, 'kafka.tools.StorageTool', ...format])
    }),
  )
  try {
    await Promise.all(ids.map(launch))
  } catch (error) {
    await stop()
    throw error
  }

  const brokers = ids.map((id) => advertised(id, 'PLAINTEXT'))
  const directBrokers = ids.map((id) => advertised(id, 'INTERNAL'))
  const folderOf = ({ topic, partition }: { topic: string; partition: number }, id = 0) =>
    join(folder, `data-${id}`, `${topic}-${partition}`)
  return {
    /** `host:port` of each broker, through the proxy if there is one. */
    brokers,
    bootstrap: brokers.join(),
    /** Addresses that never lead to a proxy. */
    directBrokers,
    /** Where the brokers listen behind `advertisedPorts`. */
    ports: ids.map((id) => port(id, 'PLAINTEXT')),
    security: certificates && {
      ...certificates,
      saslBrokers: ids.map((id) => advertised(id, 'SASL_SSL')),
      certificateBrokers: ids.map((id) => advertised(id, 'SSL')),
    },
    /** Where a broker keeps a partition's segments. */
    folderOf,
    process: (id = 0) => running[id]!,
    kill: async (id = 0, signal?: NodeJS.Signals) => void (await running[id]!.stop(signal)),
    /** Kills the broker if it runs, and starts it on the same data and ports. */
    async restart(id = 0) {
      await running[id]!.stop()
      await launch(id)
    },
    /** Cuts a partition of a dead broker at the batch that begins at `offset`, as a power cut would. */
    loseEnd({ topic, partition, offset }: { topic: string; partition: number; offset: number }, id = 0) {
      const segments = folderOf({ topic, partition }, id)
      for (const name of readdirSync(segments).filter((one) => one.endsWith('.log'))) {
        const bytes = readFileSync(join(segments, name))
        let at = 0
        while (at < bytes.length && bytes.readBigInt64BE(at) < offset) at += 12 + bytes.readInt32BE(at + 8)
        if (at > 0 || Number.parseInt(name, 10) <= offset) truncateSync(join(segments, name), at)
        else rmSync(join(segments, name))
      }
    },
    javaConsume: (topics: string | readonly string[], encoding?: BufferEncoding) =>
      javaConsume(directBrokers.join(), topics, encoding),
    javaProduce: (topic: string, records: readonly JavaInput[], produceOptions?: JavaProduceOptions) =>
      javaProduce(directBrokers.join(), topic, records, produceOptions),
    stop,
  }
}

export type KafkaServer = Awaited<ReturnType<typeof startKafka>>
