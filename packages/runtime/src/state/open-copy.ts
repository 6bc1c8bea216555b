import { type Clock, hasCode, type Log, MillraceError, type TopicInfo } from '@millrace/core'
import type { CopyHeader, LocalCopy, OpenCopy } from './local-copy.ts'

const FORMAT = 1
const DEFAULT_DELETE_RETENTION_MS = 86_400_000

export interface Followed {
  readonly log: Log
  readonly clock: Clock
  readonly topic: TopicInfo
  /** Without one, the copy follows the whole topic. */
  readonly partition?: number
}

/** How long the topic is sure to keep a tombstone. */
export const deleteRetention = ({ config = {} }: TopicInfo): number =>
  Number(config['delete.retention.ms'] ?? DEFAULT_DELETE_RETENTION_MS)

/** Opens the copy of a topic under a new epoch. One that could not catch up correctly is replaced by an empty one. */
export async function openUsableCopy(open: OpenCopy, followed: Followed): Promise<[LocalCopy, CopyHeader]> {
  const { log, clock, topic, partition } = followed
  const name = { topic: topic.name, partition }
  for (let fresh = false; ; fresh = true) {
    const copy = await open(name, fresh)
    try {
      const blank = { format: FORMAT, logId: log.id, topicId: topic.id, offsets: {}, currentAt: clock.now(), epoch: 0 }
      const header = copy.write([], (found = blank) => {
        if (found.format > FORMAT) throw newerFormat(topic.name, found.format)
        return { ...found, epoch: found.epoch + 1 }
      })!
      if (fresh || (await canCatchUp(header, followed))) return [copy, header]
    } catch (error) {
      if (fresh || !hasCode(error, 'MR_STATE_DAMAGED')) {
        await copy.close()
        throw error
      }
    }
    await copy.close()
  }
}

async function canCatchUp(header: CopyHeader, { log, clock, topic }: Followed): Promise<boolean> {
  if (header.logId !== log.id || header.topicId !== topic.id) return false
  const read = Object.entries(header.offsets).map(([partition, offset]) => ({ partition: Number(partition), offset }))
  if (read.some(({ partition }) => partition >= topic.partitions)) return false
  const mayHaveMissedDeletes = clock.now() - header.currentAt > deleteRetention(topic)
  const bounds = await log.bounds(read.map(({ partition }) => ({ topic: topic.name, partition })))
  return bounds.every(({ start, end }, index) => {
    const { offset } = read[index]!
    return offset === end || (offset >= start && offset < end && !mayHaveMissedDeletes)
  })
}

const newerFormat = (topic: string, format: number) =>
  new MillraceError(
    'MR_FORMAT_VERSION',
    `The local copy of "${topic}" has format ${format}, and this version of millrace reads format ${FORMAT}. ` +
      'Upgrade millrace, or delete the state folder to have it rebuilt.',
  )
