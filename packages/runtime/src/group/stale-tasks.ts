import { isInternal, type TopicInfo } from '@millrace/core'
import type { Deployment } from '../checkpoint/manifest.ts'

/**
 * Which tasks must start again for a deployment to replace another. A new topic or partition concerns only the tasks that
 * are to read it, so the set may be empty though something has changed.
 */
export function staleTasks(current: Deployment, next: Deployment): 'none' | 'all' | ReadonlySet<string> {
  if (current.manifest.id !== next.manifest.id) return 'all'
  const differs = (a: TopicInfo | undefined, b: TopicInfo | undefined) =>
    a?.id !== b?.id || a?.partitions !== b?.partitions
  const changed = [...new Set([...current.topics.keys(), ...next.topics.keys()])].filter((name) =>
    differs(current.topics.get(name), next.topics.get(name)),
  )
  if (changed.length === 0) return 'none'

  // Keys are placed in an output by its partition count, and a global table is read outside any task.
  const { layout } = next
  const own = new Set([
    ...layout.internalTopics.map(({ topic }) => topic),
    ...next.manifest.states.map(({ changelog }) => changelog),
  ])
  const read = new Set(
    [current.layout, layout]
      .flatMap(({ stages, topicsOf }) =>
        stages.flatMap(({ entries }) => entries.filter((entry) => !isInternal(entry)).flatMap(topicsOf)),
      )
      .map(({ name }) => name),
  )
  const written = new Set(
    layout.plan.nodes.flatMap((node) => (node.kind === 'sink' && node.sink.kind === 'topic' ? [node.sink.topic] : [])),
  )
  const globals = new Set(layout.globals.flatMap(layout.topicsOf).map(({ name }) => name))
  const isRemade = (name: string) => current.topics.get(name)?.id !== next.topics.get(name)?.id
  const concernsAll = (name: string) =>
    written.has(name) || globals.has(name) || (own.has(name) ? isRemade(name) : !read.has(name))
  if (changed.some(concernsAll)) return 'all'

  const inputsOf = ({ layout, topics }: Deployment) =>
    new Map(
      layout.tasks.map(({ id, inputs }) => [id, inputs.map(({ topic }) => `${topic} ${topics.get(topic)?.id}`).join()]),
    )
  const [before, after] = [inputsOf(current), inputsOf(next)]
  return new Set([...before.keys()].filter((id) => before.get(id) !== after.get(id)))
}
