import { type Entry, isInternal, isLookup, type Layout, type PlanNode, type TaskSpec } from '@millrace/core'
import { type Env, keepTrying } from '../base/env.ts'
import type { RecordBatch } from '../base/record-batch.ts'
import { finite, type InputTime } from '../base/status.ts'
import { abortable, controller } from '../base/waiting.ts'
import type { Progress } from '../checkpoint/format.ts'
import type { Outputs } from '../output/outputs.ts'
import { entriesInto } from '../repartition/lineage.ts'
import type { UpstreamWatermarks } from '../repartition/upstream-watermarks.ts'
import { type TimeSettings, WatermarkTracker } from '../time/tracker.ts'
import { InternalInput } from './internal-input.ts'
import { LookupGuard } from './lookup-guard.ts'
import type { Reader, ReaderHooks } from './reader.ts'
import { SourceInput } from './source-input.ts'
import type { StartingPoint, StartingPoints } from './starting-points.ts'
import { StreamLag } from './stream-lag.ts'
import { BatchBuilder, type TaskInput } from './task-input.ts'
import { TopicInput } from './topic-input.ts'

export interface InputsOptions {
  readonly layout: Layout
  readonly spec: TaskSpec
  /** Those of the stage, or for a replay some of them. */
  readonly entries: readonly Entry[]
  readonly starts: readonly StartingPoint[]
  readonly sources: Progress['sources']
  readonly outputs: Outputs
  readonly upstream: UpstreamWatermarks
  readonly startingPoints: StartingPoints
  readonly hooks: ReaderHooks
  /** The least watermark from upstream that the task must hear of at once. */
  wakesAt(): number
}

/** One input, and what its records wait for. */
interface Queue {
  readonly input: TaskInput
  /** The inputs that feed a table which this one looks things up in. */
  readonly tables: readonly Queue[]
  readonly guard: LookupGuard | undefined
  /** Those of the joins whose table it feeds. */
  readonly lags: StreamLag[]
  /** What `peek` gave last. */
  next: number | undefined
}

function timeSettingsOf({ plan, settings }: Env): TimeSettings {
  const timed = plan.nodes.filter((node) => node.kind === 'state').filter((node) => !node.timeless)
  const idleAfter = Math.min(settings.idleAfter, ...timed.map(({ idleTimeout }) => idleTimeout ?? Infinity))
  const isGraced = timed.every(({ grace = 0 }) => grace >= idleAfter)
  const liveIdleAfter = isGraced ? Math.min(idleAfter, settings.liveIdleAfter) : idleAfter
  return { idleAfter, liveIdleAfter, trustsTimestamps: settings.trustsTimestamps }
}

/** All inputs of a processing task. It makes batches of them, in timestamp order. */
export class TaskInputs {
  readonly topics: TopicInput[] = []
  readonly internal: InternalInput[] = []
  readonly sources: SourceInput[] = []
  readonly readers: readonly Reader[]
  /** The inputs that feed a table which a stream looks things up in. */
  readonly tables: readonly TaskInput[]
  /** A record is at hand, and waits for a table. */
  waitsForTable = false
  private readonly life: AbortController
  private readonly env: Env
  private readonly own: readonly (TopicInput | SourceInput)[]
  private readonly queues: readonly Queue[]
  private readonly lags = new Map<PlanNode, StreamLag>()
  private readonly tracker: WatermarkTracker<Entry>
  private readonly builders: ReadonlyMap<Entry, BatchBuilder>
  /** How much had arrived when the log was last asked, or undefined if it must be asked whatever has arrived. */
  private askedAt: number | undefined

  constructor(
    parent: Env,
    private readonly options: InputsOptions,
  ) {
    this.life = controller(parent.signal)
    const env = { ...parent, signal: this.life.signal }
    this.env = env
    const { layout, spec, entries, outputs, upstream, hooks } = options
    this.tracker = new WatermarkTracker(entries, timeSettingsOf(env))
    this.builders = new Map(entries.map((entry) => [entry, new BatchBuilder()]))
    const parts = {
      layout,
      tracker: this.tracker,
      outputs,
      hooks,
      startingPoints: options.startingPoints,
      turnedIdle: () => this.count > 1 && this.distrust(),
      checkSamples: () => Promise.all(this.topics.map((input) => input.checkSample())),
      builderOf: (entry: Entry) => this.builders.get(entry)!,
    }
    for (const start of options.starts) {
      if (start.entries.some(isInternal))
        this.internal.push(new InternalInput(env, start, parts, upstream, options.wakesAt))
      else this.topics.push(new TopicInput(env, start, parts))
    }
    for (const node of spec.partition === 0 ? entries : []) {
      if (isInternal(node) || node.kind !== 'source') continue
      this.sources.push(
        new SourceInput(
          env,
          node,
          options.sources?.find(({ name }) => name === node.source.name),
          parts,
        ),
      )
    }
    this.readers = [...this.topics, ...this.internal].map(({ reader }) => reader)
    this.own = [...this.topics, ...this.sources]
    this.queues = this.queuesOf([...this.topics, ...this.internal, ...this.sources])
    this.tables = [...new Set(this.queues.flatMap(({ tables }) => tables.map(({ input }) => input)))]
  }

  get count(): number {
    return this.queues.length
  }

  poll(): void {
    for (const reader of this.readers) reader.poll()
    for (const { pump } of this.sources) pump.poll()
  }

  /**
   * Whether `ask` has to come before the next batch. An input that seems to have nothing lets the others' records and
   * event time pass it, so that must be known from after those records arrived.
   */
  get mustAsk(): boolean {
    return this.askedAt === undefined || (this.queues.length > 1 && this.askedAt !== this.arrived())
  }

  /** Has the next batch ask the log even if nothing has arrived, as it must before an `idleTimeout` acts. */
  distrust(): void {
    this.askedAt = undefined
  }

  /** Learns which inputs have more on the way. That costs no request for a partition that is being polled at its end. */
  async ask(): Promise<void> {
    const { readers, env } = this
    this.askedAt = this.arrived()
    const mayWake = this.internal.some(
      ({ closesWindows, time, watermarks }) => closesWindows && (time.time.idle || watermarks.mayTurnIdle),
    )
    const asking = Promise.all([
      readers.length > 0 ? env.log.recentEnds(readers) : [],
      mayWake && this.options.upstream.round(),
      ...this.tables.filter((table) => table.firstTime === undefined).map(this.date),
    ])
    const [ends] = await abortable(asking, env.signal)
    readers.forEach((reader, index) => {
      reader.stable = Math.max(reader.stable, ends[index]!)
    })
  }

  /** Brings the inputs' idleness up to date, right before a batch. Says whether anything changed. */
  checkIdleness(now: number): boolean {
    let changed = false
    for (const { time, caughtUp } of this.own) changed = time.check(caughtUp, now) || changed
    return changed
  }

  /** When `checkIdleness` will next change something. */
  idleAt(): number {
    let due = Infinity
    for (const { time, caughtUp } of this.own) if (caughtUp) due = Math.min(due, time.due())
    return due
  }

  /** Up to `limit` records. `taken` is false if there was nothing, not even a watermark or a source's position. */
  take(limit: number, now: number) {
    this.tracker.beginBatch()
    let size = 0
    let taken = false
    for (const lag of this.lags.values()) taken = lag.begin() || taken
    const present = this.env.settings.trustsTimestamps ? Infinity : now
    for (; size < limit; taken = true) {
      const queue = this.earliest(now)
      if (!queue) break
      for (const lag of queue.lags) lag.taking(queue, present)
      size = queue.input.take(size)
    }
    const entering = new Map<Entry, RecordBatch>()
    for (const [entry, builder] of this.builders) {
      const { records, traces } = builder.end()
      entering.set(entry, { records, traces, timeline: this.tracker.endBatch(entry, size, records.length > 0) })
    }
    return { size, entering, lags: this.lags, taken }
  }

  save(): Pick<Progress, 'inputs' | 'sources'> {
    const sources = this.sources.length > 0 ? this.sources.map((input) => input.save()) : undefined
    return { inputs: [...this.topics, ...this.internal].map((input) => input.save()), sources }
  }

  times(): InputTime[] {
    const own = this.own.map((input) => ({
      topic: input instanceof TopicInput ? input.reader.topic : input.entries[0].source.name,
      partition: this.options.spec.partition,
      eventTime: finite(Math.max(...input.entries.map((_, index) => input.time.streamTime(index)))),
      idle: input.time.idle,
    }))
    const internal = this.internal.map(({ reader: { topic, partition, position }, time: { time }, watermarks }) => ({
      topic,
      partition,
      eventTime: finite(Math.max(time.watermark, watermarks.at(position))),
      idle: time.idle,
    }))
    return [...own, ...internal]
  }

  /** Ends its fetches before the task ends. */
  close(): void {
    this.life.abort()
  }

  /** A table's partition may be empty because its keys are not where they were expected, so that is checked too. */
  private readonly date = async (table: TaskInput): Promise<void> => {
    const { layout, startingPoints } = this.options
    const starts = await keepTrying(this.env, () =>
      Promise.all(table.entries.map((entry) => startingPoints.tables.of(layout, entry))),
    )
    const start = Math.min(...starts)
    if (start === Infinity) return
    if (table instanceof TopicInput) await table.checkSample()
    table.firstTime = start
  }

  private arrived(): number {
    let sum = 0
    for (const { input } of this.queues) sum += input.fetched
    return sum
  }

  /** None while an input is known to have records on their way, which may be earlier. */
  private earliest(now: number): Queue | undefined {
    const { trustsTimestamps } = this.env.settings
    let best: Queue | undefined
    let bestTime = Infinity
    this.waitsForTable = false
    for (const queue of this.queues) {
      let time = queue.input.peek(now)
      // A record that is ahead of the wall clock must not hold back the punctual ones behind it.
      if (time !== undefined && time > now && queue.tables.length === 0 && !trustsTimestamps) time = -Infinity
      queue.next = time
      if (time === undefined) {
        if (queue.input.expects) return undefined
      } else if (time < bestTime) {
        if (queue.tables.length > 0 && waits(queue, time)) this.waitsForTable = true
        else {
          best = queue
          bestTime = time
        }
      }
    }
    return best
  }

  /** Tables come first, so that they win a tie. The planner sees to it that no two inputs wait for each other. */
  private queuesOf(inputs: readonly TaskInput[]): Queue[] {
    const { layout, spec, upstream, hooks } = this.options
    const feeds = (input: TaskInput, entries: readonly Entry[]) =>
      input.entries.some((entry) => entries.includes(entry))
    const joins = spec.stage.nodes
      .filter((node) => isLookup(node, 1))
      .map((node) => ({ node, streams: entriesInto(layout, node, 0), tables: entriesInto(layout, node, 1) }))
    const isTable = (input: TaskInput) => joins.some(({ tables }) => feeds(input, tables))
    const queues = inputs
      .toSorted((a, b) => Number(isTable(b)) - Number(isTable(a)))
      .map((input) => ({
        input,
        tables: [] as Queue[],
        lags: [] as StreamLag[],
        guard: undefined as LookupGuard | undefined,
        next: undefined,
      }))
    for (const queue of queues) {
      const { input } = queue
      const awaits = (table: TaskInput) =>
        (!isTable(input) || (table instanceof InternalInput && table !== input)) &&
        joins.some((join) => feeds(input, join.streams) && feeds(table, join.tables) && !feeds(input, join.tables))
      queue.tables = queues.filter((other) => awaits(other.input))
      const internal = queue.tables.map((table) => table.input).filter((table) => table instanceof InternalInput)
      if (internal.length > 0) queue.guard = new LookupGuard(input, internal, upstream, hooks.wake)
    }
    for (const join of joins) {
      const tables = queues.filter(({ input }) => feeds(input, join.tables))
      const streams = queues.filter((queue) => feeds(queue.input, join.streams) && !tables.includes(queue))
      if (tables.length === 0) continue
      const lag = new StreamLag(streams, tables, upstream, hooks.wake)
      this.lags.set(join.node, lag)
      for (const { lags } of tables) lags.push(lag)
    }
    return queues
  }
}

/** A record from before a table's first row waits for all the rows that there are, so that it sees the table as it was loaded. */
function waits({ input: stream, tables, guard }: Queue, time: number): boolean {
  if (time === -Infinity) return false
  const reach = Math.max(time, stream.reach ?? time)
  const precedes = ({ input, next }: Queue) =>
    input instanceof SourceInput
      ? input.mayPrecede(time) || input.mayPrecede(reach)
      : next !== undefined && (next <= reach || time < (input.firstTime ?? Infinity))
  return tables.some(precedes) || (guard !== undefined && !guard.lets(time, reach))
}
