import type { CreateMultipartUploadRequest } from '@aws-sdk/client-s3'
import {
  badOption,
  checkChoice,
  checkKeys,
  checkSwitch,
  MillraceError,
  parseByteSize,
  parseDuration,
} from '@millrace/core'
import type { BucketOptions, Encryption } from '../options.ts'

type CustomerKey = Pick<CreateMultipartUploadRequest, 'SSECustomerAlgorithm' | 'SSECustomerKey'>
type Creation = Omit<CreateMultipartUploadRequest, 'Bucket' | 'Key'>

/** `BucketOptions`, checked and in the API's words. */
export interface BucketSettings
  extends Pick<BucketOptions, 'endpoint' | 'region' | 'credentials' | 'forcePathStyle' | 'spareUpload'> {
  readonly partSize: number
  readonly timeout: number
  /** For the request that creates an object. */
  readonly creation: Creation
  /** For every request about an object. */
  readonly customerKey: CustomerKey
}

export const BUCKET_OPTIONS = [
  'endpoint',
  'region',
  'credentials',
  'forcePathStyle',
  'partSize',
  'spareUpload',
  'timeout',
  'encryption',
  'storageClass',
  'acl',
]

const MB = 1024 * 1024

/** For a value that may hold a secret, and so is not shown. */
const refuse = (reason: string) => new MillraceError('MR_OPTION', `s3: ${reason}.`)

export function checkEndpoint(where: string, endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url
  throw refuse(`${where} must be a URL such as http://localhost:9000, with no user or password in it`)
}

function encryptionOf(encryption: Encryption | undefined): [Creation, CustomerKey] {
  if (encryption === undefined) return [{}, {}]
  if (typeof encryption !== 'object' || encryption === null) {
    return [
      { ServerSideEncryption: checkChoice('s3: encryption', encryption, ['AES256', 'aws:kms', 'aws:kms:dsse']) },
      {},
    ]
  }
  if ('customerKey' in encryption) {
    checkKeys('s3: encryption', encryption, ['customerKey'])
    const { customerKey } = encryption
    const key = typeof customerKey === 'string' ? Buffer.from(customerKey, 'base64') : customerKey
    if (key?.length !== 32) throw refuse('encryption.customerKey must be 32 bytes, or those in base64')
    return [{}, { SSECustomerAlgorithm: 'AES256', SSECustomerKey: Buffer.from(key).toString('base64') }]
  }
  checkKeys('s3: encryption', encryption, ['kmsKeyId', 'bucketKey', 'customerKey'])
  const { kmsKeyId, bucketKey } = encryption
  if (typeof kmsKeyId !== 'string' || !kmsKeyId) throw badOption('s3: encryption.kmsKeyId', 'an id or ARN', kmsKeyId)
  return [{ ServerSideEncryption: 'aws:kms', SSEKMSKeyId: kmsKeyId, BucketKeyEnabled: bucketKey }, {}]
}

export function bucketSettings(options: BucketOptions): BucketSettings {
  const { endpoint, region, credentials, forcePathStyle, spareUpload, storageClass, acl } = options
  checkSwitch('s3: spareUpload', spareUpload)
  if (endpoint !== undefined) checkEndpoint('endpoint', endpoint)
  for (const [name, value] of Object.entries({ region, storageClass, acl })) {
    if (value !== undefined && (typeof value !== 'string' || !/^[\w-]+$/.test(value))) {
      throw badOption(`s3: ${name}`, 'one word', value)
    }
  }
  if (credentials !== undefined && typeof credentials !== 'function') {
    if (!credentials?.accessKeyId || !credentials.secretAccessKey) {
      throw refuse('credentials must have an accessKeyId and a secretAccessKey, or be a function that gives them')
    }
  }
  const partSize = parseByteSize('s3: partSize', options.partSize ?? 8 * MB)
  if (partSize < 5 * MB || partSize > 1024 * MB) throw badOption('s3: partSize', 'from 5MB to 1GB', options.partSize)
  const [encryption, customerKey] = encryptionOf(options.encryption)
  return {
    endpoint,
    region,
    credentials,
    forcePathStyle,
    spareUpload,
    partSize,
    timeout: parseDuration('s3: timeout', options.timeout ?? '30s', 1),
    // Other servers have classes of their own, so the server judges these.
    creation: { ...encryption, StorageClass: storageClass, ACL: acl } as Creation,
    customerKey,
  }
}
