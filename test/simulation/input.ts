import { NO_HEADERS, partitionFor, type TopicPartition } from '@millrace/core'
import type { InputName, Producer, Scenario } from './scenario.ts'
import { START, type World } from './world.ts'

/** An input record's value. */
export interface Item {
  readonly id: string
  /** Its key. */
  readonly user: string
  /** Its key after a repartition. */
  readonly group: string
  readonly time: number
  /** Its partition, and its place there. */
  readonly lane: string
  readonly seq: number
  readonly poisoned: boolean
  readonly noise: number
}

export interface Written extends Item {
  readonly from: InputName
  /** Its bytes are not JSON. */
  readonly garbled: boolean
  /** The greatest time so far in its partition, and in all input. */
  readonly laneClock: number
  readonly clock: number
  /** The true time at which it was written, and its offset. */
  readonly writtenAt: number
  readonly offset: number
}

const USERS = ['ann', 'bob', 'cy', 'di', 'ed', 'flo']
const GROUPS = ['ann', 'bob', 'red', 'blue']
const AHEAD = START + 3 * 3_600_000

export const isAhead = ({ time }: Pick<Item, 'time'>) => time >= AHEAD
/** What the global table holds for a key. */
export const rateOf = (key: string) => (GROUPS.includes(key) ? `rate of ${key}` : '')

/** Writes the input, and remembers it for the checkers. */
export class Input {
  readonly written: Written[] = []
  readonly names: readonly InputName[]
  private count = 0
  private time = START - 86_400_000
  private readonly lanes = new Map<string, { count: number; clock: number }>()

  constructor(
    private readonly world: World,
    private readonly scenario: Scenario,
  ) {
    this.names = [...new Set(scenario.branches.flatMap(({ paths }) => paths.flatMap(({ from }) => from)))]
    for (const [name, partitions] of Object.entries(scenario.partitions))
      world.cluster.createTopic({ name, partitions })
    world.cluster.createTopic({ name: 'rates', partitions: 2, config: { 'cleanup.policy': 'compact' } })
    for (const key of GROUPS)
      for (const rate of ['outdated', rateOf(key)])
        this.append({ topic: 'rates', partition: partitionFor(key, 2) }, key, JSON.stringify(rate), this.time, true)
  }

  width(from: InputName): number {
    return from === 'feed' ? 1 : this.world.cluster.topic(from).partitions.length
  }

  /** The clock of each partition of these inputs. */
  clocks(inputs: readonly InputName[]): number[] {
    return inputs.flatMap((from) =>
      Array.from({ length: this.width(from) }, (_, at) => this.lanes.get(`${from}/${at}`)?.clock ?? -Infinity),
    )
  }

  burst(count: number): void {
    const { random } = this.world
    // Few keys at a time leave some partitions quiet.
    const users = random.chance(0.3) ? [random.pick(USERS)] : USERS
    for (let index = 0; index < count; index++) {
      this.time += random.pick([0, 1, 50, 100, 100, 400])
      const behind = this.scenario.ordered || random.chance(0.7) ? 0 : random.between(1, 2000)
      const time = this.scenario.clocksAhead && random.chance(0.1) ? AHEAD + this.written.length : this.time - behind
      const [from, user] = [random.pick(this.names), random.pick(users)]
      this.write(from, this.placeOf(from, user), user, time, random.chance(0.05))
    }
  }

  /** A last record far ahead, which closes every earlier window: in each partition, or in one of each input. */
  finish(everywhere: boolean): void {
    this.time += 60_000
    for (const from of this.names) {
      for (let partition = 0; partition < (everywhere ? this.width(from) : 1); partition++) {
        this.write(from, { topic: from, partition }, this.keyIn(from, partition), this.time, false)
      }
    }
  }

  /** A new leader lacks the last records of a partition, and others soon take their offsets. */
  truncate(): void {
    const { random, cluster } = this.world
    const place = { topic: 'left', partition: random.between(0, this.width('left') - 1) }
    const lost = this.written.filter(({ lane }) => lane === `left/${place.partition}`).slice(-random.between(1, 3))
    if (lost.length === 0) return
    const { end } = cluster.partition(place).bounds
    this.world.truncated = true
    cluster.truncate(place, lost[0]!.offset)
    for (const item of lost) this.written.splice(this.written.indexOf(item), 1)
    while (cluster.partition(place).bounds.end <= end)
      this.write('left', place, this.keyIn('left', place.partition), this.time, false)
  }

  private partitionOf(producer: Producer, key: string, partitions: number): number {
    if (producer === 'mixed') return this.world.random.between(0, partitions - 1)
    return producer === 'own' ? key.charCodeAt(key.length - 1) % partitions : partitionFor(key, partitions, producer)
  }

  private placeOf(from: InputName, key: string): TopicPartition {
    const { cluster, random } = this.world
    if (from === 'feed') return { topic: from, partition: 0 }
    if (from === 'left' && cluster.topics.has('left2') && random.chance(0.5)) return { topic: 'left2', partition: 0 }
    return { topic: from, partition: this.partitionOf(this.scenario.producers[from], key, this.width(from)) }
  }

  private keyIn(from: InputName, partition: number): string {
    for (let key = 0; ; key++) if (this.placeOf(from, `last${key}`).partition === partition) return `last${key}`
  }

  private write(from: InputName, place: TopicPartition, user: string, time: number, garbled: boolean): void {
    const { random, cluster, clock } = this.world
    const lane = `${place.topic}/${place.partition}`
    const state = this.lanes.get(lane) ?? { count: 0, clock: -Infinity }
    this.lanes.set(lane, state)
    const id = `${from[0]}${this.count++}`
    const poisoned = random.chance(0.08)
    const item = { id, user, group: random.pick(GROUPS), time, lane, seq: state.count++, poisoned, noise: 0 }
    garbled &&= from !== 'feed'
    if (!garbled && !isAhead(item)) state.clock = Math.max(state.clock, time)
    const offset = from === 'feed' ? -1 : cluster.partition(place).bounds.end
    this.written.push({
      ...item,
      from,
      garbled,
      laneClock: Math.max(0, state.clock),
      clock: this.time,
      writtenAt: clock.now(),
      offset,
    })
    this.world.note('input', `${id} in ${lane}`, () => JSON.stringify({ ...item, garbled }))
    if (from === 'feed') return
    this.append(place, user, garbled ? `!${id}` : JSON.stringify(item), time, true)
    if (random.chance(0.05)) this.append(place, user, JSON.stringify({ ...item, id: 'aborted' }), time, false)
  }

  private append(place: TopicPartition, key: string, value: string, timestamp: number, committed: boolean): void {
    const { cluster, clock } = this.world
    const transaction = {}
    const record = { ...place, key: Buffer.from(key), value: Buffer.from(value), timestamp, headers: NO_HEADERS }
    cluster.partition(place).append(transaction, record, clock.now())
    cluster.partition(place).finish(transaction, committed)
  }
}
