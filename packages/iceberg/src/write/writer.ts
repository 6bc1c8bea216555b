// The writer of one partition: it finds each record's table, fits the two together, and stores data files.
import {
  hasCode,
  MillraceError,
  type PreparingWriter,
  type SinkBatch,
  type SinkRecord,
  type SinkTask,
  type SourceSchema,
} from '@millrace/core'
import { ColumnResolver, withExtras } from '@millrace/formats'
import type { Catalog, Table } from '../catalog/port.ts'
import { type Change, schemaOf, specOf } from '../format/metadata.ts'
import { type Partitioning, partitioningOf } from '../format/partitioning.ts'
import { lastIdOf } from '../format/schema.ts'
import { respecify } from '../partition-by.ts'
import type { Settings } from '../settings.ts'
import { remembered, type WrittenFile } from '../stored.ts'
import { checkSame, checkSupported, noTable } from '../table-checks.ts'
import { DataFiles } from './data-file.ts'
import { checkWidth, evolved, schemaChange } from './evolve.ts'
import { newTable } from './new-table.ts'
import { RowWriter } from './row-writer.ts'

type Fields = Record<string, unknown>

const MOST_TABLES = 1000
/** How often one record may go back to the catalog, when other tasks keep changing its table first. */
const MOST_TRIPS = 30
/** A record that does not fit is tried on a fresh load of its table, unless the last one is this recent. */
const FRESH_MS = 1000

/** One schema and partition spec of a table. Rows keep the layout that they were encoded in. */
interface Layout {
  /** What the names of its buckets start with. */
  readonly number: number
  readonly partitioning: Partitioning
  readonly writers: WeakMap<object, RowWriter>
  readonly conform: ((fields: Fields) => Fields) | undefined
  table: Table
  files: DataFiles | undefined
}

/** What the catalog last said of a table. One that does not exist has no layout. */
interface Sighting {
  readonly layout: Layout | undefined
  readonly at: number
}

const NO_SCHEMA = {}

export class TableWriter implements PreparingWriter<unknown, unknown, WrittenFile> {
  /** Emptied by each commit, so that every window sees what other engines have changed. */
  private readonly sightings = new Map<string, Sighting>()
  private readonly layouts: Layout[] = []
  private readonly layoutsByKey = new Map<string, Layout>()
  /** The tables that `partitionBy` has been compared with. */
  private readonly specified = new Set<string>()
  private readonly uuids: Record<string, string>
  private readonly resolver: ColumnResolver
  private readonly missing = new Set<string>()
  private isSkipped = false
  private trips = 0
  private rows!: RowWriter
  private last = { layout: -1, partition: '', bucket: '' }

  constructor(
    private readonly catalog: Catalog,
    private readonly settings: Settings,
    private readonly task: SinkTask,
  ) {
    this.uuids = remembered(task)
    // It accepts nothing, so it infers from each record alone. The table is what remembers the types.
    this.resolver = new ColumnResolver({ mixedTypes: 'json', extras: settings.extras })
  }

  async open(): Promise<void> {
    for (const name of this.settings.tables ?? []) {
      await this.load(name)
      this.trips = 0
    }
  }

  /** Encodes the record, once its table is loaded and has the columns for it. */
  ready(record: SinkRecord): Promise<void> | undefined {
    let trip: Promise<void> | undefined
    try {
      trip = this.fit(record)
      return trip
    } finally {
      if (!trip) this.trips = 0
    }
  }

  skips(): boolean {
    return this.isSkipped
  }

  bucket(): string {
    return this.last.bucket
  }

  encode(): Buffer {
    return this.rows.row
  }

  prepare(batch: SinkBatch): Promise<WrittenFile> {
    const [number, ...partition] = JSON.parse(`[${batch.bucket.name}]`)
    const layout = this.layouts[number]!
    layout.files ??= new DataFiles(layout.table, layout.partitioning, this.settings.codec)
    return layout.files.write(batch, partition, this.task)
  }

  async abort({ table, path }: WrittenFile): Promise<void> {
    await this.layouts.findLast((layout) => layout.table.name === table)?.table.storage.delete(path)
  }

  committed(): void {
    this.sightings.clear()
  }

  private fit(record: SinkRecord): Promise<void> | undefined {
    const { settings, task, resolver } = this
    const name = settings.tableOf(record)
    const sighting = this.sightings.get(name)
    if (!sighting) return this.loadAnother(name)
    const source = settings.schemaOf(record) ?? task.schemaOf(record)
    let fields = resolver.fieldsOf(settings.rowOf(record), source)
    if (settings.extras.length > 0) fields = withExtras(fields, settings.extras, record)
    const { layout } = sighting
    const isStale = () => task.clock.now() - sighting.at > FRESH_MS
    if (!layout && settings.autoCreate)
      return this.create(name, settings.conform?.(undefined)(fields) ?? fields, source)
    if (!layout && isStale()) return this.load(name)
    this.isSkipped = !layout
    if (!layout) return this.lacking(name)

    let rows = layout.writers.get(source ?? NO_SCHEMA)
    if (!rows) {
      const { columns, declared } = resolver.layout(source)
      const needs = settings.autoEvolve && declared && { columns, open: declared.open }
      const schema = needs && evolved(layout.table.metadata, needs, settings)
      if (schema) return this.change(name, schemaChange(layout.table.metadata, schema))
      rows = this.rowWriter(name, layout.partitioning, source)
      layout.writers.set(source ?? NO_SCHEMA, rows)
    }
    if (layout.conform) fields = layout.conform(fields)
    let partition: string
    try {
      partition = rows.write(fields)
    } catch (misfit) {
      if (isStale()) return this.load(name)
      const change = settings.autoEvolve && this.changeFor(layout, fields, source)
      if (change) return this.change(name, change)
      throw misfit
    }
    this.rows = rows
    // The very same text is quick to compare.
    if (layout.number !== this.last.layout || partition !== this.last.partition) {
      this.last = { layout: layout.number, partition, bucket: layout.number + partition }
    }
    return undefined
  }

  /** A record that would not fit afterwards either throws, and leaves the table as it is. */
  private changeFor({ table, partitioning }: Layout, values: Fields, source?: SourceSchema): Change | undefined {
    const { name, metadata } = table
    const { columns } = this.resolver.propose(values, source)
    const schema = evolved(metadata, { columns, values }, this.settings)
    if (!schema) return undefined
    if (lastIdOf(schema) > metadata['last-column-id']) checkWidth(name, schema)
    this.rowWriter(name, partitioningOf(name, schema, partitioning.spec), source).write(values)
    return schemaChange(metadata, schema)
  }

  private rowWriter(table: string, partitioning: Partitioning, source: SourceSchema | undefined): RowWriter {
    return new RowWriter(
      partitioning,
      this.settings.conform ? [] : this.resolver.layout(source).columns,
      this.settings.unknownFieldHelp(table),
    )
  }

  private lacking(table: string): undefined {
    if (!this.settings.skipsMissingTables) throw noTable(this.catalog, table)
    if (this.missing.has(table) || this.missing.size >= MOST_TABLES) return
    this.missing.add(table)
    this.task.logger.warn(
      { code: 'MR_ICEBERG_TABLE', table },
      `There is no table ${table}, so its records are left out.`,
    )
  }

  private create(name: string, values: Fields, source: SourceSchema | undefined): Promise<void> {
    const { columns, inferred } = this.resolver.propose(values, source)
    try {
      const table = newTable(name, this.settings, columns, inferred, values)
      if (inferred.size > 0) checkWidth(name, table.schema)
      this.rowWriter(name, partitioningOf(name, table.schema, table.spec), source).write(values)
      return this.catalog.create(name, table, this.task.signal).then(() => this.load(name))
    } catch (error) {
      // A misspelt partition field would send every record to `onError`, so it stops the sink.
      if (hasCode(error, 'MR_ICEBERG_PARTITION')) return Promise.reject(error)
      throw error
    }
  }

  /** After a conflict too, the new load shows what is left to do. */
  private async change(name: string, change: Change): Promise<void> {
    await this.catalog.update(name, change, this.task.signal)
    await this.load(name)
  }

  private loadAnother(name: string): Promise<void> {
    if (name in this.uuids || Object.keys(this.uuids).length < MOST_TABLES) return this.load(name)
    const summary = `A sink writes to at most ${MOST_TABLES} tables, and this record names another.`
    throw new MillraceError('MR_LIMIT', `${summary} Use a column and partitionBy in place of tables.`, { summary })
  }

  private async load(name: string): Promise<void> {
    const { catalog, settings, task, uuids } = this
    if (++this.trips > MOST_TRIPS) {
      const reason = `The table ${name} keeps changing before this sink can change it.`
      throw new MillraceError('MR_ICEBERG_CATALOG', reason, { retryable: true })
    }
    const table = await catalog.load(name, task.signal)
    if (name in uuids) checkSame(name, table, uuids[name]!)
    if (!table && !settings.autoCreate && settings.tables) throw noTable(catalog, name)
    if (table) {
      checkSupported(table)
      uuids[name] = table.metadata['table-uuid']
      const terms = this.specified.has(name) ? undefined : settings.partitionBy
      const change = terms && respecify(name, table.metadata, terms, settings.autoEvolve)
      // A change that only notes the option need not succeed.
      if (!change || change.updates.length === 1) this.specified.add(name)
      if (change) return this.change(name, change)
    }
    if (this.sightings.size > 2 * MOST_TABLES) this.sightings.clear()
    this.sightings.set(name, { layout: table && this.layoutOf(table), at: task.clock.now() })
  }

  private layoutOf(loaded: Table): Layout {
    // The history can be large, and only the committer needs it.
    const metadata = { ...loaded.metadata, snapshots: [], 'snapshot-log': [], 'metadata-log': [] }
    const table = { ...loaded, metadata }
    const key = [table.name, metadata['table-uuid'], metadata['current-schema-id'], metadata['default-spec-id']].join()
    const known = this.layoutsByKey.get(key)
    if (known) return Object.assign(known, { table, files: undefined })
    const layout: Layout = {
      number: this.layouts.length,
      partitioning: partitioningOf(table.name, schemaOf(metadata)!, specOf(metadata)!),
      writers: new WeakMap(),
      conform: this.settings.conform?.(metadata),
      table,
      files: undefined,
    }
    this.layouts.push(layout)
    this.layoutsByKey.set(key, layout)
    return layout
  }
}
