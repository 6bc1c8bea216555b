// A sink's position in a table, and what it shows of things that have happened to the table.
import { MillraceError, type PreparedEntry } from '@millrace/core'
import type { Table } from '../catalog/port.ts'
import { ancestry, refsOf, type TableMetadata } from '../format/metadata.ts'
import { checkVersion, type Position, type WrittenFile } from '../stored.ts'

/** The list's id is part of the name, so an app of the same name on another cluster has a position of its own. */
export const propertyOf = (app: string, sink: string, list: string): string =>
  `millrace.position.${app}.${sink}.${list}`

export function positionIn({ name, metadata }: Table, property: string): Position | undefined {
  const text = metadata.properties?.[property]
  if (text === undefined) return undefined
  const what = `The property '${property}' of ${name}`
  let position: Position | undefined
  try {
    position = JSON.parse(text)
  } catch {
    // It is refused below.
  }
  if (Number.isInteger(position?.v) && Number.isInteger(checkVersion(what, position!).offset)) return position
  throw new MillraceError('MR_ICEBERG_TABLE', `${what} has been edited. Restore it from an earlier metadata file.`)
}

/** A log that is restored from a backup gives its offsets out again, and those files must not be passed over. */
export function checkNotAhead(table: string, position: Position, entries: readonly PreparedEntry<WrittenFile>[]): void {
  if (!entries.some(({ offset, prepared }) => offset < position.offset && prepared.writtenAt > position.latest)) return
  const reason = `The table ${table} has commits of this sink that its log does not know, as if the log had been restored to an earlier state.`
  const help = 'The sink would write some records twice. Give it a new name and a new table, or restore the table too.'
  throw new MillraceError('MR_ICEBERG_REPLACED', `${reason} ${help}`)
}

/**
 * Whether the branch has been begun anew since our snapshot, as by `CREATE OR REPLACE TABLE`, which keeps the UUID
 * and the properties. A rollback leads to an older snapshot, and an expiry leaves one that has inherited files.
 */
export function wasBegunAnew(metadata: TableMetadata, branch: string, position: Position): boolean {
  const { snapshots = [] } = metadata
  const head = refsOf(metadata).get(branch)
  if (position.branch !== branch) return false
  if (!head) return branch === 'main'
  const root = ancestry(snapshots, head['snapshot-id']).at(-1)
  if (!root || (root['parent-snapshot-id'] ?? null) !== null) return false
  const { 'total-data-files': total = '0', 'added-data-files': added = '0', operation } = root.summary ?? {}
  return root['sequence-number']! > position.sequence && operation !== 'replace' && total === added
}
