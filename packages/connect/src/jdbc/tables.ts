import { listTables, parseTableName, type TableName } from '@millrace/jdbc'
import { badConfig } from '../config/read.ts'
import type { Settings } from '../config/settings.ts'
import { wholeMatch } from '../java/regex.ts'
import { type Connection, withoutCatalog } from './connection.ts'

const LISTS = ['table.whitelist', 'table.blacklist', 'table.include.list', 'table.exclude.list']
const SINK_TABLES = ['millrace_offsets', 'millrace_offsets_rows']

/** Whether a pattern matches a table's name, bare or with its schema. */
export const matches = (pattern: RegExp, { schema, name }: TableName): boolean =>
  pattern.test(name) || (schema !== undefined && pattern.test(`${schema}.${name}`))

/** SQL's LIKE. */
const like = (pattern: string) =>
  new RegExp(`^${pattern.replace(/\W|_/g, (it) => (it === '%' ? '.*' : it === '_' ? '.' : `\\${it}`))}$`)

/**
 * Reads the keys that choose tables. What it gives asks the database, unless a whitelist names them all.
 * Offline, one made-up name stands for the tables that would be found.
 */
export function readTables(
  settings: Settings,
  { url, options, foldsNames, catalog }: Connection,
): (offline: boolean) => Promise<TableName[]> {
  const names = (key: string) =>
    settings
      .list(key)
      .flatMap(
        (name) =>
          settings.attempt(key, () =>
            parseTableName('each name', withoutCatalog(foldsNames ? name.toLowerCase() : name)),
          ) ?? [],
      )
  const patterns = (key: string) =>
    settings.list(key).flatMap((text) => settings.attempt(key, () => wholeMatch(text)) ?? [])
  const [wanted, unwanted] = [names('table.whitelist'), names('table.blacklist')]
  const [included, excluded] = [patterns('table.include.list'), patterns('table.exclude.list')]
  const [first, second] = ['query', ...LISTS].filter((key) => settings.text(key))
  if (second && first !== 'table.include.list') settings.problem(second, `it cannot be given together with ${first}.`)
  const catalogs = catalog === undefined ? undefined : settings.text('catalog.pattern')
  const schemas = catalogs && catalogs !== catalog && catalogs !== '%' ? catalogs : settings.text('schema.pattern')
  const types = settings.list('table.types').map((type) => type.toUpperCase())
  if (types.some((type) => !['TABLE', 'PARTITIONED TABLE', 'VIEW'].includes(type))) {
    settings.mustBe('table.types', 'a list of TABLE, PARTITIONED TABLE and VIEW')
  }
  settings.ignore(['catalog.pattern', 'table.poll.interval.ms', 'table.monitoring.startup.polling.limit.ms'])
  if (wanted.length === 0 && !settings.text('query')) {
    settings.warn(
      'table.whitelist',
      'with none, tables are listed at the start only: a new one is read after a restart.',
    )
  }

  const lists = (list: TableName[], { schema, name }: TableName) =>
    list.some((it) => it.name === name && (it.schema === undefined || it.schema === schema))
  return async (offline) => {
    if (wanted.length > 0 && !schemas?.includes('%'))
      return wanted.map(({ schema = schemas, name }) => ({ schema, name }))
    if (offline) return wanted.length > 0 ? wanted : [{ name: 'EACH_TABLE' }]
    const tables = (await listTables(url, options)).filter(
      (table) =>
        (table.view ? types.includes('VIEW') : types.length === 0 || types.some((type) => type.endsWith('TABLE'))) &&
        !SINK_TABLES.includes(table.name) &&
        (!schemas || table.schema === undefined || like(schemas).test(table.schema)) &&
        (wanted.length === 0 || lists(wanted, table)) &&
        (included.length === 0 || included.some((pattern) => matches(pattern, table))) &&
        !lists(unwanted, table) &&
        !excluded.some((pattern) => matches(pattern, table)),
    )
    if (tables.length > 0) return tables.map(({ schema, name }) => ({ schema, name }))
    throw badConfig('the database has no table that the config selects. Check its table lists and schema.pattern.')
  }
}
