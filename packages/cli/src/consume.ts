import { setMaxListeners } from 'node:events'
import type { Writable } from 'node:stream'
import {
  hasCode,
  isRetryable,
  type Log,
  MillraceError,
  partitionsIn,
  reasonOf,
  retry,
  sleep,
  suggest,
  systemClock,
} from '@millrace/core'
import { printEnvelope } from './produce/envelope.ts'

export interface ConsumeOptions {
  readonly topic: string
  /** Waits for new records, in new partitions too, until `signal` aborts. */
  readonly follow?: boolean | undefined
  readonly out: Writable
  readonly signal?: AbortSignal | undefined
  readonly notify?: ((message: string) => void) | undefined
}

const FETCH = { maxBytes: 1024 * 1024, waitMs: 5000 }
const RETRY_MS = 2000
const NEW_PARTITIONS_MS = 5000

async function countPartitions(log: Log, topic: string): Promise<number> {
  const info = (await log.describeTopics([topic])).get(topic)
  if (info) return info.partitions
  const help = suggest(topic, await log.listTopics()) || ' Check the name, and --brokers or --data-dir.'
  throw new MillraceError('MR_TOPIC_MISSING', `There is no topic "${topic}" in ${log.description}.${help}`)
}

/** Prints a topic's committed records as envelopes, one a line. A reader that closes the pipe ends it quietly. */
export async function consume(log: Log, options: ConsumeOptions): Promise<void> {
  const { topic, follow, out, notify = () => {} } = options
  const stopping = new AbortController()
  const { signal } = stopping
  setMaxListeners(0, signal)
  let failure: unknown
  const stop = (error?: unknown) => {
    if (!signal.aborted && (error as NodeJS.ErrnoException | undefined)?.code !== 'EPIPE') failure = error
    stopping.abort()
  }
  const interrupt = () => stop()

  /** Waits for the reader, so that a slow one costs no memory, but not past a stop. */
  const print = (text: string) =>
    new Promise<void>((resolve) => {
      const done = () => resolve(signal.removeEventListener('abort', done))
      signal.addEventListener('abort', done)
      out.write(text, (error) => (error ? stop(error) : done()))
    })

  /** Under `follow`, it outlasts an outage. */
  const retried = <T>(work: () => Promise<T>) =>
    retry(work, {
      clock: systemClock,
      signal,
      retries: (error) => follow === true && isRetryable(error),
      pause: () => RETRY_MS,
      retrying: (error) => notify(`${reasonOf(error)} Trying again.`),
    })

  const copy = async (partition: number, offset: number, end: number) => {
    while (offset < end && !signal.aborted) {
      try {
        const { records, next } = await retried(() => log.fetch({ topic, partition, offset }, { ...FETCH, signal }))
        const wanted = records.filter((record) => record.offset < end)
        if (wanted.length > 0 && !signal.aborted) await print(wanted.map((r) => printEnvelope(r, partition)).join(''))
        offset = next
      } catch (error) {
        const [bounds] = hasCode(error, 'MR_OFFSET_RANGE') ? await log.bounds([{ topic, partition }]) : []
        if (!bounds || bounds.start <= offset) throw error
        notify(`Offsets ${offset} to ${bounds.start - 1} of partition ${partition} were deleted before they were read.`)
        offset = bounds.start
      }
    }
  }

  const followers: Promise<void>[] = []
  const takeOnPartitions = async () => {
    const count = await countPartitions(log, topic)
    const added = partitionsIn({ name: topic, partitions: count }).slice(followers.length)
    if (added.length === 0) return
    for (const [index, { start, stable }] of (await log.bounds(added)).entries()) {
      if (follow) followers.push(copy(added[index]!.partition, start, Infinity).catch(stop))
      else await copy(index, start, stable)
    }
  }

  // It stays, because a stream may report a failed write after its callback.
  out.on('error', stop)
  options.signal?.addEventListener('abort', interrupt)
  if (options.signal?.aborted) stop()
  try {
    await takeOnPartitions()
    while (follow && !signal.aborted) {
      await sleep(systemClock, NEW_PARTITIONS_MS, signal)
      if (!signal.aborted) await retried(takeOnPartitions)
    }
  } catch (error) {
    stop(error)
  }
  await Promise.all(followers)
  options.signal?.removeEventListener('abort', interrupt)
  if (failure) throw failure
}
