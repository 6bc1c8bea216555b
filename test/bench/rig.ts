import { closeSync, openSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NO_HEADERS } from '@millrace/core'
import { openKafkaLog } from '@millrace/kafka'
import kafkajs from 'kafkajs'
import { startProxy } from '../chaos/proxy.ts'
import { startCatalog } from '../servers/iceberg.ts'
import { startKafka } from '../servers/kafka.ts'
import { startMinio } from '../servers/minio.ts'
import { startPostgres } from '../servers/postgres.ts'
import { temporaryFolder, until } from '../servers/process.ts'
import { expectedOf, type Job } from './expected.ts'
import { type Input, ordersOf } from './orders.ts'
import { codecOf } from './peers/encodings.mjs'
import { BUCKET } from './targets.ts'
import { loadBacklog, partitionsOf } from './topics.ts'

export const ROUND_TRIP_MS = 20

/** A file of the orders: lines of JSON, or in another encoding each order after a byte with its length. */
async function writeOrders(input: Input): Promise<string> {
  const path = join(temporaryFolder('orders'), 'orders')
  const codec = input.encoding && (await codecOf(input.encoding))
  const file = openSync(path, 'w')
  const parts: Buffer[] = []
  for (const order of ordersOf(input)) {
    const bytes = codec?.encode(order)
    parts.push(...(bytes ? [Buffer.of(bytes.length), bytes] : [Buffer.from(`${JSON.stringify(order)}\n`)]))
    if (parts.length >= 10_000) writeFileSync(file, Buffer.concat(parts.splice(0)))
  }
  writeFileSync(file, Buffer.concat(parts))
  closeSync(file)
  return path
}

/** The broker, and whatever else the runs share. Each part is made when it is first asked for. */
export async function openRig(warmUpCommits: number) {
  const proxy = await startProxy(() => broker.ports[0]!)
  proxy.set({ delay: ROUND_TRIP_MS / 2 })
  const broker = await startKafka({
    jvmFlags: ['-XX:+UseParallelGC', '-Xms1g', '-Xmx1g'],
    advertisedPorts: [proxy.port],
    // Backlogs are dated long ago. The files of a finished run must be gone before the next is timed.
    properties: { 'log.retention.ms': -1, 'log.segment.delete.delay.ms': 0 },
  })
  const brokers = broker.directBrokers
  const settings = { brokers, retryTimeoutMs: 120_000, requestTimeoutMs: 120_000 }
  const log = await openKafkaLog(settings)
  const client = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING })
  const admin = client.admin()
  await admin.connect()
  // The first such request has the broker create its topic of offsets, which no run should wait for.
  await until(() => admin.fetchOffsets({ groupId: 'nobody' }))

  const made = new Map<string, unknown>()
  function once<T>(key: unknown[], make: () => T): T {
    const name = JSON.stringify(key)
    if (!made.has(name)) made.set(name, make())
    return made.get(name) as T
  }
  let names = 0
  const name = (prefix: string) => `${prefix}_${++names}`
  const servers: { stop(): Promise<unknown> }[] = [broker, proxy]
  function kept<T extends (typeof servers)[number]>(server: T): T {
    servers.push(server)
    return server
  }

  async function producer() {
    const made = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, retry: { retries: 0 } })
    await made.connect()
    return made
  }

  async function load(input: Input) {
    const own = await openKafkaLog({ ...settings, compression: input.compression })
    return loadBacklog(own, name('input'), input).finally(() => own.close())
  }

  /** Light traffic takes minutes to get the broker's code compiled, which would count against whoever runs first. */
  async function warmBroker(): Promise<void> {
    const topic = name('warm')
    await log.createTopics([{ name: topic, partitions: 8 }])
    const places = partitionsOf(topic, 8)
    await log.bounds(places)
    const [writer, plain] = [await log.claim(topic), await producer()]
    let positions = places.map((place) => ({ ...place, offset: 0, metadata: '' }))
    for (let commit = 0; commit < warmUpCommits; commit++) {
      const outbox = log.outbox()
      for (const { partition } of places) outbox.append(topic, partition, 'key', 'value', Date.now(), NO_HEADERS)
      const fetches = positions.map(async (at) => {
        const { next } = await log.fetch(at, { maxBytes: 1 << 20, waitMs: 0 })
        return { ...at, offset: next }
      })
      ;[positions] = await Promise.all([
        Promise.all(fetches),
        writer.commit({ outboxes: [outbox], offsets: [{ group: topic, positions }] }),
        plain.send({ topic, messages: places.map(({ partition }) => ({ partition, value: 'value' })) }),
      ])
    }
    await Promise.all([plain.disconnect(), log.deleteTopics([topic])])
  }

  const minio = () => once(['minio'], () => startMinio({ buckets: [BUCKET] }).then(kept))

  return {
    brokers: brokers.join(),
    /** The same broker, `ROUND_TRIP_MS` away. */
    distantBrokers: broker.bootstrap,
    brokerPid: broker.process().pid,
    log,
    producer,
    warmBroker: () => once(['warm'], warmBroker),
    /** A name for an app, a topic or a table that no other has. */
    name,
    once,
    /** Deletes the topics of a run that is over. Their gigabytes would otherwise be flushed to disk during later runs. */
    async forget(app: string, output: string) {
      const own = (topic: string) => topic === output || new RegExp(`(^|__)${app}-`).test(topic)
      await log.deleteTopics((await log.listTopics()).filter(own))
    },
    backlog: (input: Input) => once(['backlog', input], () => load(input)),
    file: (input: Input) => once(['file', input], () => writeOrders(input)),
    expected: (job: Job, input: Input) => once([input.even ? 'sink' : job, input], () => expectedOf(job, input)),
    minio,
    catalog: () => once(['catalog'], async () => kept(await startCatalog(await minio(), BUCKET))),
    postgres: () => once(['postgres'], () => startPostgres().then(kept)),
    /** A group's committed offsets, without waiting for its open transactions. */
    async committed(groupId: string) {
      const topics = await until(() => admin.fetchOffsets({ groupId }))
      return topics.flatMap(({ topic, partitions }) =>
        partitions.map(({ partition, offset }) => ({ topic, partition, offset: Math.max(0, Number(offset)) })),
      )
    },
    async close() {
      await Promise.allSettled([admin.disconnect(), log.close()])
      await Promise.all(servers.map((server) => server.stop()))
    },
  }
}

export type Rig = Awaited<ReturnType<typeof openRig>>
