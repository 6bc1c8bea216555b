import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import {
  CreateBucketCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3'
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

const VERSION = '2025.01.20.14.49.07'
const NAME = `minio-${VERSION}`

async function find(): Promise<string | undefined> {
  if (!(isInstalled(NAME) || findProgram('micromamba'))) return findProgram('minio')
  const folder = await installOnce(NAME, (prefix) =>
    runProcess('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `minio-server=${VERSION}`]),
  )
  return join(folder, 'bin/minio')
}

/** Whether MinIO can be had. The first call downloads it. */
export const minioAvailable = (): Promise<boolean> => find().then(Boolean)

export type Minio = Awaited<ReturnType<typeof startMinio>>

/** Starts MinIO on loopback. `env` adds server settings, `buckets` are created, and `data` is where it keeps them. */
export async function startMinio({
  env = {},
  buckets = [],
  data = temporaryFolder('minio-data'),
}: {
  env?: Record<string, string>
  buckets?: string[]
  data?: string
} = {}) {
  const program = (await find()) ?? 'minio'
  const folder = temporaryFolder('minio')
  const port = await freePort()
  const endpoint = `http://127.0.0.1:${port}`
  const credentials = { accessKeyId: 'testkey', secretAccessKey: 'testsecret' }
  const options = { endpoint, region: 'us-east-1', credentials }
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'
  const client = new S3Client({ ...options, credentials: { ...credentials }, forcePathStyle: true })
  let server: StartedProcess

  async function start(settings: Record<string, string>) {
    const args = ['server', data, '--address', `127.0.0.1:${port}`, '--quiet']
    server = startProcess(program, [...args, '--certs-dir', join(folder, 'certs')], {
      env: {
        MINIO_ROOT_USER: credentials.accessKeyId,
        MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
        MINIO_UPDATE: 'off',
        MINIO_BROWSER: 'off',
        MINIO_CALLHOME_ENABLE: 'off',
        ...env,
        ...settings,
      },
    })
    await server.until(async () => (await fetch(`${endpoint}/minio/health/cluster`)).ok, { interval: 100 })
  }

  const createBucket = async (Bucket: string) => void (await client.send(new CreateBucketCommand({ Bucket })))

  async function keys(Bucket: string, Prefix = ''): Promise<string[]> {
    const found: string[] = []
    for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
      for (const { Key } of page.Contents ?? []) found.push(Key!)
    }
    return found
  }

  async function read(Bucket: string, Key: string): Promise<Buffer> {
    const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }))
    return Buffer.from(await Body!.transformToByteArray())
  }

  await start({})
  for (const bucket of buckets) await createBucket(bucket)
  return {
    endpoint,
    /** For `s3(url, { ...minio.options })`. */
    options,
    /** The same for a child process. */
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: options.region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    client,
    createBucket,
    keys,
    read,
    put: async (Bucket: string, Key: string, Body: string | Uint8Array) =>
      void (await client.send(new PutObjectCommand({ Bucket, Key, Body }))),
    /** Copies the objects into a new folder, for readers of files, and gives its path. */
    async download(bucket: string, prefix = ''): Promise<string> {
      const target = temporaryFolder('objects')
      for (const key of await keys(bucket, prefix)) {
        mkdirSync(dirname(join(target, key)), { recursive: true })
        writeFileSync(join(target, key), await read(bucket, key))
      }
      return target
    },
    /** SIGKILL. The data stays, for `restart`. */
    kill: async () => void (await server.stop()),
    /** Starts it again on the same port and data, with further settings for this run. */
    async restart(settings: Record<string, string> = {}) {
      await server.stop()
      await start(settings)
    },
    async stop() {
      client.destroy()
      await server.stop()
    },
  }
}
