import { hasCode, isRetryable, type Plan, silentLogger } from '@millrace/core'
import { DEFAULT_SETTINGS, type Host, type Pipeline, type Settings, start } from '@millrace/runtime'
import type { MemoryLog } from '../../packages/testing/src/memory-log.ts'
import { Disk } from '../simulation/disk.ts'
import { Life, REQUEST_FAULTS } from '../simulation/life.ts'
import { logOf } from '../simulation/log.ts'
import type { World } from '../simulation/world.ts'
import type { Database } from './outputs.ts'
import { planOfVersion, type Version } from './version.ts'

/** A process of the app, or one that runs a command. */
export interface Process {
  readonly life: Life
  readonly groups: MemoryLog
  readonly machine: number
  readonly version: Version
  pipeline?: Pipeline
  isReady?: boolean
  /** Why it failed. */
  error?: unknown
}

export interface Conditions {
  readonly settings: Partial<Settings>
  readonly smallFetches: boolean
  readonly lateMarkers: boolean
}

/** The processes of a run, on machines that keep their disks. */
export class Fleet {
  readonly processes = new Set<Process>()
  /** The chance that a request meets a fault. */
  faultOdds = 0
  private readonly disks: Disk[] = []
  private starts = 0

  constructor(
    private readonly world: World,
    private readonly database: Database,
    private readonly conditions: Conditions,
  ) {}

  start(version: Version): Process {
    const { world } = this
    const { process, plan, host } = this.spawn(version)
    const pipeline = start(plan, host)
    process.pipeline = pipeline
    pipeline.events$.subscribe(({ at, ...event }) => {
      process.isReady ||= event.type === 'assigned' || event.type === 'superseded'
      if (process.life.state !== 'dead') world.note(process.life.name, event.type, () => JSON.stringify(event))
    })
    const failed = (error) => {
      process.error = error
      // A start is refused while a server is away, and for an edit that is not safe.
      const isExcused = process.isReady
        ? hasCode(error, 'MR_STOP_TIMEOUT')
        : isRetryable(error) || hasCode(error, 'MR_TOPOLOGY_CHANGED')
      if (!isExcused && process.life.state !== 'dead')
        world.violate(`${process.life.name} failed for good: ${error.stack ?? error}`)
    }
    void pipeline.done.catch(failed).then(() => this.kill(process))
    return process
  }

  /** `isReady` says afterwards that the command has succeeded. */
  command(version: Version, run: (plan: Plan, host: Host) => Promise<void>): Process {
    const { process, plan, host } = this.spawn(version)
    const ended = (outcome: Partial<Process>) => this.kill(Object.assign(process, outcome))
    run(plan, host).then(
      () => ended({ isReady: true }),
      (error) => ended({ error }),
    )
    return process
  }

  /** What it has in flight still arrives. */
  kill(process: Process): void {
    if (!this.processes.delete(process)) return
    this.world.note(process.life.name, 'is gone')
    process.life.state = 'dead'
    process.groups.sever()
  }

  private freeze({ life, groups }: Process): void {
    if (life.state !== 'running') return
    life.state = 'frozen'
    groups.freeze()
    this.world.clock.timer(this.world.random.pick([200, 1500, 5000]), () => {
      life.thaw()
      if (life.state === 'running') groups.resume()
    })
  }

  private spawn(version: Version) {
    const { world, conditions, disks } = this
    const { random } = world
    let machine = 0
    while ([...this.processes].some((process) => process.machine === machine)) machine++
    if (!disks[machine] || random.chance(0.2)) disks[machine] = new Disk(world)
    const strike = (weight: number) => {
      if (!random.chance(this.faultOdds * weight)) return undefined
      const fault = random.pick(REQUEST_FAULTS)
      world.count('faults')
      if (fault === 'crash') this.kill(process)
      if (fault === 'freeze') this.freeze(process)
      return fault
    }
    const life = new Life(`m${machine}.${++this.starts}`, world, { strike, skew: 0, cutOff: false })
    const process: Process = { life, groups: world.cluster.connect(), machine, version }
    this.processes.add(process)
    const log = logOf(life, process.groups, conditions)
    const host: Host = {
      log,
      clock: life,
      storage: disks[machine]!.storage,
      scratch: undefined,
      logger: silentLogger,
      instanceId: `m${machine}`,
      address: life.name,
      token: () => world.token(),
      settings: { ...DEFAULT_SETTINGS, ...conditions.settings },
      close: () => log.close(),
    }
    return { process, host, plan: planOfVersion(version, life, this.database) }
  }
}
