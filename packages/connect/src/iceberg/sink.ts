import {
  badValue,
  checkName,
  DAY,
  fieldAt,
  MillraceError,
  rolling,
  type SinkRecord,
  type SourceSchema,
  show,
} from '@millrace/core'
import { hasFields } from '@millrace/formats'
import { isTableName, parsePartitionBy, settingsOf, tableSink } from '@millrace/iceberg'
import { type Settings, words } from '../config/settings.ts'
import type { OptionNames } from '../config/wording.ts'
import type { Connector } from '../connector.ts'
import type { Converter } from '../converters/converter.ts'
import { sourceOf } from '../data/schema.ts'
import { wholeMatch } from '../java/regex.ts'
import { SinkInput } from '../sink-input.ts'
import { fieldsOf } from '../transforms/transform.ts'
import { readCatalog } from './catalog.ts'
import { conforming, type Matching } from './conform.ts'
import { checkFinished, UNFINISHED_KEY } from './control-topic.ts'

export const ICEBERG_SINK_NAMES = {
  autoCreate: 'iceberg.tables.auto-create-enabled',
  autoEvolve: 'iceberg.tables.evolve-schema-enabled',
  partitionBy: 'iceberg.tables.default-partition-by',
} satisfies OptionNames

/** A record on its way to one of its tables. */
interface Routed {
  readonly table: string
  readonly row: Record<string, unknown>
}

const CODECS = { uncompressed: 'none', gzip: 'gzip', snappy: 'snappy', zstd: 'zstd' } as const
const MOST_FRACTIONAL = 1000
const UNKNOWN_KEY = 'millrace.iceberg.unknown.fields'
const UNROUTED_KEY = 'millrace.iceberg.unrouted.records'
const INEXACT_KEY = 'millrace.iceberg.inexact.values'

function unrouted(field: string, value: unknown): MillraceError {
  const fault = value === undefined ? 'has no value' : "matches no table's route-regex"
  const reason = `The record goes to no table, because its route field ${show(field)} ${fault}`
  const help = `To leave such records out, as Connect does, set ${UNROUTED_KEY}=ignore.`
  const got = value === undefined ? '' : `, got ${show(value)}`
  return new MillraceError('MR_VALUE', `${reason}${got}. ${help}`, { summary: `${reason}. ${help}` })
}

/** The tables that the config names, and what gives the tables of a value. */
function readRouting(settings: Settings) {
  const isDynamic = settings.flag('iceberg.tables.dynamic-enabled', false)
  const tables = settings.list('iceberg.tables')
  const field = settings.text('iceberg.tables.route-field')
  if (!isDynamic) settings.required('iceberg.tables', 'unless iceberg.tables.dynamic-enabled is true')
  else if (tables.length > 0) settings.problem('iceberg.tables', 'it cannot be given together with dynamic routing.')
  else settings.required('iceberg.tables.route-field', 'for dynamic routing')
  if (!tables.every(isTableName)) settings.mustBe('iceberg.tables', 'a list of names such as namespace.table')
  const patterns = tables.map((table) => settings.parsed(`iceberg.table.${table}.route-regex`, wholeMatch))
  for (const table of field ? tables.filter((_, at) => !patterns[at]) : []) {
    settings.warn(`iceberg.table.${table}.route-regex`, 'there is none, so no record goes to that table.')
  }
  const dropsUnrouted = settings.choice(UNROUTED_KEY, ['fail', 'ignore'], 'fail') === 'ignore'
  const chosenBy = (text: string) =>
    isDynamic ? [text.toLowerCase()] : tables.filter((_, at) => patterns[at]?.test(text))
  function tablesOf(row: unknown): readonly string[] {
    if (!field) return tables
    const value = fieldAt(row, field) ?? undefined
    const chosen = value === undefined ? [] : chosenBy(String(value))
    if (chosen.length === 0 && !dropsUnrouted) throw unrouted(field, value)
    return chosen
  }
  return { tables: isDynamic ? undefined : tables, tablesOf, skipsMissingTables: isDynamic && dropsUnrouted }
}

/** Reads a key that each table may have for itself, and gives its value for a table. */
function perTable<T>(settings: Settings, key: string, parse: (text: string) => T): (table: string) => T | undefined {
  const own = settings.under('iceberg.table')
  const keys = own.keys().filter((each) => each.endsWith(`.${key}`))
  const values = new Map(keys.map((each) => [each.slice(0, -key.length - 1), own.parsed(each, parse)]))
  const usual = settings.parsed(`iceberg.tables.default-${key}`, parse)
  return (table) => values.get(table) ?? usual
}

function readCodec(settings: Settings) {
  const key = 'iceberg.tables.write-props.write.parquet.compression-codec'
  return settings.text(key) ? CODECS[settings.choice(key, ['uncompressed', 'gzip', 'snappy', 'zstd'])] : undefined
}

/** JSON's `5.0` reaches us as 5, so the fields that have such numbers are noted from the text. */
function notingFractions(converter: Converter, names: Set<string>): Converter {
  const decode: Converter['serde']['decode'] = (bytes, context) => {
    if (names.size < MOST_FRACTIONAL && bytes.includes('.0')) {
      for (const [, name] of String(bytes).matchAll(/"([^"]{1,200})"\s*:[\s[]*-?\d+\.0/g)) names.add(name!)
    }
    return converter.serde.decode(bytes, context)
  }
  return { ...converter, serde: { ...converter.serde, decode } }
}

function ignoreCoordination(settings: Settings): void {
  settings.ignore(
    words(`iceberg.catalog iceberg.connect.group-id iceberg.control.group-id-prefix iceberg.control.commit.threads
      iceberg.control.commit.max-consecutive-failures iceberg.coordinator.transactional.prefix
      iceberg.coordinator-executor-keep-alive-timeout-ms`),
  )
  settings.ignore(settings.keys().filter((key) => /^iceberg\.(?:kafka\.|hadoop)|[.-]id-columns$/.test(key)))
}

/** Apache Iceberg's sink. */
export const icebergSink: Connector = (settings, framework) => {
  const options = settings.under('iceberg.tables')
  const autoCreate = options.flag('auto-create-enabled', false)
  const autoEvolve = options.flag('evolve-schema-enabled', false)
  const fractional = new Set<string>()
  const infers = (autoCreate || autoEvolve) && framework.value.className.endsWith('JsonConverter')
  const input = new SinkInput(
    settings,
    infers ? { ...framework, value: notingFractions(framework.value, fractional) } : framework,
  )
  const catalog = readCatalog(settings)
  const { tables, tablesOf, skipsMissingTables } = readRouting(settings)
  const termsOf = perTable(settings, 'partition-by', (text) => parsePartitionBy('it', text.split(/,(?![^()]*\))/)))
  const branchOf = perTable(settings, 'commit-branch', (text) => checkName('it', text))
  const given = options.under('auto-create-props')
  const properties = Object.fromEntries(given.keys().map((key) => [key, given.exact(key)!]))
  given.refuse('format-version', 'The sink writes no other.', '2')
  const codec = readCodec(settings)
  const allOptional = options.flag('schema-force-optional', false)
  const fills = options.flag('replace-null-with-default', true)
  const dropsUnknown = settings.choice(UNKNOWN_KEY, ['fail', 'ignore'], 'fail') === 'ignore'
  const matching: Matching = {
    ignoresCase: options.flag('schema-case-insensitive', false),
    unknown: autoEvolve ? 'add' : dropsUnknown ? 'drop' : 'keep',
    rounds: settings.choice(INEXACT_KEY, ['fail', 'round'], 'fail') === 'round',
    fractional,
  }
  options.refuse('upsert-mode-enabled', 'The sink only appends.', 'false')
  options.refuse('cdc-field', 'The sink only appends.')
  const interval = settings.integer('iceberg.control.commit.interval-ms', 1, DAY) ?? 300_000
  const timeout = settings.integer('iceberg.control.commit.timeout-ms', 1) ?? 30_000
  const controlTopic = settings.text('iceberg.control.topic') ?? 'control-iceberg'
  const group = settings.text('consumer.override.group.id') ?? `connect-${framework.name}`
  const mindsUnfinished = settings.choice(UNFINISHED_KEY, ['fail', 'ignore'], 'fail') === 'fail'
  ignoreCoordination(settings)

  return (app, through, { takeOver }) => {
    const schemas = new WeakMap<object, SourceSchema | undefined>()
    const routed = (record: SinkRecord) => record.value as Routed
    const table = (value: unknown) => (value as Routed).table
    const sink = tableSink(
      catalog!,
      {
        ...settingsOf({ table, autoCreate, autoEvolve, properties, codec, time: 'native' }),
        tables,
        allOptional,
        skipsMissingTables,
        unknownFieldHelp: (name) =>
          autoEvolve
            ? `Add the column to ${name}, or drop the field with ReplaceField.`
            : `Add the column to ${name}, or set ${ICEBERG_SINK_NAMES.autoEvolve}=true. To drop such fields, as Connect does, set ${UNKNOWN_KEY}=ignore.`,
        rowOf: (record) => routed(record).row,
        schemaOf: (record) => schemas.get(routed(record).row),
        firstPartitionBy: (name) => termsOf(name) ?? [],
        branchOf: (name) => branchOf(name) ?? 'main',
        conform: (metadata) => conforming(metadata, matching),
      },
      // The tasks roll together, and the committer waits for them as long as Connect's would.
      { name: 'iceberg', onError: framework.onError, commitInterval: Math.min(interval, timeout) },
    )
    input
      .through(input.read(app, { keys: through !== undefined, bare: false }), through)
      .flatMap((given, record): (Routed | null)[] => {
        // The sink counts a tombstone, and leaves it out.
        if (given === null) return [null]
        const value = given instanceof Map ? Object.fromEntries(given) : given
        if (!hasFields(value)) throw badValue('value', 'a struct or a map', value)
        const schema = given === value ? input.schemaOf(record, 'value') : undefined
        const row = schema ? fieldsOf({ schema, value }, fills) : value
        if (schema) schemas.set(row, sourceOf(schema))
        return tablesOf(row).map((name) => ({ table: name, row }))
      })
      .window(rolling({ rotateSchedule: interval, flushBytes: '512MB' }))
      .to(sink)
    if (takeOver && mindsUnfinished) return { beforeStart: ({ log }) => checkFinished(log, group, controlTopic) }
    return undefined
  }
}
