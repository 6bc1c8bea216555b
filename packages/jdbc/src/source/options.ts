import {
  badOption,
  checkChoice,
  checkCount,
  checkKeys,
  checkSwitch,
  type Duration,
  Instant,
  MillraceError,
  type OnError,
  parseDuration,
  parseTimestamp,
  type Timestamp,
} from '@millrace/core'
import {
  CONNECTION_OPTIONS,
  type ConnectionSettings,
  checkConnection,
  type JdbcConnectionOptions,
} from '../database/connection-options.ts'
import { parseTableName, type TableName } from '../database/table-name.ts'

const MODES = ['bulk', 'incrementing', 'timestamp', 'timestamp+incrementing'] as const

/** The options of `jdbcSource`. */
export interface JdbcSourceOptions extends JdbcConnectionOptions {
  readonly table?: string | TableName | undefined
  /** A SELECT, in place of `table`. It is wrapped in a subquery, so it may have its own WHERE. */
  readonly query?: string | undefined
  /** By default it follows from which of `incrementing` and `timestamp` are given. With neither it is `'incrementing'`. */
  readonly mode?: (typeof MODES)[number] | undefined
  /** A column of unique, rising whole numbers. By default, the table's auto-increment column. */
  readonly incrementing?: string | undefined
  /** The column that says when a row last changed. Of several, the first that is not null counts. */
  readonly timestamp?: string | readonly string[] | undefined
  /** The column whose text becomes the record's key. By default records have none. */
  readonly key?: string | undefined
  /** On the first run of a timestamp mode, rows older than this are left out. */
  readonly since?: Timestamp | 'now' | undefined
  /** The longest that a row can take to become visible after it got its id or time, beyond what the database shows. */
  readonly delay?: Duration | undefined
  /** Passes over rows whose id or time is null. By default such a row stops the source, since it could never be read. */
  readonly skipNulls?: boolean | undefined
  /** States that the newest rows are never deleted. SQLite would give their ids to new rows, unless the id is `AUTOINCREMENT`. */
  readonly appendOnly?: boolean | undefined
  /** The pause once all rows have been read. 5 seconds by default. */
  readonly pollInterval?: Duration | undefined
  /** Rows per page. 1,000 by default. */
  readonly batchSize?: number | undefined
  /** The source's identity across deployments. `jdbc-source-<table>` by default. */
  readonly name?: string | undefined
  readonly onError?: OnError | undefined
}

export interface SourceSettings {
  readonly connection: ConnectionSettings
  readonly from: TableName | string
  readonly mode: (typeof MODES)[number]
  readonly incrementing: string | undefined
  readonly timestamp: readonly string[]
  readonly key: string | undefined
  readonly since: Instant | 'now' | undefined
  readonly delay: number | undefined
  /** The user has named the zone of a timestamp column that has none. */
  readonly knowsZone: boolean
  readonly skipNulls: boolean
  readonly appendOnly: boolean
  readonly pollInterval: number
  readonly batchSize: number
}

const OPTIONS =
  'table query mode incrementing timestamp key since delay skipNulls appendOnly pollInterval batchSize name onError'.split(
    ' ',
  )

const conflict = (reason: string) => new MillraceError('MR_OPTION', `jdbcSource: ${reason}`)

function checkText(name: string, value: unknown): string {
  if (typeof value === 'string' && value.trim() !== '') return value
  throw badOption(`jdbcSource: ${name}`, 'text', value)
}

function checkSince(since: JdbcSourceOptions['since']): SourceSettings['since'] {
  if (since === undefined || since === 'now' || since instanceof Instant) return since
  try {
    return new Instant(new Date(parseTimestamp(since)))
  } catch {
    throw badOption('jdbcSource: since', `'now', milliseconds, a Date or ISO 8601 text`, since)
  }
}

export function checkSourceOptions(url: string, options: JdbcSourceOptions): SourceSettings {
  checkKeys('jdbcSource', options, [...OPTIONS, ...CONNECTION_OPTIONS])
  const { table, query, incrementing, key } = options
  if ((table === undefined) === (query === undefined)) throw conflict('give either table or query.')
  const timestamp = [options.timestamp ?? []].flat().map((name) => checkText('timestamp', name))
  const implied = [timestamp.length > 0 && 'timestamp', incrementing !== undefined && 'incrementing'].filter(Boolean)
  const mode = checkChoice('jdbcSource: mode', options.mode ?? (implied.join('+') || 'incrementing'), MODES)
  if (mode.includes('timestamp') && timestamp.length === 0)
    throw conflict(`mode '${mode}' needs timestamp, a column's name.`)
  if (mode.includes('incrementing') && incrementing === undefined && query !== undefined) {
    if (options.mode === undefined) throw conflict(`a query needs incrementing or timestamp, or mode: 'bulk'.`)
    throw conflict(`mode '${mode}' on a query needs incrementing, a column's name.`)
  }
  const unused = [
    ...(mode.includes('incrementing') ? [] : (['incrementing'] as const)),
    ...(mode.includes('timestamp') ? [] : (['timestamp', 'since'] as const)),
    ...(mode === 'bulk' ? (['delay'] as const) : []),
  ].find((name) => options[name] !== undefined)
  if (unused) throw conflict(`${unused} has no use in mode '${mode}'.`)
  return {
    connection: { ...checkConnection('jdbcSource', url, options), connections: 1 },
    from:
      query === undefined
        ? parseTableName('jdbcSource: table', table)
        : checkText('query', query).trim().replace(/;$/, ''),
    mode,
    incrementing: incrementing === undefined ? undefined : checkText('incrementing', incrementing),
    timestamp,
    key: key === undefined ? undefined : checkText('key', key),
    since: checkSince(options.since),
    delay: options.delay === undefined ? undefined : parseDuration('jdbcSource: delay', options.delay),
    knowsZone: options.timezone !== undefined,
    skipNulls: checkSwitch('jdbcSource: skipNulls', options.skipNulls),
    appendOnly: checkSwitch('jdbcSource: appendOnly', options.appendOnly),
    pollInterval: parseDuration('jdbcSource: pollInterval', options.pollInterval ?? '5s', 1),
    batchSize: checkCount('jdbcSource: batchSize', options.batchSize ?? 1000),
  }
}
