// Each store's libraries are loaded when it is first used.
import type { BucketSettings } from './bucket-settings.ts'
import type { ObjectStore } from './port.ts'

export const openBucket = async (bucket: string, settings: BucketSettings): Promise<ObjectStore> =>
  (await import('./bucket.ts')).bucketStore(bucket, settings)

/** `root` is an absolute path. */
export const openFolder = async (root: string): Promise<ObjectStore> => (await import('./folder.ts')).folderStore(root)
