import { partitionFor } from '@millrace/core'
import type { World } from '../simulation/world.ts'

const TOPICS = ['events', 'left', 'right', 'probes']
const KEYS = ['a', 'b', 'c', 'd', 'e', 'f']

type Written = readonly [topic: string, partition: number, key: string, value: string | null, timestamp: number]

/** The producers of the simulated app's topics. They place keys by the number of partitions that a topic has at the time. */
export class Input {
  private readonly written: Written[] = []
  private time = 0

  constructor(private readonly world: World) {
    const { random, cluster } = world
    const usual = random.between(1, 3)
    for (const name of TOPICS)
      cluster.createTopic({ name, partitions: random.chance(0.7) ? usual : random.between(1, 3) })
  }

  async burst(): Promise<void> {
    const { random } = this.world
    const records = Array.from({ length: random.between(1, 12) }, () => {
      const topic = random.pick(TOPICS)
      const deletes = (topic === 'left' || topic === 'right') && random.chance(0.25)
      const value = { n: random.between(1, 20), refers: random.pick(KEYS), id: this.time }
      return this.record(topic, random.pick(KEYS), deletes ? null : value)
    })
    await append(this.world, records)
  }

  /** Asks every lookup for every key. */
  probe(): Promise<void> {
    return append(
      this.world,
      KEYS.map((key) => this.record('probes', key, { isLast: true })),
    )
  }

  /** Gives another world the same topics and records. */
  async copyTo(other: World): Promise<void> {
    for (const name of TOPICS) other.cluster.createTopic({ name, partitions: this.sizeOf(name) })
    await append(other, this.written)
  }

  grow(topic: string): void {
    this.world.cluster.growTopic(topic, this.sizeOf(topic) + 1)
  }

  private sizeOf(topic: string): number {
    return this.world.cluster.topic(topic).partitions.length
  }

  private record(topic: string, key: string, value: object | null): Written {
    this.time = Math.max(this.time + 1, this.world.clock.now() - 1000)
    this.written.push([topic, partitionFor(key, this.sizeOf(topic)), key, value && JSON.stringify(value), this.time])
    return this.written.at(-1)!
  }
}

async function append({ cluster }: World, records: readonly Written[]): Promise<void> {
  const log = cluster.connect()
  const outbox = log.outbox()
  for (const record of records) outbox.append(...record, [])
  await (await log.claim('producer')).commit({ outboxes: [outbox] })
}
