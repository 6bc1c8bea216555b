// A version of the simulated app, as data, and the topology that it stands for.
import { planOf } from '@millrace/core'
import { defineSink, rolling, topic, topology, tumbling } from 'millrace'
import type { Life } from '../simulation/life.ts'
import type { Database } from './outputs.ts'

export interface Outlet {
  readonly name: string
  readonly kind: 'topic' | 'database'
}

export const KINDS = ['copy', 'total', 'window', 'lookup', 'join', 'foreign key', 'groups'] as const

export interface Branch {
  readonly id: number
  readonly kind: (typeof KINDS)[number]
  /** The name of its operator. */
  readonly name: string
  readonly outlets: readonly Outlet[]
  /** It has a `keyBy` that changes no key, and a `mapAsync` that changes no value. */
  readonly rekeys: boolean
  readonly waits: boolean
  /** What its callback multiplies by. */
  readonly factor: number
  /** How many migrations its totals have had. Each puts them into one more list. */
  readonly migrations: number
  /** For a join: it keeps what has no partner. For `groups`: it counts the totals of events, and not a topic's rows. */
  readonly variant: boolean
}

export interface Version {
  readonly branches: readonly Branch[]
  readonly discard: readonly string[]
  readonly rename: Readonly<Record<string, string>>
}

const wrap = (value, times) => (times === 0 ? value : [wrap(value, times - 1)])
const unwrap = (value, times) => (times === 0 ? value : unwrap(value[0], times - 1))

function sinkOf({ name, kind }: Outlet, life: Life, database: Database) {
  if (kind === 'topic') return topic(name)
  const writer = ({ topic, partition }) => database.writer(life, name, `${topic}/${partition}`)
  return defineSink.owningOffsets(name, writer, { window: rolling({ flushSize: 4, rotateSchedule: '1s' }) })
}

export function planOfVersion({ branches, discard, rename }: Version, life: Life, database: Database) {
  const migrated = branches.filter(({ migrations }) => migrations > 0)
  const migrate = Object.fromEntries(migrated.map(({ name, migrations }) => [name, Array(migrations).fill((v) => [v])]))
  const app = topology('sim', { discard, rename, migrate })
  const tables = new Map()
  const table = (name) => tables.get(name) ?? tables.set(name, app.table(name)).get(name)

  function resultOf({ id, kind, name, rekeys, waits, factor, migrations, variant }: Branch) {
    function stream(input) {
      const read = app.stream(input, { from: 'earliest' })
      const waiting = waits ? read.mapAsync((value) => life.yield().then(() => value)) : read
      return rekeys ? waiting.keyBy((_, { key }) => key) : waiting
    }
    const summing = {
      initial: () => wrap(0, migrations),
      add: (total, { n }) => wrap(unwrap(total, migrations) + n * factor, migrations),
    }
    const plain = (total) => total && unwrap(total, migrations)
    const view = (input) =>
      table(input)
        .filter(({ n }) => n % (factor + 2) > 0)
        .map(({ n }) => n * factor)
    const join = variant ? 'leftJoin' : 'join'
    const combine = (left, right) => [left, right]
    switch (kind) {
      case 'copy':
        return stream('events')
      case 'total':
        return stream('events').groupByKey().aggregate(name, summing).toStream().map(plain)
      case 'window':
        return stream('events')
          .groupByKey()
          .window(tumbling('5s', { grace: '1h', emit: 'updates' }))
          .aggregate(name, summing)
          .map(plain)
          .keyBy((_, { key, window }) => `${key} ${window.start}`)
      case 'lookup':
        return stream('probes')[join](name, view('right'), { combine })
      case 'join':
        return table('left')[join](name, view('right'), { combine }).toStream()
      case 'foreign key':
        return table('left')
          [join](name, view('right'), { combine, foreignKey: ({ refers }) => refers })
          .toStream()
      case 'groups': {
        const counts = () => stream('events').groupByKey().count(`of-${id}`)
        const rows = variant ? counts() : table('left').map(({ n }) => n)
        return rows
          .groupBy((n) => `group ${n % (factor + 1)}`)
          .count(name)
          .toStream()
          .map((n) => n || null)
      }
    }
  }
  for (const branch of branches) {
    const result = resultOf(branch)
    for (const outlet of branch.outlets) result.to(sinkOf(outlet, life, database))
  }
  return planOf(app)
}
