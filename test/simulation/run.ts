import { hasCode, reasonOf } from '@millrace/core'
import { atTheEnd, bucketWatcher, exactlyOnce, nothingMissing } from './checks.ts'
import { TIMER_DELAY } from './cores.ts'
import { GREATEST_SKEW, unleash } from './faults.ts'
import { Input } from './input.ts'
import { Machine, type Process } from './machine.ts'
import type { Moment } from './model.ts'
import { createTable } from './outlets.ts'
import { Random } from './random.ts'
import { type Branch, drawScenario, givesChanges, type Scenario, timesOut } from './scenario.ts'
import { World } from './world.ts'

/** Once faults have stopped, how long anything may take. */
const PATIENCE = 120_000
/** A run that takes more steps than this is spinning. */
const MOST_STEPS = 100_000

export interface Outcome {
  readonly violations: readonly string[]

  readonly counts: ReadonlyMap<string, number>
}

class GaveUp extends Error {}

type Request = { readonly sink?: string | undefined; readonly closeWindows?: boolean; readonly idle?: boolean }

const rollsByItself = ({ outlet }: Branch) =>
  outlet.kind === 'topic' || outlet.triggers.some((trigger) => trigger !== 'flushSize' && trigger !== 'flushBytes')

/** One seed: a storm of faults while input arrives, then calm, in which all work must finish. */
class Run {
  private readonly input: Input
  private readonly machines: Machine[]
  private readonly flushing = new Set<{ readonly process: Process }>()

  constructor(
    private readonly world: World,
    private readonly scenario: Scenario,
  ) {
    this.input = new Input(world, scenario)
    this.machines = ['a', 'b', 'c']
      .slice(0, scenario.machines)
      .map((name) => new Machine(name, world, scenario, this.input))
    for (const branch of scenario.branches) if (branch.outlet.kind === 'sql') createTable(world, branch)
    world.watchBucket = bucketWatcher(world, scenario)
  }

  async storm(): Promise<void> {
    const { world, scenario, input, machines } = this
    const { random, clock } = world
    const sometime = (call: () => void) => clock.timer(random.between(0, scenario.storm - 1), call)
    const burst = () => input.burst(Math.ceil(scenario.records / scenario.bursts))
    for (let index = 0; index < scenario.bursts; index++) index < scenario.backlog ? burst() : sometime(burst)
    machines.forEach((machine, index) => {
      if (index === 0 || random.chance(0.6)) machine.start()
      else sometime(() => machine.start())
    })
    for (let index = 0; index < scenario.flushes; index++) {
      const request = random.pick([{}, {}, { idle: true }, { sink: random.pick(scenario.branches).name }])
      sometime(() => void this.flush(random.pick(machines).process, request))
    }
    const calm = unleash(world, scenario, machines, input)
    await clock.advance(scenario.storm)
    calm()
    world.note('', 'CALM')
  }

  async calm(): Promise<void> {
    const { world, scenario, input, machines } = this
    const { branches, ending } = scenario
    const closeWindows = ending === 'close windows'
    if (scenario.hazards.includes('pause')) await this.resume()
    // Some machines never come back.
    for (const machine of machines.slice(1)) machine.wanted = !closeWindows && world.random.chance(0.7)
    if (!closeWindows)
      input.finish(!branches.every(({ paths }) => paths.every(({ rekey }) => rekey)) || world.random.chance(0.3))
    const eventTime = closeWindows ? Infinity : Math.max(...input.clocks(input.names))
    const moment = { input: input.written, eventTime, waited: true }
    if (closeWindows) await this.stop(machines.slice(1))
    if (ending === 'wait' && branches.every(rollsByItself)) {
      await this.until('the output', () => [...atTheEnd(world, scenario, moment)].length === 0, 1000, moment)
    } else {
      if (branches.some(({ core }) => (core.kind === 'timers' && core.clock === 'wall') || timesOut(core))) {
        await this.flushSomewhere({ idle: true })
        await world.clock.advance(TIMER_DELAY + 2 * GREATEST_SKEW)
      }
      if (closeWindows) await this.until('being alone', () => world.cluster.group('sim').members.size === 1)
      await this.flushSomewhere({ closeWindows })
    }
    await this.until('an earlier flush', () => [...this.flushing].every(({ process }) => process.life.state === 'dead'))
    await this.stop(machines)
    // Whatever a crashed process left open times out.
    await world.clock.advance(10_000)
    for (const broken of atTheEnd(world, scenario, moment)) world.violate(broken)
  }

  /** A pause outlasts the process that asked for it, and one that is still on its way to the log must not come last. */
  private async resume(): Promise<void> {
    const resumed = new Map<Process, boolean>()
    await this.until('a resume', () => {
      const live = this.machines.flatMap(({ process }) => (process && process.life.state !== 'dead' ? [process] : []))
      for (const process of live.filter((each) => each.life.state === 'running' && !resumed.has(each))) {
        resumed.set(process, false)
        process.pipeline.resume().then(
          () => resumed.set(process, true),
          () => {},
        )
      }
      return live.length > 0 && live.every((process) => resumed.get(process))
    })
  }

  private async stop(machines: readonly Machine[]): Promise<void> {
    await this.until('a stop', () => {
      for (const machine of machines) {
        machine.wanted = false
        machine.stop()
      }
      return machines.every(({ process }) => !process)
    })
  }

  private async flushSomewhere(request: Request): Promise<void> {
    let state = 'failed'
    await this.until('a flush', () => {
      if (state !== 'failed') return state === 'done'
      state = 'asked'
      void this.flush(this.world.random.pick(this.machines).process, request).then((done) => {
        state = done ? 'done' : 'failed'
      })
      return false
    })
  }

  /** Says whether it resolved, and holds it to its word if so. */
  private async flush(process: Process | undefined, { sink, closeWindows, idle }: Request): Promise<boolean> {
    if (process?.life.state !== 'running') return false
    const { world, input, scenario } = this
    const { pipeline, life } = process
    const written = [...input.written]
    const clocks = scenario.branches.map(({ paths }) => input.clocks(paths.flatMap(({ from }) => from)))
    const call = { process }
    world.note(life.name, 'FLUSH', () => JSON.stringify({ sink, closeWindows, idle }))
    this.flushing.add(call)
    try {
      await (idle ? pipeline.idle() : pipeline.flush({ sink, closeWindows }))
    } catch (error) {
      const ended = ['stopped', 'failed'].includes(pipeline.status().phase)
      if (!ended && !hasCode(error, 'MR_NOT_ALONE') && !hasCode(error, 'MR_PAUSED'))
        world.violate(`flush: it failed: ${reasonOf(error)}`)
      return false
    } finally {
      this.flushing.delete(call)
    }
    if (world.reported) return true
    world.note(life.name, 'FLUSHED')
    world.count('flush')
    scenario.branches.forEach((branch, index) => {
      if ((sink ?? branch.name) !== branch.name || (world.truncated && givesChanges(branch.core))) return
      if (idle && (branch.outlet.kind !== 'topic' || branch.core.kind === 'batches')) return
      const unchanged = written.at(-1) === input.written.at(-1)
      if (givesChanges(branch.core) && !unchanged) return
      // Behind a repartition, quiet partitions hold nobody back.
      const quiet = unchanged && branch.paths.every(({ rekey }) => rekey)
      const eventTime = closeWindows ? Infinity : (quiet ? Math.max : Math.min)(...clocks[index]!)
      const moment = { input: written.filter((item) => input.written.includes(item)), eventTime, waited: false }
      const stale = givesChanges(branch.core) ? exactlyOnce(world, branch, moment) : []
      for (const broken of [...nothingMissing(world, branch, moment), ...stale]) world.violate(`flush: ${broken}`)
    })
    return true
  }

  private async until(what: string, done: () => boolean, step = 200, moment?: Moment): Promise<void> {
    const { world } = this
    for (let waited = 0; world.violations.length === 0; waited += step) {
      if (world.reported) break
      if (done()) return
      if (world.steps > MOST_STEPS) world.violate(`progress: the processes spin while waiting for ${what}`)
      else if (waited > PATIENCE) {
        for (const broken of moment ? atTheEnd(world, this.scenario, moment) : []) world.violate(broken)
        world.violate(`progress: ${what} took more than ${PATIENCE} ms after the last fault`)
      } else await world.clock.advance(step)
    }
    throw new GaveUp()
  }
}

export const scenarioOf = (seed: number): Scenario => drawScenario(new Random(seed))

/** Runs one seed. `print` gets its trace. */
export async function simulate(seed: number, print?: (line: string) => void): Promise<Outcome> {
  const random = new Random(seed)
  const scenario = drawScenario(random)
  print?.(JSON.stringify(scenario))
  const world = new World(random, print)
  const unhandled = (error: unknown) => world.violate(`recovery: an unhandled rejection: ${(error as Error)?.stack}`)
  process.on('unhandledRejection', unhandled)
  try {
    const run = new Run(world, scenario)
    await run.storm()
    await run.calm()
  } catch (error) {
    if (world.reported) world.count(world.reported)
    if (!(error instanceof GaveUp)) world.violate(`recovery: a timer threw: ${(error as Error).stack}`)
  }
  // Node tells of unhandled rejections only between turns of its loop.
  await new Promise((resolve) => setImmediate(resolve))
  process.off('unhandledRejection', unhandled)
  return { violations: world.violations, counts: world.counts }
}
