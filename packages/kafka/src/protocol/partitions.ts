import type { TopicPartition } from '@millrace/core'

/** `orders[2]`, for messages and as a key. */
export const nameOf = ({ topic, partition }: TopicPartition): string => `${topic}[${partition}]`

/** Puts items under their topics, as requests want them. */
export function underTopics<T extends TopicPartition, P>(items: Iterable<T>, entry: (item: T) => P) {
  const topics = new Map<string, P[]>()
  for (const item of items) {
    const partitions = topics.get(item.topic)
    if (partitions) partitions.push(entry(item))
    else topics.set(item.topic, [entry(item)])
  }
  return [...topics].map(([topic, partitions]) => ({ topic, partitions }))
}

/** The partitions of a reply, each with its topic. */
export const flatten = <P>(topics: ReadonlyArray<{ readonly topic: string; readonly partitions: readonly P[] }>) =>
  topics.flatMap(({ topic, partitions }) => partitions.map((partition) => ({ topic, ...partition })))

/** A map by partition that builds no key, for paths that every record takes. */
export class PartitionMap<T> {
  readonly #topics = new Map<string, Map<number, T>>()

  get(topic: string, partition: number): T | undefined {
    return this.#topics.get(topic)?.get(partition)
  }

  set(topic: string, partition: number, value: T): void {
    this.#topics.set(topic, (this.#topics.get(topic) ?? new Map<number, T>()).set(partition, value))
  }

  *values(): Generator<T> {
    for (const partitions of this.#topics.values()) yield* partitions.values()
  }
}
