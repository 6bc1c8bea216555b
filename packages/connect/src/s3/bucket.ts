import { MillraceError } from '@millrace/core'
import type { S3Options } from '@millrace/s3'
import { type Settings, words } from '../config/settings.ts'

const MB = 1024 * 1024
const AWS_PROVIDER = /^(?:com\.amazonaws\.auth(?:\.profile)?|software\.amazon\.awssdk\.auth\.credentials)\.(\w+)$/
const START_OF_CHAIN = /^(?:Default|EnvironmentVariable)/
const LATER_IN_CHAIN = /^(?:Profile|WebIdentityToken|InstanceProfile|Container|EC2Container)/
const ACLS = words(`private public-read public-read-write authenticated-read aws-exec-read bucket-owner-read
  bucket-owner-full-control`)

function readEncryption(settings: Settings): S3Options['encryption'] {
  const name = settings.text('s3.ssea.name') && settings.choice('s3.ssea.name', ['AES256', 'aws:kms'])
  const kmsKeyId = name ? settings.text('s3.sse.kms.key.id') : undefined
  if (!name && settings.text('s3.sse.kms.key.id')) {
    settings.warn(
      's3.sse.kms.key.id',
      "it has no effect unless s3.ssea.name is aws:kms, so the bucket's own encryption applies.",
    )
  }
  const customerKey = settings.text('s3.sse.customer.key')
  if (kmsKeyId && name !== 'aws:kms') settings.mustBe('s3.ssea.name', 'aws:kms with s3.sse.kms.key.id')
  if (customerKey && name !== 'AES256') settings.mustBe('s3.ssea.name', 'AES256 with s3.sse.customer.key')
  return customerKey ? { customerKey } : kmsKeyId ? { kmsKeyId } : name || undefined
}

function readTags(settings: Settings): S3Options['tags'] {
  const key = 's3.object.tagging.key.value.pairs'
  const pairs = settings.list(key).map((pair) => /^([^:]+):(.*)$/.exec(pair)?.slice(1) ?? [])
  if (pairs.some((pair) => pair.length === 0)) settings.mustBe(key, 'a list such as team:data,tier:raw')
  if (!settings.flag('s3.object.tagging', false)) return undefined
  return ({ firstOffset, lastOffset, count }) => ({
    startOffset: String(firstOffset),
    endOffset: String(lastOffset),
    recordCount: String(count),
    ...Object.fromEntries(pairs),
  })
}

function readCredentials(settings: Settings): S3Options['credentials'] {
  const accessKeyId = settings.text('aws.access.key.id')
  const secretAccessKey = settings.text('aws.secret.access.key')
  if (accessKeyId) settings.required('aws.secret.access.key', 'with aws.access.key.id')
  if (secretAccessKey) settings.required('aws.access.key.id', 'with aws.secret.access.key')
  const provider = settings.under('s3.credentials.provider')
  if (accessKeyId && secretAccessKey) {
    provider.ignore(provider.keys())
    return { accessKeyId, secretAccessKey }
  }
  const name = AWS_PROVIDER.exec(provider.text('class') ?? '')?.[1] ?? ''
  if (LATER_IN_CHAIN.test(name)) {
    provider.warn('class', "the AWS SDK's own chain applies, which has this provider, and tries the environment first.")
  } else if (!START_OF_CHAIN.test(name)) {
    provider.refuse('class', "The AWS SDK's own chain applies: name a role in a profile, with AWS_PROFILE.")
  }
  return undefined
}

function checkStore(url: string): string {
  if (/^(?:https?:\/\/[^/]|file:.)/i.test(url)) return url
  throw new MillraceError('MR_CONFIG', 'it must start with http://, https:// or, for a folder, file:.')
}

/** Where objects go, as a URL for `s3` with no prefix yet, and how they are stored. */
export function readBucket(settings: Settings): { url: string; options: S3Options } {
  const bucket = settings.required('s3.bucket.name')
  if (!/^\w[\w.-]*$/.test(bucket)) settings.mustBe('s3.bucket.name', "a bucket's bare name")
  const store = settings.parsed('store.url', checkStore)
  const folder = store?.toLowerCase().startsWith('file:')
  settings.className('storage.class', { S3Storage: 'io.confluent.connect.s3.storage' })
  settings.refuse('s3.wan.mode', 'Give the accelerated endpoint as store.url.', 'false')
  for (const key of words('s3.proxy.url s3.proxy.user s3.proxy.password')) settings.refuse(key, '')
  settings.ignore(
    words(`s3.part.retries s3.retry.backoff.ms retry.backoff.ms s3.http.send.expect.continue s3.elastic.buffer.enable
      s3.elastic.buffer.init.capacity s3.send.digest s3.object.behavior.on.tagging.error enable.conditional.writes
      max.files.scan.limit max.write.duration.ms shutdown.timeout.ms`),
  )
  const pathStyle = 's3.path.style.access.enabled'
  const partSize = settings.integer('s3.part.size', 5 * MB, 2 ** 31 - 1)
  return {
    url: folder ? `${store!.replace(/\/+$/, '')}/${bucket}` : `s3://${bucket}`,
    options: {
      endpoint: folder ? undefined : store,
      region: settings.text('s3.region') ?? 'us-west-2',
      credentials: readCredentials(settings),
      forcePathStyle: settings.text(pathStyle) ? settings.flag(pathStyle, true) : undefined,
      partSize: partSize && Math.min(partSize, 1000 * MB),
      encryption: readEncryption(settings),
      acl: settings.text('s3.acl.canned') && settings.choice('s3.acl.canned', ACLS),
      tags: readTags(settings),
    },
  }
}
