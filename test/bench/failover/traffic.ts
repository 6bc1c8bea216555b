import { setTimeout as sleep } from 'node:timers/promises'
import { type Log, NO_HEADERS, partitionFor } from '@millrace/core'
import { until } from '../../servers/process.ts'
import { keyOf, partitionsOf } from '../topics.ts'

export const PARTITIONS = 4
const RATE = 1000
const TICK = 20
const LOAD_BATCH = 100_000

/** Writes each key once, then goes on at a steady rate. It checks every count that comes out, and times the silences. */
export class Traffic {
  /** Counts that were not one more than the last of their key. */
  wrong = 0
  sent = 0
  received = 0
  private readonly counts: Int32Array
  private readonly heardAt = Array<number>(PARTITIONS).fill(0)
  private longest = 0
  private readonly feeding = new AbortController()
  private readonly reading = new AbortController()
  private fed: Promise<void> = Promise.resolve()
  private read: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly log: Log,
    private readonly topics: { readonly input: string; readonly output: string },
    private readonly keys: number,
  ) {
    this.counts = new Int32Array(keys)
  }

  /** Resolves once the app has counted every key, and live records flow. */
  async begin(): Promise<void> {
    const writer = await this.log.claim(this.topics.input)
    const send = async (count: number) => {
      const outbox = this.log.outbox()
      for (const end = this.sent + count; this.sent < end; this.sent++) {
        // After the first pass, a large prime spreads the live records over all keys.
        const key = String(this.sent < this.keys ? this.sent : (this.sent * 1_000_003) % this.keys)
        outbox.append(this.topics.input, partitionFor(key, PARTITIONS), key, '1', Date.now(), NO_HEADERS)
      }
      await writer.commit({ outboxes: [outbox] })
    }
    this.read = Promise.all(partitionsOf(this.topics.output, PARTITIONS).map((place) => this.follow(place)))
    while (this.sent < this.keys) await send(Math.min(LOAD_BATCH, this.keys - this.sent))
    await this.drained()
    this.fed = (async () => {
      while (!this.feeding.signal.aborted) await Promise.all([send((RATE * TICK) / 1000), sleep(TICK)])
    })()
  }

  /** The longest time for which a partition of the output was silent, from now until the app has caught up after `event`. */
  async pauseDuring(event: () => Promise<unknown>): Promise<number> {
    this.heardAt.fill(performance.now())
    this.longest = 0
    await event()
    const [sent, endedAt] = [this.sent, performance.now()]
    await until(() => this.received >= sent && this.heardAt.every((at) => at > endedAt), { timeout: 600_000 })
    return Math.round(this.longest)
  }

  /** Stops writing, and waits for the last counts. */
  async end(): Promise<void> {
    this.feeding.abort()
    await this.fed
    await this.drained()
    await sleep(1000)
  }

  async close(): Promise<void> {
    this.feeding.abort()
    this.reading.abort()
    await Promise.allSettled([this.fed, this.read])
  }

  private drained(): Promise<unknown> {
    return until(() => this.received >= this.sent, { timeout: 600_000, what: 'a count for every record' })
  }

  private async follow(place: { topic: string; partition: number }): Promise<void> {
    const { signal } = this.reading
    for (let offset = 0; !signal.aborted; ) {
      const { records, next } = await this.log.fetch({ ...place, offset }, { maxBytes: 1 << 20, waitMs: 5000, signal })
      offset = next
      if (records.length === 0) continue
      const now = performance.now()
      this.longest = Math.max(this.longest, now - this.heardAt[place.partition]!)
      this.heardAt[place.partition] = now
      this.received += records.length
      for (const record of records) {
        const [key, count] = [Number(keyOf(record)), Number(String(record.value))]
        if (count !== this.counts[key]! + 1) this.wrong++
        this.counts[key] = count
      }
    }
  }
}
