import type { Tags } from '../options.ts'

/** An object whose bytes are stored, but which no reader sees yet. It is JSON, and any process can complete it. */
export interface Upload {
  readonly key: string
  readonly id: string
  /** What tells the finished object from anyone else's. */
  readonly token: string
  readonly parts: readonly string[]
  readonly bytes: number
  /** A second upload of the same bytes and token, where the server can ruin one while completing it. */
  readonly spare?: Pick<Upload, 'id' | 'parts'> | undefined
}

export interface NewObject {
  readonly key: string
  /** Text that no other upload has. */
  readonly token: string
  /** The task that writes it, and the offset of its first record. */
  readonly owner: string
  readonly offset: number
  /** About how large it will be. */
  readonly expectedBytes: number
  readonly contentType: string
  readonly tags?: Tags | undefined
  /** A lost upload of the same records. Should that one be completed after all, its object counts as this one's. */
  readonly replaces?: Upload | undefined
}

export interface ListedObject {
  readonly key: string
  readonly bytes: number
}

/** Where objects go. A temporary failure is `retryable`; what `chunks` throws comes back as it is. */
export interface ObjectStore {
  /** Fails within seconds if the store cannot be reached or listed. */
  check(prefix: string): Promise<void>
  upload(object: NewObject, chunks: AsyncIterable<Buffer> | Iterable<Buffer>, signal?: AbortSignal): Promise<Upload>
  /**
   * Makes the upload visible, unless its key `exists` or the upload is `gone`. Either may also be the answer for an
   * upload that was completed before, so only `whose` can tell what happened.
   */
  complete(upload: Upload, signal?: AbortSignal): Promise<'completed' | 'exists' | 'gone'>
  /** Whether the object at the upload's key, if there is one, was made of that upload. */
  whose(upload: Pick<Upload, 'key' | 'token'>, signal?: AbortSignal): Promise<'ours' | 'other' | 'none'>
  /** It never touches a visible object. */
  abort(upload: Upload): Promise<void>
  /** Drops the uploads of `owner` that start before `offset`. A store with lifecycle rules leaves that to them. */
  sweep?(owner: string, offset: number): Promise<void>
  /** Stores an object in one step, under a key that nothing else uses, and gives its size. */
  put(object: NewObject, chunks: AsyncIterable<Buffer> | Iterable<Buffer>, signal?: AbortSignal): Promise<number>
  /** It is no failure if there is no such object. */
  delete(key: string, signal?: AbortSignal): Promise<void>
  /** Creates an empty object, unless the key exists. */
  mark(key: string, signal?: AbortSignal): Promise<void>
  /** The visible objects whose keys start with this text, in no set order. */
  list(prefix: string, signal?: AbortSignal): AsyncIterable<ListedObject>
  /** An object's bytes, from `start` on. */
  read(key: string, start?: number, signal?: AbortSignal): AsyncIterable<Buffer>
}
