import { MillraceError } from '@millrace/core'
import type { Upload } from './stores/port.ts'

export const VERSION = 1

/** One bucket of a window, uploaded and waiting in the checkpoint. */
export interface Prepared {
  readonly v: number
  readonly first: number
  readonly last: number
  readonly count: number
  /** The main object comes last, so that whoever sees it finds its siblings too. */
  readonly uploads: readonly Upload[]
}

/** An object that another writer left beyond its committed offset, and how far its records have been passed over. */
export interface Adopted {
  readonly key: string
  readonly folder: string
  readonly first: number
  /** How many of its records are still to come, and the offset of the last one seen. */
  left: number
  last: number
  /** The fields by which its rows are compared with records. Release 0.1 went by the count alone, and left none. */
  fields?: readonly (readonly string[])[] | undefined
  /** The offsets of the records of its folder that it turned out not to hold. */
  absent?: number[] | undefined
}

/** What a task commits with its position. */
export interface TaskState {
  readonly v: number
  /** Left by release 0.1: the inferred schema of the main object, then of each sibling. */
  readonly schemas?: readonly unknown[] | undefined
  readonly adopted?: readonly Adopted[] | undefined
  /** Time folders that have no marker yet, with their ends. */
  readonly unmarked?: readonly (readonly [folder: string, end: number])[] | undefined
}

/** What a task shares with all tasks of its sink. */
export interface SharedEntry {
  readonly v: number
  /** Inferred columns. The main object is file 0, and the siblings follow. */
  readonly proposals: readonly (readonly [file: number, proposal: unknown])[]
}

/** Refuses what a later release wrote. */
export function checkVersion<T extends { readonly v: number }>(stored: T): T {
  if (stored.v <= VERSION) return stored
  const reason = `The checkpoint of an S3 sink has format ${stored.v}, and this release reads ${VERSION}.`
  throw new MillraceError('MR_FORMAT_VERSION', `${reason} Upgrade millrace.`)
}

export const stateOf = ({ state }: { readonly state: unknown }): TaskState =>
  checkVersion((state as TaskState | null | undefined) ?? { v: VERSION })

/** The state is replaced, not changed, since a commit in flight may hold the old one. */
export function updateState(task: { state: unknown }, change: Omit<TaskState, 'v'>): void {
  task.state = { ...stateOf(task), ...change, v: VERSION }
}
