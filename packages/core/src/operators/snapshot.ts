import { copyBranches } from '../values/branch.ts'

const DEEPEST = 500
const TOO_DEEP = Symbol('too deep')

function copy(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (depth > DEEPEST) throw TOO_DEEP
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype || prototype === null) {
    const fields: Record<string, unknown> = prototype ? { ...value } : Object.assign(Object.create(null), value)
    for (const name in fields) {
      const field = fields[name]
      if (typeof field === 'object' && field !== null) fields[name] = copy(field, depth + 1)
    }
    return copyBranches(value, fields)
  }
  const inner = (item: unknown) => copy(item, depth + 1)
  if (prototype === Array.prototype) return copyBranches(value, (value as unknown[]).map(inner))
  if (prototype === Date.prototype) return new Date((value as Date).getTime())
  if (prototype === Set.prototype) return new Set(Array.from(value as Set<unknown>, inner))
  if (prototype === Map.prototype) {
    return new Map(Array.from(value as Map<unknown, unknown>, ([key, item]) => [inner(key), inner(item)]))
  }
  if (prototype === Buffer.prototype) return Buffer.from(value as Buffer)
  if (prototype === Uint8Array.prototype) return (value as Uint8Array).slice()
  return value
}

/**
 * A deep copy, for a value that both a store and a record would otherwise hold: stores cache decoded values, so a
 * change in place on one side would show on the other. What state cannot hold (an instance of a class, a cycle) is
 * left as it is, for the store to refuse by name.
 */
export function snapshot<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value
  try {
    return copy(value, 0) as T
  } catch (error) {
    if (error === TOO_DEEP) return value
    throw error
  }
}
