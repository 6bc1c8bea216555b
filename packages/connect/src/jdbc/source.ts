import {
  checkTopic,
  defineSource,
  isRetryable,
  MillraceError,
  NO_HEADERS,
  type Source,
  type SourceRecord,
  stringifyJson,
  topic,
} from '@millrace/core'
import {
  type JdbcSourceOptions,
  jdbcSource,
  type Progress,
  positionAfter,
  progressOf,
  type SqlColumn,
  sourceColumns,
} from '@millrace/jdbc'
import { Carried, type Passing } from '../carried.ts'
import type { Settings } from '../config/settings.ts'
import type { Connector, SourcePositions } from '../connector.ts'
import type { ConnectRecord } from '../data/record.ts'
import { type Data, NO_DATA } from '../data/schema.ts'
import { applyTransforms } from '../transforms/chain.ts'
import { CONNECTION_NAMES, readConnection } from './connection.ts'
import { readPolling } from './polling.ts'
import { NUMERIC_MAPPINGS, rowMapper } from './rows.ts'
import { type Feed, readMigration } from './source-migration.ts'
import { connectOffset } from './source-offsets.ts'
import { readTables } from './tables.ts'

export const JDBC_SOURCE_NAMES = {
  ...CONNECTION_NAMES,
  appendOnly: 'millrace.append.only',
  delay: 'timestamp.delay.interval.ms',
  incrementing: 'incrementing.column.name',
}

type Row = Record<string, unknown>
/** A row as a record, or why it cannot be one. */
type Outcome = { readonly record: ConnectRecord | null } | { readonly error: unknown }

const NOWHERE = { partition: null, offset: null, timestamp: null, key: NO_DATA, value: NO_DATA, headers: NO_HEADERS }

/**
 * `jdbcSource`, with each row made into a record by the columns that the table has when it is read.
 * With no position of its own, it begins after what `inherited` gives.
 */
function typedSource(
  url: string,
  options: JdbcSourceOptions,
  inherited: () => Progress | undefined,
  maker: (columns: readonly SqlColumn[]) => (row: Row) => ConnectRecord | null,
): Source<Outcome> {
  const { name, read, onError, description, check } = jdbcSource(url, options)
  return defineSource(
    name,
    async function* (context) {
      let known: { text: string; make: ReturnType<typeof maker> } | undefined
      const progress = context.position === undefined ? inherited() : undefined
      const position = progress ? await positionAfter(url, options, progress) : context.position
      if (progress) context.logger.info({ source: name }, "Going on from Connect's offset")
      for await (const batch of read({ ...context, position })) {
        const row = batch.records[0]?.value
        if (row) {
          const columns = await sourceColumns(url, options)
          if (
            columns
              .map(({ name }) => name)
              .sort()
              .join() !== Object.keys(row).sort().join()
          ) {
            throw new MillraceError('MR_SQL_TABLE', `the columns of ${name} changed while it was read.`, {
              retryable: true,
            })
          }
          const text = stringifyJson(columns)
          if (known?.text !== text) known = { text, make: maker(columns) }
        }
        const records = batch.records.map(({ value }): SourceRecord<Outcome> => {
          try {
            const record = known!.make(value)
            return { value: { record }, headers: record?.headers }
          } catch (error) {
            return { value: { error } }
          }
        })
        yield { ...batch, records }
      }
    },
    { onError, description, check },
  )
}

function readTopicCreation(settings: Settings) {
  const own = settings.under('topic.creation.default')
  const count = (key: string) => Math.max(0, own.integer(key, -1) ?? 0) || undefined
  const counts = { partitions: count('partitions'), replicationFactor: count('replication.factor') }
  const others = own.keys().filter((key) => key !== 'partitions' && key !== 'replication.factor')
  settings.refuse('topic.creation.groups', 'Create those topics beforehand.')
  return { ...counts, config: Object.fromEntries(others.map((key) => [key, own.text(key) ?? ''])) }
}

/** Confluent's JDBC source. */
export const jdbcSourceConnector: Connector = (settings, { name, key, value, steps, onError }) => {
  const connection = readConnection(settings)
  const findTables = readTables(settings, connection)
  const pollingOf = readPolling(settings)
  const isQuery = settings.text('query') !== undefined
  const prefix = isQuery
    ? settings.required('topic.prefix', 'with a query, whose topic it is')
    : (settings.text('topic.prefix') ?? '')
  if (prefix) settings.attempt('topic.prefix', () => checkTopic('it', prefix))
  const byPrecision = settings.flag('numeric.precision.mapping', false)
  const numeric = settings.choice('numeric.mapping', NUMERIC_MAPPINGS, byPrecision ? 'precision_only' : 'none')
  const findStarts = readMigration(settings, name)
  const creation = readTopicCreation(settings)
  const routers = steps.filter(({ changes }) => changes === 'topic')
  for (const { alias, type, byTopic } of routers) {
    if (type === 'RegexRouter' && byTopic) continue
    settings.problem(`transforms.${alias}.type`, "a source's topic must follow from its table's name alone.")
  }

  return async (app, through, { takeOver, offline }) => {
    const feeds: (Feed & { readonly source: string; readonly options: JdbcSourceOptions })[] = []
    let starts = new Map<Feed, Progress>()
    const carried = new Carried()
    const dataOf = (record: Passing, part: 'key' | 'value'): Data | null =>
      record[part] === null ? null : { schema: carried.schemaOf(record, part), value: record[part] }

    for (const table of isQuery ? [undefined] : await findTables(offline)) {
      const start = { ...NOWHERE, topic: prefix + (table?.name ?? '') }
      const target = applyTransforms(routers, start)!.topic
      const options = { ...connection.options, ...pollingOf(table), onError }
      const source = typedSource(
        connection.url,
        options,
        () => starts.get(feed),
        (columns) => {
          const structOf = rowMapper(columns, table?.name, numeric)
          return (row) => applyTransforms(steps, { ...start, value: structOf(row) })
        },
      )
      const feed: (typeof feeds)[number] = { table, mode: options.mode, topic: target, source: source.name, options }
      feeds.push(feed)
      const rows = carried.stream(app.stream(source), (outcome) => {
        if ('error' in outcome) throw outcome.error
        return outcome.record
      })
      let records = carried
        .through(rows, through)
        .map((_, record) => ({ key: dataOf(record, 'key'), value: dataOf(record, 'value') }))
        .keyBy((parts) => parts.key)
      if (key.prepare || value.prepare) {
        records = records.mapAsync(
          async (parts) => {
            if (parts.key) await key.prepare?.(parts.key, { topic: target, part: 'key' })
            if (parts.value) await value.prepare?.(parts.value, { topic: target, part: 'value' })
            return parts
          },
          { concurrency: 1, retries: 20, retryIf: isRetryable, onError: 'fail' },
        )
      }
      records
        .map((parts) => parts.value)
        .to(topic(target, { ...creation, key: key.serde, value: value.serde, onError }))
    }

    return {
      async beforeStart({ log, positions }) {
        const fresh = feeds.filter(({ source }) => !positions.has(source))
        if (takeOver) starts = await findStarts(log, fresh)
      },
      async offsets(positions) {
        const offsets = []
        for (const { table, source, options } of feeds.filter(({ source }) => positions.has(source))) {
          const progress = await progressOf(connection.url, options, positions.get(source))
          if (progress) offsets.push(connectOffset(table, progress))
        }
        return offsets
      },
    } satisfies SourcePositions
  }
}
