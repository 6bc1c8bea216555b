import { S3, type S3ClientConfig } from '@aws-sdk/client-s3'
import { type BucketSettings, checkEndpoint } from './bucket-settings.ts'

const QUIET = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'

/** The SDK warns that its later releases drop Node 20. Ours is pinned to one that does not, so users need not act. */
function quietClient(config: S3ClientConfig): S3 {
  const before = process.env[QUIET]
  process.env[QUIET] = 'true'
  try {
    return new S3(config)
  } finally {
    if (before === undefined) delete process.env[QUIET]
    else process.env[QUIET] = before
  }
}

export interface Connection {
  readonly client: S3
  /** For messages. */
  readonly server: string
  /** The `Server` header of the last answer. */
  product(): string
}

/** Idle connections keep no process alive, so it needs no closing. */
export async function connect(settings: BucketSettings): Promise<Connection> {
  const { endpoint, region, credentials, timeout } = settings
  const address = endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL
  const server = address ? checkEndpoint('AWS_ENDPOINT_URL', address).origin : 'AWS'
  const config = (): S3ClientConfig => ({
    endpoint,
    // The SDK writes to the object that it is given.
    credentials: typeof credentials === 'object' ? { ...credentials } : credentials,
    forcePathStyle: settings.forcePathStyle ?? Boolean(address),
    followRegionRedirects: !address,
    // Each part carries a Content-MD5, which every server knows.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: Math.min(timeout, 5000), socketTimeout: timeout },
  })
  const usual = quietClient(region ? { ...config(), region } : config())
  const hasRegion = await usual.config.region().then(Boolean, () => false)
  const client = hasRegion ? usual : quietClient({ ...config(), region: 'us-east-1' })
  let product = ''
  client.middlewareStack.add(
    (next) => async (request) => {
      // The signature covers the part's MD5, so a second hash of its bytes would add nothing but CPU time.
      const { headers } = request.request as { headers: Record<string, string> }
      if ('PartNumber' in request.input && headers['content-md5']) headers['x-amz-content-sha256'] = 'UNSIGNED-PAYLOAD'
      const result = await next(request)
      product = (result.response as { headers?: Record<string, string> }).headers?.server ?? product
      return result
    },
    { step: 'build' },
  )
  return { client, server, product: () => product }
}
