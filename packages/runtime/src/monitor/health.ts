import type { Health, HealthState } from './overview.ts'

const WORST_FIRST: readonly HealthState[] = [
  'failed',
  'stopped',
  'superseded',
  'disconnected',
  'stalled',
  'retrying',
  'unowned',
  'stopping',
  'paused',
  'restoring',
  'rebuilding',
  'starting',
  'healthy',
]

/** The worst health among some tasks, with the cause of the one that has had it longest. Undefined if all are healthy. */
export function worstOf(tasks: readonly { readonly stage: string; readonly health: Health }[]): Health | undefined {
  const rank = ({ state }: Health) => WORST_FIRST.indexOf(state)
  const [first] = tasks.toSorted((a, b) => rank(a.health) - rank(b.health) || a.health.since - b.health.since)
  if (!first || first.health.state === 'healthy') return undefined
  const { stage, health } = first
  const ofStage = tasks.filter((task) => task.stage === stage)
  const alike = ofStage.filter((task) => task.health.state === health.state).length
  const share = alike < ofStage.length ? ` (${alike} of ${ofStage.length} tasks)` : ''
  return { ...health, cause: `${stage}${share}: ${health.cause}` }
}

/** Remembers when each thing was first seen in its present state, where nothing else says since when it has been so. */
export class StateTimes {
  private readonly seen = new Map<string, { readonly state: string; readonly since: number }>()

  /** `first` stands for a thing that has not been seen before. */
  since(thing: string, state: string, now: number, first = now): number {
    const last = this.seen.get(thing)
    if (last?.state === state) return last.since
    const since = last ? now : first
    this.seen.set(thing, { state, since })
    return since
  }
}

export const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`
