// Where the simulated app's results go, and what of them has to agree with a fresh run.
import { MillraceError } from '@millrace/core'
import type { Life } from '../simulation/life.ts'
import type { World } from '../simulation/world.ts'
import type { Branch, Outlet } from './version.ts'

type Row = readonly [key: string, value: unknown]

const away = () => new MillraceError('MR_UNAVAILABLE', 'The database did not answer.', { retryable: true })

/** Tables that keep each task's position beside their rows, and shut out its earlier writers. */
export class Database {
  readonly rows = new Map<string, Row[]>()
  private readonly tasks = new Map<string, { epoch: number; position?: string }>()

  writer(life: Life, table: string, partition: string) {
    const task = this.tasks.get(`${table} ${partition}`) ?? { epoch: 0 }
    this.tasks.set(`${table} ${partition}`, task)
    let own = 0
    return {
      claim: () =>
        life.request(`claim ${table} ${partition}`, 1, away, () => {
          own = ++task.epoch
          return task.position
        }),
      write: (batches, position: string) => {
        const rows = batches.flatMap(({ records }) => records.map(({ key, value }) => [key, value]))
        return life.request(`write ${table} ${partition}`, 2, away, () => {
          if (own !== task.epoch) throw away()
          this.rows.set(table, [...(this.rows.get(table) ?? []), ...rows])
          task.position = position
        })
      },
    }
  }
}

function rowsOf({ cluster }: World, database: Database, { name, kind }: Outlet): Row[] {
  if (kind === 'database') return database.rows.get(name) ?? []
  const records = cluster.topic(name).partitions.flatMap((partition) => partition.read(0, Infinity).records)
  return records.map(({ key, value }) => [String(key), value && JSON.parse(String(value))])
}

/** A copy has every record once. A lookup has the same answers for the input after the last edit. A table has the same rows. */
export function resultOf(world: World, database: Database, { kind }: Branch, outlet: Outlet): string[] {
  const rows = rowsOf(world, database, outlet)
  const counted =
    kind === 'copy'
      ? rows
      : kind === 'lookup'
        ? rows.filter(([, [probe]]) => probe.isLast)
        : [...new Map(rows)].filter(([, value]) => value !== null)
  return counted.map((row) => JSON.stringify(row)).sort()
}
