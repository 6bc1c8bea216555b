import { randomUUID } from 'node:crypto'
import {
  badOption,
  checkCount,
  checkKeys,
  type Duration,
  type InWindow,
  type Logger,
  type Plan,
  parseDuration,
  parseTimestamp,
  planOf,
  type Sink,
  type Stream,
  silentLogger,
  systemClock,
  type Table,
  type Timestamp,
  type Topology,
} from '@millrace/core'
import {
  DEFAULT_SETTINGS,
  memoryStorage,
  type Pipeline,
  type PipelineEvent,
  type Status,
  start,
  type TableReader,
  type WindowReader,
} from '@millrace/runtime'
import { type CapturedBatch, CapturedSinks } from './captured-sinks.ts'
import { DriverTopics, type InputRecord, type OutputRecord, type TopicSerdes } from './driver-topics.ts'
import { FakeClock } from './fake-clock.ts'
import { MemoryCluster } from './memory-log-cluster.ts'
import { NEVER, testHost } from './test-host.ts'

const HOUR = 3_600_000

export interface DriverOptions {
  /** Where the wall clock starts. By default the present, rounded down to the hour. */
  readonly now?: Timestamp | undefined
  /** For the input topics: one count for all, or one by name. By default 1. */
  readonly partitions?: number | Readonly<Record<string, number>> | undefined
  /** The most records that go through the operators at a time. */
  readonly batchSize?: number | undefined
  /** By default nothing is logged. */
  readonly logger?: Logger | undefined
  /** Sinks outside the log that are not written, so that `captured` gives their records: all, or those of these names. */
  readonly capture?: boolean | readonly string[] | undefined
}

/** The real runtime on an in-memory log and a clock that moves only when told to. */
export class TestDriver {
  /** All that has happened so far, across crashes. */
  readonly events: PipelineEvent[] = []
  readonly #clock: FakeClock
  readonly #cluster: MemoryCluster
  readonly #topics: DriverTopics
  readonly #storage = memoryStorage()
  readonly #sinks: CapturedSinks
  #plan: Plan
  readonly #options: DriverOptions
  readonly #observed: { stream: Stream<unknown, unknown>; records: unknown[] }[] = []
  #pipeline!: Pipeline

  private constructor(app: Topology, options: DriverOptions) {
    checkKeys('testDriver', options, ['now', 'partitions', 'batchSize', 'logger', 'capture'])
    const { capture = false } = options
    if (typeof capture !== 'boolean' && !Array.isArray(capture))
      throw badOption('testDriver: capture', `true, or a list of sinks' names`, capture)
    this.#sinks = new CapturedSinks(capture)
    this.#plan = this.#sinks.applyTo(planOf(app))
    this.#options = options
    this.#clock = new FakeClock({ now: parseTimestamp(options.now ?? Math.floor(systemClock.now() / HOUR) * HOUR) })
    this.#cluster = new MemoryCluster({ id: randomUUID(), clock: this.#clock, transactionTimeoutMs: NEVER })
    this.#topics = new DriverTopics(this.#plan, this.#cluster, options.partitions ?? 1)
  }

  /** @internal */
  static async open(app: Topology, options: DriverOptions): Promise<TestDriver> {
    const driver = new TestDriver(app, options)
    await driver.#start()
    return driver
  }

  /** The wall clock. */
  get now(): number {
    return this.#clock.now()
  }

  /** Writes records and returns once they are processed and committed, with every input idle. */
  async send(topic: string, records: readonly InputRecord[], serdes?: TopicSerdes): Promise<void> {
    await this.#topics.write(new Map([[topic, records]]), serdes)
    await this.#pipeline.settle()
  }

  /** Writes to one topic or, at the same moment, to several, and does not wait. `idle` does. */
  write(topic: string, records: readonly InputRecord[], serdes?: TopicSerdes): Promise<void>
  write(records: Readonly<Record<string, readonly InputRecord[]>>): Promise<void>
  write(
    to: string | Readonly<Record<string, readonly InputRecord[]>>,
    records?: readonly InputRecord[],
    serdes?: TopicSerdes,
  ) {
    return this.#topics.write(new Map(typeof to === 'string' ? [[to, records!]] : Object.entries(to)), serdes)
  }

  /** Returns once all input is processed and committed, that of sources too. Rolling windows stay open. */
  idle(): Promise<void> {
    return this.#pipeline.idle()
  }

  /** Moves the wall clock. Each timer and schedule on the way fires at its own time. */
  async advance(duration: Duration): Promise<void> {
    const clock = this.#clock
    const target = clock.now() + parseDuration('advance: the duration', duration)
    do {
      await this.#pipeline.settle()
      await clock.advance(Math.max(0, Math.min(target, clock.nextTimer()) - clock.now()))
    } while (clock.now() < target)
    await this.#pipeline.settle()
  }

  /** Moves event time in every partition: by a duration past the greatest timestamp so far, or to a time. */
  async advanceEventTime(by: Duration | { readonly to: Timestamp }): Promise<void> {
    await this.#pipeline.settle()
    if (typeof by === 'object') return this.#pipeline.settle({ eventTime: parseTimestamp(by?.to) })
    const duration = parseDuration('advanceEventTime: the duration', by)
    const times = this.status().tasks.flatMap(({ id, eventTime }) => (id.startsWith('sink/') ? [] : (eventTime ?? [])))
    await this.#pipeline.settle({ eventTime: (times.length > 0 ? Math.max(...times) : 0) + duration })
  }

  /** Rolls what is open. `closeWindows` also closes the event-time windows. */
  flush(options?: { readonly sink?: string | undefined; readonly closeWindows?: boolean | undefined }): Promise<void> {
    return this.#pipeline.flush(options)
  }

  /** Committed state, of a table or by its name. */
  store<V = unknown, K = unknown>(table: Table<V, K> | string): TableReader<V, K> {
    // A reader outlives a crash, so it asks whichever pipeline is running.
    const reader = () => this.#pipeline.store(table)
    reader()
    return {
      get: (key) => reader().get(key),
      range: (from, to) => reader().range(from, to),
      prefix: (start) => reader().prefix(start),
      all: () => reader().all(),
    }
  }

  /** The open windows of an aggregate, given by its results or its name. */
  windows<V = unknown, K = unknown>(results: Stream<V, K, InWindow> | string): WindowReader<V, K> {
    const reader = () => this.#pipeline.windows(results)
    reader()
    return { get: (key, starts) => reader().get(key, starts), all: () => reader().all() }
  }

  /** The batches that a sink would have written so far, partition by partition. An app's only such sink needs no name. */
  captured<V = unknown, K = unknown>(sink?: Sink<V, K> | string): CapturedBatch<V, K>[] {
    return this.#sinks.of(sink) as CapturedBatch<V, K>[]
  }

  /** Every committed record of a topic: partition by partition, each in order. */
  read<V = unknown, K = string | null>(topic: string, serdes?: TopicSerdes): Promise<OutputRecord<V, K>[]> {
    return this.#topics.read(topic, serdes) as Promise<OutputRecord<V, K>[]>
  }

  /** A list that receives the records of `stream` as they are committed, for a stream that goes to no topic. */
  collect<V, K, R>(stream: Stream<V, K, R>): readonly (OutputRecord<V, K> & R)[] {
    const observed = { stream: stream as Stream<unknown, unknown>, records: [] }
    this.#observe(observed)
    this.#observed.push(observed)
    return observed.records
  }

  status(): Status {
    return this.#pipeline.status()
  }

  /** Drops all that is not committed, and recovers. With `app`, that takes its place, as a new deployment would. */
  async crash(app?: Topology): Promise<void> {
    await this.#pipeline.abandon()
    if (app) {
      this.#plan = this.#sinks.applyTo(planOf(app))
      this.#topics.follow(this.#plan)
      this.#observed.length = 0
    }
    await this.#start()
  }

  /** Stops as a signal would: open rolling windows are written. A failure that a step has already thrown is not thrown again. */
  async close(): Promise<void> {
    if (this.status().phase !== 'failed') await this.#pipeline.stop()
  }

  #observe({ stream, records }: { stream: Stream<unknown, unknown>; records: unknown[] }): void {
    this.#pipeline.observe(stream).subscribe({ next: (record) => records.push(record), error() {} })
  }

  async #start(): Promise<void> {
    const log = this.#cluster.connect()
    const { batchSize = DEFAULT_SETTINGS.batchSize, logger = silentLogger } = this.#options
    if (typeof logger?.warn !== 'function') throw badOption('testDriver: logger', 'a logger', logger)
    const parts = {
      log,
      clock: this.#clock,
      storage: this.#storage,
      logger,
      instanceId: 'driver',
      address: 'the test driver',
    }
    const settings = { batchSize: checkCount('testDriver: batchSize', batchSize), commitInterval: NEVER }
    this.#pipeline = start(this.#plan, testHost(parts, settings))
    this.#pipeline.events$.subscribe((event) => this.events.push(event))
    for (const observed of this.#observed) this.#observe(observed)
    await this.#pipeline.ready
    await this.#pipeline.settle()
  }
}

/**
 * Runs an app with no server. Its input topics exist and are empty; sinks outside the log are the real ones, unless they are captured.
 *
 * @example
 * const driver = await testDriver(app)
 * await driver.send('orders', [{ key: 'a', value: order, timestamp: 0 }])
 * expect(await driver.read('revenue')).toMatchObject([{ key: 'DE', value: 12 }])
 * await driver.close()
 */
export const testDriver = (app: Topology, options: DriverOptions = {}): Promise<TestDriver> =>
  TestDriver.open(app, options)
