import { hasCode, isRetryable, planOf, reasonOf, silentLogger } from '@millrace/core'
import { DEFAULT_SETTINGS, type Pipeline, start } from '@millrace/runtime'
import type { MemoryLog } from '../../packages/testing/src/memory-log.ts'
import { appOf } from './app.ts'
import { Disk } from './disk.ts'
import type { Input } from './input.ts'
import { type Fate, Life, type RequestFault } from './life.ts'
import { logOf } from './log.ts'
import type { Scenario } from './scenario.ts'
import type { World } from './world.ts'

export interface Process {
  readonly life: Life
  readonly pipeline: Pipeline
  readonly groups: MemoryLog
  stopping: boolean
}

/** Runs one process at a time, and starts another when it ends, as an init system would. */
export class Machine implements Fate {
  process: Process | undefined
  disk: Disk
  skew = 0
  cutOff = false
  /** Whether an ended process is replaced. */
  wanted = true
  strike: (weight: number) => RequestFault | undefined = () => undefined
  private disks = 0
  private starts = 0
  private cancelStart = () => {}

  constructor(
    readonly name: string,
    private readonly world: World,
    private readonly scenario: Scenario,
    private readonly input: Input,
  ) {
    this.disk = new Disk(world)
  }

  start(): void {
    const { world, scenario, disk } = this
    this.cancelStart()
    if (this.process || !this.wanted) return
    const life = new Life(`${this.name}.${++this.starts}`, world, this)
    // No fault can strike it until it is known as this machine's process.
    life.state = 'frozen'
    const groups = world.cluster.connect()
    const log = logOf(life, groups, scenario)
    const pipeline = start(planOf(appOf(scenario, life, this.input)), {
      log,
      clock: life,
      storage: disk.storage,
      scratch: scenario.spills ? disk.scratch : undefined,
      logger: silentLogger,
      instanceId: `${this.name}-${this.disks}`,
      address: this.name,
      token: () => world.token(),
      settings: { ...DEFAULT_SETTINGS, ...scenario.settings },
      close: () => log.close(),
    })
    const process = { life, pipeline, groups, stopping: false }
    this.process = process
    life.thaw()
    this.connect()
    world.note(life.name, 'starts')
    let joined = false
    pipeline.events$.subscribe(({ at, ...event }) => {
      joined ||= event.type === 'assigned'
      if (life.state === 'dead') return
      world.note(life.name, event.type, () => JSON.stringify(event))
      // The other partitions went on while the misplaced key waited for its repartition.
      if (event.type === 'warning' && event.code === 'MR_LATE' && world.repartitioned && scenario.ordered)
        world.reported = 'late records after a misplaced key'
      if (event.type === 'rolled') world.count(`roll on ${event.trigger}`)
      else if (event.type === 'retrying') world.count(`retry after ${event.code}`)
      else if (event.type === 'committed') world.count('commit')
    })
    const failed = (error: unknown) => {
      // A start is refused while a server is away, and the other two need a person by design.
      const excused =
        (!joined && isRetryable(error)) || hasCode(error, 'MR_STATE_DISK') || hasCode(error, 'MR_STOP_TIMEOUT')
      if (world.truncated && hasCode(error, 'MR_TRUNCATED')) world.reported = 'refusal after a truncation'
      else if (!excused)
        world.violate(`recovery: ${life.name} failed for good: ${(error as Error).stack ?? reasonOf(error)}`)
    }
    void pipeline.done.catch(failed).then(() => this.ended(process))
  }

  /** What is in flight still arrives. */
  crash(): void {
    if (this.process) this.ended(this.process)
  }

  /** A machine with a new disk is a new member of the group. */
  loseDisk(): void {
    this.crash()
    this.disk = new Disk(this.world)
    this.disks++
  }

  freeze(ms: number): void {
    const { process } = this
    if (process?.life.state !== 'running') return
    process.life.state = 'frozen'
    this.connect()
    this.world.clock.timer(ms, () => {
      this.world.note(process.life.name, 'wakes')
      process.life.thaw()
      this.connect()
    })
  }

  stop(): void {
    const { process } = this
    if (process?.life.state !== 'running') return
    process.stopping = true
    process.pipeline.stop().catch(() => {})
  }

  /** Heartbeats follow the state of the process and its network. */
  connect(): void {
    const { process } = this
    if (this.cutOff) process?.groups.sever()
    else if (process?.life.state === 'frozen') process.groups.freeze()
    else process?.groups.resume()
  }

  private ended(process: Process): void {
    if (this.process !== process) return
    const { clock, random } = this.world
    this.world.note(process.life.name, 'is gone')
    process.life.state = 'dead'
    process.groups.sever()
    this.process = undefined
    this.cancelStart = clock.timer(random.pick([10, 300, 2000, 6000]), () => this.start())
  }
}
