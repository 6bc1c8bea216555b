// The further processes of `--workers N`. They share the tasks as any processes of an app do, and this one is worker 1.
import { type Logger, MillraceError, reasonOf } from '@millrace/core'
import { type Child, type Message, startChild } from './children.ts'
import { joinMetrics, withLabel } from './join-metrics.ts'

const SCRAPE_TIMEOUT = 5000

class Worker {
  readonly child: Child
  /** Resolves once it has started its apps, or has ended. */
  readonly started: Promise<unknown>
  private endpoint: { readonly url: string; readonly token: string } | undefined
  private failure = ''

  constructor(readonly number: number) {
    let start: (value?: unknown) => void
    this.started = new Promise((resolve) => {
      start = resolve
    })
    this.child = startChild({ kind: 'worker', number }, (message) => {
      if (message.type === 'listening') this.endpoint = message
      else if (message.type === 'started') start()
      else if (message.type === 'failed') this.failure = `\n${message.text}`
    })
    void this.child.ended.then(start!)
  }

  async metrics(): Promise<string> {
    if (!this.endpoint) return ''
    const headers = { authorization: `Bearer ${this.endpoint.token}` }
    const response = await fetch(`${this.endpoint.url}/metrics`, {
      headers,
      signal: AbortSignal.timeout(SCRAPE_TIMEOUT),
    })
    if (!response.ok) throw new Error(`it answered ${response.status}`)
    return withLabel(await response.text(), 'worker', this.number)
  }

  async stop(): Promise<void> {
    const how = await this.child.stop()
    if (how) throw new MillraceError('MR_WORKER', `worker ${this.number} ${how}.${this.failure}`)
  }
}

export class Workers {
  private readonly workers: readonly Worker[]
  private stopping = false

  constructor(
    count: number,
    private readonly logger: Logger,
  ) {
    this.workers = Array.from({ length: count - 1 }, (_, at) => new Worker(at + 2))
  }

  get exist(): boolean {
    return this.workers.length > 0
  }

  started(): Promise<unknown> {
    return Promise.all(this.workers.map(({ started }) => started))
  }

  /** Resolves when a worker ends that was not asked to. */
  lost(): Promise<void> {
    return new Promise((resolve) => {
      for (const { child } of this.workers) void child.ended.then(() => this.stopping || resolve())
    })
  }

  tell(message: Message): void {
    for (const { child } of this.workers) child.process.send(message, () => {})
  }

  /** The series of every worker, told apart by a label. One that does not answer must not hide the others. */
  async metrics(own: string): Promise<string> {
    if (!this.exist) return own
    const scrape = (worker: Worker) =>
      worker.metrics().catch((error) => {
        this.logger.warn({}, `The metrics lack worker ${worker.number}: ${reasonOf(error)}`)
        return ''
      })
    return joinMetrics([withLabel(own, 'worker', 1), ...(await Promise.all(this.workers.map(scrape)))])
  }

  /** Waits for them all, and then rejects if one has failed. */
  async stop(): Promise<void> {
    this.stopping = true
    const stops = this.workers.map((worker) => worker.stop())
    await Promise.allSettled(stops)
    await Promise.all(stops)
  }
}
