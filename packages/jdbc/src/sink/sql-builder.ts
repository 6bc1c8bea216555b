import { type Parameter, qualified } from '../database/dialect.ts'
import type { Session } from '../database/session.ts'
import type { SqlColumn, Table } from '../database/table.ts'
import { exactly } from '../mysql/syntax.ts'

export type Values = readonly Parameter[]

/** SQLite limits how deep a condition may nest. */
export const KEYS_PER_QUERY = 200

/** Builds one statement, with its parameters. */
export class Sql {
  readonly #parameters: Parameter[] = []
  readonly table: string

  constructor(
    private readonly session: Session,
    { name }: Table,
  ) {
    this.table = qualified(session.dialect, name)
  }

  name = (column: SqlColumn): string => this.session.dialect.quote(column.name)

  value(column: SqlColumn, value: Parameter): string {
    const bound = this.session.dialect.bind(this.#parameters, value)
    return column.cast ? `${bound}${column.cast === 'money' ? '::numeric' : ''}::${column.cast}` : bound
  }

  /** The column has this very value, whatever its collation says, and even if its type has no equality. */
  equal(column: SqlColumn, given: Parameter): string {
    const name = this.name(column)
    if (given === null) return `${name} IS NULL`
    const { type } = column
    const value = this.value(column, given)
    switch (this.session.dialect.name) {
      case 'postgresql':
        return ['json', 'array', 'other'].includes(type.kind) && column.cast !== 'jsonb' && column.cast !== 'interval'
          ? `${name}::text = ${value}::text`
          : `${name} = ${value}`
      case 'mysql':
        if (type.kind === 'json')
          return type.binary ? `${name} = CAST(${value} AS JSON)` : `JSON_EQUALS(${name}, ${value})`
        if (type.kind === 'float' && type.bits === 32) return `${name} = ${Math.fround(Number(given)).toExponential()}`
        return column.collates ? `${name} = ${value} AND ${exactly(name)} = ${exactly(value)}` : `${name} = ${value}`
      default:
        return type.kind === 'json' ? `json(${name}) = json(${value})` : `${name} = ${value}`
    }
  }

  matching(columns: readonly SqlColumn[], values: Values): string {
    return columns.map((column, at) => this.equal(column, values[at]!)).join(' AND ')
  }

  run(sql: string) {
    return this.session.query(sql, this.#parameters)
  }
}
