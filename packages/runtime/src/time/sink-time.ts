import type { Rolling } from '@millrace/core'
import { type SinkCheckpoint, savedTime, timeOf } from '../checkpoint/format.ts'
import { PendingWatermarks } from './pending-watermarks.ts'
import { StreamTime } from './stream-time.ts'
import type { UpstreamTime } from './upstream.ts'

type Buckets = Pick<Rolling, 'bucketOf' | 'grace'>

/** Event time in a sink task: the stream time of its records, and behind an internal topic the watermark from upstream. */
export class SinkTime {
  readonly #streamTime: StreamTime
  readonly #pending = new PendingWatermarks()
  #buckets: Buckets | undefined
  #greatest: number
  #watermark: number
  #saved: number

  constructor(saved: SinkCheckpoint | undefined) {
    this.#streamTime = new StreamTime(saved && { time: saved.clock })
    this.#greatest = this.#streamTime.value
    this.#watermark = this.#saved = timeOf(saved?.watermark)
  }

  get greatest(): number {
    return this.#greatest
  }

  get followsUpstream(): boolean {
    return this.#buckets !== undefined
  }

  followUpstream(buckets: Buckets): void {
    this.#buckets = buckets
  }

  /** Gives the greatest time so far, with this record. One that is ahead of the wall clock finishes no bucket yet. */
  observe(time: number, now: number): number {
    this.#streamTime.release(now)
    this.#streamTime.observe(time, now)
    if (time > this.#greatest) this.#greatest = time
    return this.#greatest
  }

  /** Says whether that finishes a bucket, once the task has come to `offset`. */
  hear(offset: number, time: UpstreamTime): boolean {
    this.#pending.add(offset, time, { ...time, watermark: this.#watermark })
    return this.#finishesBucket(time.watermark)
  }

  /** Whether the watermark at `position` finishes a bucket that the saved one did not. */
  hasPassedBucket(position: number): boolean {
    return this.#finishesBucket(this.#at(position))
  }

  save(position: number): Pick<SinkCheckpoint, 'clock' | 'watermark'> {
    this.#saved = this.#at(position)
    return {
      clock: savedTime(this.#streamTime.value),
      watermark: this.followsUpstream ? savedTime(this.#saved) : undefined,
    }
  }

  #at(position: number): number {
    if (this.#pending.nextOffset <= position)
      this.#watermark = Math.max(this.#watermark, this.#pending.takeUpTo(position).watermark)
    return this.#watermark
  }

  #finishesBucket(watermark: number): boolean {
    const buckets = this.#buckets
    return (
      buckets !== undefined &&
      watermark > this.#saved &&
      buckets.bucketOf(watermark - buckets.grace)!.start + buckets.grace > this.#saved
    )
  }
}
