import { basename, dirname, isAbsolute } from 'node:path'
import { MillraceError, show } from '@millrace/core'
import { type ObjectStore, openFolder } from '@millrace/s3'

/** The store that holds a location, and the key there. */
export type Locate = (location: string) => Promise<readonly [store: ObjectStore, key: string]>

/** The files of a table, by their full locations. */
export class Storage {
  constructor(private readonly locate: Locate) {}

  /** Stores a file under a name that nothing else has, and gives its size. */
  async write(
    location: string,
    chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
    expectedBytes: number,
    signal?: AbortSignal,
  ): Promise<number> {
    const [store, key] = await this.locate(location)
    const object = { key, token: basename(key), owner: key, offset: 0, expectedBytes }
    return store.put({ ...object, contentType: 'application/octet-stream' }, chunks, signal)
  }

  async read(location: string, signal?: AbortSignal): Promise<Buffer> {
    const [store, key] = await this.locate(location)
    const chunks: Buffer[] = []
    for await (const chunk of store.read(key, 0, signal)) chunks.push(chunk)
    return Buffer.concat(chunks)
  }

  async has(location: string, signal?: AbortSignal): Promise<boolean> {
    const [store, key] = await this.locate(location)
    return (await store.whose({ key, token: '' }, signal)) !== 'none'
  }

  async delete(location: string, signal?: AbortSignal): Promise<void> {
    const [store, key] = await this.locate(location)
    await store.delete(key, signal)
  }
}

/** The path of a location on this machine. As in Iceberg's own libraries, a `file:` URL is not percent-encoded. */
export function pathOf(location: string): string | undefined {
  const path = location.replace(/^file:(?:\/\/(?=\/))?/, '')
  return isAbsolute(path) ? path : undefined
}

/** Locates files in folders and, by `bucketOf`, on S3. */
export function locator(bucketOf: (bucket: string, location: string) => Promise<ObjectStore>): Locate {
  return async (location) => {
    const [, bucket, key] = /^s3[an]?:\/\/([^/]+)\/(.+)$/s.exec(location) ?? []
    if (bucket) return [await bucketOf(bucket, location), key!]
    const path = pathOf(location)
    if (path) return [await openFolder(dirname(path)), basename(path)]
    const reason = `The table keeps files at ${show(location)}, and millrace writes only to S3 and to folders.`
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Use a table whose location starts with s3://.`)
  }
}
