import { createHash } from 'node:crypto'
import { MillraceError, sleep, systemClock } from '@millrace/core'
import pLimit from 'p-limit'
import type { Tags } from '../options.ts'
import { connect } from './bucket-client.ts'
import { bucketFailure, nameOf, statusOf } from './bucket-failure.ts'
import type { BucketSettings } from './bucket-settings.ts'
import { partsOf } from './parts.ts'
import type { NewObject, ObjectStore, Upload } from './port.ts'

const TOKEN = 'millrace-token'
const MOST_PARTS = 10_000
const CHECK_MS = 8000
const ABORT_MS = 5000
/** Another request, ours or an earlier owner's, may be completing the same upload. */
const SETTLE_MS = 1000
const CONFLICT_TRIES = 3

// For the whole process, so that the memory in parts does not grow with sinks and partitions.
const LARGE_BYTES = 512 * 1024
const largeUploads = pLimit(4)
const smallUploads = pLimit(32)
const limitFor = (object: NewObject) => (object.expectedBytes > LARGE_BYTES ? largeUploads : smallUploads)

type Answer = Awaited<ReturnType<ObjectStore['complete']>>

interface Copy {
  readonly id: string
  readonly parts: string[]
}

const copiesOf = (upload: Upload) => (upload.spare ? [upload, upload.spare] : [upload])
const tagging = (tags: Tags = {}) =>
  Object.entries(tags)
    .map((pair) => pair.map(encodeURIComponent).join('='))
    .join('&') || undefined
const exists = (error: unknown) => statusOf(error) === 412 || nameOf(error) === 'PreconditionFailed'

/** A bucket of S3, or of a server that speaks its API. */
export async function bucketStore(Bucket: string, settings: BucketSettings): Promise<ObjectStore> {
  const { client, server, product } = await connect(settings)
  const { creation, customerKey } = settings
  // A directory bucket takes no Content-MD5, so there the signature covers the bytes. It lists only whole folders.
  const isDirectory = /--xa?-s3$/.test(Bucket)
  const md5 = (bytes: Buffer) => (isDirectory ? undefined : createHash('md5').update(bytes).digest('base64'))
  const failure = (verb: string, key: string, cause: unknown) =>
    bucketFailure(`${verb} s3://${Bucket}/${key} at ${server}`, cause)
  const failed = (verb: string, key: string) => (cause: unknown) => Promise.reject(failure(verb, key, cause))

  async function abortOne(Key: string, UploadId: string) {
    try {
      await client.abortMultipartUpload({ Bucket, Key, UploadId }, { abortSignal: AbortSignal.timeout(ABORT_MS) })
    } catch (cause) {
      if (nameOf(cause) !== 'NoSuchUpload') throw failure('abort the upload of', Key, cause)
    }
  }

  async function upload(
    object: NewObject,
    chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
    abortSignal?: AbortSignal,
  ) {
    const { key } = object
    const { token } = object.replaces ?? object
    const place = { Bucket, Key: key, ...customerKey }
    const about = { ContentType: object.contentType, Metadata: { [TOKEN]: token }, Tagging: tagging(object.tags) }
    const copies: Copy[] = []
    const create = async () => {
      const request = { ...place, ...creation, ...about }
      const { UploadId } = await client.createMultipartUpload(request, { abortSignal }).catch(failed('upload', key))
      copies.push({ id: UploadId!, parts: [] })
    }
    const send = async (Body: Buffer) => {
      const ContentMD5 = md5(Body)
      for (const { id, parts } of copies) {
        const part = { UploadId: id, PartNumber: parts.length + 1, Body, ContentMD5 }
        const { ETag } = await client.uploadPart({ ...place, ...part }, { abortSignal }).catch(failed('upload', key))
        parts.push(ETag!.replaceAll('"', ''))
      }
    }
    const partSize = Math.max(settings.partSize, Math.ceil((2 * object.expectedBytes) / MOST_PARTS))
    let sending: Promise<void> | undefined
    let bytes = 0
    try {
      await create()
      // MinIO ruins an upload for good if the client goes away while it completes it, as under kill -9.
      if (settings.spareUpload ?? product().startsWith('MinIO')) await create()
      const [{ id, parts }, spare] = copies as [Copy, Copy?]
      // One part is sent while the next is made.
      for await (const part of partsOf(chunks, partSize)) {
        await sending
        if (parts.length === MOST_PARTS) {
          throw new MillraceError(
            'MR_LIMIT',
            `${key} needs over ${MOST_PARTS} parts. Raise partSize, or set flushBytes.`,
          )
        }
        bytes += part.length
        sending = send(part)
        sending.catch(() => {})
      }
      await sending
      return { key, id, token, parts, bytes, ...(spare && { spare }) }
    } catch (error) {
      await sending?.catch(() => {})
      for (const { id } of copies) await abortOne(key, id).catch(() => {})
      throw error
    }
  }

  /** It takes no signal: a request that is cut short can ruin the upload. */
  async function completeOne(Key: string, copy: Pick<Upload, 'id' | 'parts'>, tries = CONFLICT_TRIES): Promise<Answer> {
    const { id: UploadId, parts } = copy
    const MultipartUpload = { Parts: parts.map((tag, index) => ({ PartNumber: index + 1, ETag: `"${tag}"` })) }
    const request = { Bucket, Key, UploadId, MultipartUpload, IfNoneMatch: '*', ...customerKey }
    try {
      const result = await client.completeMultipartUpload(request)
      // The status 200 is sent before the work is done. The SDK passes a body with no result, or an error and a line end.
      if (result.ETag || result.Key) return 'completed'
    } catch (cause) {
      if (exists(cause)) return 'exists'
      if (['NoSuchUpload', 'InvalidPart'].includes(nameOf(cause))) return 'gone'
      if (nameOf(cause) !== 'ConditionalRequestConflict') throw failure('complete', Key, cause)
      // Unless the conflict was with another completion of this upload, S3 wants a new one.
      if (tries === 1) return 'gone'
      await sleep(systemClock, SETTLE_MS)
      return completeOne(Key, copy, tries - 1)
    }
    const reason = `Cannot complete s3://${Bucket}/${Key} at ${server}: its answer does not say that the object was made.`
    throw new MillraceError('MR_S3', reason, { retryable: true })
  }

  async function whose({ key, token }: Pick<Upload, 'key' | 'token'>, abortSignal?: AbortSignal) {
    try {
      const { Metadata } = await client.headObject({ Bucket, Key: key, ...customerKey }, { abortSignal })
      return Metadata?.[TOKEN] === token ? 'ours' : 'other'
    } catch (cause) {
      if (statusOf(cause) === 404) return 'none'
      throw failure('look at', key, cause)
    }
  }

  /** An object of one part takes one request. */
  async function put(object: NewObject, chunks: AsyncIterable<Buffer> | Iterable<Buffer>, abortSignal?: AbortSignal) {
    const { key: Key, contentType: ContentType } = object
    if (object.expectedBytes > settings.partSize) {
      const pending = await upload(object, chunks, abortSignal)
      // The SDK sends a request again if its answer was lost, and the second one is then refused.
      const isDone = (await completeOne(Key, pending)) === 'completed' || (await whose(pending, abortSignal)) === 'ours'
      if (isDone) return pending.bytes
      throw new MillraceError('MR_S3', `The upload of s3://${Bucket}/${Key} at ${server} is gone.`, { retryable: true })
    }
    const all: Buffer[] = []
    for await (const chunk of chunks) all.push(chunk)
    const Body = Buffer.concat(all)
    const request = { Bucket, Key, Body, ContentType, ContentMD5: md5(Body), ...creation, ...customerKey }
    await client.putObject(request, { abortSignal }).catch(failed('write', Key))
    return Body.length
  }

  return {
    async check(Prefix) {
      const abortSignal = AbortSignal.timeout(CHECK_MS)
      const listing = client.listObjectsV2({ Bucket, Prefix, MaxKeys: 1 }, { abortSignal })
      const answer = await listing.catch((cause) => {
        const status = statusOf(cause)
        // A web server that is not S3 answers with no S3 error code.
        if (status && status < 500 && /^(?:Error|Unknown|NotFound|\d+)$/.test(nameOf(cause))) return undefined
        throw failure('list', Prefix, abortSignal.aborted ? abortSignal.reason : cause)
      })
      if (answer?.Name !== undefined) return
      const help = "Check endpoint (or AWS_ENDPOINT_URL): it must be the API's port, not a console's."
      throw new MillraceError('MR_S3_UNREACHABLE', `The server at ${server} does not answer as S3 does. ${help}`)
    },
    upload: (object, chunks, signal) => limitFor(object)(upload, object, chunks, signal),
    put: (object, chunks, signal) => limitFor(object)(put, object, chunks, signal),
    async delete(Key, abortSignal) {
      await client.deleteObject({ Bucket, Key }, { abortSignal }).catch(failed('delete', Key))
    },
    async complete(pending, abortSignal) {
      // Some stores ignore If-None-Match and overwrite, and others drop the upload when it fails. So we look first.
      let answer: Answer = (await whose(pending, abortSignal)) === 'none' ? 'gone' : 'exists'
      let finished: unknown
      for (const copy of answer === 'exists' ? [] : copiesOf(pending)) {
        abortSignal?.throwIfAborted()
        answer = await completeOne(pending.key, copy)
        if (answer === 'completed') finished = copy
        if (answer !== 'gone') break
      }
      if (answer === 'gone' && (await whose(pending, abortSignal)) === 'none')
        await sleep(systemClock, SETTLE_MS, abortSignal)
      // Once the object is there, no owner has a use for the other copy. One that stays is left to the lifecycle rule.
      if (pending.spare && (finished || (await whose(pending, abortSignal)) === 'ours')) {
        for (const copy of copiesOf(pending))
          if (copy !== finished) await abortOne(pending.key, copy.id).catch(() => {})
      }
      return answer
    },
    whose,
    async abort(upload) {
      for (const { id } of copiesOf(upload)) await abortOne(upload.key, id)
    },
    async mark(Key, abortSignal) {
      if ((await whose({ key: Key, token: '' }, abortSignal)) !== 'none') return
      const Body = Buffer.alloc(0)
      const request = { Bucket, Key, Body, ContentMD5: md5(Body), IfNoneMatch: '*', ...creation, ...customerKey }
      await client.putObject(request, { abortSignal }).catch((cause) => exists(cause) || failed('write', Key)(cause))
    },
    async *list(prefix, abortSignal) {
      const Prefix = isDirectory ? prefix.slice(0, prefix.lastIndexOf('/') + 1) : prefix
      let ContinuationToken: string | undefined
      do {
        const page = await client
          .listObjectsV2({ Bucket, Prefix, ContinuationToken }, { abortSignal })
          .catch(failed('list', Prefix))
        for (const { Key, Size } of page.Contents ?? [])
          if (Key!.startsWith(prefix)) yield { key: Key!, bytes: Size ?? 0 }
        ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined
      } while (ContinuationToken)
    },
    async *read(Key, start, abortSignal) {
      try {
        const Range = start ? `bytes=${start}-` : undefined
        const { Body } = await client.getObject({ Bucket, Key, Range, ...customerKey }, { abortSignal })
        yield* Body as AsyncIterable<Buffer>
      } catch (cause) {
        throw failure('read', Key, cause)
      }
    },
  }
}
