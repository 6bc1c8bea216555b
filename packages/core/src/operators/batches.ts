import { encodeValue } from '../codec/index.ts'
import type { StateSpec } from '../plan/nodes.ts'
import type { Processor, ProcessorContext } from '../ports/processor.ts'
import type { Bucket } from '../ports/sink.ts'
import { type AnyRecord, NO_HEADERS, type StreamRecord, type WindowBounds } from '../record.ts'
import { type Arrival, admit, type OpenWindow, type Rolling } from '../rolling/policy.ts'
import { keep } from './kept-record.ts'
import { ordinal } from './store-keys.ts'

/** One bucket of a window that has rolled. */
export interface Batch<V, K = string | null> {
  /** It has `start` and `end` under a `partitionDuration`. */
  readonly bucket: Bucket
  readonly records: StreamRecord<V, K>[]
  /** The option, or the trigger of one's own, that rolled the window. */
  readonly trigger: string
}

interface Filling {
  window: OpenWindow
  buckets: { id: string; bounds: WindowBounds | null }[]
  due: { at: number; trigger: string } | null
  /** The least timestamp of its records, which the policy may not go by. */
  earliest: number
}

function collector(context: ProcessorContext, policy: Rolling): Processor {
  const state = context.store<Filling>('window')
  const clocks = context.store<number>('clock')
  /** By bucket, then arrival. */
  const records = context.store<AnyRecord>('records')
  const timers = context.timers('due', { clock: 'wall', fire: () => roll(state.get('')?.due?.trigger) })

  function roll(trigger: string | undefined): void {
    const filling = state.get('')
    if (!filling || trigger === undefined) return
    for (const [index, { bounds }] of filling.buckets.entries()) {
      const batch: Batch<unknown, unknown> = { bucket: { ...bounds, name: '' }, records: [], trigger }
      let timestamp = -Infinity
      for (const [at, record] of records.range(ordinal(index), ordinal(index + 1))) {
        records.delete(at)
        batch.records.push(record)
        timestamp = Math.max(timestamp, record.timestamp)
      }
      context.emit({ key: null, value: batch, timestamp, headers: NO_HEADERS })
    }
    if (filling.due) timers.delete('', filling.due.at)
    state.delete('')
  }

  function enter(arrival: Arrival, bounds: WindowBounds | undefined, kept: AnyRecord): OpenWindow {
    const clock = Math.max(arrival.time, clocks.get('') ?? -Infinity)
    clocks.set('', clock)
    const former = state.get('')
    const buckets = former?.buckets ?? []
    let index = buckets.findLastIndex(({ id }) => id === arrival.bucket)
    if (index < 0) index = buckets.push({ id: arrival.bucket, bounds: bounds ? { ...bounds } : null }) - 1
    const window = admit(former?.window, arrival, clock, buckets.length)
    records.set(ordinal(index) + ordinal(window.count), kept)

    const due = policy.due(window)
    if (former?.due && former.due.at !== due?.at) timers.delete('', former.due.at)
    if (due && former?.due?.at !== due.at) timers.set('', due.at)
    const earliest = Math.min(kept.timestamp, former?.earliest ?? Infinity)
    state.set('', { window, buckets, due: due ? { at: due.at, trigger: due.trigger } : null, earliest })
    return window
  }

  return {
    process(record) {
      const now = context.now()
      const kept = keep(record)
      let time: number
      try {
        time = policy.timeOf(record, now)
      } catch (error) {
        return context.reject(error as Error)
      }
      const bounds = policy.bucketOf(time)
      const bytes = Buffer.byteLength(encodeValue(record.value))
      const arrival = { record, time, bucket: bounds ? String(bounds.start) : '', bytes, now }

      const filling = state.get('')
      if (filling?.due && filling.due.at <= now) roll(filling.due.trigger)
      else if (filling) roll(policy.before(filling.window, arrival))
      roll(policy.after(enter(arrival, bounds, kept), arrival))
    },
    roll: () => roll('flush'),
    hold: (watermark) => Math.min(watermark, state.get('')?.earliest ?? watermark),
  }
}

/** A rolling window whose records wait in state, and go on as one record for each bucket. */
export const batches = (name: string, policy: Rolling): StateSpec => ({
  kind: 'state',
  name,
  label: `batches by ${policy.description}`,
  layout: 'batches',
  keyed: false,
  rekeys: true,
  create: (context) => collector(context, policy),
})
