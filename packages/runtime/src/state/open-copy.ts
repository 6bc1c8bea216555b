import { type Clock, hasCode, type Log, MillraceError, type TopicInfo } from '@millrace/core'
import type { CopyHeader, LocalCopy, OpenCopy } from './local-copy.ts'

/** A global table's copy held decoded values in format 1, and is read again from its topic. */
const FORMATS = { changelog: 1, global: 2 }
const DEFAULT_DELETE_RETENTION_MS = 86_400_000

export interface Followed {
  readonly log: Log
  readonly clock: Clock
  readonly topic: TopicInfo
  /** Without one, the copy follows the whole topic. */
  readonly partition?: number
  /** Whatever is there is replaced. */
  readonly fresh?: boolean | undefined
}

/** How long the topic is sure to keep a tombstone. */
export const deleteRetention = ({ config = {} }: TopicInfo): number =>
  Number(config['delete.retention.ms'] ?? DEFAULT_DELETE_RETENTION_MS)

/** Opens the copy of a topic under a new epoch. One that could not catch up correctly is replaced by an empty one. */
export async function openUsableCopy(open: OpenCopy, followed: Followed): Promise<[LocalCopy, CopyHeader]> {
  const { log, clock, topic, partition } = followed
  const name = { topic: topic.name, partition }
  const format = partition === undefined ? FORMATS.global : FORMATS.changelog
  for (let fresh = followed.fresh === true; ; fresh = true) {
    const copy = await open(name, fresh)
    try {
      const blank = { format, logId: log.id, topicId: topic.id, offsets: {}, currentAt: clock.now(), epoch: 0 }
      const header = copy.write([], (found = blank) => {
        if (found.format > format) throw newerFormat(topic.name, found.format, format)
        return { ...found, epoch: found.epoch + 1 }
      })!
      if (fresh || (header.format === format && (await canCatchUp(header, followed)))) return [copy, header]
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
  const read = Object.entries(header.offsets).map(([key, offset]) => {
    const partition = Number(key)
    return { topic: topic.name, partition, offset, epoch: header.leaderEpochs?.[partition] }
  })
  if (read.length === 0) return true
  if (read.some(({ partition }) => partition >= topic.partitions)) return false
  const mayHaveMissedDeletes = clock.now() - header.currentAt > deleteRetention(topic)
  const [bounds, diverging] = await Promise.all([log.bounds(read), log.diverges(read)])
  if (diverging.some((offset) => offset !== undefined)) return false
  return bounds.every(({ start, end }, index) => {
    const { offset } = read[index]!
    return offset === end || (offset >= start && offset < end && !mayHaveMissedDeletes)
  })
}

const newerFormat = (topic: string, format: number, known: number) =>
  new MillraceError(
    'MR_FORMAT_VERSION',
    `The local copy of "${topic}" has format ${format}, and this version of millrace reads format ${known}. ` +
      'Upgrade millrace, or delete the state folder to have it rebuilt.',
  )
