import type { PlanNode, Position, ProcessingStage } from '@millrace/core'
import type { Progress } from '../commit/protocol.ts'
import type { TaskContext } from '../context.ts'
import { Circuit } from '../flow/circuit.ts'
import { Idleness } from '../input/idleness.ts'
import type { Inputs } from '../input/inputs.ts'
import { entriesBehind } from '../input/lookup-guard.ts'
import { LinkWriter } from '../output/link-writer.ts'
import type { Outputs } from '../output/outputs.ts'
import type { Operators } from './operators.ts'
import { type Drain, endOf } from './task.ts'

const MIB = 1024 * 1024
/** A batch of calls that wait should end within about this long, since a commit or a stop waits for it. */
const BATCH_TIME = 1000
const FIRST_ASYNC_BATCH = 32

/** What a processing task does between commits: it runs batches, and knows when there is nothing left to do. */
export class ProcessingWork {
  private readonly circuit: Circuit
  private readonly writers: readonly LinkWriter[]
  /** Only where event time matters. */
  private readonly idleness: Idleness | undefined
  private readonly smallestBatch: number | undefined
  private batchSize: number
  /** The last batch moved something, so an empty one must follow to learn whether all has come to rest. */
  private unsettled = true
  private changed = true
  private readonly closing: PlanNode[] = []
  /** How many records it has taken. Marks and the log's own markers do not count. */
  read = 0

  constructor(
    private readonly context: TaskContext,
    readonly inputs: Inputs,
    private readonly operators: Operators,
    private readonly outputs: Outputs,
  ) {
    const stage = context.spec.stage as ProcessingStage
    const { batchSize } = context.app.host.settings
    this.writers = stage.sends
      .filter((link) => context.spec.partition < link.senders)
      .map((link) => {
        const entries = entriesBehind(stage.entries, link.to, link.input)
        return new LinkWriter(context, link, outputs, () => (operators.behind ? undefined : inputs.rootsOf(entries)))
      })
    this.circuit = new Circuit(context, operators.steps, this.writers, outputs)
    const timed = operators.nodes.length > 0 || inputs.links.length > 0 || this.writers.some(({ marks }) => marks)
    this.idleness = timed ? new Idleness(context, inputs) : undefined
    const calls = stage.nodes.flatMap((node) => (node.kind === 'mapAsync' ? [node.concurrency] : []))
    this.smallestBatch = calls.length > 0 ? Math.min(batchSize, Math.max(...calls)) : undefined
    this.batchSize = this.smallestBatch
      ? Math.min(batchSize, Math.max(this.smallestBatch, FIRST_ASYNC_BATCH))
      : batchSize
  }

  /** The next commit holds as much as it should. With the one in flight, that is about half of the task's share. */
  get full(): boolean {
    const share = this.context.share()
    return this.outputs.outbox.bytes > Math.min(share / 8, 4 * MIB) || this.operators.sum('dirtyBytes') > share / 2
  }

  /** Runs one batch, if there is any call for one. */
  async step(): Promise<boolean> {
    const { inputs, operators, idleness, context } = this
    const { clock, settings } = context.app.host
    inputs.poll()
    const timingOut = operators.timesOut && operators.due() <= clock.now()
    if (await idleness?.update(timingOut)) this.unsettled = true
    const began = clock.now()
    const closing = operators.behind ? undefined : this.closing.shift()
    const { tally } = this.outputs
    const before = tally.read
    const { batch, size, taken } = inputs.take(operators.behind ? 0 : this.batchSize, began)
    this.read += tally.read - before
    const timers = operators.behind || closing !== undefined || operators.due() <= began
    if (!taken && !timers && !(idleness && this.unsettled)) return false
    const moved = await this.circuit.run(batch, closing)
    context.signal.throwIfAborted()
    this.unsettled = taken || moved || timers
    this.changed ||= moved || timers || operators.dirty || inputs.sources.some((source) => source.unsaved)
    operators.shrink(context.share() / 2)
    if (this.smallestBatch && size > 0) {
      const fitting = Math.floor((size * BATCH_TIME) / Math.max(1, clock.now() - began))
      this.batchSize = Math.max(this.smallestBatch, Math.min(fitting, this.batchSize * 2, settings.batchSize))
    }
    return true
  }

  /** When the wall clock next calls for a batch or a mark. */
  due(now: number): number {
    const marks = this.writers.map((writer) => writer.due(now)).filter((due) => due > now)
    return Math.min(this.operators.due(), this.idleness?.unsure ? now : (this.idleness?.due() ?? Infinity), ...marks)
  }

  /** With `urgent`, marks that could wait count too. */
  hasNews(now: number, urgent: boolean): boolean {
    return (
      this.changed ||
      this.inputs.readers.some(({ position, committed }) => position !== committed) ||
      this.writers.some((writer) => writer.isDue(now, urgent))
    )
  }

  /** Positions, marks and changed state as of this moment, which is between two batches. */
  seal(now: number, urgent: boolean) {
    for (const writer of this.writers) writer.writeMark(now, urgent)
    const apply = this.operators.seal(this.outputs.outbox)
    const progress: Progress = { ...this.inputs.save(), operators: this.operators.save() }
    const positions: Position[] = this.inputs.readers.map(({ topic, partition, position }) => ({
      topic,
      partition,
      offset: position,
    }))
    this.changed = false
    return { ...this.outputs.seal(), progress, positions, apply }
  }

  /** Whether all up to the drain's ends has been through the operators. `ticks` is what each source must reach. */
  reached(drain: Drain, ticks: readonly number[]): boolean {
    const { readers, topics, sources, links } = this.inputs
    if (readers.some((reader) => reader.position < endOf(drain, reader))) return false
    if (sources.some(({ pump }, index) => pump.caughtUpTo < ticks[index]!)) return false
    if (this.operators.behind || this.closing.length > 0) return false
    // The senders have just been drained, so their marks are current however old they are.
    if (drain.settle) for (const link of links) link.believe()
    if (drain.asked > 0) for (const writer of this.writers) writer.doubt()
    // Idleness is never declared early: a partition with traffic would lose records as late.
    const shares = this.inputs.lanes.length > 1 || this.writers.some(({ marks }) => marks)
    if (!drain.settle || !this.idleness || !shares) return true
    const flowing = (inlet: (typeof topics)[number]) => inlet.reader.fetched > endOf(drain, inlet.reader)
    const resting = topics.every((inlet) => inlet.channels[0]!.idle || flowing(inlet))
    const quiet = sources.every(({ channels, pump }, index) => channels[0].idle || pump.gaveAt > ticks[index]!)
    return resting && quiet
  }

  /** Whether event time has come to rest, or cannot, because more than `read` records have come. */
  settled(read: number): boolean {
    return !this.idleness || (!this.unsettled && !this.idleness.unsure) || this.read > read
  }

  /** Upstream first, each once the one before has emitted all. */
  closeWindows(): void {
    this.closing.push(...this.operators.nodes)
  }

  /** Rolls the windows of `batches`. False if there are none. */
  roll(): boolean {
    const any = Array.from(this.operators.steps.values(), (step) => step.roll()).includes(true)
    this.unsettled ||= any
    return any
  }

  moveClocks(to: number): void {
    for (const inlet of [...this.inputs.topics, ...this.inputs.sources]) {
      for (const channel of inlet.channels) channel.progress = Math.max(channel.progress, to)
    }
    this.unsettled = this.changed = true
  }
}
