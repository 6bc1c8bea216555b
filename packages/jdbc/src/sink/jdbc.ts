import { defineSink, rolling, type Sink, sinkName } from '@millrace/core'
import { formatTableName } from '../database/table-name.ts'
import { describeAddress } from '../database/url.ts'
import { forgetPositions } from './checkpoint.ts'
import { Peers } from './mirror/peers.ts'
import { forgetStates, statesTableOf } from './mirror/row-states.ts'
import { checkSinkOptions, type JdbcOptions, type SinkSettings } from './options.ts'
import type { SinkDatabase } from './port.ts'
import { sqlDatabase } from './sql-database.ts'
import { checkTable, checkTableName, missingTable } from './table-checks.ts'
import { openWriter } from './writer.ts'

async function check(database: SinkDatabase, settings: SinkSettings): Promise<void> {
  const { table: name } = settings
  if (typeof name !== 'function') {
    checkTableName(database.dialect, name)
    const table = await database.describe(name)
    if (table) checkTable(table, settings.pkFields, settings)
    else if (!settings.autoCreate) throw missingTable(name, settings)
  }
  await database.prepare()
  if (settings.debezium?.always) await database.prepare(statesTableOf(settings))
}

/** `jdbc` on any implementation of its port. */
export function jdbcOn<V, K>(
  open: (settings: SinkSettings) => SinkDatabase,
  url: string,
  options: JdbcOptions<V, K>,
): Sink<V, K> {
  const settings = checkSinkOptions(url, options as JdbcOptions)
  const database = open(settings)
  const peers = new Peers()
  const table = typeof settings.table === 'function' ? undefined : formatTableName(settings.table)
  return defineSink.owningOffsets(
    options.name ?? (table ? sinkName('jdbc', table) : 'jdbc'),
    (task) => openWriter(database, settings, task, peers),
    {
      onError: options.onError,
      setsAside: settings.debezium !== undefined && settings.pkMode === 'record_key',
      window: rolling({ flushSize: 50_000, flushBytes: 16 * 1024 * 1024, rotateSchedule: '1s' }),
      tombstones: settings.debezium?.always ? 'keep' : settings.deleteEnabled ? 'require' : 'skip',
      description: `${settings.insertMode} into ${table ?? 'tables'} of ${describeAddress(settings.connection.address)}`,
      check: () => check(database, settings),
      async forget(sink) {
        if (await database.describe(settings.offsetsTable)) await forgetPositions(database, sink)
        if (settings.debezium && (await database.describe(statesTableOf(settings).name)))
          await database.transaction(({ session }) => forgetStates(session, settings, sink))
      },
    },
  ) as Sink<V, K>
}

/**
 * A sink that writes rows to PostgreSQL, MySQL, MariaDB or SQLite exactly once: each window's rows and the position
 * after them are one transaction.
 *
 * @example orders.to(jdbc('postgres://db/shop', { table: 'orders', insertMode: 'upsert', pkFields: ['id'] }))
 */
export const jdbc = <V = unknown, K = unknown>(url: string, options: JdbcOptions<V, K> = {}): Sink<V, K> =>
  jdbcOn(sqlDatabase, url, options)
