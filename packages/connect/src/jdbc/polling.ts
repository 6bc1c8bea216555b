import type { JdbcSourceOptions, TableName } from '@millrace/jdbc'
import { type Settings, words } from '../config/settings.ts'
import { wholeMatch } from '../java/regex.ts'
import { matches } from './tables.ts'

/** Reads `regex:column` or `regex:[a|b]` pairs, and gives what finds a table's columns. */
function columnsByTable(settings: Settings, key: string, fallback: string[]) {
  const rules = settings.list(key).flatMap((rule) => {
    const [, pattern, columns] = /^(.+):\[?([^:[\]]+)\]?$/.exec(rule) ?? []
    if (!pattern) return settings.mustBe(key, 'a list of regex:column') ?? []
    const regex = settings.attempt(key, () => wholeMatch(pattern))
    return regex ? [{ regex, columns: columns!.split('|').map((column) => column.trim()) }] : []
  })
  if (rules.length > 0 && fallback.length > 0) settings.problem(key, 'it cannot be given together with a column name.')
  return (table: TableName | undefined) =>
    rules.find(({ regex }) => table && matches(regex, table))?.columns ?? fallback
}

/** Reads `mode` and its keys, and gives the options for one table, or for the query. */
export function readPolling(settings: Settings): (table: TableName | undefined) => JdbcSourceOptions {
  const mode = settings.choice('mode', ['bulk', 'incrementing', 'timestamp', 'timestamp+incrementing'])
  const [byTime, byId] = [mode.includes('timestamp'), mode.includes('incrementing')]
  const query = settings.text('query')
  const idsOf = columnsByTable(settings, 'incrementing.column.mapping', settings.list('incrementing.column.name'))
  const timesOf = columnsByTable(settings, 'timestamp.columns.mapping', settings.list('timestamp.column.name'))
  if (byTime && !settings.text('timestamp.columns.mapping'))
    settings.required('timestamp.column.name', `in the mode ${mode}`)
  if (byId && query) settings.required('incrementing.column.name', `for a query in the mode ${mode}`)
  const initial = settings.integer('timestamp.initial', -1, 8.64e15)
  // Configs often spell out Connect's default of 0, which promises nothing.
  const delay = settings.integer('timestamp.delay.interval.ms', 0) || undefined
  const pollInterval = settings.integer('poll.interval.ms', 0) ?? 5000
  const batchSize = settings.integer('batch.max.rows', 1)
  const skipNulls = !settings.flag('validate.non.null', true)
  const appendOnly = settings.flag('millrace.append.only', false)
  settings.ignore(words('query.retry.attempts exactly.once.support transaction.boundary'))
  settings.refuse('query.suffix', 'Rows are read a page at a time, and a query may have its own clauses.')
  settings.refuse('timestamp.granularity', 'Use the TimestampConverter transform.', 'connect_logical')
  settings.refuse('transaction.isolation.mode', '', 'DEFAULT', 'READ_COMMITTED')
  settings.refuse('query.masked', 'Give the query as query, through a config provider.')
  return (table) => ({
    table,
    query,
    mode,
    batchSize,
    pollInterval: Math.max(1, pollInterval),
    ...(byId && { incrementing: idsOf(table)[0], appendOnly }),
    ...(byTime && { timestamp: timesOf(table), since: initial === -1 ? 'now' : initial }),
    ...(mode !== 'bulk' && { delay, skipNulls }),
  })
}
