// What the sink stores: in its internal topic, in its checkpoints and in a table's properties.
import { createHash } from 'node:crypto'
import { MillraceError } from '@millrace/core'

export const VERSION = 1

/** One column of a file. A bound is in base64. What is not known is null. */
export type ColumnMetrics = readonly [
  id: number,
  bytes: number,
  values: number,
  nulls: number,
  nans: number | null,
  lower: string | null,
  upper: string | null,
]

/** A data file that is stored, but not in its table yet. */
export interface WrittenFile {
  readonly v: number
  readonly table: string
  readonly uuid: string
  readonly schemaId: number
  readonly specId: number
  /** Each value as `textOf` gives it. */
  readonly partition: readonly (string | null)[]
  readonly path: string
  readonly rows: number
  readonly bytes: number
  readonly columns: readonly ColumnMetrics[]
  readonly writtenAt: number
}

/** How far a sink has committed to a table. It is one of the table's properties, which outlive its snapshots. */
export interface Position {
  readonly v: number
  /** The next offset in the sink's list of written files. */
  readonly offset: number
  /** The branch and the sequence number of the snapshot that came with it. */
  readonly branch: string
  readonly sequence: number
  /** The latest `writtenAt` of all files below the offset. */
  readonly latest: number
}

/** What a task remembers of each table that it has used. */
export interface Remembered<T> {
  readonly v: number
  readonly tables: Record<string, T>
}

export function checkVersion<T extends { readonly v: number }>(what: string, stored: T): T {
  if (stored.v <= VERSION) return stored
  const reason = `${what} has version ${stored.v}, and this release reads ${VERSION}.`
  throw new MillraceError('MR_FORMAT_VERSION', `${reason} Upgrade millrace.`)
}

/** The task's `state`, which is begun if it has none. */
export function remembered<T>(task: { state: unknown }): Record<string, T> {
  task.state ??= { v: VERSION, tables: {} }
  return checkVersion("The Iceberg sink's checkpoint", task.state as Remembered<T>).tables
}

/** 32 hex digits for one of the runtime's tokens. They spread a table's files evenly over a bucket's keys. */
export const uniqueName = (token: string): string => createHash('sha256').update(token).digest('hex').slice(0, 32)
