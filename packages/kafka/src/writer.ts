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
import type { Connection } from './network/connection.ts'
import type { BatchLimits, KafkaOutbox } from './outbox.ts'
import { Producer, type ProducerIdentity } from './producer.ts'
import { Code } from './protocol/error-codes.ts'
import { flatten, nameOf, underTopics } from './protocol/partitions.ts'
import { check, isRefusal, type Purpose, present, Refusal } from './protocol/refusal.ts'
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  EndTxn,
  InitProducerId,
  TxnOffsetCommit,
} from './protocol/transaction-apis.ts'
import { allDone, isPassing } from './retry.ts'

const NOBODY = { producerId: -1, epoch: -1 }

/** Kafka transactions under one transactional id. */
export class KafkaWriter implements Writer {
  #producer!: Producer
  #state: 'ready' | 'committing' | 'spent' = 'ready'
  /** A request went out twice, so its first copy may still arrive. */
  #strayRequest = false

  constructor(
    private readonly cluster: Cluster,
    private readonly limits: BatchLimits,
    private readonly groups: Groups,
    private readonly transactionalId: string,
  ) {}

  /** Begins a new epoch. The coordinator answers only when the previous transaction's markers are written. */
  async claim(previous: Omit<ProducerIdentity, 'transactionalId'> = NOBODY): Promise<void> {
    const { transactionalId, cluster } = this
    const request = { ...previous, transactionalId, timeoutMs: cluster.settings.transactionTimeoutMs }
    const { producerId, epoch } = await this.#coordinate(async (connection) => {
      const reply = await connection.call(InitProducerId, request)
      check(reply.error, this.#purpose('begin writing'))
      return reply
    })
    this.#producer = new Producer(cluster, this.limits, { transactionalId, producerId, epoch })
    this.#strayRequest = false
  }

  async commit(commit: Commit): Promise<Position[]> {
    if (this.#state === 'committing') throw new Error('A writer takes one commit at a time.')
    if (this.#state === 'spent') throw this.#unknown('an earlier commit failed')
    this.#state = 'committing'
    const added = new Set<string>()
    const ends = new Map<string, Position>()
    let ending = false
    let written: Position[] | Promise<Position[]> = []
    try {
      // A late copy of an EndTxn would commit half of this transaction. In a new epoch it is refused.
      if (this.#strayRequest) await this.claim(this.#producer.identity)
      if (await this.#write(commit, added, ends)) {
        ending = true
        written = withEpochs(this.cluster, [...ends.values()])
        await this.#end(true)
      }
    } catch (error) {
      this.#state = 'spent'
      // Nobody may claim the id soon, and an open transaction holds back every reader of its partitions.
      if (!ending && !isRetryable(error)) await this.#end(false, 0).catch(() => {})
      const doubtful = isPassing(error) || (ending && this.#strayRequest && hasCode(error, 'MR_FENCED'))
      throw doubtful ? this.#unknown(reasonOf(error), error) : error
    }
    this.#state = 'ready'
    return written
  }

  /** Gives whether a transaction is open. The offsets travel while the first records do. */
  async #write({ outboxes, offsets }: Commit, added: Set<string>, ends: Map<string, Position>): Promise<boolean> {
    const unsent = byGroup(offsets)
    const open = unsent.length > 0
    const sendOffsets = async () => {
      for (const group of unsent.splice(0)) await this.#sendOffsets(group)
    }
    for (const outbox of outboxes) {
      const { partitions } = outbox as KafkaOutbox
      if (partitions.length === 0) continue
      const fresh = partitions.filter((place) => !added.has(nameOf(place)))
      if (fresh.length > 0) await this.#addPartitions(fresh)
      for (const place of fresh) added.add(nameOf(place))
      await allDone([this.#producer.write(partitions, ends), sendOffsets()])
    }
    await sendOffsets()
    return open || added.size > 0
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
    await this.#coordinate(async (connection) => {
      check((await connection.call(AddOffsetsToTxn, { ...identity, group })).error, purpose)
    })
    this.groups.expectOffsets(group, positions)
    const request = { ...identity, group, topics: underTopics(positions, (position) => position) }
    const send = async (connection: Connection) => {
      const reply = await connection.call(TxnOffsetCommit, request)
      await this.#checkEach(positions, flatten(reply.topics), 'READ', () => purpose)
    }
    await this.#coordinate(send, { kind: 'group', key: group, operation: 'READ' })
  }

  #end(commit: boolean, patienceMs?: number): Promise<void> {
    const request = { ...this.#producer.identity, commit }
    const send = async (connection: Connection) =>
      check((await connection.call(EndTxn, request)).error, this.#purpose('commit'))
    return this.#coordinate(send, undefined, patienceMs)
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
      this.cluster.topology.doubt(cause.topic)
      await this.cluster.topology.leader(cause, operation)
    }
    if (cause) throw new Refusal(cause.error, { ...purpose(cause), topic: [operation, cause.topic] })
    const answered = new Map(answers.map((answer) => [nameOf(answer), answer]))
    for (const place of asked) present(answered.get(nameOf(place)), 'a request of a transaction', nameOf(place))
  }

  #coordinate<T>(
    work: (connection: Connection) => Promise<T>,
    of: Coordinated = { kind: 'transactionalId', key: this.transactionalId, operation: 'WRITE' },
    patienceMs?: number,
  ): Promise<T> {
    const noting = (connection: Connection) =>
      work(connection).catch((error) => {
        if (isPassing(error) && !isRefusal(error, Code.CONCURRENT_TRANSACTIONS)) this.#strayRequest = true
        throw error
      })
    return this.cluster.withCoordinator(of, noting, patienceMs)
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
