import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../servers/process.ts'
import type { Fleet, Member } from './fleet.ts'
import type { FaultyProxy, Weather } from './proxy.ts'
import type { Recoveries } from './recoveries.ts'
import { CLICK_PARTITIONS, type World } from './world.ts'

/** What one fault works with. */
export interface Blow {
  readonly world: World
  readonly fleet: Fleet
  readonly recoveries: Recoveries
  /** How long it lasts, in milliseconds. */
  readonly lasts: number
  /** How many of its kind came before. */
  readonly nth: number
  pick<T>(choices: readonly T[]): T
  /** Says what was struck. */
  note(text: string): void
}

export interface Fault {
  readonly name: string
  /** Faults of one lane take turns, so two brokers are never down together. Those of different lanes overlap. */
  readonly lane: 'process' | 'kafka' | 's3' | 'sql' | 'network' | 'topic' | 'catalog'
  /** How many of it a round holds. */
  readonly weight: number
  /** Strikes, and mends. */
  strike(blow: Blow): Promise<void>
}

/** The tasks that always have input and no rolling window, so that they commit as soon as they can. */
const BUSY = /^stage\/(events|chaos-\w+-repartition)\/\d+$/

async function killProcess({ fleet, recoveries, pick, note }: Blow): Promise<Member> {
  const member = pick(fleet.members)
  const status = await member.status().catch(() => undefined)
  note(member.name)
  await member.kill()
  recoveries.killed('process', status?.tasks.map(({ id }) => id).filter((id) => BUSY.test(id)) ?? [])
  return member
}

async function whole({ outsider }: World): Promise<void> {
  const what = 'every replica to be in sync'
  await until(async () => (await outsider.ask('whole')) === 'true', { timeout: 300_000, interval: 1000, what })
  await outsider.ask('elect').catch(() => {})
}

const killBroker = (question: (blow: Blow) => string[]) => async (blow: Blow) => {
  const { world, recoveries, lasts, note } = blow
  const words = question(blow)
  const id = Number(await until(() => world.outsider.ask(...words), { interval: 500 }))
  note(`broker ${id} (${words.join(' ')})`)
  await world.kafka.kill(id)
  recoveries.killed('broker', recoveries.tasks(BUSY))
  await sleep(lasts / 4)
  await world.kafka.restart(id)
  await whole(world)
}

const restart = (server: 'minio' | 'postgres') => async (blow: Blow) => {
  await blow.world[server].kill()
  if (server === 'minio') blow.recoveries.killed('S3 server', blow.recoveries.tasks(/^sink\/lake\//))
  else blow.recoveries.killed('database', blow.recoveries.tasks(/^sink\/rows\//))
  await sleep(blow.lasts / 4)
  await blow.world[server].restart()
}

const onNetwork =
  (weather: Weather, cut?: 'first' | 'last') =>
  async ({ world: { proxies }, lasts, pick, note }: Blow) => {
    const broker = pick([...proxies.kafka.keys()])
    const [name, chosen] = pick<[string, FaultyProxy[]]>([
      [`broker ${broker}`, [proxies.kafka[broker]!]],
      ['all brokers', proxies.kafka],
      ['S3', [proxies.s3]],
      ['SQL', [proxies.sql]],
    ])
    note(name)
    for (const proxy of chosen) proxy.set(weather)
    if (cut === 'first') for (const proxy of chosen) proxy.cut()
    await sleep(lasts)
    if (cut === 'last') for (const proxy of chosen) proxy.cut()
    for (const proxy of chosen) proxy.set({})
  }

const LED_TOPICS = ['events', 'chaos-checkpoints', 'chaos-totals-changelog', 'chaos-windows-repartition', 'drawn']
const fault = (name: string, lane: Fault['lane'], weight: number, strike: Fault['strike']): Fault => ({
  name,
  lane,
  weight,
  strike,
})

/** A run with fewer faults than a round takes them from the top. */
export const FAULTS: readonly Fault[] = [
  fault('kill a process and restart it', 'process', 3, async (blow) => (await killProcess(blow)).start()),
  fault(
    'kill a leader',
    'kafka',
    1,
    killBroker(({ pick }) => ['leader', pick(LED_TOPICS)]),
  ),
  fault('lose replies', 'network', 3, onNetwork({ hold: 'replies' }, 'last')),
  fault('freeze and wake a process', 'process', 3, async ({ fleet, lasts, pick, note }) => {
    const { name, process } = pick(fleet.members)
    note(name)
    process.signal('SIGSTOP')
    await sleep(lasts * 1.5)
    process.signal('SIGCONT')
  }),
  fault('restart the S3 server', 's3', 2, restart('minio')),
  fault('restart the database', 'sql', 2, restart('postgres')),
  fault('add a partition', 'topic', 1, async ({ world, nth, note }) => {
    const count = CLICK_PARTITIONS + nth + 1
    note(`clicks has ${count}`)
    await until(() => world.outsider.ask('grow', 'clicks', count), { interval: 500 })
  }),
  fault('cut connections', 'network', 2, onNetwork({ refuse: true }, 'first')),
  fault('kill a process and lose its disk', 'process', 1, async (blow) => {
    const member = await killProcess(blow)
    member.loseDisk()
    await member.start()
  }),
  fault('kill a process and leave it down', 'process', 1, async (blow) => {
    const member = await killProcess(blow)
    await sleep(blow.lasts * 1.5)
    await member.start()
  }),
  fault('add a process, then remove one', 'process', 1, async ({ fleet, lasts, pick }) => {
    await fleet.add()
    await sleep(lasts)
    await fleet.remove(pick(fleet.members))
  }),
  fault('remove a process, then add one', 'process', 1, async ({ fleet, lasts, pick }) => {
    await fleet.remove(pick(fleet.members))
    await sleep(lasts)
    await fleet.add()
  }),
  fault(
    'kill the group coordinator',
    'kafka',
    1,
    killBroker(() => ['group', 'chaos']),
  ),
  fault(
    'kill a transaction coordinator',
    'kafka',
    1,
    killBroker(() => ['transaction']),
  ),
  fault('freeze and wake a broker', 'kafka', 1, async ({ world, lasts, pick, note }) => {
    const id = pick([...world.kafka.ports.keys()])
    note(`broker ${id}`)
    world.kafka.process(id).signal('SIGSTOP')
    await sleep(lasts)
    world.kafka.process(id).signal('SIGCONT')
    await whole(world)
  }),
  fault('delay traffic', 'network', 2, onNetwork({ delay: 400 })),
  fault('hold requests, then deliver them', 'network', 2, onNetwork({ hold: 'requests' })),
]
