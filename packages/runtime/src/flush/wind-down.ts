import { isInternal, type Stage } from '@millrace/core'
import { ignore, within } from '../base/waiting.ts'
import { depthOf, endsOf } from './ends.ts'
import type { RunningApp } from './flush.ts'

/** How long each stage may go on reading what the stages before it have sent. */
const LAST_CALL = 2000

/** Stops this process's tasks, upstream first, so that little is left in the internal topics. */
export async function windDown({ env, supervisor }: RunningApp): Promise<void> {
  supervisor.close()
  const { layout } = supervisor.deployment
  async function stop(stage: Stage): Promise<void> {
    const runners = supervisor.runnersOf(stage)
    const lastCall = async () => {
      const ends = await endsOf(env, layout, stage.entries)
      await Promise.all(runners.map((runner) => runner.request([{ kind: 'catchUp', ends, asked: -1, settle: false }])))
    }
    if (stage.entries.every(isInternal) && runners.length > 0)
      await within(env.retryClock, LAST_CALL, lastCall()).catch(ignore)
    await supervisor.stop(runners)
  }
  const stopping = new Map<Stage, Promise<void>>()
  const depth = (stage: Stage) => Math.min(...stage.entries.map((entry) => depthOf(layout, entry)))
  for (const stage of layout.stages.toSorted((a, b) => depth(a) - depth(b))) {
    const upstream = [...stopping].filter(([other]) =>
      other.sends.some((internal) => stage.entries.includes(internal as never)),
    )
    stopping.set(
      stage,
      Promise.all(upstream.map(([, stopped]) => stopped)).then(() => stop(stage)),
    )
  }
  await Promise.all([...stopping.values(), supervisor.handedOver()])
}
