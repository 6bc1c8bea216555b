// One file of `millrace run`: the app in it, and the pipeline that runs it in this process.
import { basename, extname } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { ConnectOffset } from '@millrace/connect'
import { isRetryable, type Logger, MillraceError, reasonOf } from '@millrace/core'
import { type MachineHost, openHost, type RunOptions } from '@millrace/host'
import { type Pipeline, sourcePositions, start } from '@millrace/runtime'
import pLimit from 'p-limit'
import { isConfigFile, type LoadedApp } from '../load-app.ts'
import { writtenName } from './app-files.ts'
import { changeTargetState, newRestart, RUNNING, readTargetState, type TargetState } from './target-state.ts'

const FOLLOW_INTERVAL = 2000

export type AppState = 'starting' | 'running' | 'paused' | 'stopped' | 'failed'

/** What a runner needs from the process around it. */
export interface RunnerContext {
  readonly stopTimeout: number
  load(runner: AppRunner): Promise<LoadedApp>
  loggerOf(runner: AppRunner): Logger
  /** The options that the flags came to. */
  options(): RunOptions
  /** Told of each host that is opened, with the pipeline if one was started on it. */
  opened(runner: AppRunner, host: MachineHost): void
  failed(runner: AppRunner): void
}

/** A connector follows its target state, so over time it has several pipelines. A topology has one. */
export class AppRunner {
  /** Undefined while the file has not loaded. */
  app: LoadedApp | undefined
  /** The pipeline at work, or the one that failed. */
  pipeline: Pipeline | undefined
  failure: { readonly error: unknown } | undefined
  /** A pipeline closes its host. A connector with no pipeline keeps one open, to hear when it should go on. */
  private host: MachineHost | undefined
  private target: TargetState | undefined
  private writtenName: string | undefined
  private closed = false
  private readonly inTurn = pLimit(1)

  constructor(
    readonly file: string,
    private readonly context: RunnerContext,
  ) {}

  get name(): string {
    return this.app?.plan.name ?? this.writtenName ?? basename(this.file, extname(this.file))
  }

  get state(): AppState {
    if (this.failure) return 'failed'
    if (this.target && this.target.state !== 'running') return this.target.state
    const status = this.pipeline?.status()
    if (status?.phase !== 'running') return 'starting'
    return status.stages.some(({ paused }) => paused) ? 'paused' : 'running'
  }

  private get logger(): Logger {
    return this.context.loggerOf(this)
  }

  /** A file that does not load leaves the runner failed. */
  async load(): Promise<void> {
    try {
      this.adopt(await this.context.load(this))
    } catch (error) {
      this.failure = { error }
      if (isConfigFile(this.file)) this.writtenName = await writtenName(this.file)
    }
  }

  /** Resolves once the app runs, is held by its target state, or has failed. */
  async start(): Promise<void> {
    if (!this.app) return this.fail(this.failure!.error)
    await this.inTurn(() => this.launch())
    if (this.app.connector) void this.follow()
    await this.started()
  }

  /** Stops gracefully, for good. A start that still waits for a server is not waited for. */
  async close(): Promise<void> {
    this.closed = true
    await this.halt()
  }

  /** A sink's pipeline stays up and keeps its windows open. A source has nothing open, and is taken down. */
  async pause(): Promise<void> {
    if (this.app?.connector?.type === 'sink' && this.pipeline && !this.failure) {
      await this.pipeline.ready
      await this.pipeline.pause()
    } else await this.ask({ state: 'paused' })
  }

  async resume(): Promise<void> {
    if (this.target?.state !== 'running' || !this.pipeline) await this.ask({ state: 'running' })
    await this.started()
    if (!this.failure) await this.pipeline?.resume()
  }

  stop(): Promise<void> {
    return this.ask({ state: 'stopped' })
  }

  /** Reads the file again. If it no longer loads, this rejects and the connector stays as it is. */
  async restart(onlyFailed: boolean): Promise<void> {
    if (!this.app) return this.retryLoad()
    if (onlyFailed && !this.failure) return
    const app = await this.context.load(this)
    await this.ask({ restart: newRestart(onlyFailed) }, app)
    await this.started()
  }

  /** Starts a file that did not load before, if it loads now. */
  async retryLoad(): Promise<void> {
    const loaded = await this.inTurn(async () => {
      if (this.app) return false
      await this.load()
      return true
    })
    if (loaded) await this.start()
    if (!this.app) throw this.failure!.error
  }

  offsets(): Promise<ConnectOffset[]> {
    return this.inTurn(async () => {
      const { plan, connector } = this.loaded()
      const { log } = await this.openedHost()
      return connector!.offsets(log, () => sourcePositions(plan, log))
    })
  }

  loaded(): LoadedApp {
    if (this.app) return this.app
    throw new MillraceError('MR_NOT_RUNNING', `${this.file} did not load. Correct it, and restart the connector.`)
  }

  private adopt(app: LoadedApp): void {
    this.app = app
    this.failure = undefined
    for (const warning of app.warnings) this.logger.warn({ file: this.file }, warning)
  }

  private async started(): Promise<void> {
    await this.pipeline?.ready.catch(() => {})
  }

  private fail(error: unknown): void {
    this.failure = { error }
    this.context.failed(this)
  }

  private async openedHost(): Promise<MachineHost> {
    if (this.host) return this.host
    const host = await openHost(this.loaded().plan, { ...this.context.options(), logger: this.logger })
    if (!this.closed) {
      this.host = host
      return host
    }
    await host.close()
    throw new MillraceError('MR_STOPPED', 'the process is stopping.')
  }

  /** Starts a pipeline, unless the target state holds the connector. */
  private async launch(): Promise<void> {
    const { plan, connector } = this.loaded()
    try {
      const host = await this.openedHost()
      this.target ??= connector ? await readTargetState(host.log, plan) : RUNNING
      if (this.closed) return
      if (this.target.state === 'running') this.pipeline = this.watched(start(plan, host), host)
      else {
        const advice = `To go on, send PUT /connectors/${connector!.name}/resume to a process that runs with --port.`
        this.logger.warn({}, `The connector is ${this.target.state}. ${advice}`)
      }
      this.context.opened(this, host)
    } catch (error) {
      if (!this.closed) this.fail(error)
    }
  }

  private watched(pipeline: Pipeline, host: MachineHost): Pipeline {
    pipeline.done.catch((error) => {
      if (this.host === host) this.host = undefined
      this.fail(error)
    })
    return pipeline
  }

  /** A failure of the stop becomes the runner's own, through `done`. */
  private async halt(): Promise<void> {
    const { pipeline, host } = this
    await Promise.allSettled([pipeline?.done, pipeline?.stop({ timeout: this.context.stopTimeout })])
    await host?.close()
    this.host = undefined
  }

  private ask(change: Partial<TargetState>, app?: LoadedApp): Promise<void> {
    return this.inTurn(async () => {
      const { log } = await this.openedHost()
      await this.apply(await changeTargetState(log, this.loaded().plan, change), app)
    })
  }

  private async apply(target: TargetState, reloaded?: LoadedApp): Promise<void> {
    const { state, restart } = this.target ?? target
    const restarts = target.restart?.id !== restart?.id && (!target.restart?.onlyFailed || this.failure !== undefined)
    this.target = target
    if (!reloaded && !restarts && target.state === state) return
    const app = reloaded ?? (restarts ? await this.context.load(this) : undefined)
    await this.halt()
    this.pipeline = undefined
    this.failure = undefined
    if (app) this.adopt(app)
    await this.launch()
  }

  /** Takes up what was asked of other processes. */
  private async follow(): Promise<void> {
    for (let reported = ''; ; ) {
      await delay(FOLLOW_INTERVAL)
      if (this.closed) return
      try {
        const [known, { log }] = [this.target, await this.inTurn(() => this.openedHost())]
        const target = await readTargetState(log, this.loaded().plan)
        // A request to this process may have overtaken the read.
        await this.inTurn(() => (this.target === known && !this.closed ? this.apply(target) : undefined))
      } catch (error) {
        if (this.closed || isRetryable(error) || reasonOf(error) === reported) continue
        reported = reasonOf(error)
        this.logger.warn({}, `Cannot follow what operators ask of the connector: ${reported}`)
      }
    }
  }
}
