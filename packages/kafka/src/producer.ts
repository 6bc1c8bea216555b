import type { Position } from '@millrace/core'
import type { Cluster } from './cluster.ts'
import type { Route } from './network/pool.ts'
import { COMPRESSIONS } from './options.ts'
import { type BatchLimits, LOAD_BYTES, type PartitionBatches } from './outbox.ts'
import { Produce } from './protocol/data-apis.ts'
import { Code } from './protocol/error-codes.ts'
import { flatten, nameOf, underTopics } from './protocol/partitions.ts'
import { Refusal } from './protocol/refusal.ts'
import { loadCodec } from './records/compression.ts'

/** What Kafka knows a writer by. A later epoch fences the earlier ones. */
export interface ProducerIdentity {
  readonly transactionalId: string
  readonly producerId: number
  readonly epoch: number
}

const ALL_REPLICAS = -1
const TOO_LARGE = [Code.MESSAGE_TOO_LARGE, Code.RECORD_LIST_TOO_LARGE]

/** Sequence numbers wrap after 2^31 - 1. */
export const sequenceAfter = (sequence: number, count: number): number => (sequence + count) % 2 ** 31

/**
 * Writes one epoch's batches. Each partition has one batch in flight, and a retry sends the same bytes, so the broker
 * can tell a repeat by its sequence number and nothing overtakes it.
 */
export class Producer {
  readonly #sequences = new Map<string, number>()

  constructor(
    private readonly cluster: Cluster,
    private readonly limits: BatchLimits,
    readonly identity: ProducerIdentity,
    private readonly api = Produce,
  ) {}

  /** Notes in `ends` the offset after each partition's last record. */
  async write(partitions: readonly PartitionBatches[], ends: Map<string, Position>, route?: Route): Promise<void> {
    const number = COMPRESSIONS.indexOf(this.cluster.settings.compression)
    const codec = await loadCodec(number)
    const { producerId, epoch } = this.identity
    // Last batch first, so that the next one is popped.
    let queues = partitions.map((place) => ({ ...place, name: nameOf(place), batches: place.batches.toReversed() }))
    while (queues.length > 0) {
      const round = []
      let size = 0
      for (const queue of queues) {
        if (size >= LOAD_BYTES) break
        const batch = queue.batches.pop()!
        const sequence = this.#sequences.get(queue.name) ?? 0
        const records = batch.seal({ producerId, epoch, sequence }, codec && { number, codec })
        size += records.length
        round.push({ ...queue, batch, sequence, records })
      }
      const answers = await this.#send(round, route)
      for (const { topic, partition, name, batches, batch, sequence } of round) {
        const { error, baseOffset } = answers.get(name)!
        if (error === 0) {
          this.#sequences.set(name, sequenceAfter(sequence, batch.count))
          ends.set(name, { topic, partition, offset: baseOffset + batch.count })
        } else if (batch.count > 1) {
          this.limits.set(topic, Math.min(this.limits.of(topic), batch.size >> 1))
          for (const part of batch.split(this.limits.of(topic)).reverse()) batches.push(part)
        } else throw new Refusal(error, { to: `write a record of ${batch.size} bytes to ${name}` })
      }
      queues = queues.filter(({ batches }) => batches.length > 0)
    }
  }

  #send(round: ReadonlyArray<{ topic: string; partition: number; records: Buffer }>, route: Route | undefined) {
    const {
      api,
      identity: { transactionalId },
    } = this
    const timeoutMs = this.cluster.settings.requestTimeoutMs
    return this.cluster.withLeaders(round, {
      verb: 'write to',
      operation: 'WRITE',
      transactionalId,
      tolerated: TOO_LARGE,
      route,
      async send(connection, share) {
        const topics = underTopics(share, (item) => item)
        const reply = await connection.call(api, { transactionalId, acks: ALL_REPLICAS, timeoutMs, topics })
        return flatten(reply.topics).map((answer) => ({
          ...answer,
          message: answer.recordErrors[0]?.message ?? answer.message,
        }))
      },
    })
  }
}
