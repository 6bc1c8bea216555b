// Reads a checkpoint of any format as one of the present format.
import type { Position } from '@millrace/core'
import { type Checkpoint, readVersioned, type SavedTime, type SinkCheckpoint } from './format.ts'

interface Format1 {
  readonly log: string
  readonly inputs: readonly (Position & { id: string; clocks?: SavedTime[]; starts?: number[]; idle?: boolean })[]
  readonly sources?: readonly { name: string; position: string | undefined; offset: number; clock: SavedTime }[]
  readonly operators?: readonly {
    name: string
    changelog: string
    progress: SavedTime
    quiet?: { since: number; progress: number }
    parked?: readonly [number, number]
  }[]
  readonly sink?: SinkCheckpoint
}

/** `what` names it in errors. In format 1 each task committed under its own `id`, which is therefore its owner. */
export function readCheckpoint(what: string, text: string, id?: string): Checkpoint {
  const { version, ...content } = readVersioned<Checkpoint>(what, text)
  if (version > 1) return content
  const { log, inputs, sources, operators, sink } = content as unknown as Format1
  // A table that has been read has had its first row, however early that was.
  const firstTime = (offset: number) => (offset > 0 ? null : undefined)
  return {
    log,
    owner: id,
    inputs: inputs.map(({ topic, partition, id, offset, clocks, starts, idle }) => {
      const streams = clocks?.map((time, index) => ({ time, start: starts?.[index] }))
      return { topic, partition, id, offset, streams, idle, firstTime: firstTime(offset) }
    }),
    sources: sources?.map(({ clock, ...source }) => ({ ...source, time: clock, firstTime: firstTime(source.offset) })),
    operators: operators?.map(({ progress, quiet, ...operator }) => ({
      ...operator,
      watermark: progress,
      quiet: quiet && { since: quiet.since, watermark: quiet.progress },
    })),
    sink,
  }
}
