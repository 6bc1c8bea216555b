import type { Layout } from '@millrace/core'
import type { Env } from './base/env.ts'
import type { Status } from './base/status.ts'
import type { Standbys } from './group/standbys.ts'
import type { Supervisor } from './group/supervisor.ts'

interface Present extends Pick<Status, 'phase' | 'failure' | 'startedAt'> {
  readonly env: Env
  readonly standbys: Standbys
  readonly layout: Layout
  readonly supervisor: Supervisor | undefined
  readonly paused: Pick<ReadonlySet<string>, 'has'>
}

export function statusOf({ env, standbys, layout, supervisor, paused, phase, failure, startedAt }: Present): Status {
  const { plan, report } = env
  const runners = [...(supervisor?.runners.values() ?? [])]
  const stages = layout.stages.map((stage) => {
    const { read, written, counters } = report.totalOf(stage)
    return {
      name: stage.name,
      sink: stage.kind === 'sink' ? stage.name : null,
      paused: stage.kind === 'sink' && paused.has(stage.name),
      tasks: layout.tasks.filter((task) => task.stage === stage).length,
      read,
      written,
      counters: Object.fromEntries(counters),
    }
  })
  return {
    app: plan.name,
    instance: env.instanceId,
    log: env.log.description,
    phase,
    failure,
    superseded: supervisor?.isSuperseded ?? false,
    startedAt,
    now: env.clock.now(),
    rebalances: supervisor?.rebalances ?? 0,
    memory: {
      used: Math.round(runners.reduce((sum, runner) => sum + runner.memory(), 0)),
      budget: env.settings.memory,
    },
    stages,
    tasks: runners.map((runner) => runner.status()),
    standbys: standbys.status(),
  }
}
