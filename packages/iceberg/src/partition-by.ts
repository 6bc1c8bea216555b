// The option `partitionBy`, and the partition spec that it stands for.
import { badOption, MillraceError, show, suggest } from '@millrace/core'
import {
  type Change,
  NO_PARTITION_ID,
  type PartitionField,
  type PartitionSpec,
  sameTable,
  schemaOf,
  specOf,
  type TableMetadata,
} from './format/metadata.ts'
import { fieldsIn, primitiveOf, type Struct } from './format/schema.ts'
import { isOfTime, transformOf } from './format/transforms.ts'

export interface PartitionTerm {
  readonly column: string
  /** As a spec names it, such as `bucket[16]`. */
  readonly transform: string
}

/** The table's property that holds the `partitionBy` which was last applied to it. */
export const APPLIED = 'millrace.partition-by'

const FORMS = 'a column, or year, month, day or hour(column), or bucket or truncate(n, column)'

function termOf(text: unknown): PartitionTerm | undefined {
  if (typeof text !== 'string' || !text.trim()) return undefined
  const [, call, inside = ''] = /^\s*(\w+)\s*\((.*)\)\s*$/s.exec(text) ?? []
  if (!call) return /[()]/.test(text) ? undefined : { column: text.trim(), transform: 'identity' }
  // Spark also has the plurals, and Kafka Connect puts the number last.
  const name = call.toLowerCase().replace(/s$/, '')
  const parts = inside.split(',').map((part) => part.trim())
  if (name === 'identity' || isOfTime(name)) {
    return parts.length === 1 && parts[0] ? { column: parts[0], transform: name } : undefined
  }
  const [count, column] = /^\d+$/.test(parts[0]!) ? parts : parts.toReversed()
  const isValid = /^(?:bucket|truncate)$/.test(name) && parts.length === 2 && /^[1-9]\d{0,8}$/.test(count!) && column
  return isValid ? { column, transform: `${name}[${count}]` } : undefined
}

export function parsePartitionBy(where: string, given: unknown): PartitionTerm[] {
  if (!Array.isArray(given)) throw badOption(where, "a list, such as ['country', 'day(placedAt)']", given)
  const seen = new Set<string>()
  return given.map((text) => {
    const term = termOf(text)
    if (!term) throw badOption(`${where}: each entry`, FORMS, text)
    const kind = `${isOfTime(term.transform) ? 'time' : term.transform} ${term.column}`
    if (seen.has(kind)) {
      const reason = `${where} has ${show(text)} beside another such field of ${show(term.column)}.`
      throw new MillraceError('MR_OPTION', `${reason} Keep the finer one.`)
    }
    seen.add(kind)
    return term
  })
}

function textOf({ column, transform }: PartitionTerm): string {
  const [name, count] = transform.split(/[[\]]/)
  return name === 'identity' ? column : `${name}(${count ? `${count}, ` : ''}${column})`
}

export const describeTerms = (terms: readonly PartitionTerm[]): string => `[${terms.map(textOf).join(', ')}]`

export const badTerm = (table: string, term: PartitionTerm, fault: string): MillraceError =>
  new MillraceError('MR_ICEBERG_PARTITION', `Cannot partition ${table} by ${textOf(term)}: ${fault}`)

/** The spec for these terms. A field that an earlier spec of the table has keeps its id and name. */
export function specFor(table: string, terms: readonly PartitionTerm[], schema: Struct, metadata?: TableMetadata) {
  const columns = fieldsIn(schema).filter(({ repeated }) => !repeated)
  const specs = metadata?.['partition-specs'] ?? []
  const earlier = specs.flatMap((spec) => spec.fields)
  const taken = new Set([...columns.map(({ path }) => path), ...earlier.map(({ name }) => name)])
  let lastId = metadata?.['last-partition-id'] ?? NO_PARTITION_ID
  const fields = terms.map((term): PartitionField => {
    const { transform } = term
    const column = columns.find(({ path }) => path === term.column)
    if (!column) {
      const paths = columns.map(({ path }) => path)
      const help = suggest(term.column, paths) || ` It has ${paths.slice(0, 20).join(', ')}.`
      throw badTerm(table, term, `there is no column ${show(term.column)}.${help}`)
    }
    const type = primitiveOf(column.type)
    if (!type || !transformOf(transform, type)) {
      const name = typeof column.type === 'string' ? column.type : column.type.type
      throw badTerm(table, term, `that cannot be done with a ${name}. Choose another column or transform.`)
    }
    const known = earlier.find((field) => field['source-id'] === column.id && field.transform === transform)
    if (known) return known
    let name = column.path
    if (transform !== 'identity') {
      name += `_${transform.replace(/\[.*/, '').replace('truncate', 'trunc')}`
      while (taken.has(name)) name += `_${transform.replace(/\D/g, '')}`
    }
    taken.add(name)
    return { 'source-id': column.id, 'field-id': ++lastId, name, transform }
  })
  const idsOf = (all: readonly PartitionField[]) => all.map((field) => field['field-id']).join()
  const same = specs.find((spec) => idsOf(spec.fields) === idsOf(fields))
  return same ?? ({ 'spec-id': Math.max(-1, ...specs.map((spec) => spec['spec-id'])) + 1, fields } as PartitionSpec)
}

/**
 * The change that `partitionBy` asks of a table, if any. It is applied once: a spec that another engine sets
 * afterwards stays until the option is edited.
 */
export function respecify(
  table: string,
  metadata: TableMetadata,
  terms: readonly PartitionTerm[],
  mayEvolve: boolean,
): Change | undefined {
  const wanted = describeTerms(terms)
  if (metadata.properties?.[APPLIED] === wanted) return undefined
  const schema = schemaOf(metadata)!
  const spec = specFor(table, terms, schema, metadata)
  const paths = new Map(fieldsIn(schema).map(({ id, path }) => [id, path]))
  const own = specOf(metadata)!
    .fields.filter(({ transform }) => transform !== 'void')
    .map((field) => ({ column: paths.get(field['source-id'])!, transform: field.transform }))
  const noted = { action: 'set-properties', updates: { [APPLIED]: wanted } } as const
  if (own.map(textOf).sort().join() === terms.map(textOf).sort().join()) {
    return { requirements: [sameTable(metadata)], updates: [noted] }
  }
  if (!mayEvolve) {
    const reason = `The table ${table} is partitioned by ${describeTerms(own)}, but partitionBy is ${wanted}.`
    const help = "Remove partitionBy to use the table's own, or set autoEvolve to change it for new files."
    throw new MillraceError('MR_ICEBERG_PARTITION', `${reason} ${help}`)
  }
  return {
    requirements: [
      sameTable(metadata),
      { type: 'assert-current-schema-id', 'current-schema-id': schema['schema-id'] },
      { type: 'assert-default-spec-id', 'default-spec-id': metadata['default-spec-id'] },
      { type: 'assert-last-assigned-partition-id', 'last-assigned-partition-id': metadata['last-partition-id'] },
    ],
    updates: [{ action: 'add-spec', spec }, { action: 'set-default-spec', 'spec-id': -1 }, noted],
  }
}
