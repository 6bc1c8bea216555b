import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { KAFKA_VERSION, QUICK_JVM } from './kafka-jars.ts'
import { freePort, installOnce, runProcess, type StartedProcess, startProcess, temporaryFolder } from './process.ts'

export const DEBEZIUM_VERSION = '3.3.1.Final'

const ARTIFACTS = [
  ...['connect-runtime', 'connect-json', 'connect-transforms'].map((name) => ['org.apache.kafka', name, KAFKA_VERSION]),
  ...['postgres', 'mysql'].map((name) => ['io.debezium', `debezium-connector-${name}`, DEBEZIUM_VERSION]),
  ...['slf4j-api', 'slf4j-simple'].map((name) => ['org.slf4j', name, '1.7.36']),
]

const install = () =>
  installOnce(`debezium-${DEBEZIUM_VERSION}`, async (folder) => {
    mkdirSync(folder)
    const dependencies = ARTIFACTS.map(
      ([group, artifact, version]) =>
        `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`,
    )
    writeFileSync(
      join(folder, 'pom.xml'),
      `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>worker</artifactId><version>1</version>
        <dependencies>${dependencies.join('')}</dependencies></project>`,
    )
    const args = ['-q', '-B', 'dependency:copy-dependencies', '-DincludeScope=runtime', '-DoutputDirectory=libs']
    await runProcess('mvn', args, { cwd: folder })
  })

export type ConnectorConfig = Record<string, string | number | boolean>

/** Starts a standalone Kafka Connect worker with these Debezium connectors, and waits until all of them stream. */
export async function startDebezium(bootstrap: string, connectors: readonly ConnectorConfig[]) {
  const libs = join(await install(), 'libs', '*')
  const folder = temporaryFolder('connect')
  const worker = {
    'bootstrap.servers': bootstrap,
    listeners: `http://127.0.0.1:${await freePort()}`,
    'rest.advertised.host.name': '127.0.0.1',
    'key.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'offset.storage.file.filename': join(folder, 'offsets'),
    'offset.flush.interval.ms': 10_000,
    'plugin.discovery': 'service_load',
  }
  const files = [worker, ...connectors].map((config, at) => {
    const file = join(folder, `${at}.properties`)
    const lines = Object.entries(config).map(([name, value]) => `${name}=${value}\n`)
    writeFileSync(file, lines.join(''))
    return file
  })
  const logging = ['io.debezium', 'org.apache.kafka.connect.runtime.WorkerSourceTask'].map(
    (name) => `-Dorg.slf4j.simpleLogger.log.${name}=info`,
  )
  let running: StartedProcess
  const count = (pattern: RegExp) => running.output().match(pattern)?.length ?? 0

  async function launch(): Promise<void> {
    const main = 'org.apache.kafka.connect.cli.ConnectStandalone'
    running = startProcess('java', [...QUICK_JVM, ...logging, '-Xmx768m', '-cp', libs, main, ...files])
    await running.until(() => count(/Starting streaming/g) >= connectors.length, { timeout: 300_000 })
  }

  await launch()
  return {
    output: () => running.output(),
    /** Waits until a connector has stored an offset, so that a restart does not take its snapshot again. */
    stored: () => running.until(() => count(/Committing offsets for [1-9]/g) >= connectors.length),
    /** `kill -9`, and a new start: the connectors send again what followed their last stored offsets. */
    async crash() {
      await running.stop()
      await launch()
    },
    stop: async () => void (await running.stop()),
  }
}
