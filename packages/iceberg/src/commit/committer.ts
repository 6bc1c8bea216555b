// The one committer of an Iceberg sink. It needs no election: a stale one holds only files that are meant to be in the
// table, passes over those that are, and is refused by the catalog if the branch has moved since it looked.
import { type CommitterTask, MillraceError, type PreparedEntry, reasonOf, type SinkCommitter } from '@millrace/core'
import pLimit from 'p-limit'
import type { Catalog, Table } from '../catalog/port.ts'
import { refsOf, type TableMetadata } from '../format/metadata.ts'
import type { Settings } from '../settings.ts'
import { checkVersion, type Position, remembered, VERSION, type WrittenFile } from '../stored.ts'
import { accepts, checkSame, checkSupported, replaced } from '../table-checks.ts'
import { append, sumOf } from './append.ts'
import { deleteExpired, expiryOf } from './expiry.ts'
import { checkNotAhead, positionIn, propertyOf, wasBegunAnew } from './position.ts'

type Entry = PreparedEntry<WrittenFile>

const MOST_ATTEMPTS = 10
const TABLES_AT_ONCE = 4
/** A file that has waited this long may have been removed as an orphan. */
const LONG_WAIT = 3_600_000

/** How far the committer has taken a table, by its own checkpoint. */
interface Reached {
  readonly uuid: string
  readonly property: string
  readonly offset: number
}

export class TableCommitter implements SinkCommitter<WrittenFile> {
  private readonly reached: Record<string, Reached>

  constructor(
    private readonly catalog: Catalog,
    private readonly settings: Settings,
    private readonly task: CommitterTask,
  ) {
    this.reached = remembered(task)
  }

  async commit(entries: readonly Entry[], { id }: { readonly id: string }): Promise<void> {
    const byTable = new Map<string, Entry[]>()
    for (const entry of entries) {
      const { table } = checkVersion('The description of a data file', entry.prepared)
      if (!byTable.has(table)) byTable.set(table, [])
      byTable.get(table)!.push(entry)
    }
    const property = propertyOf(this.task.app, this.task.sink, id)
    const limit = pLimit(TABLES_AT_ONCE)
    const commits = [...byTable].map(([name, own]) => limit(() => this.commitTo(name, own, property)))
    for (const result of await Promise.allSettled(commits)) if (result.status === 'rejected') throw result.reason
  }

  private async commitTo(name: string, entries: readonly Entry[], property: string): Promise<void> {
    const { catalog, settings, task } = this
    const branch = settings.branchOf(name)
    const offset = entries.at(-1)!.offset + 1
    let offered: readonly WrittenFile[] = []
    let failed: { error: unknown; head: unknown } | undefined
    for (let attempt = 1; ; attempt++) {
      // 1. Load the table, and pass over the files below its position.
      const table = await catalog.load(name, task.signal)
      for (const uuid of new Set(entries.map(({ prepared }) => prepared.uuid))) checkSame(name, table, uuid)
      checkSupported(table!)
      const { metadata } = table!
      const position = positionIn(table!, property)
      if (position) checkNotAhead(name, position, entries)
      const fresh = entries.filter((entry) => entry.offset >= (position?.offset ?? 0))
      const files = this.belonging(table!, branch, position, property, fresh)
      if (files.length === 0) return this.done(table!, property, position?.offset ?? 0, offered)

      // A failure stands only if nobody has moved the branch. Otherwise it may have come from files that expired.
      const head = refsOf(metadata).get(branch)?.['snapshot-id']
      if (failed && failed.head === head) throw failed.error
      if (attempt > MOST_ATTEMPTS) {
        const reason = `Other writers have changed ${name} before each of ${MOST_ATTEMPTS} attempts to commit to it.`
        throw new MillraceError('MR_ICEBERG_CATALOG', reason, { retryable: true })
      }
      try {
        // 2. Store the manifests.
        await this.checkStored(table!, files)
        const { snapshot, requirements, updates } = await append(table!, branch, files, task)
        const expiry = expiryOf(metadata, snapshot, branch, settings.keepSnapshots)

        // 3. Move the branch and the position in one request. No catalog can assert a property, so the branch guards it.
        const latest = entries.reduce((most, { prepared }) => Math.max(most, prepared.writtenAt), position?.latest ?? 0)
        const next: Position = { v: VERSION, offset, branch, sequence: snapshot['sequence-number']!, latest }
        const moved = { action: 'set-properties', updates: { [property]: JSON.stringify(next) } } as const
        const change = {
          requirements: [...requirements, ...expiry.requirements],
          updates: [...updates, moved, ...expiry.updates],
        }
        offered = files
        failed = undefined
        const after = await catalog.update(name, change, task.signal)

        // 4. After a conflict or a failure, only the next load tells whether it landed. So nothing is deleted.
        if (!after) continue
        this.done(table!, property, offset, files)
        return await this.tidy({ ...table!, metadata: after }, expiry.expired)
      } catch (error) {
        task.signal.throwIfAborted()
        failed = { error, head }
      }
    }
  }

  /** The files that go into this table. It throws if the table has lost rows, until its owner accepts that. */
  private belonging(table: Table, branch: string, position: Position | undefined, property: string, fresh: Entry[]) {
    const { name, metadata } = table
    const uuid = metadata['table-uuid']
    const reached = this.reached[name]
    if (reached?.uuid === uuid && reached.property === property && (position?.offset ?? 0) < reached.offset) {
      const what = `offset-${reached.offset}`
      const reason = `The table ${name} lacks commits of this sink, as if it had been restored to an earlier state.`
      if (!accepts(metadata, what)) throw replaced(reason, what)
    }
    let files = fresh.map(({ prepared }) => prepared).filter((file) => file.uuid === uuid)
    if (position && wasBegunAnew(metadata, branch, position)) {
      const what = `sequence-${position.sequence}`
      const reason = `The contents of the table ${name} have been replaced since this sink's last commit.`
      if (!accepts(metadata, what)) throw replaced(reason, what)
      // The new schema may give the same field ids other types.
      files = files.filter((file) => file.schemaId === metadata['current-schema-id'])
    }
    if (files.length < fresh.length) {
      const details = { code: 'MR_ICEBERG_REPLACED', table: name, files: fresh.length - files.length }
      this.task.logger.warn(details, `Files that were written for an earlier ${name} are left out, as its owner asked.`)
    }
    return files
  }

  private async checkStored({ name, storage }: Table, files: readonly WrittenFile[]): Promise<void> {
    const { clock, signal } = this.task
    for (const { path, writtenAt } of files) {
      if (clock.now() - writtenAt < LONG_WAIT || (await storage.has(path, signal))) continue
      const reason = `${path} was deleted while it waited to be committed to ${name}, perhaps as an orphan file.`
      const help = 'Restore it. Or give the sink a new name and a new table, to write all that the topic holds again.'
      throw new MillraceError('MR_ICEBERG_TABLE', `${reason} ${help}`)
    }
  }

  private done({ name, metadata }: Table, property: string, offset: number, files: readonly WrittenFile[]): void {
    this.reached[name] = { uuid: metadata['table-uuid'], property, offset }
    if (files.length > 0) this.task.wrote({ name, records: sumOf(files, 'rows'), bytes: sumOf(files, 'bytes') })
  }

  /** A file that stays is only an orphan, so a failure here does not hold the sink up. */
  private async tidy(table: Table, expired: NonNullable<TableMetadata['snapshots']>): Promise<void> {
    await deleteExpired(table, expired, this.task.signal).catch((error) => {
      if (this.task.signal.aborted) return
      const message = `Metadata files of expired snapshots of ${table.name} are left behind: ${reasonOf(error)}`
      this.task.logger.warn({ code: 'MR_ICEBERG_CATALOG', table: table.name }, message)
    })
  }
}
