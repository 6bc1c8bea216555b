import {
  badOption,
  checkChoice,
  checkCount,
  checkKeys,
  checkSwitch,
  type Duration,
  MillraceError,
  type OnError,
  type SinkRecord,
  type SourceSchema,
} from '@millrace/core'
import { checkMixedTypes, type MixedTypes, type SchemaOption, schemaOption } from '@millrace/formats'
import {
  CONNECTION_OPTIONS,
  type ConnectionSettings,
  checkConnection,
  type JdbcConnectionOptions,
} from '../database/connection-options.ts'
import { parseTableName, type TableName } from '../database/table-name.ts'
import { checkMirrorOptions, type MirrorOptions, type MirrorSettings } from './mirror/options.ts'

/** The options of `jdbc`. */
export interface JdbcOptions<V = unknown, K = unknown> extends JdbcConnectionOptions {
  /** `'orders'`, `'shop.orders'`, or a function of the record. By default, the name of the record's source topic. */
  readonly table?: string | TableName | ((record: SinkRecord<V, K>) => string | TableName) | undefined
  /** `'insert'` by default. */
  readonly insertMode?: 'insert' | 'upsert' | 'update' | undefined
  /** Where the key columns come from. `'record_value'` when `pkFields` is given, and otherwise `'none'`. */
  readonly pkMode?: 'none' | 'kafka' | 'record_key' | 'record_value' | undefined
  /** The key columns. `window_start` and `window_end` are a windowed record's bounds, unless it has such fields. */
  readonly pkFields?: readonly string[] | undefined
  /** Creates a missing table. */
  readonly autoCreate?: boolean | undefined
  /** Adds missing columns, and follows the schema changes of a mirrored table. A table that was created from the values alone grows without it. */
  readonly autoEvolve?: boolean | undefined
  /** A null value deletes the row of its key. It needs `pkMode: 'record_key'`. */
  readonly deleteEnabled?: boolean | undefined
  /** Writes only these fields of the value, and the key columns. */
  readonly fields?: readonly string[] | undefined
  /** The types of the columns to create. By default the source's schema, and failing that the values. */
  readonly schema?: SchemaOption<V, K> | undefined
  /** The same for the columns that come from the record's key. */
  readonly keySchema?: SchemaOption<V, K> | undefined
  /** The column for a value that is not an object, such as a count. `'value'` by default. */
  readonly valueColumn?: string | undefined
  /**
   * The values are Debezium's change events, and the table mirrors their source. The defaults become `'upsert'`
   * and `'record_key'`.
   */
  readonly debezium?: boolean | MirrorOptions<V, K> | undefined
  /** When an inferred column meets a value of another kind, its record goes to `onError`, or with `'json'` the column becomes JSON. */
  readonly mixedTypes?: MixedTypes | undefined
  /** Converts a value to its column's type where nothing is lost, such as 42 to text. Text for a JSON column is parsed. */
  readonly casts?: boolean | undefined
  /** Rounds a time that is finer than its column. By default its record goes to `onError`. */
  readonly roundTimes?: boolean | undefined
  /** @internal What messages call the options, for a user who sets them in other words. */
  readonly optionNames?: Readonly<Record<string, string>> | undefined
  /** The most rows in one statement. 1,000 by default. A window is one transaction whatever its size. */
  readonly batchSize?: number | undefined
  /** The most connections that this sink opens in one process. 4 by default. */
  readonly connections?: number | undefined
  /** How long the server lets a stalled process hold its locks. 20 seconds by default. */
  readonly transactionTimeout?: Duration | undefined
  /** Where the positions are stored. `'millrace_offsets'` by default. */
  readonly offsetsTable?: string | TableName | undefined
  /** The sink's identity across deployments. `jdbc-<table>` by default. */
  readonly name?: string | undefined
  readonly onError?: OnError | undefined
}

export interface SinkSettings {
  readonly connection: ConnectionSettings
  readonly table: TableName | ((record: SinkRecord) => string | TableName)
  readonly insertMode: NonNullable<JdbcOptions['insertMode']>
  readonly pkMode: NonNullable<JdbcOptions['pkMode']>
  readonly pkFields: readonly string[]
  readonly autoCreate: boolean
  readonly autoEvolve: boolean
  readonly deleteEnabled: boolean
  readonly fields: ReadonlySet<string> | undefined
  readonly schema: (record: SinkRecord) => SourceSchema | undefined
  readonly keySchema: (record: SinkRecord) => SourceSchema | undefined
  readonly valueColumn: string
  readonly debezium: MirrorSettings | undefined
  readonly mixedTypes: MixedTypes
  readonly casts: boolean
  readonly roundTimes: boolean
  /** What a message calls an option. */
  readonly word: (option: string) => string
  readonly batchSize: number
  readonly offsetsTable: TableName
  /** The table is the same for every record of a task, so a fault in it is no record's fault. */
  readonly oneTable: boolean
  readonly failsFast: boolean
}

const OPTIONS =
  `table insertMode pkMode pkFields autoCreate autoEvolve deleteEnabled fields schema keySchema valueColumn
  debezium mixedTypes casts roundTimes optionNames batchSize connections transactionTimeout offsetsTable name onError`.split(
    /\s+/,
  )

const ORIGIN_COLUMNS = ['__connect_topic', '__connect_partition', '__connect_offset']

function checkColumns(name: string, value: unknown = []): string[] {
  const valid = Array.isArray(value) && value.every((item) => typeof item === 'string' && item !== '')
  if (valid && new Set(value).size === value.length) return [...value]
  throw badOption(`jdbc: ${name}`, `a list of different names, such as ['id']`, value)
}

const conflict = (reason: string) => new MillraceError('MR_OPTION', `jdbc: ${reason}`)

export function checkSinkOptions(url: string, options: JdbcOptions): SinkSettings {
  checkKeys('jdbc', options, [...OPTIONS, ...CONNECTION_OPTIONS])
  const debezium = checkMirrorOptions(options.debezium)
  const named = checkColumns('pkFields', options.pkFields)
  const insertMode = checkChoice('jdbc: insertMode', options.insertMode ?? (debezium ? 'upsert' : 'insert'), [
    'insert',
    'upsert',
    'update',
  ])
  const usualMode = named.length > 0 ? 'record_value' : debezium ? 'record_key' : 'none'
  const pkMode = checkChoice('jdbc: pkMode', options.pkMode ?? usualMode, [
    'none',
    'kafka',
    'record_key',
    'record_value',
  ])
  const deleteEnabled = checkSwitch('jdbc: deleteEnabled', options.deleteEnabled ?? debezium !== undefined)
  if (pkMode === 'none' && insertMode !== 'insert') {
    throw conflict(`insertMode '${insertMode}' needs a key. Give pkFields, or a pkMode other than 'none'.`)
  }
  if (pkMode === 'none' && named.length > 0)
    throw conflict(`pkFields has no use under pkMode 'none'. Leave one of them out.`)
  if (pkMode === 'kafka' && named.length > 0 && named.length !== 3) {
    throw conflict(`pkMode 'kafka' takes three pkFields (topic, partition, offset) or none, got ${named.length}.`)
  }
  if (deleteEnabled && pkMode !== 'record_key' && !(debezium && pkMode === 'record_value' && named.length > 0)) {
    throw conflict(`deleteEnabled needs pkMode 'record_key', because a null value holds no key.`)
  }
  const { table = (record) => ({ name: record.origin.topic }), valueColumn = 'value' } = options
  if (typeof valueColumn !== 'string' || valueColumn === '') throw badOption('jdbc: valueColumn', 'a name', valueColumn)
  const fields = checkColumns('fields', options.fields)
  return {
    connection: checkConnection('jdbc', url, options),
    table: typeof table === 'function' ? table : parseTableName('jdbc: table', table),
    insertMode,
    pkMode,
    pkFields: pkMode === 'kafka' && named.length === 0 ? ORIGIN_COLUMNS : named,
    autoCreate: checkSwitch('jdbc: autoCreate', options.autoCreate),
    autoEvolve: checkSwitch('jdbc: autoEvolve', options.autoEvolve),
    deleteEnabled,
    fields: fields.length > 0 ? new Set(fields) : undefined,
    schema: schemaOption('jdbc: schema', options.schema),
    keySchema: schemaOption('jdbc: keySchema', options.keySchema),
    valueColumn,
    debezium,
    mixedTypes: checkMixedTypes('jdbc', options.mixedTypes),
    casts: checkSwitch('jdbc: casts', options.casts),
    roundTimes: checkSwitch('jdbc: roundTimes', options.roundTimes),
    word: (option) => options.optionNames?.[option] ?? option,
    batchSize: checkCount('jdbc: batchSize', options.batchSize ?? 1000),
    offsetsTable: parseTableName('jdbc: offsetsTable', options.offsetsTable ?? 'millrace_offsets'),
    oneTable: typeof options.table !== 'function',
    failsFast: (options.onError ?? 'fail') === 'fail',
  }
}
