import type { Parameter } from '../database/dialect.ts'
import type { SqlColumn, Table } from '../database/table.ts'
import { attempt } from '../values/setting.ts'
import { storerFor } from '../values/store.ts'
import { kindOfColumn, kindOfValue } from './kinds.ts'
import { schemalessReader } from './mirror/schemaless.ts'
import { adapt } from './mirror/source-values.ts'
import type { SinkSettings } from './options.ts'
import type { SinkDatabase } from './port.ts'
import type { Field, RowShape } from './row.ts'

/** A column, and the field of a shape that it takes. With no field it is emptied. */
export interface Target {
  readonly field: Field | undefined
  readonly shape: RowShape
  readonly column: SqlColumn
  readonly table: Pick<Table, 'inferred'>
}

/** Compiles the way from a field's value to its column's parameter. It throws `MR_VALUE` for what does not fit. */
export function columnWriter(
  target: Target,
  settings: SinkSettings,
  dialect: SinkDatabase['dialect'],
): (value: unknown) => Parameter {
  const { field, shape, column, table } = target
  const { casts, roundTimes, word, connection } = settings
  const { inferred } = table
  const isKey = field?.fromKey && !inferred
  const setting = { dialect: dialect.name, timezone: connection.timezone, inferred, isKey, casts, roundTimes }
  const where = field?.where ?? `value.${column.name}`

  function advice(value: unknown): string | undefined {
    if (value === null) return undefined
    if (!roundTimes && attempt(() => storerFor(column, { ...setting, roundTimes: true }, where)(value)) !== undefined)
      return ` To round it, set ${word('roundTimes')}.`
    if (!inferred || settings.mixedTypes === 'json' || kindOfValue(value) === kindOfColumn(column)) return undefined
    return ` The column has the type of its first values. Correct the value in ${word('map()')}, or set ${word('mixedTypes')} to 'json' to make the column JSON.`
  }

  const store = storerFor(column, setting, where, advice)
  if (!shape.change || !field) return store
  const read = field.untyped && !inferred ? schemalessReader(target, settings) : undefined
  if (read) return (value) => store(adapt(...read(value), column.type, column))
  if (inferred && !field.source) return store
  const schema = field.source?.schema
  return (value) => store(adapt(value, schema, column.type, column))
}
