import { MillraceError, type Position, reasonOf } from '@millrace/core'

const VERSION = 1

/** A time as JSON holds it: null stands for the beginning. */
export type SavedTime = number | null

export const savedTime = (time: number): SavedTime => (time === -Infinity ? null : time)
export const timeOf = (saved: SavedTime | undefined): number => saved ?? -Infinity

/** How far a source partition had been read when a mark was made. */
export type Root = readonly [topic: string, partition: number, offset: number]

/** What a sender last told the readers of an internal topic. */
export interface Mark {
  readonly progress: SavedTime
  readonly idle: boolean
  /** The least timestamp that its open windows can still emit, if it has any. */
  readonly floor?: SavedTime | undefined
  /** All that follows from the input before these offsets has been sent. */
  readonly roots?: readonly Root[] | undefined
}

export interface InputCheckpoint extends Position {
  /** The topic's id. */
  readonly id: string
  /** For each stream or table over the topic: its clock, and the offset that it starts from if others start earlier. */
  readonly clocks?: readonly SavedTime[] | undefined
  readonly starts?: readonly number[] | undefined
  /** It was caught up and quiet. */
  readonly idle?: boolean | undefined
  /** For an internal topic, by sender. */
  readonly marks?: readonly (Mark | null)[] | undefined
}

export interface SourceCheckpoint {
  readonly name: string
  /** The source's own position, in the internal codec. */
  readonly position: string | undefined
  /** How many records it has given. */
  readonly offset: number
  readonly clock: SavedTime
}

export interface OperatorCheckpoint {
  readonly progress: SavedTime
  /** For `idleTimeout`: the wall clock and event time at the last input. */
  readonly quiet?: { readonly since: number; readonly progress: number } | undefined
  /** The first and next number of its parked records, while it has timers to catch up on. */
  readonly parked?: readonly [number, number] | undefined
}

/** A window that is committed, and may not be visible yet. */
export interface Pending {
  readonly from: number
  readonly to: number
  readonly prepared: readonly unknown[]
}

export interface SinkCheckpoint {
  readonly state?: unknown
  readonly clock: SavedTime
  readonly pending?: Pending | undefined
  /** The position came from another tool, which may have written past it. */
  readonly inherited?: boolean | undefined
}

/** All that the next owner of a task needs, beside the changelogs. */
export interface Checkpoint {
  /** The log's id. */
  readonly log: string
  /** The plan's fingerprint. */
  readonly plan: string
  readonly inputs: readonly InputCheckpoint[]
  readonly sources?: readonly SourceCheckpoint[] | undefined
  readonly operators?:
    | readonly (OperatorCheckpoint & { readonly name: string; readonly changelog: string })[]
    | undefined
  readonly sink?: SinkCheckpoint | undefined
}

/** JSON with a format version. */
export const writeVersioned = (content: object): string => JSON.stringify({ version: VERSION, ...content })

/** `what` names it in errors. */
export function readVersioned<T>(what: string, text: string): T {
  let content: { version?: unknown } | null
  try {
    content = JSON.parse(text)
  } catch (cause) {
    throw damaged(what, reasonOf(cause))
  }
  if (content?.version === VERSION) return content as T
  if (typeof content?.version !== 'number') throw damaged(what, 'it has no format version')
  throw new MillraceError(
    'MR_FORMAT_VERSION',
    `${what} has format ${content.version}, and this version of millrace reads format ${VERSION}. Upgrade millrace.`,
  )
}

const damaged = (what: string, why: string) =>
  new MillraceError('MR_CHECKPOINT', `${what} was not written by millrace: ${why}. Restore it, or run millrace reset.`)
