import { type ErrorCode, hasCode, MillraceError, NO_HEADERS, names, type Stage, sleep } from '@millrace/core'
import { readVersioned, writeVersioned } from '../commit/checkpoint.ts'
import type { App } from '../context.ts'
import type { Supervisor } from '../group/supervisor.ts'
import { describeError } from '../report.ts'
import type { Drain } from '../task/task.ts'
import { abortable, deferred, ignore, within } from '../waiting.ts'
import type { Announcer } from './announcer.ts'

const REPEAT = 2000
const REMEMBERED = 100

type StageName = Pick<Stage, 'kind' | 'name'>

type Message =
  | {
      readonly type: 'drain'
      readonly id: string
      readonly stage: StageName
      readonly drain: Drain
      readonly tasks: readonly string[]
    }
  | {
      readonly type: 'drained'
      readonly id: string
      readonly task: string
      readonly error?: { code: ErrorCode; reason: string }
    }

/** Has every task of a stage drain, in whichever process it runs. Processes talk through the app's control topic. */
export class Switchboard {
  private readonly topic: string
  private readonly calls = new Map<string, (task: string, error?: Error) => void>()
  /** The drains that other processes asked of each task, so that a repeated request is not begun again. */
  private readonly serving = new Set<string>()
  /** The tick at which each request was first heard. */
  private readonly heard = new Map<string, number>()

  constructor(
    private readonly app: App,
    private readonly supervisor: Supervisor,
    private readonly announcer: Announcer,
  ) {
    this.topic = names.control(app.plan.name)
    this.listen().catch(ignore)
  }

  async drain(stage: StageName, drain: Drain): Promise<void> {
    const { app, supervisor } = this
    const id = app.host.token()
    const ofStage = supervisor.deployment.layout.tasks.filter(
      (task) => task.stage.kind === stage.kind && task.stage.name === stage.name,
    )
    const left = new Set(ofStage.map((task) => task.id))
    const local = new Set<unknown>()
    const all = deferred()
    const answered = (task: string, error?: unknown) => {
      left.delete(task)
      if (error) all.reject(error)
      else if (left.size === 0) all.resolve()
    }
    this.calls.set(id, answered)
    try {
      while (left.size > 0) {
        for (const seat of supervisor.seatsOf(stage)) {
          const task = seat.options.spec.id
          if (!left.has(task) || local.has(seat)) continue
          local.add(seat)
          seat.ask((each) => each.drain(drain)).then((result) => result && answered(task), all.reject)
        }
        const tasks = [...left].filter((task) => !supervisor.share.tasks.includes(task))
        if (tasks.length > 0 && supervisor.share.others.length > 0) {
          // A topic that a pattern matched may have been deleted meanwhile.
          const ends = drain.ends.filter(({ topic }) => supervisor.deployment.topics.has(topic))
          this.say({
            type: 'drain',
            id,
            stage: { kind: stage.kind, name: stage.name },
            drain: { ...drain, ends },
            tasks,
          })
        }
        await within(app.patience, REPEAT, abortable(supervisor.reassigned.before(all.promise), app.signal))
      }
      if (ofStage.length > 0) await all.promise
    } finally {
      this.calls.delete(id)
    }
  }

  /** What is lost is asked for again. */
  private say(message: Message): void {
    const { clock } = this.app.host
    this.announcer
      .send((outbox) => outbox.append(this.topic, 0, null, writeVersioned(message), clock.now(), NO_HEADERS))
      .catch(ignore)
  }

  private hear(message: Message): void {
    const { id } = message
    if (message.type === 'drained') {
      const { task, error } = message
      this.calls.get(id)?.(task, error && new MillraceError(error.code, error.reason))
      return
    }
    if (this.calls.has(id)) return
    const { topics } = this.supervisor.deployment
    // A task would answer without having read a partition that it has not heard of. The request comes again.
    if (message.drain.ends.some(({ topic, partition }) => partition >= (topics.get(topic)?.partitions ?? 0))) {
      this.supervisor.refresh().catch(ignore)
      return
    }
    const asked = this.heard.get(id) ?? this.app.tick()
    this.heard.set(id, asked)
    if (this.heard.size > REMEMBERED) this.heard.delete(this.heard.keys().next().value!)
    for (const seat of this.supervisor.seatsOf(message.stage)) {
      const task = seat.options.spec.id
      const key = `${id} ${task}`
      if (!message.tasks.includes(task) || this.serving.has(key)) continue
      this.serving.add(key)
      seat
        .ask((each) => each.drain({ ...message.drain, asked }))
        .then(
          (result) => result && this.say({ type: 'drained', id, task }),
          ({ code, reason }: MillraceError) => this.say({ type: 'drained', id, task, error: { code, reason } }),
        )
        .finally(() => this.serving.delete(key))
    }
  }

  /** Only while the group has other members. */
  private async listen(): Promise<void> {
    const { host, patience, signal } = this.app
    const from = { topic: this.topic, partition: 0 }
    for (let offset: number | undefined; !signal.aborted; ) {
      if (this.supervisor.share.others.length === 0) {
        offset = undefined
        await abortable(this.supervisor.reassigned.before(undefined), signal)
        continue
      }
      try {
        offset ??= (await host.log.bounds([from]))[0]!.stable
        const { records, next } = await host.log.fetch(
          { ...from, offset },
          { maxBytes: 256 * 1024, waitMs: host.settings.fetchWait, signal },
        )
        offset = next
        for (const record of records)
          this.hear(readVersioned<Message>(`A record of ${this.topic}`, String(record.value)))
      } catch (error) {
        if (hasCode(error, 'MR_FORMAT_VERSION')) this.app.report.warn('MR_FORMAT_VERSION', describeError(error).message)
        offset = undefined
        await sleep(patience, REPEAT, signal)
      }
    }
  }
}
