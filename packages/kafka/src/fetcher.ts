import { setMaxListeners } from 'node:events'
import { type Fetched, type FetchOptions, MillraceError, type Position, truncatedError } from '@millrace/core'
import type { Cluster } from './cluster.ts'
import type { Epochs } from './epochs.ts'
import { FetchLanes, type Pace, type PartitionData, type Want, wantKey } from './fetch-lanes.ts'
import { formatAddress } from './network/address.ts'
import { Code } from './protocol/error-codes.ts'
import { nameOf } from './protocol/partitions.ts'
import { badReply, Refusal } from './protocol/refusal.ts'
import { readBatches } from './records/read-batches.ts'
import { notYet } from './retry.ts'
import { type Leader, missingTopic } from './topology.ts'

/** What the last replies showed of a partition. */
class Sighting {
  /** The topic whose offsets the readers hold. */
  topicId: string | undefined
  stable = 0
  answeredAt = -Infinity
  recordsAt = -Infinity
  /** Decompressed bytes for each byte fetched. */
  expansion = 1
  /** A broker sends nothing of a partition whose next batch is larger than we ask for, unless it comes first. */
  batchBytes = 0
  /** The last position that the leader of this epoch was seen to have. */
  sound: { leaderEpoch: number; epoch: number | undefined; offset: number } | undefined
}

/** One call of `fetch`. */
interface Reading {
  readonly from: Position
  readonly turn: number
  readonly maxBytes: number
  readonly seen: Sighting
  /** Whether the answer must come from a look that was taken for this call. */
  needsLook: boolean
  /** How far the last reply's records reached, if that was past the end that it named. */
  overshot: number
  due: boolean
  ended: boolean
  waiting?: { readonly lanes: FetchLanes; readonly want: Want } | undefined
}

/** A partition counts as busy for this long after it had records. */
const BUSY_MS = 500
const BATCH_MARGIN = 1.125
/** The share of a large batch's size that is still expected after a reply with none, such as one with a marker alone. */
const BATCH_MEMORY = 0.95
/** After a wait at least this long, a poll's silence is proof enough that nothing came. */
const CONVINCING_WAIT_MS = 200
/** Empty replies in a row for a partition that is behind, beyond those explained by others going first. */
const MOST_EMPTY_REPLIES = 1000

/** Turns each reader's `fetch` into wants at the partition's leader, until one brings something. */
export class Fetcher {
  readonly #brokers = new Map<string, FetchLanes>()
  readonly #sightings = new Map<string, Map<number, Sighting>>()
  readonly #open = new Set<() => void>()
  #turn = 0

  constructor(
    private readonly cluster: Cluster,
    private readonly epochs: Epochs,
  ) {}

  fetch(from: Position, { maxBytes, waitMs, signal }: FetchOptions): Promise<Fetched> {
    const { clock } = this.cluster.settings
    const seen = this.#sighting(from)
    const nothing = () => ({ records: [], next: from.offset, epoch: from.epoch, stable: seen.stable })
    if (signal?.aborted || this.cluster.closed.aborted) return Promise.resolve(nothing())
    const needsLook = waitMs < CONVINCING_WAIT_MS
    const reading: Reading = {
      from,
      turn: this.#turn++,
      maxBytes,
      seen,
      needsLook,
      overshot: 0,
      due: waitMs <= 0,
      ended: false,
    }

    return new Promise((resolve, reject) => {
      const end = () => {
        reading.ended = true
        reading.waiting?.lanes.remove(reading.waiting.want)
        cancelTimer?.()
        signal?.removeEventListener('abort', giveUp)
        this.#open.delete(giveUp)
      }
      const giveUp = () => {
        end()
        resolve(nothing())
      }
      const timeUp = async () => {
        reading.due = true
        // A reply may lie unread behind a blocked event loop. Without a poll under way, silence proves nothing.
        await clock.yield()
        if (reading.waiting && reading.waiting.want.pace !== 'now') giveUp()
      }
      const cancelTimer = waitMs > 0 ? clock.timer(waitMs, timeUp) : undefined
      if (signal) setMaxListeners(0, signal)
      signal?.addEventListener('abort', giveUp)
      this.#open.add(giveUp)
      this.#read(reading)
        .then((fetched) => resolve(fetched ?? nothing()), reject)
        .then(end)
    })
  }

  /** The caller has seen the topic's present id, so the offsets that it fetches from now on are that topic's. */
  adopt(topic: string, topicId: string | undefined): void {
    const sightings = this.#sightings.get(topic)
    for (const [partition, seen] of sightings ?? []) if (seen.topicId !== topicId) sightings!.delete(partition)
  }

  close(): void {
    for (const giveUp of this.#open) giveUp()
  }

  async #read(reading: Reading): Promise<Fetched | undefined> {
    const { from, seen } = reading
    const { topology, settings } = this.cluster
    const backoff = this.cluster.backoff()
    let empty = 0
    while (!reading.ended) {
      try {
        const leader = topology.knownLeader(from) ?? (await topology.leader(from, 'READ'))
        if (reading.ended) break
        seen.topicId ??= leader.topicId
        if (seen.topicId !== leader.topicId) throw missingTopic(from.topic, 'was deleted and created again')
        if (!isSound(reading, leader)) {
          await this.#checkEpoch(from)
          seen.sound = { leaderEpoch: leader.epoch, epoch: from.epoch, offset: from.offset }
          continue
        }
        const data = await this.#ask(reading, leader)
        reading.waiting = undefined
        if (data.error === Code.OFFSET_OUT_OF_RANGE) await this.#checkEpoch(from)
        if (data.error !== 0) throw refusalOf(from, data)
        seen.stable = data.stable
        seen.answeredAt = settings.clock.now()
        reading.needsLook = false
        const fetched = data.records?.length ? await this.#decode(reading, data.records, data) : undefined
        if (fetched) {
          seen.sound = { leaderEpoch: leader.epoch, epoch: fetched.epoch, offset: fetched.next }
          return fetched
        }
        if (from.offset >= data.stable) {
          if (reading.due && !reading.needsLook) break
          backoff.reset()
        } else if (++empty > MOST_EMPTY_REPLIES) {
          throw notYet(`The broker gives no records of ${nameOf(from)} at ${from.offset}, though it has some.`)
        }
      } catch (error) {
        reading.waiting = undefined
        seen.answeredAt = -Infinity
        topology.doubt(from.topic)
        await backoff.after(error)
      }
    }
    return undefined
  }

  async #checkEpoch(from: Position): Promise<void> {
    const at = await this.epochs.diverges(from)
    if (at !== undefined) throw truncatedError(from, at)
  }

  #ask(reading: Reading, { address, epoch, topicId }: Leader): Promise<PartitionData> {
    const { from, seen, turn } = reading
    const broker = formatAddress(address)
    const lanes = this.#brokers.get(broker) ?? new FetchLanes(this.cluster, address)
    this.#brokers.set(broker, lanes)
    const wanted = Math.max(Math.ceil(reading.maxBytes / seen.expansion), Math.ceil(seen.batchBytes), 1)
    return new Promise((resolve, fail) => {
      const want: Want = {
        turn,
        key: wantKey(topicId, from.partition),
        topicId,
        partition: from.partition,
        leaderEpoch: epoch,
        offset: from.offset,
        maxBytes: Math.min(wanted, this.cluster.settings.fetchMaxBytes),
        pace: this.#pace(reading),
        answer(data, crowded) {
          const passedOver = data.error === 0 && !data.records?.length && from.offset < data.stable
          if (passedOver && !crowded) seen.batchBytes = 2 * want.maxBytes
          resolve(data)
        },
        fail,
      }
      reading.waiting = { lanes, want }
      lanes.add(want)
    })
  }

  #pace({ from, seen, needsLook, due }: Reading): Pace {
    const { clock, fetchMaxWaitMs } = this.cluster.settings
    const now = clock.now()
    const unknown = now - seen.answeredAt > fetchMaxWaitMs + BUSY_MS
    if (needsLook || due || unknown || from.offset < seen.stable) return 'now'
    return now - seen.recordsAt < BUSY_MS ? 'soon' : 'later'
  }

  async #decode(reading: Reading, share: Buffer, data: PartitionData): Promise<Fetched | undefined> {
    const { from, seen, maxBytes } = reading
    // Records keep their buffer alive, so a small share does not stay in a large reply.
    const bytes = share.buffer.byteLength > 4 * share.length + 65_536 ? Buffer.from(share) : share
    const { maxDecompressedBytes } = this.cluster.settings
    const read = await readBatches(bytes, from, data.aborted ?? [], { enoughBytes: maxBytes, maxDecompressedBytes })
    if (read.next === from.offset) return undefined
    // The checksum does not cover a batch's offset. But a broker notes the end before it reads, so sound records may
    // lie past it too, and then the next reply's end covers them.
    if (read.next > data.end) {
      if (reading.overshot > data.end) throw badReply('Fetch', `${nameOf(from)} has records past its end`)
      reading.overshot = read.next
      reading.needsLook = true
      return undefined
    }
    seen.recordsAt = seen.answeredAt
    seen.expansion = Math.max(1, read.plainBytes / read.wireBytes)
    seen.batchBytes = Math.max(read.largestBatch * BATCH_MARGIN, seen.batchBytes * BATCH_MEMORY)
    return { records: read.records, next: read.next, epoch: read.epoch, stable: Math.max(data.stable, read.next) }
  }

  #sighting({ topic, partition }: Position): Sighting {
    const sightings = this.#sightings.get(topic) ?? new Map<number, Sighting>()
    const seen = sightings.get(partition) ?? new Sighting()
    this.#sightings.set(topic, sightings.set(partition, seen))
    return seen
  }
}

/** A broker refuses a fetch that names another epoch than its own, so a position is checked once for each leader. */
function isSound({ from, seen: { sound } }: Reading, leader: Leader): boolean {
  if (from.epoch === undefined || from.epoch === leader.epoch) return true
  return sound?.leaderEpoch === leader.epoch && sound.epoch === from.epoch && sound.offset >= from.offset
}

function refusalOf(from: Position, { error }: PartitionData): MillraceError {
  if (error !== Code.OFFSET_OUT_OF_RANGE) {
    return new Refusal(error, { to: `read ${nameOf(from)}`, topic: ['READ', from.topic] })
  }
  const reason = 'The partition does not hold this offset: retention deleted it, or the partition lost its end.'
  return new MillraceError('MR_OFFSET_RANGE', `${reason} Reset the position to go on.`, { origin: from })
}
