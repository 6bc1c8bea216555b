import type { Log, LogRecord, Outbox, Position, SinkStage, TaskSpec, TopicPartition } from '@millrace/core'
import { ControlTopic } from '../checkpoint/control-topic.ts'
import type { Pending, Progress } from '../checkpoint/format.ts'
import { FanOut } from '../operators/fan-out.ts'
import { OutputTopics } from '../output/output-topics.ts'
import { Outputs } from '../output/outputs.ts'
import { type Delivery, type DeliveryContext, toExternal, toTopic } from '../sink/deliveries.ts'
import { Intake } from '../sink/intake.ts'
import { type Entrant, RollingWindow } from '../sink/window.ts'
import { type InHand, writerTask } from '../sink/writer-task.ts'
import type { DeployedApp } from './deployed-app.ts'

/** The records of a partition up to `end`, a fetch at a time. */
export async function* recordsOf(log: Log, from: Position, end: number): AsyncGenerator<LogRecord[]> {
  for (let { offset } = from; offset < end; ) {
    const { records, next } = await log.fetch({ ...from, offset }, { maxBytes: 1 << 20, waitMs: 500 })
    offset = next
    const wanted = records.filter((record) => record.offset < end)
    if (wanted.length > 0) yield wanted
  }
}

export interface SideParts extends Pick<DeliveryContext, 'readAgain'> {
  /** The partition that its writer is told it serves. */
  readonly place: TopicPartition
  /** What the writer has learnt so far, such as the types of columns. */
  readonly state: unknown
  progress(pending?: Pending): Progress
  /** `letters` are the dead letters since the last commit. */
  commit(outboxes: readonly Outbox[], progress: Progress | undefined, letters?: Outbox): Promise<void>
}

/** A sink's writer and window outside the app's own tasks, for a command that delivers records beside them. */
export class SideTask {
  delivery!: Delivery
  window: RollingWindow
  readonly outputs: Outputs
  private readonly spec: TaskSpec
  private readonly hand: InHand = { raw: undefined }
  private readonly intakes = new Map<string, Intake>()

  private constructor(
    private readonly app: DeployedApp,
    private readonly stage: SinkStage,
    private readonly place: TopicPartition,
  ) {
    const { env, fitted, checkpoints } = app
    this.spec = {
      id: `sink/${stage.name}/${place.topic}/${place.partition}`,
      stage,
      partition: place.partition,
      inputs: [place],
    }
    const topics = new OutputTopics(env, () => fitted, [], checkpoints, new ControlTopic(env).send)
    this.outputs = new Outputs(env, this.spec, topics)
    this.window = new RollingWindow(env.scratch)
  }

  static async open(app: DeployedApp, stage: SinkStage, parts: SideParts): Promise<SideTask> {
    const { env, checkpoints, fitted } = app
    const side = new SideTask(app, stage, parts.place)
    const { spec, outputs, hand } = side
    const send = (fill: (outbox: Outbox) => void) => {
      const outbox = env.log.outbox()
      fill(outbox)
      return parts.commit([outbox], undefined)
    }
    const writing = { env, spec, checkpoints, stopping: env.signal, current: () => fitted, send, hasMore: () => false }
    const context: DeliveryContext = {
      ...parts,
      env,
      spec,
      outputs,
      commit: (outboxes, progress) => parts.commit([...outboxes], progress, outputs.takeOutbox()),
    }
    const { sink } = stage.sink
    side.delivery =
      sink.kind === 'topic'
        ? toTopic(context, sink)
        : await toExternal(context, sink, writerTask(writing, hand, structuredClone(parts.state)))
    return side
  }

  /** Takes records through the sink's operators. Each result is numbered with the offset of `placed`, at the same index. */
  async *entrants(from: TopicPartition, raws: readonly LogRecord[], placed = raws): AsyncGenerator<Entrant> {
    const { env } = this.app
    const id = `${from.topic}/${from.partition}`
    const intake =
      this.intakes.get(id) ??
      new Intake(
        env.plan,
        this.stage,
        from,
        this.outputs,
        this.delivery.writer,
        this.hand,
        new FanOut(env.settings.memory),
      )
    this.intakes.set(id, intake)
    const now = env.clock.now()
    await intake.load(raws)
    const { records, traces } = await intake.run(raws, now)
    for (let index = 0; index < records.length; ) {
      const entrant = intake.entrant(records[index]!, traces[index]!, placed[traces[index]!.slot]!, now)
      if (entrant instanceof Promise) await entrant
      else if (++index && entrant) yield entrant
    }
  }

  batches() {
    const { window, outputs, delivery, place } = this
    const node = this.stage.sink
    return window.batches(place, 'flush', delivery.writer.encode !== undefined, async (origin, letter, error) => {
      outputs.rejection(node, node.sink.onError ?? 'fail', origin, letter, error)()
      await delivery.rejected?.()
    })
  }

  /** Delivers the window, and begins the next. */
  async roll(from: number, to: number): Promise<void> {
    await this.delivery.deliver(this.batches(), { from, to })
    this.window.close()
    this.window = new RollingWindow(this.app.env.scratch)
  }

  async close(): Promise<void> {
    this.window.close()
    await this.delivery.writer.close?.()
  }
}
