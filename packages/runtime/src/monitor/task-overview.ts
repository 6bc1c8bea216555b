// One task in the overview: as its owner reports it, or else as its checkpoint has it, against the log's end offsets.
import { type Bounds, placeOf, type TaskSpec, type TopicPartition } from '@millrace/core'
import type { InputStatus } from '../base/status.ts'
import type { CheckpointStore } from '../checkpoint/store.ts'
import type { CachedRequest } from './cached-request.ts'
import { type StateTimes, seconds } from './health.ts'
import type { MemberOverview, TaskOverview } from './overview.ts'
import type { Pauses } from './pauses.ts'

/** What this process knows of a task without its owner's report. */
interface Known {
  readonly checkpoints: Pick<CheckpointStore, 'checkpoint'>
  readonly paused: Pick<Pauses, 'since'>
  readonly ends: Pick<CachedRequest<ReadonlyMap<string, Bounds>>, 'last' | 'fault'>
  readonly stateTimes: StateTimes
  readonly members: readonly MemberOverview[]
  readonly stallAfter: number
  readonly now: number
}

export function taskOverview(spec: TaskSpec, reported: TaskOverview | undefined, known: Known): TaskOverview {
  const { id, stage, partition } = spec
  const { checkpoints, paused, ends, stateTimes, members, stallAfter, now } = known
  const task: TaskOverview = reported ?? {
    ...{ id, stage: stage.name, partition, phase: 'stopped', owner: null, eventTime: null, window: null },
    ...{ inputs: [], stores: [], eventTimes: [], operators: [], isWriting: false },
    health: { state: 'unowned', cause: unownedCause(id, members), since: now },
  }
  const unownedSince = stateTimes.since(`owner ${id}`, String(reported !== undefined), now)
  // What such a task holds in memory may have to be read again.
  const standsStill = task.health.state === 'retrying' || task.health.state === 'stalled' || task.phase === 'stopped'
  const bounds = spec.inputs.map((place) => ends.last?.answer.get(placeOf(place)))
  const inputs = spec.inputs.map((place, index): InputStatus => {
    const isHere = (input: TopicPartition) => placeOf(input) === placeOf(place)
    const { start = 0, end = 0 } = bounds[index] ?? {}
    const live = task.inputs.find(isHere)
    const committed = live?.committed ?? checkpoints.checkpoint(id)?.inputs.find(isHere)?.offset ?? start
    const position = live && !standsStill ? live.position : committed
    return { ...place, position, committed, end: Math.max(end, live?.end ?? 0, position) }
  })

  const pausedSince = stage.kind === 'sink' ? paused.since(stage.name) : undefined
  const unread = inputs.findIndex(({ position, end }) => position < end)
  const waits = unread >= 0 && task.health.state === 'healthy' && !ends.fault
  const waitsSince = stateTimes.since(`position ${id}`, waits ? inputs.map(({ position }) => position).join() : '', now)
  let { health } = task
  if (!reported)
    health =
      pausedSince === undefined
        ? { ...health, since: unownedSince }
        : { ...health, state: 'paused', since: pausedSince }
  else if (waits && now - waitsSince >= stallAfter)
    health = {
      state: 'stalled',
      cause: stuckCause(inputs[unread]!, bounds[unread], now - waitsSince),
      since: waitsSince,
    }
  return { ...task, inputs, health, window: standsStill ? null : task.window }
}

function unownedCause(id: string, members: readonly MemberOverview[]): string {
  const member = members.find(({ tasks }) => tasks.includes(id))
  return member ? `Its process, ${member.address}, does not answer.` : 'No process runs it.'
}

function stuckCause({ topic, partition, position }: InputStatus, bounds: Bounds | undefined, ms: number): string {
  const why = bounds && bounds.stable <= position ? " A producer's open transaction hides what follows." : ''
  return `It has not got past ${topic}[${partition}]@${position} in ${seconds(ms)}.${why}`
}
