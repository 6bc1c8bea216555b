import {
  badOption,
  checkChoice,
  checkCount,
  checkKeys,
  checkName,
  MillraceError,
  type SinkRecord,
  type SourceSchema,
  show,
} from '@millrace/core'
import { type ExtraColumn, schemaOption, sourceSchemaOf } from '@millrace/formats'
import { extraColumns } from '@millrace/s3'
import type { Properties, TableMetadata } from './format/metadata.ts'
import type { IcebergOptions } from './options.ts'
import { type PartitionTerm, parsePartitionBy } from './partition-by.ts'
import type { ColumnRules } from './write/column-types.ts'

/** `IcebergOptions`, checked. */
export interface Settings extends ColumnRules {
  /** The tables, if they are known before any record. */
  readonly tables: readonly string[] | undefined
  /** What it throws sends the record to `onError`. */
  tableOf(record: SinkRecord): string
  /** What is written of the record. */
  rowOf(record: SinkRecord): unknown
  readonly autoCreate: boolean
  readonly autoEvolve: boolean
  /** What every table is to be partitioned by. */
  readonly partitionBy: readonly PartitionTerm[] | undefined
  /** What a table is partitioned by when the sink creates it. */
  firstPartitionBy(table: string): readonly PartitionTerm[]
  /** The schema that the options give every record, if they do. */
  readonly schema: SourceSchema | undefined
  schemaOf(record: SinkRecord): SourceSchema | undefined
  readonly extras: readonly ExtraColumn[]
  branchOf(table: string): string
  readonly properties: Properties
  readonly keepSnapshots: number
  readonly codec: IcebergOptions['codec']
  /** What to do about a field that this table has no column for. */
  unknownFieldHelp(table: string): string
  /** A record whose table does not exist is left out, with a warning. */
  readonly skipsMissingTables?: boolean
  /** Gives what converts a value's fields for a table, or for one that is yet to be created. A schema then only gives columns. */
  readonly conform?: (
    metadata: TableMetadata | undefined,
  ) => (fields: Record<string, unknown>) => Record<string, unknown>
}

const OPTIONS = [
  ...['table', 'name', 'onError', 'autoCreate', 'autoEvolve', 'partitionBy', 'commitInterval', 'schema', 'columns'],
  ...['branch', 'properties', 'keepSnapshots', 'time', 'codec', 'storage'],
  ...['warehouse', 'prefix', 'token', 'oauth', 'sigv4', 'headers', 'timeout'],
]

/** A record's text may become a folder or a part of a URL, so it has no slash and no level of dots alone. */
const TABLE_NAME = /^[\p{L}\p{N}_$@+=-]{1,255}(?:\.[\p{L}\p{N}_$@+=-]{1,255}){1,16}$/u
const TABLE_FORM = 'namespace.table, in letters, digits, dashes and underscores'

export const isTableName = (name: unknown): name is string =>
  typeof name === 'string' && TABLE_NAME.test(name) && name.split('.').every((part) => Buffer.byteLength(part) <= 255)

function tableChooser(table: IcebergOptions['table']): Settings['tableOf'] {
  if (isTableName(table)) return () => table
  if (typeof table !== 'function') throw badOption('iceberg: table', `${TABLE_FORM}, or a function`, table)
  let last: string | undefined
  return (record) => {
    const name: unknown = table(record.value, record)
    if (name !== undefined && name === last) return last
    if (!isTableName(name)) {
      const summary = `The record's table must be ${TABLE_FORM}`
      throw new MillraceError('MR_VALUE', `${summary}, got ${show(name)}.`, { summary: `${summary}.` })
    }
    last = name
    return name
  }
}

function checkFlag(name: string, value: unknown = false): boolean {
  if (typeof value === 'boolean') return value
  throw badOption(`iceberg: ${name}`, 'true or false', value)
}

function checkProperties(properties: unknown = {}): Properties {
  const isText = (value: unknown) => typeof value === 'string'
  if (typeof properties !== 'object' || !properties || !Object.values(properties).every(isText)) {
    throw badOption('iceberg: properties', 'an object whose values are text', properties)
  }
  const { 'format-version': version = '2', ...rest } = properties as Properties
  if (version !== '2') throw badOption("iceberg: the property 'format-version'", "'2'", version)
  return rest
}

export function settingsOf(options: IcebergOptions): Settings {
  checkKeys('iceberg', options, OPTIONS)
  const { table, schema, keepSnapshots = 100, codec } = options
  const partitionBy =
    options.partitionBy === undefined ? undefined : parsePartitionBy('iceberg: partitionBy', options.partitionBy)
  const branch = checkName('iceberg: branch', options.branch ?? 'main')
  const schemaOf = schemaOption('iceberg: schema', schema)
  const isFixed = schema !== undefined && (typeof schema !== 'function' || '~standard' in schema)
  return {
    tables: typeof table === 'string' ? [table] : undefined,
    rowOf: (record) => record.value,
    tableOf: tableChooser(table),
    autoCreate: checkFlag('autoCreate', options.autoCreate),
    autoEvolve: checkFlag('autoEvolve', options.autoEvolve),
    partitionBy,
    firstPartitionBy: () => partitionBy ?? [],
    schema: isFixed ? sourceSchemaOf('iceberg: schema', schema) : undefined,
    schemaOf,
    extras: extraColumns('iceberg', options.columns ?? {}),
    allOptional: false,
    time: checkChoice('iceberg: time', options.time ?? 'text', ['text', 'native']),
    branchOf: () => branch,
    unknownFieldHelp: (name) =>
      `${options.autoEvolve ? 'Add' : 'Set autoEvolve, add'} the column to ${name}, or drop the field in map().`,
    properties: checkProperties(options.properties),
    keepSnapshots: keepSnapshots === Infinity ? Infinity : checkCount('iceberg: keepSnapshots', keepSnapshots),
    codec: codec === undefined ? codec : checkChoice('iceberg: codec', codec, ['none', 'gzip', 'snappy', 'zstd']),
  }
}
