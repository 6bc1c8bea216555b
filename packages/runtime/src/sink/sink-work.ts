import type { LogRecord, Outbox, SinkStage, SinkTask } from '@millrace/core'
import { type Checkpoint, type Pending, savedTime, timeOf } from '../commit/checkpoint.ts'
import type { Ownership, Progress } from '../commit/protocol.ts'
import { startingPoints } from '../commit/starting-points.ts'
import type { TaskContext } from '../context.ts'
import { fetchBytes, Reader } from '../input/reader.ts'
import { Outputs } from '../output/outputs.ts'
import { Trimmer } from '../task/task.ts'
import { abortable } from '../waiting.ts'
import { type Courier, type Delivery, toExternal, toTopic } from './deliveries.ts'
import { Intake } from './intake.ts'
import { type RejectSpooled, RollingWindow } from './window.ts'
import { type InHand, writerTask } from './writer-task.ts'

/** Fills one partition's rolling window and rolls it. A window is a range of offsets, and the unit of commit. */
export class SinkWork implements Courier {
  readonly outputs: Outputs
  readonly trimmer: Trimmer
  window: RollingWindow
  delivery: Delivery | undefined
  reader: Reader | undefined
  /** The greatest time of any record so far. */
  clock = -Infinity
  /** The offset after the last input that has been through the window. */
  position = 0
  private readonly stage: SinkStage
  private readonly task: SinkTask
  private readonly hand: InHand = { raw: undefined }
  private intake!: Intake
  private inherited = false

  constructor(
    readonly context: TaskContext,
    readonly ownership: Ownership,
  ) {
    this.stage = context.spec.stage as SinkStage
    this.outputs = new Outputs(context)
    this.trimmer = new Trimmer(context)
    this.window = new RollingWindow(context.app.host.scratch)
    this.task = writerTask(context, this.hand)
  }

  /** Finishes what the last owner left pending, and finds where to read on. Says whether that is committed already. */
  async open(ring: () => void): Promise<boolean> {
    const { context, task, stage } = this
    const { app, spec, signal } = context
    const { sink } = stage.sink
    const logged = app.checkpoints.read(spec.id)
    if (sink.kind !== 'owning-offsets') task.state = logged?.sink?.state
    this.delivery = sink.kind === 'topic' ? toTopic(this, sink) : await abortable(toExternal(this, sink, task), signal)
    const saved: Checkpoint | undefined = await this.delivery.recover(logged)
    const [start] = await startingPoints(
      context,
      [{ topic: task.topic, partition: task.partition, entries: [stage.entry] }],
      saved,
    )
    if (saved?.sink?.state !== undefined) task.state = saved.sink.state
    this.clock = timeOf(saved?.sink?.clock)
    this.position = start!.offset
    this.inherited = start!.inherited || saved?.sink?.inherited === true
    this.intake = new Intake(context, start!, this.outputs, this.delivery.writer, this.hand)
    const prepare = (records: readonly LogRecord[]) => this.intake.load(records)
    this.reader = new Reader(context, start!, { ring, prepare, maxBytes: () => fetchBytes(context.share(), 1) })
    await abortable(this.delivery.writer.open?.({ offset: this.position, inherited: this.inherited }), signal)
    return saved?.inputs[0]?.offset === this.position && logged?.inputs[0]?.offset === this.position
  }

  /** Takes one batch of input into the window, which rolls between two input records whenever a trigger says so. */
  async step(): Promise<boolean> {
    const { context, stage, outputs } = this
    const { clock, settings } = context.app.host
    const reader = this.reader!
    const raws: LogRecord[] = []
    reader.poll()
    for (let raw = reader.peek(); raw && raws.length < settings.batchSize; raw = reader.peek()) {
      raws.push(raw)
      reader.skip(raw)
    }
    let now = clock.now()
    const { records, traces } = this.intake.run(raws, now)
    for (let slot = 0, next = 0; slot < raws.length; slot++) {
      const raw = raws[slot]!
      let trigger: string | undefined
      for (let first = true; next < records.length && traces[next]!.slot === slot; next++) {
        let entrant = this.intake.entrant(records[next]!, traces[next]!, raw, now)
        if (!entrant) continue
        const before = first && this.window.facts && stage.window.before(this.window.facts, entrant)
        first = false
        if (before) {
          const payload = Buffer.isBuffer(entrant.payload) ? Buffer.from(entrant.payload) : entrant.payload
          await this.roll(before)
          now = clock.now()
          entrant = { ...entrant, payload, now }
        }
        if (entrant.time > this.clock) this.clock = entrant.time
        const facts = this.window.add(entrant, this.clock)
        trigger ??= stage.window.after(facts, entrant)
      }
      outputs.settle(slot + 1)
      outputs.tally.read++
      this.position = raw.offset + 1
      if (!trigger && this.window.memory > 0 && !this.window.fits(context.share() / 2)) trigger = 'memory'
      if (!trigger) continue
      // Markers may follow the last record. Committing past them brings the lag to zero.
      this.position = raws[slot + 1]?.offset ?? reader.position
      await this.roll(trigger)
      now = clock.now()
    }
    this.position = reader.position
    if (outputs.outbox.bytes > context.share() / 4) await this.roll('memory')
    return raws.length > 0
  }

  /** Delivers the window and commits the position. An empty window writes nothing. */
  async roll(trigger: string): Promise<void> {
    const { context, window, outputs, stage, position } = this
    const { app, spec, signal } = context
    const delivery = this.delivery!
    const reader = this.reader!
    const began = app.host.clock.now()
    const { facts } = window
    let rejected = 0
    const reject: RejectSpooled = async (origin, letter, error) => {
      outputs.rejection(stage.sink, stage.sink.sink.onError ?? 'fail', origin, letter, error)()
      rejected++
      await delivery.rejected?.()
    }
    // Once a record of ours is committed, the writer has seen to whatever another tool wrote before it.
    if (facts) this.inherited = false
    await delivery.deliver(window.batches(reader, trigger, delivery.writer.encode !== undefined, reject), {
      from: reader.committed,
      to: position,
    })
    window.close()
    this.window = new RollingWindow(app.host.scratch)
    reader.committed = position
    this.trimmer.committed([{ topic: reader.topic, partition: reader.partition, offset: position }])
    const { tally } = outputs.seal()
    if (facts) {
      const { count: records, bytes, buckets } = facts
      tally.written += records - rejected
      tally.happenings.push({ type: 'rolled', task: spec.id, sink: stage.name, trigger, records, bytes, buckets })
    }
    app.report.committed(spec.id, stage.name, tally, app.host.clock.now() - began)
    await abortable(delivery.writer.committed?.(), signal)
  }

  readonly progress = (pending?: Pending): Progress => {
    const { topic, partition, id } = this.reader!
    const sink = {
      state: this.task.state,
      clock: savedTime(this.clock),
      pending,
      inherited: this.inherited || undefined,
    }
    return { inputs: [{ topic, partition, id, offset: this.position }], sink }
  }

  readonly commit = async (outboxes: Iterable<Outbox>, pending?: Pending): Promise<void> => {
    const progress = this.progress(pending)
    const letters = this.outputs.takeOutbox()
    await this.ownership.commit(followedBy(outboxes, letters), progress, progress.inputs)
  }
}

function* followedBy(outboxes: Iterable<Outbox>, last: Outbox): Iterable<Outbox> {
  yield* outboxes
  yield last
}
