import type { Duration, OnError, SinkRecord } from '@millrace/core'
import type { SchemaOption } from '@millrace/formats'
import type { BucketOptions, Credentials, RecordColumns } from '@millrace/s3'

/** OAuth 2's client credentials. */
export interface OAuthOptions {
  readonly clientId?: string | undefined
  readonly clientSecret: string
  /** The token endpoint. By default the catalog's own, `/v1/oauth/tokens`. */
  readonly url?: string | undefined
  /** `'catalog'` by default. */
  readonly scope?: string | undefined
  readonly audience?: string | undefined
  readonly resource?: string | undefined
}

/** AWS's Signature Version 4. */
export interface SigV4Options {
  /** `'glue'`, `'s3tables'` or `'execute-api'`. */
  readonly service: string
  readonly region: string
  /** By default the AWS SDK's credential chain. */
  readonly credentials?: Credentials | (() => Promise<Credentials>) | undefined
}

/** How to reach a REST catalog. A folder ignores these. */
export interface CatalogOptions {
  /** Which of the catalog's warehouses to use. */
  readonly warehouse?: string | undefined
  /** The part of the path after `/v1`, for a catalog that does not tell it. */
  readonly prefix?: string | undefined
  /** A bearer token, or a function that is asked for one before each request. */
  readonly token?: string | (() => string | Promise<string>) | undefined
  readonly oauth?: OAuthOptions | undefined
  readonly sigv4?: SigV4Options | undefined
  /** Sent with each request. */
  readonly headers?: Readonly<Record<string, string>> | undefined
  /** How long the catalog may take to answer. 30 seconds by default. */
  readonly timeout?: Duration | undefined
}

export interface IcebergOptions<V = unknown, K = unknown> extends CatalogOptions {
  /** `namespace.table`, or a function that gives one for each record. */
  readonly table: string | ((value: V, record: SinkRecord<V, K>) => string)
  /** The sink's identity across deployments. By default it is made of the table's name. */
  readonly name?: string | undefined
  readonly onError?: OnError | undefined
  /** Creates a missing table and its namespace, from the first record's schema or values. */
  readonly autoCreate?: boolean | undefined
  /** Adds columns, promotes types as far as Iceberg allows, and applies a changed `partitionBy`. */
  readonly autoEvolve?: boolean | undefined
  /** Such as `['country', 'day(placedAt)', 'bucket(16, id)']`. By default an existing table's own. */
  readonly partitionBy?: readonly string[] | undefined
  /** A table gets at most one snapshot in this time, apart from a flush or a stop. One minute by default. */
  readonly commitInterval?: Duration | undefined
  /** By default the source's schema while the value is unchanged, and otherwise inferred. */
  readonly schema?: SchemaOption<V, K> | undefined
  readonly columns?: RecordColumns | undefined
  /** The type of a new column for a time of day. By default it is text, because Spark refuses a table that has Iceberg's `time`. */
  readonly time?: 'text' | 'native' | undefined
  /** `'main'` by default. */
  readonly branch?: string | undefined
  /** The properties of a table that the sink creates. */
  readonly properties?: Readonly<Record<string, string>> | undefined
  /** How many of its own snapshots the sink keeps. 100 by default; `Infinity` expires none. */
  readonly keepSnapshots?: number | undefined
  /** By default the table's `write.parquet.compression-codec`, and otherwise `'snappy'`. */
  readonly codec?: 'none' | 'gzip' | 'snappy' | 'zstd' | undefined
  /** How to reach S3. What is left out comes from the catalog, and then from the AWS SDK. */
  readonly storage?: Omit<BucketOptions, 'spareUpload'> | undefined
}
