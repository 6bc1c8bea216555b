import type { Input } from './input.ts'
import type { Machine } from './machine.ts'
import type { Hazard, Scenario } from './scenario.ts'
import type { World } from './world.ts'

const TWO_DAYS = 2 * 86_400_000
export const GREATEST_SKEW = 3000

/** Lets faults loose for the scenario's storm. The result ends them, and mends what they broke. */
export function unleash(world: World, scenario: Scenario, machines: readonly Machine[], input: Input): () => void {
  const { random, clock, cluster } = world
  const spell = () => random.pick([200, 1500, 4000, 9000])
  let raging = true

  const hazards: Record<Hazard, (machine: Machine) => void> = {
    crash: (machine) => machine.crash(),
    freeze: (machine) => machine.freeze(spell()),
    stop: (machine) => machine.stop(),
    'lost disk': (machine) => machine.loseDisk(),
    'cut off'(machine) {
      machine.cutOff = true
      machine.connect()
      clock.timer(spell(), () => reconnect(machine))
    },
    'full disk'({ disk }) {
      disk.full = true
      clock.timer(spell(), () => {
        disk.full = false
      })
    },
    'clock jump'(machine) {
      machine.skew = random.between(-GREATEST_SKEW, GREATEST_SKEW)
    },
    // Long enough for compaction to drop tombstones that a local copy has not seen.
    'days pass'() {
      clock.jump(TWO_DAYS)
      cluster.compact()
    },
    pause({ process }) {
      process?.pipeline.pause()
      process?.life.timer(spell(), () => process.pipeline.resume())
    },
    rebalance: () => cluster.group('sim').rebalance(),
    compaction: () => cluster.compact(),
    'new partition': () => cluster.growTopic('left', cluster.topic('left').partitions.length + 1),
    'new topic': () => cluster.createTopic({ name: 'left2', partitions: 1 }),
    'new leader'() {
      for (const [topic, { partitions }] of cluster.topics)
        for (const partition of partitions.keys()) cluster.truncate({ topic, partition })
    },
    truncation: () => input.names.includes('left') && input.truncate(),
    'expired uploads': () => world.bucket.uploads.clear(),
  }

  function reconnect(machine: Machine): void {
    machine.cutOff = false
    machine.connect()
  }

  for (let left = scenario.hazards.length > 0 ? random.between(0, 4) : 0; left > 0; left--) {
    clock.timer(random.between(0, scenario.storm - 1), () => {
      const [hazard, machine] = [random.pick(scenario.hazards), random.pick(machines)]
      world.note(machine.name, `HAZARD ${hazard}`)
      world.count(hazard)
      hazards[hazard](machine)
    })
  }

  /** Records stay parked for only a few commits, so chance alone would hardly ever strike then. */
  const mayPark = scenario.branches.some(({ core }) => core.kind === 'timers' && core.each > 1)
  function hasParked(): boolean {
    const log = cluster.topics.get('sim-checkpoints')?.partitions[0]
    const latest = log?.read(Math.max(log.bounds.start, log.bounds.stable - 2), Infinity).records.at(-1)
    const [first, next] = /"parked":\[(\d+),(\d+)/.exec(String(latest?.value))?.slice(1) ?? []
    return first !== next
  }

  for (const machine of machines) {
    machine.strike = (weight) => {
      if (raging && mayPark && hasParked() && random.chance(0.2)) {
        world.count('crash with parked records')
        machine.crash()
        return 'crash'
      }
      // Uploads are open for only a moment, too.
      if (
        raging &&
        scenario.hazards.includes('expired uploads') &&
        world.bucket.uploads.size > 0 &&
        random.chance(0.03)
      ) {
        world.count('expired uploads')
        world.bucket.uploads.clear()
      }
      if (!raging || scenario.requestFaults.length === 0 || !random.chance(scenario.faultOdds * weight))
        return undefined
      const fault = random.pick(scenario.requestFaults)
      world.count(fault)
      if (fault === 'crash' || fault === 'freeze') hazards[fault](machine)
      return fault
    }
  }

  return () => {
    raging = false
    for (const machine of machines) {
      reconnect(machine)
      machine.disk.full = false
    }
  }
}
