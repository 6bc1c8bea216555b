import { appendFileSync, rmSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Status } from '../../packages/runtime/src/base/status.ts'
import { type StartedProcess, until } from '../servers/process.ts'
import { spawnMillrace } from '../support/cli.ts'
import type { World } from './world.ts'

/** A place for one `millrace run`, with a data folder that outlives the process. */
export class Member {
  process!: StartedProcess
  private endedByUs = true

  constructor(
    private readonly fleet: Fleet,
    readonly name: string,
  ) {}

  async start(): Promise<void> {
    const { world, flags, logs, problems } = this.fleet
    const args = ['run', 'app.ts', '--data-dir', this.name, '--port', '0', '--start-timeout', '5m', ...flags]
    const process = await spawnMillrace(args, { cwd: world.folder, env: world.env })
    const log = (piece: string) => appendFileSync(join(logs, `${this.name}.log`), piece)
    log(`--- started at ${new Date().toISOString()}\n`)
    process.child.stderr!.on('data', log)
    this.process = process
    this.endedByUs = false
    void process.exited.then(async ({ code, signal, stderr }) => {
      if (this.process !== process || this.endedByUs) return
      const last = stderr.trim().split('\n').at(-1)!
      problems.push(`${this.name} exited by itself (${signal ?? code}): ${last}`)
      // Even if the run has failed, the rest of it may show more.
      if (problems.length < 20) await this.start()
    })
  }

  async kill(): Promise<void> {
    this.endedByUs = true
    await this.process.stop()
  }

  loseDisk(): void {
    rmSync(join(this.fleet.world.folder, this.name), { recursive: true, force: true })
  }

  /** SIGTERM. While a server is away, the stop may run out of time, as the manual says. */
  async stop(mayTimeOut = false): Promise<void> {
    this.endedByUs = true
    const { code, signal, stderr } = await this.process.stop('SIGTERM')
    const last = stderr.trim().split('\n').at(-1)!
    // Node has no handler for the signal while it is still loading.
    const unborn = signal === 'SIGTERM' && stderr === ''
    if (code === 0 || unborn || (mayTimeOut && last.includes('MR_STOP_TIMEOUT'))) return
    this.fleet.problems.push(`${this.name} did not stop cleanly (${signal ?? code}): ${last}`)
  }

  async status(): Promise<Status> {
    return JSON.parse(await this.call('GET', 'status', 5000))
  }

  async flush(timeout: number): Promise<void> {
    await this.call('POST', 'flush', timeout)
  }

  private call(method: string, route: string, timeout: number): Promise<string> {
    const url = /"url":"(http:\/\/127\.0\.0\.1:\d+)/.exec(this.process.stderr())?.[1]
    return new Promise((resolve, reject) => {
      if (!url) return reject(new Error(`${this.name} does not listen yet`))
      request(`${url}/${route}`, { method, signal: AbortSignal.timeout(timeout), agent: false }, (response) => {
        text(response).then((body) => (response.statusCode === 200 ? resolve(body) : reject(new Error(body))), reject)
      })
        .on('error', reject)
        .end()
    })
  }
}

/** The millrace processes. It notes each that ends unasked. */
export class Fleet {
  readonly members: Member[] = []
  readonly problems: string[] = []
  private readonly all: Member[] = []

  constructor(
    readonly world: World,
    readonly logs: string,
    readonly flags: readonly string[],
  ) {}

  async add(): Promise<Member> {
    const member = new Member(this, `process-${this.all.length}`)
    this.all.push(member)
    await member.start()
    this.members.push(member)
    return member
  }

  async remove(member: Member): Promise<void> {
    this.members.splice(this.members.indexOf(member), 1)
    await member.stop(true)
  }

  /** Waits until every task runs, in one process each. */
  async settled(timeout = 240_000): Promise<Status[]> {
    let statuses: Status[] = []
    const tasks = () => statuses.flatMap((status) => status.tasks)
    const check = async () => {
      statuses = await Promise.all(this.members.map((member) => member.status()))
      const wanted = Math.max(...statuses.map(({ stages }) => stages.reduce((sum, stage) => sum + stage.tasks, 0)))
      const running = new Set(tasks().flatMap(({ id, phase }) => (phase === 'running' ? [id] : [])))
      return statuses.every(({ phase }) => phase === 'running') && running.size === wanted && tasks().length === wanted
    }
    const what = () => `all tasks to run: ${tasks().map(({ id, phase }) => `${id} ${phase}`)}\n${this.problems}`
    await until(check, { timeout, interval: 250, what })
    return statuses
  }

  /** One line on the tasks of the processes that answer. */
  async progress(): Promise<string> {
    const statuses = await Promise.all(this.members.map((member) => member.status().catch(() => undefined)))
    const tasks = statuses.flatMap((status) => status?.tasks ?? [])
    const lags = new Map<string, number>()
    for (const { stage, inputs } of tasks) {
      for (const { position, end } of inputs) lags.set(stage, (lags.get(stage) ?? 0) + end - position)
    }
    const running = tasks.filter(({ phase }) => phase === 'running').length
    return `${running} of ${tasks.length} tasks run; lag: ${[...lags].map((lag) => lag.join(' ')).join(', ')}`
  }

  async kill(): Promise<void> {
    await Promise.all(this.all.map((member) => member.process && member.kill()))
  }
}
