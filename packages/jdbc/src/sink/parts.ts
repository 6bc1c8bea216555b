import { formatPath, Instant } from '@millrace/core'
import {
  type Column,
  type Converter,
  converterOf,
  type DeclaredColumns,
  fieldOf,
  hasFields,
  setField,
} from '@millrace/formats'
import { refusal } from './refusal.ts'

export type Fields = Record<string, unknown>

/** A record's key or value, and what its schema says of it. */
export interface Part {
  readonly value: unknown
  readonly declared: DeclaredColumns | undefined
}

/** Whether the part has fields of its own, and is not one column. */
const isRecord = ({ value, declared }: Part): boolean => !declared?.wrapped && hasFields(value)

function converterFor(column: Column, where: string): Converter {
  const convert = converterOf(column, where)
  if (column.type.kind !== 'timestamp' || !column.type.local) return convert
  // Without its offset, no time zone will move it.
  return (value) => {
    const time = convert(value)
    return time instanceof Instant ? time.toString().slice(0, -1) : time
  }
}

/** Gives a part's fields, checked against its schema, with that schema's defaults and in its order. */
export class PartReader {
  readonly #converters = new WeakMap<DeclaredColumns, Map<string, readonly [Column, Converter]>>()

  constructor(
    private readonly root: 'key' | 'value',
    /** The name under which a part with no fields of its own is given. */
    private readonly alone: string,
    private readonly wanted: (name: string) => boolean,
  ) {}

  read(part: Part): Fields {
    const { value, declared } = part
    const given = isRecord(part) ? (value as Fields) : { [this.alone]: value }
    if (!declared) return given
    const converters = this.#convertersOf(declared)
    const fields: Fields = {}
    for (const [name, [column, convert]] of converters) {
      const item = fieldOf(given, name)
      const present = item === undefined ? column.default : item
      if (present !== undefined || !column.nullable) setField(fields, name, convert(present))
    }
    for (const name in given) {
      if (converters.has(name) || !this.wanted(name)) continue
      if (declared.open) setField(fields, name, given[name])
      else if (given[name] != null) {
        const fault = `${formatPath(this.root, [name])} is not in the schema`
        throw refusal(fault, given[name], 'Add it there, or drop it in map().')
      }
    }
    return fields
  }

  /** The declared columns that are written, by the names under which `read` gives them. */
  columnsOf(declared: DeclaredColumns | undefined): Map<string, Column> {
    return new Map(declared ? [...this.#convertersOf(declared)].map(([name, [column]]) => [name, column]) : [])
  }

  #convertersOf(declared: DeclaredColumns) {
    let converters = this.#converters.get(declared)
    if (converters) return converters
    converters = new Map()
    for (const column of declared.columns) {
      const name = declared.wrapped ? this.alone : column.name
      const where = declared.wrapped ? this.root : formatPath(this.root, [name])
      if (this.wanted(name)) converters.set(name, [column, converterFor(column, where)])
    }
    this.#converters.set(declared, converters)
    return converters
  }
}
