import type { Position, TopicPartition } from '@millrace/core'
import type { Cluster } from './cluster.ts'
import type { Connection } from './network/connection.ts'
import { OffsetForLeaderEpoch } from './protocol/data-apis.ts'
import { flatten, nameOf, underTopics } from './protocol/partitions.ts'
import { allDone } from './retry.ts'
import type { Leader } from './topology.ts'

/** A question about one epoch of a partition. */
interface Question extends TopicPartition {
  readonly epoch: number
}

/** The greatest epoch up to the one asked about that the leader has had, and where that ends. Both -1 if it has none. */
interface EpochEnd {
  readonly epoch: number
  readonly end: number
}

/** The leader answers only if its own epoch is still the one in `leader`. */
async function askEpochEnds(connection: Connection, questions: ReadonlyArray<Question & { readonly leader: Leader }>) {
  const topics = underTopics(questions, ({ partition, epoch, leader }) => ({
    partition,
    leaderEpoch: leader.epoch,
    epoch,
  }))
  return flatten((await connection.call(OffsetForLeaderEpoch, { replica: -1, topics })).topics)
}

/**
 * Finds out whether a partition still has what was read from it (KIP-320). A partition can lose records only when its
 * leader epoch changes, and the new leader knows where each earlier epoch ends in its own log.
 */
export class Epochs {
  /** Each round asks about a partition at most once, as a request must. */
  #gathering: Array<{ readonly questions: Map<string, Question>; readonly ends: Promise<Map<string, EpochEnd>> }> = []

  constructor(private readonly cluster: Cluster) {}

  /** As `Log.diverges`. Everyone who calls in the same turn of the event loop shares one request to each broker. */
  async diverges({ topic, partition, offset, epoch }: Position): Promise<number | undefined> {
    if (epoch === undefined || offset === 0) return undefined
    const question = { topic, partition, epoch }
    let found = await this.#endOf(question)
    if (found.epoch < 0) {
      // The broker may be a deposed leader that has not heard of the later epoch.
      await this.#askEveryBroker(topic)
      found = await this.#endOf(question)
    }
    // If the leader never had the epoch, it lacks the record before `offset`, wherever the earlier epoch ends.
    const kept = found.epoch < epoch ? Math.min(found.end, offset - 1) : found.end
    return kept < offset ? Math.max(0, kept) : undefined
  }

  async #askEveryBroker(topic: string): Promise<void> {
    const { topology } = this.cluster
    const addresses = [...topology.brokers.values()]
    await this.cluster.retry(() => allDone(addresses.map((address) => topology.load([topic], address))))
  }

  async #endOf(question: Question): Promise<EpochEnd> {
    // Looked up alone, so that a missing topic fails no other caller.
    await this.cluster.retry(() => this.cluster.topology.leader(question, 'READ'))
    const name = nameOf(question)
    let round = this.#gathering.find(({ questions }) => (questions.get(name) ?? question).epoch === question.epoch)
    if (!round) {
      const questions = new Map<string, Question>()
      const ends = this.cluster.settings.clock.yield().then(() => {
        this.#gathering = this.#gathering.filter((other) => other.questions !== questions)
        return this.#ask([...questions.values()])
      })
      round = { questions, ends }
      this.#gathering.push(round)
    }
    round.questions.set(name, question)
    return (await round.ends).get(name)!
  }

  #ask(questions: readonly Question[]): Promise<Map<string, EpochEnd>> {
    return this.cluster.withLeaders(questions, {
      verb: 'give the leader epochs of',
      operation: 'DESCRIBE',
      send: askEpochEnds,
    })
  }
}

/**
 * Adds the leader epoch to the positions after records that were just written. A reply to Produce names none, so the
 * leader is asked where its epoch began. It gets one try, and a position that stays in doubt gets no epoch.
 */
export async function withEpochs(
  cluster: Cluster,
  written: readonly Position[],
  wanted = (_topic: string) => true,
): Promise<Position[]> {
  const shares = new Map<Leader['address'], Array<Question & { leader: Leader }>>()
  for (const { topic, partition } of written) {
    const leader = wanted(topic) && cluster.topology.knownLeader({ topic, partition })
    if (!leader || leader.epoch < 0) continue
    const share = shares.get(leader.address) ?? []
    share.push({ topic, partition, epoch: Math.max(0, leader.epoch - 1), leader })
    shares.set(leader.address, share)
  }
  if (shares.size === 0) return [...written]
  const current = new Map<string, { epoch: number; start: number }>()
  await Promise.allSettled(
    [...shares].map(async ([address, share]) => {
      const epochs = new Map(share.map((question) => [nameOf(question), question.leader.epoch]))
      for (const answer of await askEpochEnds(cluster.pool.shared(address), share)) {
        const epoch = epochs.get(nameOf(answer))!
        if (answer.error !== 0) cluster.topology.markStale(answer.topic)
        else if (answer.end >= 0) current.set(nameOf(answer), { epoch, start: epoch === 0 ? 0 : answer.end })
      }
    }),
  )
  return written.map((position) => {
    const known = current.get(nameOf(position))
    return known && known.start < position.offset ? { ...position, epoch: known.epoch } : position
  })
}
