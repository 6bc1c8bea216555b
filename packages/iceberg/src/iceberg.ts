import { DAY, defineSink, parseDuration, rolling, type Sink, sinkName } from '@millrace/core'
import { catalogOf } from './catalog/catalog-of.ts'
import type { Catalog } from './catalog/port.ts'
import { check } from './check.ts'
import { TableCommitter } from './commit/committer.ts'
import type { IcebergOptions } from './options.ts'
import { type Settings, settingsOf } from './settings.ts'
import { TableWriter } from './write/writer.ts'

/** `iceberg` on a catalog and with settings of the caller's choice. */
export function tableSink<V = unknown, K = unknown>(
  catalog: Catalog,
  settings: Settings,
  { name, onError, commitInterval = '1m' }: Pick<IcebergOptions, 'name' | 'onError' | 'commitInterval'>,
): Sink<V, K> {
  const table = settings.tables?.join(', ')
  const interval = parseDuration('iceberg: commitInterval', commitInterval, 1)
  return defineSink.withCommitter(
    name ?? (table === undefined ? 'iceberg' : sinkName('iceberg', table)),
    (task) => new TableWriter(catalog, settings, task),
    {
      commitInterval,
      committer: (task) => new TableCommitter(catalog, settings, task),
      onError,
      window: rolling({ flushBytes: '128MB', rotateSchedule: Math.min(interval, DAY) }),
      tombstones: 'skip',
      description: `${table ?? 'a table for each record'} in ${catalog.description}`,
      check: () => check(catalog, settings),
    },
  ) as Sink<V, K>
}

/**
 * Appends records to an Apache Iceberg table, exactly once. `url` is a REST catalog's, or `file:path` for a warehouse
 * in a folder. The files of all partitions are committed together.
 *
 * @example orders.to(iceberg('file:warehouse', { table: 'shop.orders', autoCreate: true, partitionBy: ['day(placedAt)'] }))
 */
export function iceberg<V = unknown, K = unknown>(url: string, options: IcebergOptions<V, K>): Sink<V, K> {
  const settings = settingsOf(options as IcebergOptions)
  return tableSink(catalogOf(url, options), settings, options)
}
