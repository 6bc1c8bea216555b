import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { QUICK_JVM } from './kafka-jars.ts'
import type { Minio } from './minio.ts'
import {
  findProgram,
  freePort,
  installOnce,
  isInstalled,
  runProcess,
  type StartedProcess,
  startProcess,
  temporaryFolder,
} from './process.ts'

export const ICEBERG_VERSION = '1.12.0'
const NAME = `iceberg-${ICEBERG_VERSION}`

/** Fetches jars, each given as `group:artifact:version[:classifier]`, with what they need. Gives their class path. */
export async function jars(name: string, artifacts: readonly string[]): Promise<string> {
  const installed = await installOnce(name, async (folder) => {
    mkdirSync(folder)
    const tags = ['groupId', 'artifactId', 'version', 'classifier']
    const dependencies = artifacts.map((artifact) => {
      const parts = artifact.split(':').map((part, index) => `<${tags[index]}>${part}</${tags[index]}>`)
      return `<dependency>${parts.join('')}</dependency>`
    })
    writeFileSync(
      join(folder, 'pom.xml'),
      `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>jars</artifactId><version>1</version>
        <dependencies>${dependencies.join('')}</dependencies></project>`,
    )
    await runProcess('mvn', ['-q', '-B', 'dependency:copy-dependencies', '-DoutputDirectory=libs'], { cwd: folder })
  })
  return join(installed, 'libs', '*')
}

/** Iceberg's catalog server and its Java reader. */
export const icebergClasspath = (): Promise<string> =>
  jars(NAME, [
    ...['api', 'core', 'aws', 'aws-bundle', 'data', 'parquet', 'orc'].map(
      (part) => `org.apache.iceberg:iceberg-${part}:${ICEBERG_VERSION}`,
    ),
    `org.apache.iceberg:iceberg-core:${ICEBERG_VERSION}:tests`,
    'org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.12',
    'org.xerial:sqlite-jdbc:3.53.2.1',
    'org.apache.hadoop:hadoop-client-api:3.4.2',
    'org.apache.hadoop:hadoop-client-runtime:3.4.2',
    'org.slf4j:slf4j-simple:2.0.17',
  ])

/** Whether Iceberg's REST catalog can be run here. The first call fetches its jars with Maven. */
export async function catalogAvailable(): Promise<boolean> {
  if (!findProgram('java') || !findProgram('javac') || !(isInstalled(NAME) || findProgram('mvn'))) return false
  return Boolean(await icebergClasspath())
}

/** How Iceberg's own clients reach a MinIO. */
export const s3Properties = ({ options: { endpoint, region, credentials } }: Pick<Minio, 'options'>) => ({
  's3.endpoint': endpoint,
  's3.path-style-access': 'true',
  's3.region': region,
  'client.region': region,
  's3.access-key-id': credentials.accessKeyId,
  's3.secret-access-key': credentials.secretAccessKey,
})

export type RestCatalog = Awaited<ReturnType<typeof startCatalog>>

/** Starts Apache Iceberg's REST catalog on loopback. Its tables are in `s3://<bucket>/warehouse` of that MinIO. */
export async function startCatalog(minio: Pick<Minio, 'options'>, bucket = 'lake') {
  const folder = temporaryFolder('catalog')
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const properties = {
    uri: `jdbc:sqlite:${join(folder, 'catalog.db')}`,
    clients: '1',
    'jdbc.schema-version': 'V1',
    warehouse: `s3://${bucket}/warehouse`,
    'io-impl': 'org.apache.iceberg.aws.s3.S3FileIO',
    ...s3Properties(minio),
  }
  const source = fileURLToPath(new URL('iceberg-catalog.java', import.meta.url))
  const java = [...QUICK_JVM, '-Xmx384m', '-cp', await icebergClasspath(), source, String(port)]
  let server: StartedProcess

  async function start() {
    const settings = Object.entries(properties).map((pair) => pair.join('='))
    server = startProcess('java', [...java, ...settings], { cwd: folder, env: { AWS_EC2_METADATA_DISABLED: 'true' } })
    await server.until(async () => (await fetch(`${url}/v1/config`)).ok, { timeout: 240_000, interval: 200 })
  }

  await start()
  return {
    url,
    /** SIGKILL. The tables stay, for `restart`. */
    stop: async () => void (await server.stop()),
    async restart() {
      await server.stop()
      await start()
    },
  }
}
