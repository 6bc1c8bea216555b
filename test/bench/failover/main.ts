// How long an app with much state pauses when a process joins, is killed, or is replaced by a version with one more aggregate.
import { delimiter } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import type { Log } from '@millrace/core'
import { openKafkaLog } from '@millrace/kafka'
import { startKafka } from '../../servers/kafka.ts'
import { compiled, kafkaClasspath } from '../../servers/kafka-jars.ts'
import { LTS, node } from '../../servers/node-lts.ts'
import { type StartedProcess, startProcess, temporaryFolder } from '../../servers/process.ts'
import { PARTITIONS, Traffic } from './traffic.ts'

/** How long a new state of affairs is watched for further pauses, and a standby is given to catch up. */
const SETTLE = 5000

const source = (name: string) => fileURLToPath(new URL(name, import.meta.url))
const COMMANDS = {
  millrace: async () => [await node(LTS), source('millrace.mjs')],
  async streams() {
    const flags = ['-XX:+UseParallelGC', '-Xmx512m', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn']
    return [
      'java',
      ...flags,
      '-cp',
      (await compiled(source('FailoverPeer.java'))) + delimiter + kafkaClasspath,
      'FailoverPeer',
    ]
  },
}

async function measure(log: Log, BROKERS: string, peer: string, keys: number) {
  const [command, ...args] = await COMMANDS[peer]()
  const [APP, INPUT, OUTPUT] = ['app', 'keys', 'counts'].map((name) => `${peer}-${name}`)
  await log.createTopics([INPUT, OUTPUT, `${OUTPUT}-added`].map((name) => ({ name, partitions: PARTITIONS })))
  const traffic = new Traffic(log, { input: INPUT, output: OUTPUT }, keys)
  const started: StartedProcess[] = []

  function start({ FOLDER = temporaryFolder('state'), EDITED = undefined } = {}) {
    const process = startProcess(command, args, { env: { APP, INPUT, OUTPUT, FOLDER, EDITED, BROKERS } })
    started.push(process)
    let said = [0, 0]
    process.child.stdout!.on('data', (text) => {
      said = [...String(text).matchAll(/^(\d+) (\d+)$/gm)].at(-1)?.slice(1).map(Number) ?? said
    })
    async function has(tasks: number, standbys = 0): Promise<void> {
      await process.until(() => said[0] >= tasks && said[1] >= standbys, { timeout: 600_000 })
      await sleep(SETTLE)
    }
    return { process, has, FOLDER }
  }

  const began = performance.now()
  const tell = (what: string) => console.error(`${peer}, ${Math.round((performance.now() - began) / 1000)} s: ${what}`)
  async function pauseDuring(what: string, event: () => Promise<unknown>): Promise<number> {
    const pause = await traffic.pauseDuring(event)
    tell(`${what} ${pause} ms`)
    return pause
  }

  try {
    const first = start()
    await traffic.begin()
    tell(`has counted ${keys} keys`)
    const steady = await pauseDuring('steady', () => sleep(SETTLE))
    const second = start()
    const join = await pauseDuring('join', () => second.has(PARTITIONS / 2, PARTITIONS / 2))
    const kill = await pauseDuring('kill -9', async () => {
      first.process.signal('SIGKILL')
      await second.has(PARTITIONS)
    })
    const deploy = await pauseDuring('deploy', async () => {
      // Kafka Streams cannot run two topologies side by side, so it is restarted on its own disk.
      if (peer === 'streams') await second.process.stop('SIGTERM')
      await start({ EDITED: 'true', ...(peer === 'streams' && { FOLDER: second.FOLDER }) }).has(PARTITIONS)
      await second.process.stop('SIGTERM')
    })
    await traffic.end()
    const lostOrDoubled = Math.max(traffic.wrong, Math.abs(traffic.received - traffic.sent))
    return { peer, keys, steady, join, 'kill -9': kill, deploy, 'lost or doubled': lostOrDoubled }
  } finally {
    await traffic.close()
    await Promise.all(started.map((process) => process.stop()))
  }
}

const { values: flags } = parseArgs({
  options: { keys: { type: 'string', default: '2000000' }, peers: { type: 'string', default: 'millrace,streams' } },
})
const [keys, peers] = [Number(flags.keys), flags.peers.split(',')]
if (!(Number.isInteger(keys) && keys >= 100) || !peers.every((peer) => peer in COMMANDS))
  throw new Error('--keys takes a whole number of at least 100, and --peers some of millrace and streams.')
const broker = await startKafka({
  jvmFlags: ['-XX:+UseParallelGC', '-Xms1g', '-Xmx1g'],
  // Kafka's default, which the tests' brokers do without. It delays the first member of an empty group.
  properties: { 'group.initial.rebalance.delay.ms': 3000 },
})
const log = await openKafkaLog({ brokers: broker.directBrokers, retryTimeoutMs: 120_000, requestTimeoutMs: 120_000 })
try {
  console.log('The longest silence of an output partition, in milliseconds:')
  for (const peer of peers) {
    const result = await measure(log, broker.directBrokers.join(), peer, keys)
    console.table([result])
    if (result['lost or doubled'] > 0) process.exitCode = 1
  }
} finally {
  await log.close()
  await broker.stop()
}
