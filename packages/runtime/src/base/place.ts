import type { TopicPartition } from '@millrace/core'

/** A partition as the key of a map. */
export const placeOf = ({ topic, partition }: TopicPartition): string => `${topic}/${partition}`
