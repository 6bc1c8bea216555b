import type { Schema } from '../data/schema.ts'

/** A type of another schema language in Connect's terms. `convert` never sees null. */
export interface Mapping {
  readonly schema: Schema
  convert(value: never): unknown
}

export const mapping = (schema: Schema, convert: Mapping['convert'] = (value) => value): Mapping => ({
  schema,
  convert,
})

export const apply = ({ convert }: Mapping, value: unknown): unknown =>
  value === null || value === undefined ? null : convert(value as never)
