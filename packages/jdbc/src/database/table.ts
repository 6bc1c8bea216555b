import { MillraceError } from '@millrace/core'
import type { TableName } from './table-name.ts'

/** What a column can hold exactly, in terms that every dialect shares. */
export type SqlType =
  | { readonly kind: 'boolean' | 'date' | 'uuid' }
  /** Where there is no boolean type, a whole number may stand for one (`accepted`), or be declared as one (`meant`). */
  | {
      readonly kind: 'integer'
      readonly min: bigint
      readonly max: bigint
      readonly booleans?: 'accepted' | 'meant'
      /** It is MySQL's BIT of this length. */
      readonly bits?: number
    }
  /** Without a precision it holds any digits. `special` adds NaN and the infinities. */
  | { readonly kind: 'decimal'; readonly precision?: number; readonly scale?: number; readonly special?: boolean }
  | { readonly kind: 'float'; readonly bits: 32 | 64; readonly scale?: number; readonly special?: boolean }
  /** SQLite's NUMERIC: a 64-bit integer or a double. */
  | { readonly kind: 'number' }
  | {
      readonly kind: 'text'
      readonly characters?: number
      readonly bytes?: number
      /** CHAR(n): trailing spaces are lost. */
      readonly padded?: boolean
      readonly refusesNul?: boolean
    }
  | { readonly kind: 'enum'; readonly choices: readonly string[] }
  | { readonly kind: 'bytes'; readonly bytes?: number; readonly padded?: boolean }
  /** MySQL's TIME also holds a `duration`, of up to 838 hours either way. */
  | { readonly kind: 'time'; readonly digits: number; readonly duration?: boolean }
  /** `digits` follow the second. A `zoned` column holds a point in time, any other a reading of a wall clock. */
  | { readonly kind: 'timestamp'; readonly digits: number; readonly zoned: boolean }
  /** `binary` says which numbers become 64-bit integers or doubles: all of them, or one that is the whole value. */
  | { readonly kind: 'json'; readonly binary?: 'all' | 'alone' }
  | { readonly kind: 'array'; readonly element: SqlType }
  /** A SQLite column of no known type. A `numeric` one turns text that looks like a number into one. */
  | { readonly kind: 'any'; readonly numeric: boolean }
  /** The server parses it from text: an interval, an address, a range. `name` is the server's own for it. */
  | { readonly kind: 'other'; readonly name?: string }

export interface SqlColumn {
  readonly name: string
  readonly type: SqlType
  /** The type in the database's words. */
  readonly declared: string
  /** PostgreSQL's name for the type without its length, since a cast to a length cuts in silence. */
  readonly cast?: string
  readonly nullable: boolean
  /** The database supplies a value when none is given. */
  readonly defaulted: boolean
  readonly autoIncrement: boolean
  readonly generated: boolean
  /** An insert can set it and an update cannot, as with GENERATED ALWAYS AS IDENTITY. */
  readonly insertOnly?: boolean
  /** Different texts may compare as equal. */
  readonly collates: boolean
  /** Of a query's result: the column that it passes on unchanged, if the database tells. */
  readonly origin?: ColumnOrigin | undefined
}

/** A column of a table or a view. PostgreSQL gives the table's oid and the column's number in place of their names. */
export interface ColumnOrigin {
  readonly table: TableName
  readonly column: string
}

export interface Table {
  readonly name: TableName
  readonly columns: readonly SqlColumn[]
  readonly primaryKey: readonly string[]
  /** The columns of each unique index, the primary key's among them. Null stands for an expression or a prefix. */
  readonly uniqueKeys: readonly (readonly (string | null)[])[]
  /** We created it from values alone, so it may grow and widen. */
  readonly inferred: boolean
  /** Why a row that is committed to it may yet be lost, doubled or merged with another, and what to do about that. */
  readonly unsafe?: string | undefined
  /** It has foreign keys or triggers, or is a view, so the order of changes to different keys may matter. */
  readonly linked: boolean
}

/** The comment that marks an inferred table. It is stored with the table, so that no crash or reset can part them. */
export const INFERRED = 'millrace:inferred:1'

/** Whether the text that holds a table's comment has that mark. */
export function isInferred(text: string): boolean {
  const [mark, version] = /millrace:inferred:(\d+)/.exec(text) ?? []
  if (mark === undefined || mark === INFERRED) return mark !== undefined
  const reason = `a table is marked ${mark}, which is format ${version}, and this version of millrace reads format 1. Upgrade millrace.`
  throw new MillraceError('MR_FORMAT_VERSION', reason)
}

export function integer(bits: number, unsigned = false): Extract<SqlType, { kind: 'integer' }> {
  const span = 1n << BigInt(bits)
  return { kind: 'integer', min: unsigned ? 0n : -span / 2n, max: (unsigned ? span : span / 2n) - 1n }
}

export const INT64 = integer(64)

/** A column of a query's result, of which only the type is known. */
export function resultColumn(name: string, declared: string, type: SqlType): SqlColumn {
  return {
    name,
    declared,
    type,
    nullable: true,
    defaulted: false,
    autoIncrement: false,
    generated: false,
    collates: false,
  }
}

/** The columns for which a new row must bring a value. */
export const requiredColumns = ({ columns }: Table): SqlColumn[] =>
  columns.filter(({ nullable, defaulted, generated }) => !nullable && !defaulted && !generated)

/** Whether a unique index has exactly these columns. */
export const isUniqueKey = ({ uniqueKeys }: Table, names: readonly string[]): boolean =>
  uniqueKeys.some((unique) => unique.length === names.length && names.every((name) => unique.includes(name)))

/** The column of this name, or else the only one that differs from it by case alone. */
export function findColumn(columns: readonly SqlColumn[], name: string): SqlColumn | undefined {
  const exact = columns.find((column) => column.name === name)
  if (exact) return exact
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase())
  return alike.length === 1 ? alike[0] : undefined
}
