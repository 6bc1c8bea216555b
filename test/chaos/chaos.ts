import { appendFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../servers/process.ts'
import { gatherEvidence } from './evidence.ts'
import { type Blow, FAULTS } from './faults.ts'
import { Fleet } from './fleet.ts'
import { judge } from './judge.ts'
import { Load } from './load.ts'
import { Recoveries } from './recoveries.ts'
import { type Planned, schedule, seeded } from './schedule.ts'
import { CATALOG_FAULTS } from './table.ts'
import { startWorld, type World } from './world.ts'

/** Durations are milliseconds. */
export interface ChaosOptions {
  readonly seed: number
  readonly duration: number
  readonly faults: number
  readonly records: number
  readonly sessionTimeout: number
  readonly commitInterval: number
  /** Adds an Iceberg table, and faults of its catalog. */
  readonly iceberg?: boolean
  /** For logs and the report, and after a failure for the evidence and the servers' data. */
  readonly folder: string
  say?(line: string): void
}

/** How long the processes get to finish their work once the faults have stopped. */
const PATIENCE = 300_000

type Scene = Pick<Blow, 'world' | 'fleet' | 'recoveries'>

/** Gives how often each fault struck. */
async function inflict(plan: readonly Planned[], scene: Scene, say: (line: string) => void, signal: AbortSignal) {
  const began = Date.now()
  const struck: Record<string, number> = {}
  const lane = async (name: string) => {
    for (const [index, { fault, at, lasts, seed }] of plan.entries()) {
      if (fault.lane !== name) continue
      await sleep(Math.max(0, began + at - Date.now()), undefined, { signal })
      const random = seeded(seed)
      const nth = struck[fault.name] ?? 0
      const note = (text: string) => say(`#${index + 1} ${text}`)
      note(`${fault.name} (${lasts} ms)`)
      const pick = <T>(choices: readonly T[]) => choices[Math.floor(random() * choices.length)]!
      await fault.strike({ ...scene, lasts, nth, note, pick })
      struck[fault.name] = nth + 1
      note('mended')
    }
  }
  await Promise.all([...new Set(plan.map(({ fault }) => fault.lane))].map(lane))
  return struck
}

/** Waits until the processes have found every partition, read all input and made it visible, then stops them. */
async function finish(fleet: Fleet, load: Load, clickPartitions: number): Promise<void> {
  await load.closeWindows()
  const knowsAll = async () =>
    (await fleet.settled(PATIENCE)).every(
      ({ stages }) => stages.find(({ name }) => name === 'clicks')?.tasks === clickPartitions,
    )
  await until(knowsAll, { timeout: PATIENCE, interval: 250, what: 'every process to run on every partition' })
  await fleet.members[0]!.flush(PATIENCE)
  await Promise.all(fleet.members.map((member) => member.stop()))
}

function keepServers({ kafka, folder }: World, into: string): void {
  for (const id of kafka.ports.keys()) writeFileSync(join(into, `broker-${id}.log`), kafka.process(id).output())
  const filter = (path: string) => !path.endsWith('.sock')
  cpSync(dirname(folder), join(into, 'servers'), { recursive: true, verbatimSymlinks: true, filter })
}

/** One run. It has passed if the report's `problems` is empty. */
export async function runChaos(options: ChaosOptions) {
  const { seed, duration, faults, records, sessionTimeout, commitInterval, folder } = options
  mkdirSync(folder, { recursive: true })
  const say = (text: string) => {
    const line = `${new Date().toISOString().slice(11, 23)} ${text}`
    appendFileSync(join(folder, 'run.log'), `${line}\n`)
    options.say?.(line)
  }
  say(`Starting the servers, for seed ${seed}`)
  const world = await startWorld(3, options.iceberg)
  const flags = ['--session-timeout', `${sessionTimeout}ms`, '--commit-interval', `${commitInterval}ms`]
  const fleet = new Fleet(world, folder, flags)
  const load = new Load(world.outsider, (records * 1000) / duration)
  const recoveries = new Recoveries()
  const { problems } = fleet
  const evidence = join(folder, 'evidence')
  const over = new AbortController()
  const ticker = setInterval(async () => say(`${load.events} events sent; ${await fleet.progress()}`), 20_000)
  let struck: Record<string, number> = {}
  let verdict: Awaited<ReturnType<typeof judge>> | undefined
  try {
    for (let count = 0; count < 3; count++) await fleet.add()
    await fleet.settled()
    world.outsider
      .follow('chaos-checkpoints', (task, began) => recoveries.committed(task, began))
      .catch((error) => over.signal.aborted || problems.push(`The checkpoints could not be followed: ${error}`))
    say('The load begins')
    const plan = schedule(seed, faults, duration, sessionTimeout, world.table ? [...CATALOG_FAULTS, ...FAULTS] : FAULTS)
    const striking = inflict(plan, { world, fleet, recoveries }, say, over.signal)
    ;[struck] = await Promise.all([striking, load.steadily(records, over.signal)])
    say('The faults are over; waiting for the output')
    await finish(fleet, load, Number(await world.outsider.ask('partitions', 'clicks'))).catch(async (error) => {
      problems.push(`The work did not finish: ${error.message}`)
      const statuses = await Promise.all(fleet.members.map((member) => member.status().catch(String)))
      writeFileSync(join(folder, 'statuses.json'), JSON.stringify(statuses, null, 2))
    })
    clearInterval(ticker)
    say('Gathering the evidence')
    await gatherEvidence(world, evidence)
  } catch (error) {
    problems.push(`The run broke off: ${(error as Error).stack}`)
  } finally {
    clearInterval(ticker)
    over.abort()
    await fleet.kill()
    await world.stop()
  }
  try {
    say('Judging')
    verdict = await judge(evidence, load, options.iceberg)
    for (const { check, count, example } of verdict.findings) problems.push(`${check}: ${count}, such as ${example}`)
  } catch (error) {
    problems.push(`The evidence cannot be read: ${error}`)
  }
  const { events, clicks } = load
  const report = {
    ...options,
    events,
    clicks,
    struck,
    verdict,
    recoveries: recoveries.summary(),
    problems,
  }
  writeFileSync(join(folder, 'report.json'), `${JSON.stringify(report, null, 2)}\n`)
  if (problems.length > 0) keepServers(world, folder)
  else rmSync(evidence, { recursive: true })
  return report
}
