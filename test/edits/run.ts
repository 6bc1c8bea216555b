// One seed: an app is edited again and again amid faults and traffic, and must then agree with a fresh run of its last version.
import { isRetryable, reasonOf } from '@millrace/core'
import { planBackfill, planRebuild } from '@millrace/runtime'
import { Random } from '../simulation/random.ts'
import { World } from '../simulation/world.ts'
import { type Edit, Editor } from './edits.ts'
import { type Conditions, Fleet, type Process } from './fleet.ts'
import { Input } from './input.ts'
import { Database, resultOf } from './outputs.ts'
import type { Version } from './version.ts'

export { editsOf } from './edits.ts'

/** How long anything may take. */
const PATIENCE = 300_000
const MOST_STEPS = 400_000
const CALM: Conditions = { settings: {}, smallFetches: false, lateMarkers: false }

class GaveUp extends Error {}

/** An app in its world, and what its operator does to it. */
class Site {
  readonly database = new Database()
  readonly fleet: Fleet

  constructor(
    readonly world: World,
    conditions: Conditions,
  ) {
    this.fleet = new Fleet(world, this.database, conditions)
  }

  /** Starts a process until one is accepted or refused. Gives the refusal. */
  deploy(version: Version): Promise<unknown> {
    return this.insist('a start', () => this.fleet.start(version))
  }

  async insist(what: string, begin: () => Process): Promise<unknown> {
    let process = begin()
    const isRefused = () => process.error !== undefined && !isRetryable(process.error)
    await this.until(what, () => {
      if (!process.isReady && !isRefused() && !this.fleet.processes.has(process)) process = begin()
      return process.isReady === true || isRefused()
    })
    return process.isReady ? undefined : process.error
  }

  /** Stops or kills each process that `ends` picks. */
  async retire(ends: (process: Process) => boolean): Promise<void> {
    const { fleet, world } = this
    const ending = [...fleet.processes].filter(ends)
    for (const process of ending) {
      if (process.isReady && process.life.state === 'running' && world.random.chance(0.6))
        process.pipeline!.stop().catch(() => {})
      else fleet.kill(process)
    }
    await this.until('a stop', () => ending.every((process) => !fleet.processes.has(process)))
  }

  /** Has all input processed. */
  async finish(version: Version): Promise<void> {
    let state = 'failed'
    await this.until('a flush', () => {
      if (state !== 'failed') return state === 'done'
      state = 'asked'
      const { pipeline, life } = [...this.fleet.processes][0] ?? this.fleet.start(version)
      this.world.note(life.name, 'FLUSH')
      const ended = (outcome: string) => () => {
        state = outcome
      }
      pipeline!.flush().then(ended('done'), ended('failed'))
      return false
    })
  }

  private async until(what: string, done: () => boolean): Promise<void> {
    const { world } = this
    for (let waited = 0; world.violations.length === 0; waited += 50) {
      if (done()) return
      if (world.steps > MOST_STEPS) world.violate(`the processes spin while waiting for ${what}`)
      else if (waited > PATIENCE) world.violate(`${what} took more than ${PATIENCE} ms`)
      else await world.clock.advance(50)
    }
    throw new GaveUp()
  }
}

/** Gives the version that runs afterwards. */
async function apply(site: Site, input: Input, current: Version, edit: Edit): Promise<Version> {
  const { world, fleet } = site
  const { random } = world
  const { what, version, rebuild, backfill, grow } = edit
  world.note('', `EDIT ${what}`, () => JSON.stringify(edit))
  world.count('edits')
  if (grow) input.grow(grow)
  // The edit meets work in flight, and producers may use new partitions before the app knows of them.
  if (random.chance(0.5)) {
    await input.burst()
    await world.clock.advance(random.pick([0, 10, 150]))
  }
  // A process of the old version that is still starting would deploy that version again.
  const isRolling = random.chance(0.6)
  await site.retire((process) => !isRolling || !process.isReady)
  const refusal = await site.deploy(version)
  if (refusal) {
    world.count('refusals')
    world.count(
      `refused to ${what}: ${reasonOf(refusal)
        .replace(/"[^"]*"/g, 'X')
        .replace(/^MR_\w+: |\..*/g, '')}`,
    )
    const again = await site.deploy(current)
    if (again) world.violate(`after a refusal, the running version was refused too: ${reasonOf(again)}`)
    return current
  }
  await input.burst()
  await world.clock.advance(random.pick([0, 100, 1500]))
  await site.retire((process) => process.version !== version)
  if (rebuild === undefined && backfill === undefined) return version

  if (random.chance(0.3)) await site.retire(() => true)
  await input.burst()
  const failure = await site.insist('a command', () =>
    fleet.command(version, async (plan, host) => {
      const planned = rebuild ? planRebuild(plan, host, rebuild) : planBackfill(plan, host, backfill!)
      await (await planned).apply()
    }),
  )
  if (failure) world.violate(`the command failed: ${reasonOf(failure)}`)
  return version
}

async function edited(site: Site, input: Input, editor: Editor): Promise<Version> {
  const { world, fleet } = site
  const { random, clock } = world
  let version = editor.first()
  world.note('', 'FIRST', () => JSON.stringify(version))
  fleet.faultOdds = random.pick([0, 0.002, 0.01])
  await input.burst()
  await site.deploy(version)
  for (let edits = editor.count; edits > 0; edits--) {
    for (let bursts = random.between(0, 3); bursts > 0; bursts--) {
      if (fleet.processes.size < random.between(1, 2)) fleet.start(version)
      await input.burst()
      await clock.advance(random.pick([0, 20, 300, 2000]))
    }
    version = await apply(site, input, version, editor.next(version))
  }
  await input.burst()
  await input.probe()
  await clock.advance(random.pick([0, 1000]))
  fleet.faultOdds = 0
  await site.finish(version)
  return version
}

async function compare(world: World, editor: Editor, print: ((line: string) => void) | undefined): Promise<void> {
  const { random } = world
  const settings = { batchSize: random.pick([1, 3, 500]), sessionTimeout: 3000, standbyReplicas: random.between(0, 1) }
  const site = new Site(world, { settings, smallFetches: random.chance(0.3), lateMarkers: random.chance(0.2) })
  const input = new Input(world)
  const version = await edited(site, input, editor)

  const fresh = new Site(Object.assign(new World(random, undefined), { violations: world.violations }), CALM)
  await fresh.world.clock.advance(world.clock.now() - fresh.world.clock.now())
  await input.copyTo(fresh.world)
  await fresh.finish(version)
  for (const branch of version.branches) {
    for (const outlet of branch.outlets) {
      const [got, wanted] = [site, fresh].map(({ world, database }) => resultOf(world, database, branch, outlet))
      print?.(`${outlet.name}: ${got}`)
      for (const _ of wanted!) world.count('rows compared')
      if (String(got) !== String(wanted))
        world.violate(`${outlet.name} of the ${branch.kind} "${branch.name}" has ${got}, and a fresh run has ${wanted}`)
    }
  }
}

/** Runs one seed. `print` gets its trace. */
export async function simulate(seed: number, print?: (line: string) => void) {
  const world = new World(new Random(seed), print)
  const unhandled = (error) => world.violate(`an unhandled rejection: ${error?.stack ?? error}`)
  process.on('unhandledRejection', unhandled)
  try {
    await compare(world, new Editor(seed), print)
  } catch (error) {
    if (!(error instanceof GaveUp)) world.violate(`a timer threw: ${(error as Error).stack ?? error}`)
  }
  // Node tells of unhandled rejections only between turns of its loop.
  await new Promise((resolve) => setImmediate(resolve))
  process.off('unhandledRejection', unhandled)
  return { violations: world.violations, counts: world.counts }
}
