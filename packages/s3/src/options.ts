import type { ByteSize, Duration, OnError, Origin, SinkRecord, WindowBounds } from '@millrace/core'
import type { FileFormat } from '@millrace/formats'

/** What a `path` function knows beside the record. */
export interface PathContext {
  /** The topic and partition that the sink reads. */
  readonly topic: string
  readonly partition: number
  /** The record's time bucket, if the window has a `partitionDuration`. */
  readonly time: WindowBounds | undefined
  readonly timezone: string
}

/** What a `tags` function knows of an object. */
export interface ObjectContents {
  readonly topic: string
  readonly partition: number
  readonly firstOffset: number
  readonly lastOffset: number
  readonly count: number
}

/** How a key is put together: `<folder><folderDelimiter><topic><delimiter><partition><delimiter><offset><extension>`. */
export interface Naming {
  /** `/` by default. */
  readonly folderDelimiter?: string | undefined
  /** `+` by default. */
  readonly delimiter?: string | undefined
  /** The least width of the offset, 10 by default. */
  readonly digits?: number | undefined
  /** With its dot. By default the format's own. */
  readonly extension?: string | undefined
  /** Leaves `a//b` from a `path` function as it is. AWS takes such keys; MinIO does not. */
  readonly keepEmptyLevels?: boolean | undefined
}

/** Parts of the record to add to each row. `true` takes the default column name, and text is a name. */
export interface RecordColumns {
  /** `_key` */
  readonly key?: boolean | string | undefined
  /** `_headers` */
  readonly headers?: boolean | string | undefined
  /** `_timestamp` */
  readonly timestamp?: boolean | string | undefined
  /** `_topic`, `_partition` and `_offset`. Text replaces the underscore. */
  readonly origin?: boolean | string | undefined
  /** `_window_start` and `_window_end`, after a windowed aggregate. Text replaces `_window_`. */
  readonly window?: boolean | string | undefined
}

/** A further object beside each one, with the same stem and a row for each of its records. */
export interface Sibling<V = unknown, K = unknown> {
  /** Follows the offset in the key, as `.keys.json` does. */
  readonly extension: string
  readonly format: FileFormat
  /** What it throws sends the whole record to `onError`. */
  readonly row: (value: V, record: SinkRecord<V, K>) => unknown
  /** The part of the record whose schema the rows have, if they are that part unchanged. */
  readonly schemaOf?: 'key' | undefined
}

export interface MarkerOptions {
  /** `_SUCCESS` by default. */
  readonly name?: string | undefined
  /** A partition that is caught up and has been quiet for this long no longer holds markers back. 5 minutes by default. */
  readonly idleTimeout?: Duration | undefined
}

export interface AdoptOptions {
  /** Narrows the search to keys that start with this text, after the prefix. */
  readonly under?: ((place: Pick<Origin, 'topic' | 'partition'>) => string) | undefined
  /** The other writer chose folders by the wall clock, so each object holds consecutive records, whatever their folder now. */
  readonly contiguous?: boolean | undefined
}

export interface Credentials {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly sessionToken?: string
  readonly expiration?: Date
}

/** S3's own keys, a KMS key (the account's default, or one by id), or a 256-bit key of one's own, as bytes or base64. */
export type Encryption =
  | 'AES256'
  | 'aws:kms'
  | 'aws:kms:dsse'
  | { readonly kmsKeyId: string; readonly bucketKey?: boolean | undefined }
  | { readonly customerKey: string | Uint8Array }

/** How to reach a bucket and store objects there. A folder ignores these. */
export interface BucketOptions {
  /** By default `AWS_ENDPOINT_URL_S3` or `AWS_ENDPOINT_URL`, and otherwise AWS. */
  readonly endpoint?: string | undefined
  readonly region?: string | undefined
  /** By default the AWS SDK's credential chain. */
  readonly credentials?: Credentials | (() => Promise<Credentials>) | undefined
  /** By default true with an endpoint, and false on AWS. */
  readonly forcePathStyle?: boolean | undefined
  /** From 5 MB to 1 GB; 8 MB by default. */
  readonly partSize?: ByteSize | undefined
  /** Sends each object twice, in case the server ruins one upload. By default only to a server that says it is MinIO. */
  readonly spareUpload?: boolean | undefined
  /** How long a connection may be silent. 30 seconds by default. */
  readonly timeout?: Duration | undefined
  readonly encryption?: Encryption | undefined
  /** Such as `STANDARD_IA` or `INTELLIGENT_TIERING`. */
  readonly storageClass?: string | undefined
  /** A canned ACL, such as `bucket-owner-full-control`. */
  readonly acl?: string | undefined
}

export type Tags = Readonly<Record<string, string>>

export interface S3Options<V = unknown, K = unknown> extends BucketOptions {
  /** The sink's identity across deployments. By default it is made of the bucket and prefix. */
  readonly name?: string | undefined
  readonly onError?: OnError | undefined
  /** `jsonLines()` by default. */
  readonly format?: FileFormat | undefined
  /** Replaces the time folders: a pattern such as `'{topic}/dt={yyyy-MM-dd}'`, or a function. */
  readonly path?: string | ((value: V, record: SinkRecord<V, K>, context: PathContext) => string) | undefined
  /** Fields of the value, each of which adds a level such as `country=DE`. Dots reach into nested fields. */
  readonly partitionBy?: readonly string[] | undefined
  readonly naming?: Naming | undefined
  readonly columns?: RecordColumns | undefined
  readonly siblings?: readonly Sibling<V, K>[] | undefined
  /**
   * `'skip'`, the default, counts null values and leaves them out. `'write'` gives each a row of its `columns` or,
   * with no key column, rows in the `siblings` alone.
   */
  readonly tombstones?: 'skip' | 'write' | undefined
  readonly tags?: Tags | ((object: ObjectContents) => Tags) | undefined
  /** Writes an empty object into each time folder once every partition has committed past its end and grace. */
  readonly marker?: boolean | MarkerOptions | undefined
  /** On taking over from another writer of the same layout, leaves out the records that its last objects hold. */
  readonly adopt?: boolean | AdoptOptions | undefined
}
