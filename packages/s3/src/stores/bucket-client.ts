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

/** The region that an answer names as the bucket's own, if it refuses the request for being sent to another. */
function redirectOf(error: unknown): string | undefined {
  const { $response } = error as { $response?: { statusCode: number; headers: Record<string, string> } }
  return $response && [301, 400].includes($response.statusCode) ? $response.headers['x-amz-bucket-region'] : undefined
}

/** Idle connections keep no process alive, so it needs no closing. */
export async function connect(settings: BucketSettings): Promise<Connection> {
  const { endpoint, credentials, timeout } = settings
  const address = endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL
  const server = address ? checkEndpoint('AWS_ENDPOINT_URL', address).origin : 'AWS'
  const config = (): S3ClientConfig => ({
    endpoint,
    // The SDK writes to the object that it is given.
    credentials: typeof credentials === 'object' ? { ...credentials } : credentials,
    forcePathStyle: settings.forcePathStyle ?? Boolean(address),
    // Each part carries a Content-MD5, which every server knows.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: Math.min(timeout, 5000), socketTimeout: timeout },
  })
  const usualRegion = () => quietClient(config()).config.region()
  let region = settings.region ?? (await usualRegion().catch(() => 'us-east-1'))
  const client = quietClient({ ...config(), region: async () => region })
  // The SDK can follow a redirect too, but forgets it, and would pay for one with every request.
  client.middlewareStack.add(
    (next) => async (request) => {
      const tried = region
      try {
        return await next(request)
      } catch (error) {
        const named = redirectOf(error)
        if (!named || named === tried) throw error
        region = named
        return next(request)
      }
    },
    { step: 'initialize' },
  )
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
