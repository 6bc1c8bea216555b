// The table that `autoCreate` makes for a first record.
import { MillraceError } from '@millrace/core'
import { type Column, type ColumnType, fieldOf, fits, hasFields } from '@millrace/formats'
import type { NewTable } from '../catalog/port.ts'
import { isOfTime } from '../format/transforms.ts'
import { APPLIED, describeTerms, type PartitionTerm, specFor } from '../partition-by.ts'
import type { Settings } from '../settings.ts'
import { newFields } from './column-types.ts'
import { numbered } from './evolve.ts'

const TIMESTAMP: ColumnType = { kind: 'timestamp', unit: 'us' }

/** The type that a partition field asks of its column, where JSON has only text and numbers to offer. */
function sourceType(transform: string, type: ColumnType | undefined, value: unknown): ColumnType {
  if (isOfTime(transform)) {
    if (type && !['text', 'double', 'int64'].includes(type.kind)) return type
    const isDate = typeof value === 'string' && transform !== 'hour' && fits({ kind: 'date' })(value)
    return isDate ? { kind: 'date' } : TIMESTAMP
  }
  if (type?.kind !== 'double') return type ?? { kind: 'text' }
  // Iceberg has no buckets of doubles, and ids and years are what people partition by.
  return transform !== 'identity' || Number.isSafeInteger(value) ? { kind: 'int64' } : type
}

function forTerm(
  columns: readonly Column[],
  values: unknown,
  { column: path, transform }: PartitionTerm,
  isDeclared: (name: string) => boolean,
): readonly Column[] {
  const valueAt = (name: string) => (hasFields(values) ? fieldOf(values, name) : undefined)
  const own = columns.find(({ name }) => name === path)
  if (own && transform === 'identity' && isDeclared(path)) return columns
  if (own) {
    const type = sourceType(transform, own.type, valueAt(path))
    return columns.map((column) => (column === own ? { ...own, type } : column))
  }
  if (valueAt(path) === null) {
    return [...columns, { name: path, nullable: true, type: sourceType(transform, undefined, null) }]
  }
  return columns.map((column) => {
    const { name, type } = column
    if (type.kind !== 'record' || !path.startsWith(`${name}.`)) return column
    const inner = { column: path.slice(name.length + 1), transform }
    return { ...column, type: { ...type, fields: forTerm(type.fields, valueAt(name), inner, () => isDeclared(name)) } }
  })
}

/** A wrong partition field throws `MR_ICEBERG_PARTITION`. */
export function newTable(
  name: string,
  settings: Settings,
  columns: readonly Column[],
  inferred: ReadonlySet<string>,
  values?: Record<string, unknown>,
): NewTable {
  const terms = settings.firstPartitionBy(name)
  // A time decides its column's type before any other field of that column does.
  const typed = terms
    .toSorted((a, b) => Number(isOfTime(b.transform)) - Number(isOfTime(a.transform)))
    .reduce((all, term) => forTerm(all, values, term, (column) => !inferred.has(column)), columns)
  const fields = newFields([], typed, settings)
  if (fields.length === 0) {
    const summary = 'The value has no field to make a table of.'
    throw new MillraceError('MR_VALUE', `${summary} Filter such records out, or give a schema.`, { summary })
  }
  const schema = numbered({ type: 'struct', 'schema-id': 0, fields } as const, 0)
  const properties = {
    'write.metadata.delete-after-commit.enabled': 'true',
    ...(settings.partitionBy && { [APPLIED]: describeTerms(terms) }),
    ...settings.properties,
  }
  return { schema, spec: specFor(name, terms, schema), properties }
}
