import { type ErrorCode, MillraceError, reasonOf } from '@millrace/core'

/** What the AWS SDK and Node put on their errors. */
interface SdkError {
  readonly name?: string
  readonly code?: string
  readonly $metadata?: { readonly httpStatusCode?: number }
}

export const statusOf = (error: unknown): number | undefined => (error as SdkError).$metadata?.httpStatusCode
export const nameOf = (error: unknown): string => (error as SdkError).name ?? ''

const NETWORK = /^(?:ECONN\w+|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)(?:UNREACH|DOWN)|EADDRNOTAVAIL|EMFILE)$/

/** Answers with a 4xx status after which the same work can still succeed. */
const RETRYABLE = new Set([
  'BadDigest',
  'ConditionalRequestConflict',
  'ExpiredToken',
  'IncompleteBody',
  'KMS.ThrottlingException',
  // While parts are being sent: nothing is committed yet, so the upload starts again.
  'NoSuchUpload',
  'OperationAborted',
  'RequestTimeTooSkewed',
  'RequestTimeout',
  'SlowDown',
  'ThrottlingException',
  'TokenRefreshRequired',
  'XAmzContentSHA256Mismatch',
])

const WRONG_REGION = new Set([
  'PermanentRedirect',
  'AuthorizationHeaderMalformed',
  'IllegalLocationConstraintException',
])
const ADDRESS = 'Check endpoint (or AWS_ENDPOINT_URL), and that the server is running.'
const KEYS = 'Set credentials, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'

function judge(error: unknown): [code: ErrorCode, help: string, retryable: boolean] {
  const name = nameOf(error)
  const status = statusOf(error)
  const { code = '' } = error as SdkError
  if (name === 'CredentialsProviderError') return ['MR_S3_DENIED', KEYS, true]
  if (NETWORK.test(code) || name === 'TimeoutError' || name === 'AbortError')
    return ['MR_S3_UNREACHABLE', ADDRESS, true]
  if (status === undefined) {
    if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
      return ['MR_S3_UNREACHABLE', "Name the server's CA in NODE_EXTRA_CA_CERTS.", false]
    }
    return /^(?:EPROTO|HPE_|ERR_SSL)/.test(code) ? ['MR_S3_UNREACHABLE', ADDRESS, false] : ['MR_S3', '', false]
  }
  if (RETRYABLE.has(name) || status === 408 || status === 429) return ['MR_S3', '', true]
  if (status === 501) return ['MR_S3', 'The server must support conditional writes, and each option in use.', false]
  // A failure with the status 200 is a body that was cut short.
  if (status >= 500 || status === 200) return ['MR_S3', '', true]
  if (name === 'NoSuchBucket') return ['MR_S3_BUCKET', 'Create the bucket, or correct the URL.', false]
  if (WRONG_REGION.has(name) || status === 301) return ['MR_S3_BUCKET', "Set region to the bucket's own.", false]
  if (/^(?:InvalidAccessKeyId|SignatureDoesNotMatch|InvalidToken)$/.test(name)) return ['MR_S3_DENIED', KEYS, false]
  if (status === 401 || status === 403) return ['MR_S3_DENIED', 'docs/s3.md lists the rights that it needs.', false]
  return ['MR_S3', '', false]
}

/** One of our errors for one of the SDK's. `doing` is such as `list s3://lake/raw at AWS`. */
export function bucketFailure(doing: string, cause: unknown): MillraceError {
  // A function that gives credentials may have its own error.
  if (cause instanceof MillraceError) return cause
  const [code, help, retryable] = judge(cause)
  const status = statusOf(cause)
  const message = reasonOf(cause)
    .split('\n')[0]!
    .slice(0, 300)
    .replace(/\.?\s*$/, '')
  const said = status === undefined ? message : `${message} (${status} ${nameOf(cause)})`
  // The SDK's error holds the signed request, session token included, so it is not kept as the cause.
  return new MillraceError(code, `Cannot ${doing}: ${said}. ${help}`.trimEnd(), { retryable })
}
