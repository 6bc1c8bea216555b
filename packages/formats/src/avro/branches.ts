// Which values of a union are given the name of their branch as they are read.
import { markBranch, markItems, NamedValue } from '@millrace/core'
import { type AvroNode, type AvroRecord, type AvroUnion, isNull, isNullable } from './schema.ts'

/** What JSON makes of a branch's values, and whether JavaScript has a class that tells them apart. */
function appearanceOf(node: AvroNode): { json: string; classed: boolean } {
  if (node.type !== 'scalar') return { json: node.type === 'enum' ? 'text' : node.type, classed: false }
  const { kind } = node.column
  if (['int32', 'int64', 'float', 'double'].includes(kind)) return { json: 'number', classed: false }
  if (kind === 'decimal' || kind === 'numeric') return { json: 'number', classed: true }
  if (kind === 'boolean' || kind === 'null') return { json: kind, classed: false }
  return { json: 'text', classed: kind !== 'text' && kind !== 'uuid' }
}

/** By the names of the fields alone, since one value can suit several types. */
function couldHold(holder: AvroRecord, record: AvroRecord): boolean {
  const has = ({ fields }: AvroRecord, name: string) => fields.some((field) => field.name === name)
  return (
    record.fields.every(({ name, node }) => isNullable(node) || has(holder, name)) &&
    holder.fields.every((field) => field.default !== undefined || isNullable(field.node) || has(record, field.name))
  )
}

/** Whether a value of `own` could be taken for one of `other`, as it is or as JSON. */
function resembles(own: AvroNode, other: AvroNode): boolean {
  if (own.type === 'record' && other.type === 'record') return couldHold(own, other) || couldHold(other, own)
  if (own.type === 'enum' && other.type === 'enum') return own.symbols.some((it) => other.symbols.includes(it))
  if (isObject(own) && isObject(other)) return true
  const [mine, theirs] = [appearanceOf(own), appearanceOf(other)]
  // Beside a string, it is enough that the date or the bytes are named.
  return mine.json === theirs.json && (mine.classed || !theirs.classed)
}

const isObject = ({ type }: AvroNode) => type === 'record' || type === 'map'

/** The branches other than null. */
export const choicesOf = ({ branches }: AvroUnion): AvroNode[] => branches.filter((branch) => !isNull(branch))

/**
 * What names a value that was just read from this branch, or undefined if it needs no name. A record or a map is
 * marked in place. Anything else becomes a `NamedValue`, until `settled` moves the name to its container.
 */
export function namerOf(union: AvroUnion, branch: AvroNode): ((value: unknown) => unknown) | undefined {
  const others = choicesOf(union).filter((other) => other !== branch)
  if (others.length === 0 || isNull(branch)) return undefined
  const { name } = branch
  const needed = others.some((other) => resembles(branch, other))
  if (isObject(branch)) return (value) => markBranch(value as object, name, needed)
  return needed ? (value) => new NamedValue(name, value) : undefined
}

/** Whether reading this type can give a `NamedValue`. */
export const givesNamedValues = (node: AvroNode): boolean =>
  node.type === 'union' && node.branches.some((branch) => !isObject(branch) && namerOf(node, branch))

/** Unwraps, in place, each `NamedValue` among a container's items, and has the container keep its name. */
export function settled<T extends object>(container: T): T {
  const items = container as Record<string, unknown>
  const names: [string, string][] = []
  for (const [key, item] of Object.entries(items)) {
    if (!(item instanceof NamedValue)) continue
    items[key] = item.value
    names.push([key, item.branch])
  }
  return markItems(container, names)
}
