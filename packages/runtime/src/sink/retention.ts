// How a sink task keeps clear of retention: its input's, and its own trimming of an internal topic.
import { type Plan, parseDuration, type TopicInfo } from '@millrace/core'
import type { SinkCheckpoint } from '../checkpoint/format.ts'
import { timeLimits } from '../output/topic-encoder.ts'
import type { RollingWindow } from './window.ts'

/** A backlog that is about to be deleted should not be cut into tiny windows. */
const SHORTEST_WINDOW = 60_000

/** Gives when a window must roll, so that its records can still be read again should it be lost: at half their retention. */
export function retentionDeadline(topic: TopicInfo): (window: RollingWindow) => number {
  const { kept } = timeLimits(topic)
  const limit = Number(topic.config?.['retention.bytes'] ?? -1)
  const keptBytes = limit >= 0 && topic.config?.['cleanup.policy']?.includes('delete') ? limit : Infinity
  return ({ summary, input }) => {
    if (!summary) return Infinity
    if (input.bytes > keptBytes / 2) return -Infinity
    return Math.max(
      summary.openedAt + Math.min(SHORTEST_WINDOW, kept / 4),
      Math.min(input.oldest, summary.openedAt) + kept / 2,
    )
  }
}

/**
 * A sink's internal topic keeps what was delivered for a while, so that a target that is restored from a backup can be
 * refilled. Gives what the checkpoint is to remember, and the offset that may be trimmed to.
 */
export function afterDelivery({ settings }: Plan, last: SinkCheckpoint['delivered'], offset: number, now: number) {
  const kept = parseDuration('topology: internalTopics.keepDelivered', settings.internalTopics?.keepDelivered ?? '1d')
  if (kept === 0) return { delivered: undefined, trimTo: offset }
  if (last && now - last.at < kept) return { delivered: last, trimTo: undefined }
  return { delivered: { at: now, offset }, trimTo: last && Math.min(last.offset, offset) }
}
