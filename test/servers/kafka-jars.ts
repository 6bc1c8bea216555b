import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { cacheFolder, findProgram, installOnce, isInstalled, runProcess } from './process.ts'

export const KAFKA_VERSION = '4.1.1'
const NAME = `kafka-${KAFKA_VERSION}`
const LOGGER = ['org.slf4j', 'slf4j-simple', '1.7.36']
const ARTIFACTS = [
  ...['kafka_2.13', 'kafka-tools', 'kafka-streams', 'connect-json', 'connect-transforms'].map((artifact) => [
    'org.apache.kafka',
    artifact,
    KAFKA_VERSION,
  ]),
  LOGGER,
]

/** The broker, its tools, Kafka Streams and Connect's converters and transforms, once `kafkaAvailable()` is true. */
export const kafkaClasspath = join(cacheFolder, NAME, 'libs', '*')

/** For a JVM that should start quickly rather than run fast. */
export const QUICK_JVM = [
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-XX:-UsePerfData',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
]

/** Whether Kafka can be run here. The first call fetches its jars with Maven. */
export async function kafkaAvailable(): Promise<boolean> {
  if (!findProgram('java') || !findProgram('javac') || !(isInstalled(NAME) || findProgram('mvn'))) return false
  await fetchJars(NAME, ARTIFACTS)
  return true
}

/** The classpath of a broker of any release. From 3.9 on it has the tiered storage that Kafka's own tests use. */
export function brokerClasspath(version: string): Promise<string> {
  const kafka = (artifact: string, ...classifier: string[]) => ['org.apache.kafka', artifact, version, ...classifier]
  const fixtures = isOlder(version, '4.4') ? 'test' : 'test-fixtures'
  const tiered = isOlder(version, '3.9') ? [] : [kafka('kafka-storage', fixtures), kafka('kafka-clients', fixtures)]
  return fetchJars(`kafka-broker-${version}`, [kafka('kafka_2.13'), ...tiered, LOGGER])
}

export const isOlder = (version: string, than: string): boolean =>
  version.localeCompare(than, 'en', { numeric: true }) < 0

/** Compiles one Java file against Kafka's jars, and gives the folder of its classes. */
export function compiled(file: string): Promise<string> {
  const hash = createHash('sha256').update(readFileSync(file)).digest('hex').slice(0, 12)
  return installOnce(`${basename(file, '.java')}-${hash}`, (folder) =>
    runProcess('javac', ['-proc:none', '-cp', kafkaClasspath, '-d', folder, file]),
  )
}

async function fetchJars(name: string, artifacts: readonly string[][]): Promise<string> {
  const installed = await installOnce(name, async (folder) => {
    mkdirSync(folder)
    const dependencies = artifacts.map(
      ([group, artifact, version, classifier = '']) =>
        `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
          <classifier>${classifier}</classifier>
          <exclusions><exclusion><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId></exclusion></exclusions>
        </dependency>`,
    )
    writeFileSync(
      join(folder, 'pom.xml'),
      `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>kafka</artifactId><version>1</version>
        <dependencies>${dependencies.join('')}</dependencies></project>`,
    )
    await runProcess('mvn', ['-q', '-B', 'dependency:copy-dependencies', '-DoutputDirectory=libs'], { cwd: folder })
  })
  return join(installed, 'libs', '*')
}
