// What the checkpoint topic holds for each task, and the versioned JSON in which all of its entries are written.
import { MillraceError, type Position, reasonOf } from '@millrace/core'

const VERSION = 2

/** A time as JSON holds it: null stands for the beginning. */
export type SavedTime = number | null

export const savedTime = (time: number): SavedTime => (time === -Infinity ? null : time)
export const timeOf = (saved: SavedTime | undefined): number => saved ?? -Infinity

export interface SavedStreamTime {
  readonly time: SavedTime
  /** Timestamps that were ahead of the wall clock when they were read. */
  readonly ahead?: readonly number[] | undefined
}

/** One stream or table over a partition. */
export interface StreamCheckpoint extends SavedStreamTime {
  /** The name of an operator or sink after it, which tells it from other streams over the same topic. */
  readonly feeds?: string | undefined
  /** The offset that it starts from, if another stream starts earlier. */
  readonly start?: number | undefined
}

export interface InputCheckpoint extends Position {
  /** The topic's id. */
  readonly id: string
  readonly streams?: readonly StreamCheckpoint[] | undefined
  /** The offsets that were unread when the task began, as from and to, until it has read them. */
  readonly backlog?: readonly [number, number] | undefined
  /** It was caught up and quiet. */
  readonly idle?: boolean | undefined
  /** For a table's input: the timestamp of its first row. */
  readonly firstTime?: SavedTime | undefined
  /** For an internal topic: the watermark hold that the task has taken from upstream, if there is one. */
  readonly hold?: SavedTime | undefined
}

export interface SourceCheckpoint extends SavedStreamTime {
  readonly name: string
  /** The source's own position, in the internal codec. */
  readonly position: string | undefined
  /** How many records it has given. */
  readonly offset: number
  readonly firstTime?: SavedTime | undefined
}

export interface SavedOperatorTime {
  readonly watermark: SavedTime
  /** For `idleTimeout`: the wall clock and the watermark at the last input. */
  readonly quiet?: { readonly since: number; readonly watermark: number } | undefined
}

export interface OperatorCheckpoint extends SavedOperatorTime {
  readonly name: string
  /** The changelog's id. */
  readonly changelog: string
  /** The least end that the changelog has once this checkpoint is committed. */
  readonly reaches?: number | undefined
  /** Where the commit before this one ended in the changelog. */
  readonly end?: Pick<Position, 'offset' | 'epoch'> | undefined
  /** The first and next number of its parked records, while it has timers to catch up on. */
  readonly parked?: readonly [number, number] | undefined
}

/** What a task tells the readers of an internal topic about the records that it has committed there. */
export interface WatermarkReport {
  readonly watermark: SavedTime
  /** Its inputs were caught up and quiet. That holds only while their offsets in this checkpoint are still the ends. */
  readonly idle?: boolean | undefined
  /** The least timestamp that its open windows can still emit, if it is idle and has any. */
  readonly hold?: SavedTime | undefined
  /** It has more to send than its offsets show, as during a backfill. */
  readonly busy?: boolean | undefined
}

/** One input of an operator or sink, by name. */
export type Target = readonly [kind: 'state' | 'sink', name: string, input: number]

/** History on its way to operators or sinks that have not seen it, while the rest of the stage goes on. */
export type Backfill =
  | {
      readonly kind: 'replay'
      readonly targets: readonly Target[]
      readonly inputs: readonly InputCheckpoint[]
      /** The targets pass nothing on, and records that fail are passed over. */
      readonly quiet?: boolean | undefined
    }
  /** `from` is the least key of the table that has not been sent. */
  | { readonly kind: 'scan'; readonly targets: readonly Target[]; readonly table: string; readonly from: string }
  /** After a rebuild: deletes the keys of the table's former `changelog`, from `offset` on, that it no longer has. */
  | {
      readonly kind: 'sweep'
      readonly targets: readonly Target[]
      readonly table: string
      readonly changelog: string
      readonly offset: number
    }

/** A window that is committed, and may not be visible yet. */
export interface Pending {
  readonly from: number
  readonly to: number
  readonly prepared: readonly unknown[]
  /** The wall clock at its first record. */
  readonly openedAt?: number | undefined
}

export interface SinkCheckpoint {
  readonly state?: unknown
  /** The greatest event time among its records. */
  readonly clock: SavedTime
  /** Behind an internal topic: the watermark at its position. */
  readonly watermark?: SavedTime | undefined
  readonly pending?: Pending | undefined
  /** The position came from another tool, which may have written past it. */
  readonly inherited?: boolean | undefined
  /** Behind an internal topic: all before `offset` had been delivered at the time `at`. */
  readonly delivered?: { readonly at: number; readonly offset: number } | undefined
}

/** How far a task has come. With the changelogs, it is all that its next owner needs. */
export interface Progress {
  readonly inputs: readonly InputCheckpoint[]
  readonly sources?: readonly SourceCheckpoint[] | undefined
  readonly operators?: readonly OperatorCheckpoint[] | undefined
  /** By internal topic. */
  readonly sends?: Readonly<Record<string, WatermarkReport>> | undefined
  readonly backfills?: readonly Backfill[] | undefined
  readonly sink?: SinkCheckpoint | undefined
}

export interface Checkpoint extends Progress {
  /** The log's id. */
  readonly log: string
  /** The session that commits for the task, unless the last one has released it. */
  readonly owner?: string | undefined
  /** The process that released the task as it stopped gets it back, if it starts again before `until`. */
  readonly reserved?: { readonly instance: string; readonly until: number } | undefined
}

/** The keys of the checkpoint topic that hold a `Checkpoint`. `retired` has the positions of inputs that are no longer read. */
export type TaskKind = 'stage' | 'topic' | 'sink' | 'retired'

export const kindOfTask = (key: string) => /^(stage|topic|sink|retired)\//.exec(key)?.[1] as TaskKind | undefined

export const partitionOfTask = (id: string): number => Number(id.slice(id.lastIndexOf('/') + 1))

/** JSON with a format version. */
export const writeVersioned = (content: object): string => JSON.stringify({ version: VERSION, ...content })

/** `what` names it in errors. The result keeps its `version`, which may be an earlier one. */
export function readVersioned<T>(what: string, text: string): T & { readonly version: number } {
  let content: { version?: unknown } | null
  try {
    content = JSON.parse(text)
  } catch (cause) {
    throw damaged(what, reasonOf(cause))
  }
  if (typeof content?.version !== 'number') throw damaged(what, 'it has no format version')
  if (content.version <= VERSION) return content as T & { version: number }
  throw new MillraceError(
    'MR_FORMAT_VERSION',
    `${what} has format ${content.version}, and this version of millrace reads format ${VERSION}. Upgrade millrace.`,
  )
}

const damaged = (what: string, why: string) =>
  new MillraceError('MR_CHECKPOINT', `${what} was not written by millrace: ${why}. Restore it, or run millrace reset.`)
