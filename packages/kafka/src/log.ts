import { type Log, MillraceError } from '@millrace/core'
import { Cluster } from './cluster.ts'
import { Epochs } from './epochs.ts'
import { Fetcher } from './fetch/fetcher.ts'
import { Groups } from './groups.ts'
import { KafkaMembership } from './membership.ts'
import { formatAddress } from './network/address.ts'
import { bounds, ends, offsetAt, trim } from './offsets.ts'
import { type KafkaOptions, settingsOf } from './options.ts'
import { BatchLimits, KafkaOutbox } from './outbox.ts'
import { NO_UUID } from './protocol/fields.ts'
import type { TransactionProtocol } from './protocol/transaction-apis.ts'
import { allDone, isRetriable } from './retry.ts'
import { maxBatchBytes, Topics } from './topics.ts'
import { chooseTransactionProtocol } from './transaction-protocol.ts'
import { KafkaWriter } from './writer.ts'

/** Connects to a Kafka cluster. If no broker answers, it fails within seconds, with an error that is `retryable`. */
export async function openKafkaLog(options: KafkaOptions): Promise<Log> {
  const settings = settingsOf(options)
  const cluster = new Cluster(settings)
  try {
    await cluster.topology.load([])
  } catch (error) {
    cluster.close()
    if (!isRetriable(error)) throw error
    const advice = 'Check that Kafka runs at that address, and whether that port needs ssl or sasl.'
    throw new MillraceError(error.code, `${error.reason} ${advice}`, { retryable: true })
  }
  const topics = new Topics(cluster)
  const groups = new Groups(cluster)
  const epochs = new Epochs(cluster)
  const fetcher = new Fetcher(cluster, epochs)
  const limits = new BatchLimits(settings.batchSize)
  let protocol: Promise<TransactionProtocol> | undefined

  return {
    id: cluster.topology.clusterId,
    description: `Kafka at ${settings.brokers.map(formatAddress).join(',')}`,

    listTopics: () => topics.list(),
    async describeTopics(names) {
      const found = await topics.describe(names)
      for (const { name, id, config } of found.values()) {
        limits.set(name, maxBatchBytes(config))
        fetcher.adopt(name, id || NO_UUID)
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
    recentEnds: (partitions) => fetcher.recentEnds.of(partitions),
    pollNow: (againInMs) => fetcher.pollNow(againInMs),
    diverges: (positions) => allDone(positions.map((position) => epochs.diverges(position))),
    offsetAt: (partition, timestamp) => offsetAt(cluster, partition, timestamp),
    fetch: (from, fetchOptions) => fetcher.fetch(from, fetchOptions),
    async trim(positions) {
      await trim(cluster, positions)
      fetcher.leftovers.trim(positions)
    },

    outbox: () => new KafkaOutbox(limits),
    async claim(transactionalId) {
      protocol ??= chooseTransactionProtocol(cluster).catch((error) => {
        protocol = undefined
        throw error
      })
      const writer = new KafkaWriter(cluster, limits, groups, await protocol, transactionalId)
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
