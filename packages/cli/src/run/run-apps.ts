// The life of one `millrace run` process: it loads its apps, starts them side by side, and stops them together.
import { setTimeout as delay } from 'node:timers/promises'
import { hasCode, type Logger, MillraceError, type PlanNode } from '@millrace/core'
import type { RunOptions } from '@millrace/host'
import type { ListenOptions } from '../admin/listen.ts'
import { type Endpoint, openEndpoint } from '../endpoint.ts'
import { failureText } from '../failure.ts'
import { type LoadedApp, loadApp } from '../load-app.ts'
import { showProgress } from '../progress.ts'
import { appFiles, isFolder } from './app-files.ts'
import { AppRunner, type RunnerContext } from './app-runner.ts'
import { type Message, type Role, tellParent } from './children.ts'
import { Workers } from './workers.ts'

export interface RunSettings {
  readonly role: Role | undefined
  readonly logger: Logger
  readonly options: RunOptions
  /** With no port, only the commands on this machine reach the process. Undefined opens no server at all. */
  readonly listen: Partial<ListenOptions> | undefined
  /** What the process does at the end of its input. By default it waits for more. */
  readonly atEnd: 'flush' | 'close windows' | undefined
  readonly workers: number
  readonly stopTimeout: number
}

const WINDOWS_STAY_OPEN =
  'Event-time windows that no later record has closed stay open for the next run. If the input is complete, use --close-windows.'
const isWindowed = (node: PlanNode) => node.kind === 'state' && node.windows !== undefined

/** How long the group may take to notice that the workers have left. */
const LEAVE_TIMEOUT = 30_000

export function withFields(logger: Logger, own: object): Logger {
  const at =
    (level: keyof Logger): Logger['info'] =>
    (fields, message) =>
      logger[level]({ ...own, ...fields }, message)
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') }
}

class RunningApps implements RunnerContext {
  readonly runners: readonly AppRunner[]
  readonly stopTimeout: number
  private endpoint: Endpoint | undefined
  private workers: Workers | undefined
  private onSource: ((file: string) => void) | undefined
  private end = () => {}
  private hideProgress = () => {}
  private closing = false

  /** With `several`, an app's failure is its own, its log lines name it, and its routes lie under its name. */
  constructor(
    files: readonly string[],
    private readonly several: boolean,
    private readonly settings: RunSettings,
  ) {
    this.stopTimeout = settings.stopTimeout
    this.runners = files.map((file) => new AppRunner(file, this))
  }

  async load(runner: AppRunner): Promise<LoadedApp> {
    const app = await loadApp(runner.file, { onSource: this.onSource })
    const { name } = app.plan
    if (runner.app && runner.name !== name) {
      const reason = `${runner.file} now has the name "${name}" instead of "${runner.name}". Start the command again.`
      throw new MillraceError('MR_LOAD', reason)
    }
    const rival = this.runners.find((other) => other !== runner && other.app?.plan.name === name)
    if (!rival) return app
    throw new MillraceError(
      'MR_SAME_NAME',
      `${rival.file} and ${runner.file} both have the name "${name}", so they would share their offsets. Rename one.`,
    )
  }

  loggerOf({ name }: AppRunner): Logger {
    return this.several ? withFields(this.settings.logger, { app: name }) : this.settings.logger
  }

  options(): RunOptions {
    const { options } = this.settings
    return { ...options, address: options.address ?? this.endpoint?.publicUrl }
  }

  opened: RunnerContext['opened'] = (runner, host) => {
    this.endpoint?.announce(runner, host)
    const { pipeline } = runner
    if (this.several || this.settings.role?.kind === 'worker' || !process.stderr.isTTY) return
    this.hideProgress()
    if (pipeline) this.hideProgress = showProgress(() => pipeline.status(), process.stderr)
  }

  failed(runner: AppRunner): void {
    // A pipeline logs its own failure.
    if (this.several && !runner.pipeline) this.loggerOf(runner).error({}, failureText(runner.failure!.error))
    if (this.runners.every(({ failure }) => failure)) this.end()
  }

  async loadAll(): Promise<void> {
    const watched = this.settings.role?.kind === 'watched'
    const tracker = watched ? (await import('./loaded-files.ts')).trackLoadedFiles() : undefined
    this.onSource = tracker?.add
    for (const runner of this.runners) await runner.load()
    if (tracker) await tellParent({ type: 'loaded', files: tracker.files() })
    const clash = this.runners.find(({ failure }) => hasCode(failure?.error, 'MR_SAME_NAME'))
    if (clash) throw clash.failure!.error
    if (this.runners.every(({ failure }) => failure)) this.throwFailures()
  }

  async run(stopped: Promise<string>): Promise<void> {
    const { listen, logger, role } = this.settings
    const { runners } = this
    const ended = new Promise<void>((resolve) => {
      this.end = resolve
    })
    this.endpoint =
      listen &&
      (await openEndpoint(listen, role?.kind === 'worker', logger, {
        runners,
        basePathOf: ({ name }) => (this.several ? `/apps/${name}` : ''),
        allMetrics: async (own) => this.workers?.metrics(own) ?? own,
        restart: (runner, onlyFailed) => {
          if (!runner.app) this.workers?.tell({ type: 'load', file: runner.file })
          return runner.restart(onlyFailed)
        },
      }))
    const workers = new Workers(this.settings.workers, logger)
    this.workers = workers
    const interrupted = stopped.then((signal) => {
      if (!this.closing) logger.info({ signal }, 'Stopping: rolling open windows and committing')
    })
    try {
      await Promise.race([ended, interrupted, workers.lost(), this.work(workers).then(() => ended)])
    } finally {
      this.closing = true
      const stopping = workers.stop()
      await Promise.allSettled([stopping, ...runners.map((runner) => runner.close())])
      this.hideProgress()
      await this.endpoint?.close()
      this.throwFailures()
      await stopping
    }
  }

  private async work(workers: Workers): Promise<void> {
    const { role, atEnd } = this.settings
    if (role?.kind === 'worker') {
      process.on('message', (message: Message) => {
        const runner = this.runners.find(({ file }) => message.type === 'load' && file === message.file)
        runner?.retryLoad().catch(() => {})
      })
      await tellParent({ type: 'listening', url: this.endpoint!.localUrl, token: this.endpoint!.ownToken! })
    }
    await Promise.all([workers.started(), ...this.runners.map((runner) => runner.start())])
    if (role?.kind === 'worker') await tellParent({ type: 'started' })
    if (!atEnd) return
    const closesWindows = atEnd === 'close windows'
    await this.flushAll(closesWindows && !workers.exist)
    if (closesWindows && workers.exist) {
      // Only a process that holds every task can close the windows.
      await workers.stop()
      await this.flushAll(true, Date.now() + LEAVE_TIMEOUT)
    }
    for (const runner of this.runners) {
      if (closesWindows || runner.failure || !runner.app?.plan.nodes.some(isWindowed)) continue
      this.loggerOf(runner).info({}, WINDOWS_STAY_OPEN)
    }
    this.end()
  }

  private async flushAll(closeWindows: boolean, aloneBy = 0): Promise<void> {
    const flush = async (runner: AppRunner): Promise<void> => {
      if (runner.failure || this.closing) return
      try {
        if (runner.pipeline) return await runner.pipeline.flush({ closeWindows })
        throw new MillraceError('MR_PAUSED', `"${runner.name}" is ${runner.state}, so its input was not read.`)
      } catch (error) {
        if (hasCode(error, 'MR_NOT_ALONE') && Date.now() < aloneBy) return delay(100).then(() => flush(runner))
        if (!this.closing) runner.failure ??= { error }
      }
    }
    await Promise.all(this.runners.map(flush))
  }

  private throwFailures(): void {
    const failed = this.runners.filter(({ failure }) => failure)
    if (failed.length === 0) return
    if (!this.several) throw failed[0]!.failure!.error
    const causes = failed.map(({ file, failure }) => `${file}: ${failureText(failure!.error)}`)
    const heading = `${failed.length} of ${this.runners.length} apps failed.`
    throw new MillraceError('MR_APPS_FAILED', [heading, ...causes].join('\n'))
  }
}

/** Runs the files until `stopped`, the end of their input, or the failure of them all. */
export async function runApps(
  paths: readonly string[],
  settings: RunSettings,
  stopped: Promise<string>,
): Promise<void> {
  const loading = (async () => {
    const files = await appFiles(paths, settings.logger)
    const apps = new RunningApps(files, files.length > 1 || paths.some(isFolder), settings)
    await apps.loadAll()
    return apps
  })()
  const apps = await Promise.race([loading, stopped.then(() => undefined)])
  await apps?.run(stopped)
}
