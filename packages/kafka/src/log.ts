import { type Log, MillraceError } from '@millrace/core'
import { Cluster } from './cluster.ts'
import { Epochs } from './epochs.ts'
import { Fetcher } from './fetcher.ts'
import { Groups } from './groups.ts'
import { KafkaMembership } from './membership.ts'
import { formatAddress } from './network/address.ts'
import { bounds, ends, offsetAt, stableEnds, trim } from './offsets.ts'
import { type KafkaOptions, settingsOf } from './options.ts'
import { BatchLimits, KafkaOutbox } from './outbox.ts'
import { allDone, isPassing } from './retry.ts'
import { maxBatchBytes, Topics } from './topics.ts'
import { KafkaWriter } from './writer.ts'

/** Connects to a Kafka cluster. If no broker answers, it fails within seconds, with an error that is `retryable`. */
export async function openKafkaLog(options: KafkaOptions): Promise<Log> {
  const settings = settingsOf(options)
  const cluster = new Cluster(settings)
  try {
    await cluster.topology.load([])
  } catch (error) {
    cluster.close()
    if (!isPassing(error)) throw error
    const advice = 'Check that Kafka runs at that address, and whether that port needs ssl or sasl.'
    throw new MillraceError(error.code, `${error.reason} ${advice}`, { retryable: true })
  }
  const topics = new Topics(cluster)
  const groups = new Groups(cluster)
  const epochs = new Epochs(cluster)
  const fetcher = new Fetcher(cluster, epochs)
  const limits = new BatchLimits(settings.batchSize)

  return {
    id: cluster.topology.clusterId,
    description: `Kafka at ${settings.brokers.map(formatAddress).join(',')}`,

    listTopics: () => topics.list(),
    async describeTopics(names) {
      const found = await topics.describe(names)
      for (const { name, id, config } of found.values()) {
        limits.set(name, maxBatchBytes(config))
        fetcher.adopt(name, id)
      }
      return found
    },
    async createTopics(specs) {
      for (const name of await topics.create(specs)) fetcher.adopt(name, undefined)
    },
    growTopic: (name, partitions) => topics.grow(name, partitions),
    configureTopic: (name, config) => topics.configure(name, config),
    deleteTopics: (names) => topics.delete(names),

    bounds: (partitions) => bounds(cluster, partitions),
    ends: (partitions) => ends(cluster, partitions),
    recentEnds: (partitions) => stableEnds(cluster, partitions),
    diverges: (positions) => allDone(positions.map((position) => epochs.diverges(position))),
    offsetAt: (partition, timestamp) => offsetAt(cluster, partition, timestamp),
    fetch: (from, fetchOptions) => fetcher.fetch(from, fetchOptions),
    trim: (positions) => trim(cluster, positions),

    outbox: () => new KafkaOutbox(limits),
    async claim(transactionalId) {
      const writer = new KafkaWriter(cluster, limits, groups, transactionalId)
      await writer.claim()
      return writer
    },

    groupOffsets: (group) => groups.offsets(group),
    groupMembers: (group) => groups.members(group),
    deleteGroup: (group) => groups.delete(group),
    join: (group, member) => new KafkaMembership(cluster, group, member),

    async close() {
      fetcher.close()
      cluster.close()
    },
  }
}
