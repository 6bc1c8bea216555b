import {
  type ExternalSink,
  type OffsetOwningWriter,
  type SinkBatch,
  type SinkRecord,
  type SinkTask,
  silentLogger,
  systemClock,
} from '@millrace/core'
import { onTestFinished } from 'vitest'
import { type JdbcOptions, jdbc } from '../src/index.ts'

type Given = Partial<SinkRecord> & { readonly bucket?: string }

/** Takes over one partition of a sink as the runtime does, with the test saying where each window ends. */
export async function takeTask(
  url: string,
  options: JdbcOptions<never, never>,
  partition = 0,
  { topic = 'input', sink = jdbc(url, { onError: 'skip', ...options }) as ExternalSink } = {},
) {
  const warnings: string[] = []
  const summaries: (string | undefined)[] = []
  /** How many rejects had been begun when each was settled. */
  const rejectsBegun: number[] = []
  let hasMore = false
  const stopping = new AbortController()
  const log = (_: unknown, message: string) => warnings.push(message)
  const task = {
    app: 'test',
    sink: sink.name,
    topic,
    partition,
    stopping: stopping.signal,
    hasMore: () => hasMore,
    signal: new AbortController().signal,
    clock: systemClock,
    logger: { ...silentLogger, warn: log, error: log },
    schemaOf: () => undefined,
    placeOf: (record: SinkRecord) => ({ topic, partition, offset: record.timestamp }),
    wrote() {},
  } as unknown as SinkTask
  const writer = (await sink.writer(task)) as OffsetOwningWriter
  onTestFinished(async () => writer.close?.())
  const position = await writer.claim()
  let offset = Number(position ?? 0)

  /** Writes one window, and gives the index and the message of each record that went to `onError`. With `more`, another follows. */
  async function send(records: readonly Given[], { more = false } = {}): Promise<[number, string][]> {
    hasMore = more
    const rejected: [number, string][] = []
    const reject = (at: number, error: unknown) => {
      if (options.onError === 'fail') throw Object.assign(error as Error, { index: at })
      summaries.push((error as { summary?: string }).summary)
      rejected.push([at, (error as Error).message])
    }
    const buckets = new Map<string | undefined, { at: number; bytes: Buffer }[]>()
    records.forEach(({ bucket, ...given }, at) => {
      const record = {
        key: null,
        value: null,
        headers: [],
        origin: { topic, partition, offset },
        timestamp: offset++,
        ...given,
      }
      try {
        if (writer.skips?.(record)) return
        const bytes = Buffer.from(writer.encode!(record))
        if (!buckets.has(bucket)) buckets.set(bucket, [])
        buckets.get(bucket)!.push({ at, bytes })
      } catch (error) {
        reject(at, error)
      }
    })
    const batches = [...buckets.values()].map((rows) => ({
      count: rows.length,
      encoded: () => rows.map(({ bytes }) => bytes),
      async reject(index: number, error: unknown) {
        reject(rows[index]!.at, error)
        await null
        rejectsBegun.push(rejected.length)
      },
    }))
    await writer.write(batches as unknown as SinkBatch[], String(offset))
    return rejected.sort(([a], [b]) => a - b)
  }

  return {
    sink,
    position,
    warnings,
    summaries,
    rejectsBegun,
    stop: () => stopping.abort(new Error('stopping')),
    send,
    close: async () => writer.close?.(),
    write: (...values: unknown[]) => send(values.map((value) => ({ value }))),
  }
}
