import { readFileSync } from 'node:fs'
import { PutBucketVersioningCommand } from '@aws-sdk/client-s3'
import { startKafka } from '../servers/kafka.ts'
import { startMinio } from '../servers/minio.ts'
import { startPostgres } from '../servers/postgres.ts'
import { builtPackage, project } from '../support/cli.ts'
import { startOutsider } from './outsider.ts'
import { startProxy } from './proxy.ts'
import { startTable } from './table.ts'

export const BUCKET = 'lake'
export const EVENT_PARTITIONS = 3
export const CLICK_PARTITIONS = 1

export type World = Awaited<ReturnType<typeof startWorld>>

/** The servers, each behind a proxy that only millrace goes through, and a build of the app. */
export async function startWorld(brokers: 1 | 3, withTable = false) {
  const started: { stop(): Promise<unknown> }[] = []
  const stop = async () => void (await Promise.all(started.splice(0).map((part) => part.stop())))
  async function own<T extends (typeof started)[number]>(starting: T | Promise<T>): Promise<T> {
    const part = await starting
    started.push(part)
    return part
  }
  try {
    let ports: number[] = []
    const toKafka = await Promise.all(Array.from({ length: brokers }, (_, id) => own(startProxy(() => ports[id]!))))
    const starting = [
      own(startKafka({ brokers, advertisedPorts: toKafka.map(({ port }) => port) })),
      own(startMinio({ buckets: [BUCKET] })),
      own(startPostgres()),
      builtPackage(),
    ] as const
    await Promise.allSettled(starting)
    const [kafka, minio, postgres] = await Promise.all(starting)
    ports = kafka.ports
    const toS3 = await own(startProxy(() => Number(new URL(minio.endpoint).port)))
    const toSql = await own(startProxy(() => postgres.port))
    const table = withTable ? await own(startTable(minio)) : undefined
    const outsider = await own(startOutsider(kafka.directBrokers))
    await Promise.all([
      outsider.ask('create', 'events', EVENT_PARTITIONS),
      outsider.ask('create', 'clicks', CLICK_PARTITIONS),
      // The server then remembers every overwrite and deletion, however brief.
      minio.client.send(
        new PutBucketVersioningCommand({ Bucket: BUCKET, VersioningConfiguration: { Status: 'Enabled' } }),
      ),
    ])
    return {
      kafka,
      minio,
      postgres,
      outsider,
      table,
      proxies: { kafka: toKafka, s3: toS3, sql: toSql },
      folder: project({ 'app.ts': readFileSync(new URL('app.ts', import.meta.url), 'utf8') }),
      env: {
        ...minio.env,
        AWS_ENDPOINT_URL: `http://127.0.0.1:${toS3.port}`,
        DATABASE_URL: `postgres://postgres@127.0.0.1:${toSql.port}/postgres`,
        CATALOG_URL: table?.url,
        MILLRACE_BROKERS: kafka.bootstrap,
      },
      stop,
    }
  } catch (error) {
    await stop()
    throw error
  }
}
