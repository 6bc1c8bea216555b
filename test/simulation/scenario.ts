import type { Settings } from '@millrace/runtime'
import { REQUEST_FAULTS, type RequestFault } from './life.ts'
import type { Random } from './random.ts'

export type InputName = 'left' | 'right' | 'feed'

/** What every sink is given. */
export interface Row {
  /** Names the effect, which must happen once. */
  readonly id: string
  /** What a model can tell from the input alone. */
  readonly body: string
  /** What only the run can tell, since user code drew it. */
  readonly extra: string
  /** Rows of one lane, if they have one, keep the order of `seq`. */
  readonly lane: string
  readonly seq: number
}

export const STEPS = ['filter', 'split', 'noise', 'mapAsync', 'pipe'] as const

/** The way from the input to a stateful operator or a sink. Branches may share one. */
export interface Path {
  readonly name: string
  readonly from: readonly InputName[]
  /** Where poisoned records throw, if they do. */
  readonly throws: 'map' | 'mapAsync' | undefined
  readonly steps: readonly (typeof STEPS)[number][]
  readonly rekey: boolean
}

export type Core =
  | { readonly kind: 'pass' | 'distinct' | 'batches' | 'lookup' | 'global' }
  | { readonly kind: 'tableTotals' | 'foreignKey' }
  | { readonly kind: 'chain'; readonly randomKey: boolean }
  | { readonly kind: 'timers'; readonly clock: 'event' | 'wall'; readonly each: number }
  | {
      readonly kind: 'tumbling' | 'hopping' | 'session' | 'sliding' | 'cascade' | 'late'
      readonly size: number
      readonly grace: number
      readonly idleTimeout?: number | undefined
    }
  | { readonly kind: 'join' | 'leftJoin' | 'outerJoin'; readonly size: number; readonly grace: number }

export const TRIGGERS = [
  'flushSize',
  'flushBytes',
  'rotateInterval',
  'rotateSchedule',
  'partitionDuration',
  'own',
] as const

export interface Outlet {
  readonly kind: 'topic' | 'rolled topic' | 's3' | 'iceberg' | 'sql' | 'plain'
  readonly triggers: readonly (typeof TRIGGERS)[number][]
  readonly flushSize: number
  /** The table has a constraint that some rows break. */
  readonly refuses: boolean
}

export interface Branch {
  readonly name: string
  /** A join has two. */
  readonly paths: readonly Path[]
  readonly core: Core
  readonly outlet: Outlet
}

const HAZARDS = [
  'crash',
  'freeze',
  'stop',
  'cut off',
  'rebalance',
  'pause',
  'clock jump',
  'days pass',
  'full disk',
  'lost disk',
  'compaction',
  'new partition',
  'new topic',
  'new leader',
  'truncation',
  'expired uploads',
] as const
export type Hazard = (typeof HAZARDS)[number]

/** All that a seed decides before its run. */
export type Scenario = ReturnType<typeof drawScenario>

/** Its output is a table's changes, of which only each key's last is certain. */
export const givesChanges = ({ kind }: Core) => kind === 'tableTotals' || kind === 'foreignKey'

export const timesOut = (core: Core) => 'idleTimeout' in core && core.idleTimeout !== undefined

/** Records that are found late, or lost from the input, change nothing that it has already given. */
const isTimeless = ({ kind }: Core) =>
  ['pass', 'distinct', 'batches', 'chain', 'global', 'tableTotals', 'foreignKey'].includes(kind)

/** How an input's producers place keys. `own` is a hash that no client ships, and `mixed` takes any partition. */
const PRODUCERS = ['murmur2', 'murmur2', 'murmur2', 'crc32', 'fnv1a', 'own', 'mixed'] as const
export type Producer = (typeof PRODUCERS)[number]

function drawCore(random: Random, ordered: boolean, stateless: boolean): Core {
  const timed = [
    'tumbling',
    'hopping',
    'session',
    'sliding',
    'cascade',
    'join',
    'leftJoin',
    'outerJoin',
    'lookup',
  ] as const
  const any = [
    'pass',
    'chain',
    'chain',
    'timers',
    'distinct',
    'batches',
    'late',
    'late',
    'tableTotals',
    'foreignKey',
    'global',
  ] as const
  const kind = stateless ? 'pass' : random.pick(ordered ? [...timed, ...any] : [...any, 'late'])
  if (kind === 'pass' || kind === 'distinct' || kind === 'batches' || kind === 'lookup') return { kind }
  if (kind === 'tableTotals' || kind === 'foreignKey' || kind === 'global') return { kind }
  if (kind === 'chain') return { kind, randomKey: random.chance(0.3) }
  if (kind === 'timers') return { kind, clock: random.pick(['event', 'event', 'wall']), each: random.pick([1, 8]) }
  const window = { size: random.pick([200, 1000]), grace: random.pick([0, 0, 300]) }
  return kind === 'late' ? { kind, ...window, idleTimeout: random.pick([undefined, 500, 2000]) } : { kind, ...window }
}

function drawBranches(random: Random, ordered: boolean, stateless: boolean): Branch[] {
  const paths: Path[] = []
  function path(choices: readonly Path['from'][], mayRekey = true): Path {
    const from = random.pick(choices)
    const shared = paths.find((each) => String(each.from) === String(from) && (mayRekey || !each.rekey))
    if (shared && random.chance(0.4)) return shared
    const throws = random.pick([undefined, undefined, 'map', 'map', 'mapAsync'])
    paths.push({
      name: `path${paths.length}`,
      from,
      throws,
      steps: random.some(STEPS, 0.2),
      rekey: mayRekey && random.chance(0.6),
    })
    return paths.at(-1)!
  }
  return Array.from({ length: random.pick([1, 1, 2]) }, (_, index) => {
    const core = drawCore(random, ordered, stateless)
    // Which record of a key is the last is known only within one partition.
    const isTable = givesChanges(core)
    const own = /join|lookup|foreignKey/i.test(core.kind)
      ? [path([['left']], !isTable), path([['right']], !isTable)]
      : [path(isTable ? [['left']] : [['left'], ['left'], ['left'], ['left', 'right'], ['feed']], !isTable)]
    const inOrder = ['topic', 'topic', 'rolled topic', 'sql', 'sql'] as const
    const kind = random.pick(isTable ? inOrder : [...inOrder, 's3', 's3', 'iceberg', 'plain'])
    const triggers = random.some(TRIGGERS, 0.3)
    const outlet = {
      kind,
      triggers: triggers.length > 0 ? triggers : [random.pick(TRIGGERS)],
      flushSize: random.pick([3, 7, 25]),
      refuses: kind === 'sql' && core.kind === 'pass' && !own[0]!.steps.includes('split') && random.chance(0.5),
    }
    return { name: `out${index}`, paths: own, core, outlet }
  })
}

export function drawScenario(random: Random) {
  const ordered = random.chance(0.8)
  const stateless = random.chance(0.25)
  const settings: Partial<Settings> = {
    memory: random.pick([3000, 20_000, 128 << 20]),
    batchSize: random.pick([1, 3, 10, 500]),
    commitInterval: random.pick([20, 100, 500]),
    sessionTimeout: random.pick([1000, 3000]),
    idleAfter: random.pick([0, 200, 1000]),
    discoveryInterval: random.pick([4000, 15_000]),
    startTimeout: random.pick([0, 60_000]),
    standbyReplicas: random.pick([0, 0, 1]),
  }
  const branches = drawBranches(random, ordered, stateless)
  const timeless = branches.every(({ core }) => isTimeless(core))
  // The last record of a key is known only while each key has one partition at a time.
  const hasTable = branches.some(({ core }) => givesChanges(core))
  const producer = () => random.pick(PRODUCERS.filter((each) => !hasTable || each !== 'mixed'))
  const producers = { left: producer(), right: producer() }
  const pattern = random.chance(0.2)
  const clocksAhead = random.chance(0.2)
  const mayStrike: Partial<Record<Hazard, boolean>> = {
    'new partition': timeless && !(hasTable && (pattern || producers.left === 'own')),
    'new topic': timeless && pattern && !hasTable,
    truncation: timeless && random.chance(0.3),
    // The wall clock would pass the records that are ahead, and the rest would rightly be late.
    'days pass': !clocksAhead,
  }
  return {
    /** No record is older than one that was written before it. */
    ordered,
    stateless,
    branches,
    producers,
    /** The app reads `left` by a pattern. */
    pattern,
    /** Some records are stamped hours ahead of the wall clock. */
    clocksAhead,
    partitions: { left: random.pick([1, 2, 2, 3]), right: random.pick([1, 2]) },
    records: random.between(10, 50),
    /** In how many writes the input arrives, and how many of them are there before the start. */
    bursts: random.between(1, 8),
    backlog: random.pick([0, 0, 1, 8]),
    machines: random.pick([1, 2, 2, 3]),
    settings,
    smallFetches: random.chance(0.5),
    lateMarkers: random.chance(0.4),
    spills: random.chance(0.7),
    /** How long faults go on. */
    storm: random.between(1000, 8000),
    requestFaults: random.some<RequestFault>(REQUEST_FAULTS, 0.6),
    faultOdds: random.pick([0.003, 0.01, 0.03]),
    hazards: random.some(HAZARDS, 0.5).filter((hazard) => mayStrike[hazard] ?? true),
    flushes: random.pick([0, 1, 3]),
    ending: random.pick(['flush', 'flush', 'wait', 'close windows']),
  }
}
