// How a REST catalog tells its clients to reach S3, with credentials for one table if it vends them.
import { MillraceError } from '@millrace/core'
import { type BucketOptions, bucketSettings, type ObjectStore, openBucket } from '@millrace/s3'
import type { Properties, TableMetadata } from '../format/metadata.ts'
import { locator, Storage } from './storage.ts'

/** What a catalog answers to a load. */
export interface Loaded {
  readonly metadata: TableMetadata
  readonly 'metadata-location'?: string
  readonly config?: Properties
  readonly 'storage-credentials'?: readonly { readonly prefix: string; readonly config: Properties }[]
}

/** For credentials that do not say when they expire. The AWS SDK asks for new ones five minutes before. */
const ASSUMED_LIFE = 10 * 60_000

function propertiesAt(loaded: Loaded, location: string): { prefix: string; properties: Properties } {
  const [best] = (loaded['storage-credentials'] ?? [])
    .filter(({ prefix }) => location.startsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length)
  return { prefix: best?.prefix ?? '', properties: { ...loaded.config, ...best?.config } }
}

function credentialsIn(properties: Properties) {
  const { 's3.access-key-id': accessKeyId, 's3.secret-access-key': secretAccessKey } = properties
  if (!accessKeyId || !secretAccessKey) return undefined
  const expiration = new Date(Number(properties['s3.session-token-expires-at-ms']) || Date.now() + ASSUMED_LIFE)
  return { accessKeyId, secretAccessKey, sessionToken: properties['s3.session-token'], expiration }
}

function encryptionIn({ 's3.sse.type': type, 's3.sse.key': key }: Properties): BucketOptions['encryption'] {
  if (type === 'kms') return key ? { kmsKeyId: key } : 'aws:kms'
  if (type === 'custom') return { customerKey: key ?? '' }
  return type === 's3' ? 'AES256' : type === 'dsse-kms' ? 'aws:kms:dsse' : undefined
}

/** The options that Iceberg's properties for S3 stand for, without the credentials. */
export function bucketOptionsIn(properties: Properties): BucketOptions {
  const pathStyle = properties['s3.path-style-access']
  return {
    endpoint: properties['s3.endpoint'],
    region: properties['s3.region'] ?? properties['client.region'],
    forcePathStyle: pathStyle === undefined ? undefined : pathStyle.toLowerCase() === 'true',
    encryption: encryptionIn(properties),
    storageClass: properties['s3.write.storage-class'],
    acl: properties['s3.acl'],
  }
}

/** Gives the storage of each table. `reload` loads it again, for new credentials. What is in `own` wins. */
export function storages(own: BucketOptions, reload: (table: string) => Promise<Loaded | undefined>) {
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined))
  const stores = new Map<string, Promise<ObjectStore>>()

  async function renewed(table: string, location: string) {
    const loaded = await reload(table)
    const credentials = loaded && credentialsIn(propertiesAt(loaded, location).properties)
    if (credentials) return credentials
    const reason = `The catalog no longer gives credentials for the files of ${table}.`
    throw new MillraceError('MR_ICEBERG_DENIED', reason, { retryable: true })
  }

  return (table: string, loaded: Loaded): Storage =>
    new Storage(
      locator((bucket, location) => {
        const { prefix, properties } = propertiesAt(loaded, location)
        const options = bucketOptionsIn(properties)
        const isVended = !own.credentials && credentialsIn(properties) !== undefined
        const key = JSON.stringify([bucket, options, isVended && [table, loaded.metadata['table-uuid'], prefix]])
        if (!stores.has(key)) {
          const credentials = isVended ? () => renewed(table, location) : undefined
          // A file whose upload is ruined is not in the table yet, and is written again.
          stores.set(key, openBucket(bucket, bucketSettings({ ...options, credentials, ...given, spareUpload: false })))
        }
        return stores.get(key)!
      }),
    )
}
