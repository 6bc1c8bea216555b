import { defineSource, type Source, sinkName } from '@millrace/core'
import { withSession } from '../database/pool.ts'
import { formatTableName } from '../database/table-name.ts'
import { describeAddress } from '../database/url.ts'
import type { Position } from './cursor.ts'
import { refuseReusedIds } from './missed-rows.ts'
import { checkedActivity } from './observe.ts'
import { checkSourceOptions, type JdbcSourceOptions } from './options.ts'
import { TableReader } from './read.ts'
import { describeRelation } from './relation.ts'

/**
 * A source that polls a table or a query in PostgreSQL, MySQL, MariaDB or SQLite. Each row becomes a record with a
 * field for each column. `V` is taken on trust.
 *
 * @example app.stream(jdbcSource('postgres://db/shop', { table: 'orders', incrementing: 'id' }))
 */
export function jdbcSource<V = Record<string, unknown>>(url: string, options: JdbcSourceOptions): Source<V> {
  const settings = checkSourceOptions(url, options)
  const { connection, from, mode } = settings
  const what = typeof from === 'string' ? 'query' : formatTableName(from)
  return defineSource<V, string | null, Position | undefined>(
    options.name ?? sinkName('jdbc-source', what),
    (context) => new TableReader<V>(settings, context).read(),
    {
      onError: options.onError,
      description: `${what} of ${describeAddress(connection.address)}, in ${mode} mode`,
      check: () =>
        withSession(connection, async (session) => {
          const relation = await describeRelation(session, settings)
          if (mode === 'incrementing') await refuseReusedIds(session, relation, settings)
          if (mode !== 'bulk') await checkedActivity(session, relation, settings)
        }),
    },
  )
}
