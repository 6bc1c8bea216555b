// Turns the names of unions' branches into data, wherever a value's columns have room for them: in a json column,
// and in columns that are inferred. A column that a schema declares as something else gets the bare value.
import {
  branchesInUse,
  type Marked,
  NamedValue,
  type SourceSchema,
  spellBranches,
  withNamedItems,
} from '@millrace/core'
import { type Column, type ColumnType, hasFields, MAX_NESTING, setField } from './column.ts'
import { declaredColumns } from './declared.ts'

/** The value with its branches spelled out for the columns of this schema. Where it has none, it is the same value. */
export function withBranchesSpelled(value: unknown, schema: SourceSchema | undefined): unknown {
  if (!branchesInUse()) return value
  if (!schema) return spelled(value, undefined, 0)
  const declared = declaredColumns(schema)
  if (declared.wrapped) return spelled(value, declared.columns[0]?.type, 0)
  const takesName = declared.open && hasFields(value)
  return hasFields(value) ? spelledFields(takesName ? spellBranches(value) : value, declared.columns, 0) : value
}

/** With no `type`, the column is inferred. */
function spelled(value: unknown, type: ColumnType | undefined, depth: number): unknown {
  if (typeof value !== 'object' || value === null || type?.kind === 'json') return value
  if (value instanceof NamedValue) return type ? spelled(value.value, type, depth) : value.toJSON()
  // What lies deeper is a json column.
  if (depth > MAX_NESTING || !(Array.isArray(value) || hasFields(value))) return value
  if (type?.kind === 'record') return spelledFields(value, type.fields, depth)
  const inner = type?.kind === 'list' ? type.element.type : type?.kind === 'map' ? type.value.type : undefined
  if (type && !inner) return value
  return mapItems(type ? withNamedItems(value) : spellBranches(value), (item) => spelled(item, inner, depth + 1))
}

function spelledFields(value: object, columns: readonly Column[], depth: number): unknown {
  const typeOf = (key: string) => columns.find(({ name }) => name === key)?.type
  return mapItems(withNamedItems(value), (item, key) => spelled(item, typeOf(key), depth + 1))
}

/** Maps the items that are objects, and copies the container only if one of them changes. */
function mapItems(container: object, map: (item: object, key: string) => unknown): object {
  let copy: Marked | undefined
  for (const key in container) {
    const item = (container as Marked)[key]
    const mapped = typeof item === 'object' && item !== null ? map(item, key) : item
    if (Object.is(mapped, item)) continue
    copy ??= (Array.isArray(container) ? [...container] : { ...container }) as Marked
    setField(copy, key, mapped)
  }
  return copy ?? container
}
