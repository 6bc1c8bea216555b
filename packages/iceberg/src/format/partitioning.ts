import { MillraceError, show } from '@millrace/core'
import type { PartitionField, PartitionSpec } from './metadata.ts'
import { fieldsIn, type Placed, type Primitive, primitiveOf, type Schema } from './schema.ts'
import { type Transform, transformOf } from './transforms.ts'

/** A partition field, with the column that it is made of. */
export interface BoundField extends Transform {
  readonly field: PartitionField
  /** Undefined for a `void` field whose column has been dropped. */
  readonly source: (Placed & { readonly primitive: Primitive }) | undefined
}

/** A partition spec, read by one schema of its table. */
export interface Partitioning {
  readonly schema: Schema
  readonly spec: PartitionSpec
  readonly fields: readonly BoundField[]
}

export function partitioningOf(table: string, schema: Schema, spec: PartitionSpec): Partitioning {
  const columns = fieldsIn(schema)
  const fields = spec.fields.map((field): BoundField => {
    const column = columns.find(({ id }) => id === field['source-id'])
    const primitive = column && primitiveOf(column.type)
    const transform = transformOf(field.transform, primitive ?? { kind: 'int' })
    if (transform && primitive) return { ...transform, field, source: { ...column, primitive } }
    if (transform && field.transform === 'void') return { ...transform, field, source: undefined }
    const reason = `The table ${table} has the partition field ${show(field.name)}, whose transform ${show(field.transform)} this release cannot apply to its column.`
    throw new MillraceError('MR_ICEBERG_PARTITION', `${reason} Drop that partition field.`)
  })
  return { schema, spec, fields }
}
