import type { Payload } from '@millrace/core'

/** What a copy knows of itself. It changes together with the entries. */
export interface CopyHeader {
  readonly format: number
  readonly logId: string
  readonly topicId: string
  /** The next offset to read, by partition. */
  readonly offsets: Readonly<Record<number, number>>
  /** The leader epoch of each offset, where it is known. */
  readonly leaderEpochs?: Readonly<Record<number, number | undefined>> | undefined
  /** Every delete written before this time has been applied. */
  readonly currentAt: number
  /** Raised by each task that opens the copy, so that an earlier one can no longer write. */
  readonly epoch: number
}

/** Null deletes. */
export type Change = readonly [key: string, value: Payload | null]

/** Committed entries, ordered as `<` orders their keys. */
export interface LocalCopy {
  /** The bytes are good until the next call. */
  get(key: string): Buffer | undefined
  /** Visits `from <= key < to` for as long as `visit` returns true. */
  scan(from: string, to: string, reverse: boolean, visit: (key: string, value: Buffer) => boolean): void
  /**
   * Atomically replaces the header by what `decide` makes of it and applies `changes`, unless it gives undefined or
   * throws. Gives the header that then stands.
   */
  write(changes: readonly Change[], decide: (header?: CopyHeader) => CopyHeader | undefined): CopyHeader | undefined
  /** Makes the next opening start empty, and gives the error to throw. */
  condemn(cause: unknown): Error
  readonly bytes: number
  close(): Promise<void>
}

/** Whose copy it is: a changelog partition's, or with no partition a global table's. */
export interface CopyName {
  readonly topic: string
  readonly partition?: number
}

/** Opens a copy. A `fresh` one is empty, and takes the old one's place without disturbing anyone who still reads that. */
export type OpenCopy = (name: CopyName, fresh: boolean) => Promise<LocalCopy>
