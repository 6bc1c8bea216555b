import type { Change, PartitionSpec, Properties, TableMetadata } from '../format/metadata.ts'
import type { Schema } from '../format/schema.ts'
import type { Storage } from './storage.ts'

/** A table, as it was at one moment. */
export interface Table {
  /** With its namespace: `shop.orders`. */
  readonly name: string
  readonly metadata: TableMetadata
  /** The file that holds `metadata`. */
  readonly metadataLocation: string | undefined
  readonly storage: Storage
}

export interface NewTable {
  readonly schema: Schema
  readonly spec: PartitionSpec
  readonly properties: Properties
}

/** Where tables are looked up and changed. A failure that may pass is `retryable`. */
export interface Catalog {
  /** For messages. It holds no secret. */
  readonly description: string
  /** Fails within seconds if the address or the login is wrong. */
  check(): Promise<void>
  load(name: string, signal?: AbortSignal): Promise<Table | undefined>
  /** Makes the namespace too. It does nothing if the table exists. The catalog may give the fields other ids. */
  create(name: string, table: NewTable, signal?: AbortSignal): Promise<void>
  /**
   * Gives the table's new metadata, or undefined for a conflict. After a conflict or a failure the change may still
   * have been made, since a proxy may have sent it twice. Only a new `load` can tell.
   */
  update(name: string, change: Change, signal?: AbortSignal): Promise<TableMetadata | undefined>
}
