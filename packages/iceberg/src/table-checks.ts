// Why a sink cannot write to a table.
import { MillraceError, show } from '@millrace/core'
import type { Catalog, Table } from './catalog/port.ts'
import { schemaOf, type TableMetadata } from './format/metadata.ts'
import { fieldsIn, primitiveOf } from './format/schema.ts'

/** The table's property by which its owner lets a sink go on after `MR_ICEBERG_REPLACED`. */
const ACCEPT = 'millrace.accept'

export const accepts = ({ properties }: TableMetadata, what: string): boolean => properties?.[ACCEPT] === what

/** `what` identifies the table or the snapshot that is gone. */
export function replaced(reason: string, what: string, first = ''): MillraceError {
  const again = 'To write all that the topic still holds again, give the sink a new name.'
  const on = `To go on without the missing rows, ${first}set the table's property '${ACCEPT}' to '${what}'.`
  return new MillraceError('MR_ICEBERG_REPLACED', `${reason} Restore the table. ${again} ${on}`)
}

export function noTable(catalog: Catalog, name: string): MillraceError {
  const help = 'Create it, correct the name, or set autoCreate.'
  return new MillraceError('MR_ICEBERG_TABLE', `There is no table ${name} in ${catalog.description}. ${help}`, {
    summary: `The record's table does not exist. ${help}`,
  })
}

/** Throws unless this is the table with the UUID that the sink has written to, or has been accepted in its place. */
export function checkSame(name: string, table: Table | undefined, uuid: string): asserts table is Table {
  if (!table) throw replaced(`The table ${name} has been dropped or renamed.`, uuid, 'create it anew and ')
  if (table.metadata['table-uuid'] === uuid || accepts(table.metadata, uuid)) return
  throw replaced(`The table ${name} has been replaced by another of that name, which lacks what this sink wrote.`, uuid)
}

export function checkSupported({ name, metadata }: Table): void {
  const version = metadata['format-version']
  if (version !== 2) {
    const reason = `The table ${name} has format version ${version}, and millrace writes only version 2.`
    const upgrade = `Upgrade it: ALTER TABLE ${name} SET TBLPROPERTIES ('format-version' = '2').`
    const help = version === 1 ? upgrade : 'A table cannot be downgraded, so write to another that has version 2.'
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} ${help}`)
  }
  for (const { path, type } of fieldsIn(schemaOf(metadata)!)) {
    if (typeof type === 'string' ? primitiveOf(type) : type.type !== 'struct' || type.fields.length > 0) continue
    const kind = typeof type === 'string' ? `the type ${type}` : 'a struct with no fields'
    const reason = `The column ${show(path)} of ${name} has ${kind}, which millrace cannot write.`
    throw new MillraceError('MR_ICEBERG_TABLE', `${reason} Drop the column, or write to another table.`)
  }
}
