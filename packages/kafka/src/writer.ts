import {
  type Commit,
  type GroupOffset,
  type GroupPositions,
  hasCode,
  isRetryable,
  MillraceError,
  type Position,
  reasonOf,
  type TopicPartition,
  type Writer,
} from '@millrace/core'
import type { Cluster, Coordinated } from './cluster.ts'
import { withEpochs } from './epochs.ts'
import type { Groups } from './groups.ts'
import type { Address } from './network/address.ts'
import type { Connection } from './network/connection.ts'
import type { Route } from './network/pool.ts'
import { type BatchLimits, loadsOf, type PartitionBatches } from './outbox.ts'
import { Producer, type ProducerIdentity } from './producer.ts'
import { Code } from './protocol/error-codes.ts'
import { flatten, nameOf, underTopics } from './protocol/partitions.ts'
import { check, isRefusal, type Purpose, present, Refusal } from './protocol/refusal.ts'
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  InitProducerId,
  type TransactionProtocol,
} from './protocol/transaction-apis.ts'
import { allDone, isRetriable } from './retry.ts'

type Epoch = Omit<ProducerIdentity, 'transactionalId'>

const NOBODY = { producerId: -1, epoch: -1 }
/** Offsets are committed from outside the group: the transactional id fences them, not the group's generation. */
const NO_MEMBER = { generation: -1, memberId: '', instanceId: null }

/**
 * Kafka transactions under one transactional id. A commit takes these round trips, with all requests of a step at once:
 *
 * 1. It adds the partitions and the groups to the transaction. In version 2 of the protocol, step 2 does that.
 * 2. It sends the records and the offsets.
 * 3. It ends the transaction, and asks for the leader epochs of what it wrote.
 */
export class KafkaWriter implements Writer {
  #producer!: Producer
  #state: 'ready' | 'committing' | 'spent' = 'ready'
  /** A request went out twice, so its first copy may still arrive. */
  #strayRequest = false
  /** Requests that reach a coordinator side by side collide, so those of one commit share a connection. */
  #route: Route

  constructor(
    private readonly cluster: Cluster,
    private readonly limits: BatchLimits,
    private readonly groups: Groups,
    private readonly protocol: TransactionProtocol,
    private readonly transactionalId: string,
  ) {
    this.#route = cluster.pool.pipeline()
  }

  /** Begins a new epoch. The coordinator answers only when the previous transaction's markers are written. */
  async claim(previous: Epoch = NOBODY): Promise<void> {
    const { transactionalId, cluster } = this
    const request = { ...previous, transactionalId, timeoutMs: cluster.settings.transactionTimeoutMs }
    const next = await this.#coordinate(async (connection) => {
      const reply = await connection.call(InitProducerId, request)
      check(reply.error, this.#purpose('begin writing'))
      return reply
    })
    this.#beginEpoch(next)
  }

  async commit({ outboxes, offsets, wantsEpoch }: Commit): Promise<Position[]> {
    if (this.#state === 'committing') throw new Error('A writer takes one commit at a time.')
    if (this.#state === 'spent') throw this.#unknown('an earlier commit failed')
    this.#state = 'committing'
    this.#route = this.cluster.pool.pipeline()
    const added = new Set<string>()
    const ends = new Map<string, Position>()
    const unsent = byGroup(offsets)
    const sendOffsets = () => unsent.splice(0).map((group) => this.#sendOffsets(group))
    let phase: 'unopened' | 'writing' | 'ending' = 'unopened'
    try {
      // In version 1, a late copy of an EndTxn would commit half of this transaction. In a new epoch it is refused.
      if (this.#strayRequest) await this.claim(this.#producer.identity)
      // The offsets travel while the first records do.
      for (const load of loadsOf(outboxes, this.limits)) {
        phase = 'writing'
        await allDone([this.#write(load, added, ends), ...sendOffsets()])
      }
      if (unsent.length > 0) phase = 'writing'
      await allDone(sendOffsets())
      if (phase === 'writing') phase = 'ending'
      const ending = phase === 'ending' ? this.#end(true) : undefined
      const [, written] = await Promise.all([ending, withEpochs(this.cluster, [...ends.values()], wantsEpoch)])
      this.#state = 'ready'
      return written
    } catch (error) {
      this.#state = 'spent'
      // Nobody may claim the id soon, and an open transaction holds back every reader of its partitions.
      if (phase === 'writing' && !isRetryable(error)) await this.#end(false, 0).catch(() => {})
      const doubtful = isRetriable(error) || (phase === 'ending' && this.#strayRequest && hasCode(error, 'MR_FENCED'))
      throw doubtful ? this.#unknown(reasonOf(error), error) : error
    }
  }

  #beginEpoch({ producerId, epoch }: Epoch): void {
    const identity = { transactionalId: this.transactionalId, producerId, epoch }
    this.#producer = new Producer(this.cluster, this.limits, identity, this.protocol.Produce)
    this.#strayRequest = false
  }

  async #write(load: readonly PartitionBatches[], added: Set<string>, ends: Map<string, Position>): Promise<void> {
    const fresh = this.protocol.version === 1 ? load.filter((place) => !added.has(nameOf(place))) : []
    if (fresh.length > 0) await this.#addPartitions(fresh)
    for (const place of fresh) added.add(nameOf(place))
    await this.#producer.write(load, ends, this.#route)
  }

  async #addPartitions(places: readonly TopicPartition[]): Promise<void> {
    const request = { ...this.#producer.identity, topics: underTopics(places, ({ partition }) => partition) }
    await this.#coordinate(async (connection) => {
      const reply = await connection.call(AddPartitionsToTxn, request)
      await this.#checkEach(places, flatten(reply.topics), 'WRITE', (place) =>
        this.#purpose(`write to ${nameOf(place)}`),
      )
    })
  }

  async #sendOffsets({ group, positions }: GroupPositions): Promise<void> {
    const { identity } = this.#producer
    const purpose: Purpose = { ...this.#purpose(`commit offsets of the group "${group}"`), group: ['READ', group] }
    if (this.protocol.version === 1) {
      await this.#coordinate(async (connection) => {
        check((await connection.call(AddOffsetsToTxn, { ...identity, group })).error, purpose)
      })
    }
    this.groups.expectOffsets(group, positions)
    const topics = underTopics(positions, ({ partition, offset, metadata }) => ({
      partition,
      offset,
      metadata,
      leaderEpoch: -1,
    }))
    const send = async (connection: Connection) => {
      const reply = await connection.call(this.protocol.TxnOffsetCommit, { ...identity, ...NO_MEMBER, group, topics })
      await this.#checkEach(positions, flatten(reply.topics), 'READ', () => purpose)
    }
    await this.#coordinate(send, { kind: 'group', key: group, operation: 'READ' })
  }

  async #end(commit: boolean, timeoutMs?: number): Promise<void> {
    const request = { ...this.#producer.identity, commit }
    const send = async (connection: Connection) => {
      const reply = await connection.call(this.protocol.EndTxn, request)
      check(reply.error, this.#purpose('commit'))
      return reply
    }
    const next = await this.#coordinate(send, undefined, timeoutMs)
    if (this.protocol.version === 2) this.#beginEpoch(next)
  }

  async #checkEach(
    asked: readonly TopicPartition[],
    answers: ReadonlyArray<TopicPartition & { error: number }>,
    operation: string,
    purpose: (place: TopicPartition) => Purpose,
  ): Promise<void> {
    const failed = answers.filter(({ error }) => error !== 0)
    const cause = failed.find(({ error }) => error !== Code.OPERATION_NOT_ATTEMPTED) ?? failed[0]
    if (cause?.error === Code.UNKNOWN_TOPIC_OR_PARTITION) {
      // This throws if the topic is really missing, and not just new to the coordinator.
      this.cluster.topology.markStale(cause.topic)
      await this.cluster.topology.leader(cause, operation)
    }
    if (cause) throw new Refusal(cause.error, { ...purpose(cause), topic: [operation, cause.topic] })
    const answered = new Map(answers.map((answer) => [nameOf(answer), answer]))
    for (const place of asked) present(answered.get(nameOf(place)), 'a request of a transaction', nameOf(place))
  }

  #coordinate<T>(
    work: (connection: Connection) => Promise<T>,
    of: Coordinated = { kind: 'transactionalId', key: this.transactionalId, operation: 'WRITE' },
    timeoutMs?: number,
  ): Promise<T> {
    const noting = async (address: Address) =>
      work(this.#route(address)).catch((error) => {
        if (isRetriable(error) && !isRefusal(error, Code.CONCURRENT_TRANSACTIONS)) this.#strayRequest = true
        throw error
      })
    return this.cluster.retry(() => this.cluster.atCoordinator(of, noting), timeoutMs)
  }

  #purpose(to: string): Purpose {
    return { to: `${to} as "${this.transactionalId}"`, transactionalId: ['WRITE', this.transactionalId] }
  }

  #unknown(why: string, cause?: unknown): MillraceError {
    const reason = `The outcome of a commit as "${this.transactionalId}" is unknown: ${why}`
    return new MillraceError('MR_COMMIT_UNKNOWN', reason, { cause, retryable: true })
  }
}

/** One entry for each group that has offsets, with the last offset of each partition. */
function byGroup(offsets: Commit['offsets'] = []): GroupPositions[] {
  const groups = new Map<string, Map<string, GroupOffset>>()
  for (const { group, positions } of offsets) {
    for (const position of positions)
      groups.set(group, (groups.get(group) ?? new Map()).set(nameOf(position), position))
  }
  return Array.from(groups, ([group, positions]) => ({ group, positions: [...positions.values()] }))
}
