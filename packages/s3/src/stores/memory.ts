import { MillraceError } from '@millrace/core'
import type { Tags } from '../options.ts'
import type { ObjectStore } from './port.ts'

interface Stored {
  readonly body: Buffer
  readonly token?: string
  readonly tags?: Tags | undefined
}

export interface StoreRequest {
  readonly operation:
    | 'check'
    | 'begin'
    | 'part'
    | 'complete'
    | 'head'
    | 'abort'
    | 'put'
    | 'delete'
    | 'mark'
    | 'list'
    | 'read'
  readonly key: string
}

/** Stands between a client and the bucket. It may delay `apply`, leave it out, or fail after it. */
export type Network = <T>(request: StoreRequest, apply: () => T) => Promise<T>

/** A bucket in memory, with no timers and no randomness. Each request takes effect in one synchronous step. */
export class MemoryBucket {
  readonly objects = new Map<string, Stored>()
  /** Incomplete uploads by id. Deleting one is what a lifecycle rule does. */
  readonly uploads = new Map<string, Stored>()
  private begun = 0

  /** One process's view of the bucket. */
  connect(send: Network = async (_, apply) => apply()): ObjectStore {
    const { objects, uploads } = this
    return {
      check: (key) => send({ operation: 'check', key }, () => {}),
      upload: async ({ key, tags, ...object }, chunks) => {
        const { token } = object.replaces ?? object
        const id = await send({ operation: 'begin', key }, () => {
          uploads.set(`upload-${++this.begun}`, { body: Buffer.alloc(0) })
          return `upload-${this.begun}`
        })
        try {
          const all: Buffer[] = []
          for await (const chunk of chunks) all.push(chunk)
          const body = Buffer.concat(all)
          await send({ operation: 'part', key }, () => {
            if (!uploads.has(id)) throw new MillraceError('MR_S3', `The upload of ${key} is gone.`, { retryable: true })
            uploads.set(id, { body, token, tags })
          })
          return { key, id, token, parts: [], bytes: body.length }
        } catch (error) {
          await send({ operation: 'abort', key }, () => uploads.delete(id)).catch(() => {})
          throw error
        }
      },
      complete: ({ key, id }) =>
        send({ operation: 'complete', key }, () => {
          const upload = uploads.get(id)
          if (!upload) return 'gone'
          if (objects.has(key)) return 'exists'
          objects.set(key, upload)
          uploads.delete(id)
          return 'completed'
        }),
      whose: ({ key, token }) =>
        send({ operation: 'head', key }, () => {
          if (!objects.has(key)) return 'none'
          return objects.get(key)!.token === token ? 'ours' : 'other'
        }),
      abort: ({ key, id }) => send({ operation: 'abort', key }, () => void uploads.delete(id)),
      async put({ key }, chunks) {
        const all: Buffer[] = []
        for await (const chunk of chunks) all.push(chunk)
        const body = Buffer.concat(all)
        await send({ operation: 'put', key }, () => objects.set(key, { body }))
        return body.length
      },
      delete: (key) => send({ operation: 'delete', key }, () => void objects.delete(key)),
      mark: (key) =>
        send({ operation: 'mark', key }, () => {
          if (!objects.has(key)) objects.set(key, { body: Buffer.alloc(0) })
        }),
      async *list(prefix) {
        yield* await send({ operation: 'list', key: prefix }, () =>
          [...objects]
            .filter(([key]) => key.startsWith(prefix))
            .map(([key, { body }]) => ({ key, bytes: body.length })),
        )
      },
      async *read(key, start = 0) {
        const object = await send({ operation: 'read', key }, () => objects.get(key))
        if (!object) throw new MillraceError('MR_S3', `There is no object ${key}.`)
        yield object.body.subarray(start)
      },
    }
  }
}
