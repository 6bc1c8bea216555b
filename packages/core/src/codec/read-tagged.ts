import {
  CalendarDate,
  Decimal,
  Instant,
  jsonNull,
  markBranch,
  markItems,
  NamedValue,
  TimeOfDay,
} from '../values/index.ts'
import { MAX_DEPTH } from './write-tagged.ts'

/** The inverse of `writeTagged`. It throws for text that `writeTagged` cannot have written. */
export const readTagged = (text: string): unknown => revive(JSON.parse(text), 0)

function revive(node: unknown, depth: number): unknown {
  if (typeof node !== 'object' || node === null) return node
  if (depth > MAX_DEPTH) throw new Error('it is nested too deeply')
  if (!Array.isArray(node)) {
    const object = node as Record<string, unknown>
    // Each property is an own one already, so assigning `__proto__` does not reach the inherited setter.
    for (const name of Object.keys(object)) object[name] = revive(object[name], depth + 1)
    return object
  }
  const [tag, body] = node
  if (tag === 'a' || tag === 's' || (tag === 'm' && node.length % 2 === 1)) {
    const items = node.slice(1).map((item) => revive(item, depth + 1))
    if (tag !== 'm') return tag === 'a' ? items : new Set(items)
    const map = new Map()
    for (let index = 0; index < items.length; index += 2) map.set(items[index], items[index + 1])
    return map
  }
  if (tag === 'u' && node.length === 1) return undefined
  if (tag === 'N' && node.length === 1) return jsonNull
  const value = node.length === 2 ? reviveSingle(tag, body, depth) : reviveBranch(node, depth)
  if (value === undefined) throw new Error('it has an unknown or malformed tag')
  return value
}

function reviveBranch([tag, body, ...rest]: unknown[], depth: number): unknown {
  if (tag === 'V' && typeof body === 'string' && rest.length === 1) {
    return new NamedValue(body, revive(rest[0], depth + 1))
  }
  const isRecord = (tag === 'R' || tag === 'r') && rest.length === 1
  const isHolder = tag === 'K' && rest.length > 0 && rest.length % 2 === 0
  if (!(isRecord || isHolder) || !rest.every((text) => typeof text === 'string')) return undefined
  // These tags wrap a container and are no level of the value, so only the order in which they are written is taken.
  const inner = Array.isArray(body) ? body[0] : 'o'
  if (!(inner === 'o' || inner === 'a' || (isRecord && inner === 'K'))) return undefined
  const container = revive(body, depth)
  if (typeof container !== 'object' || container === null) return undefined
  if (isRecord) return markBranch(container, rest[0]!, tag === 'R')
  return markItems(
    container,
    Array.from({ length: rest.length / 2 }, (_, at) => [rest[2 * at]!, rest[2 * at + 1]!]),
  )
}

function reviveSingle(tag: unknown, body: unknown, depth: number): unknown {
  if (tag === 'd' && body === null) return new Date(Number.NaN)
  if (tag === 'd' && typeof body === 'number') return new Date(body).getTime() === body ? new Date(body) : undefined
  if (tag === 'o' && typeof body === 'object' && body !== null && !Array.isArray(body)) {
    return Object.setPrototypeOf(revive(body, depth), null)
  }
  if (typeof body !== 'string') return undefined
  switch (tag) {
    case 'n':
      return /^(?:NaN|-?Infinity)$/.test(body) ? Number(body) : undefined
    case 'i':
      return /^-?\d+$/.test(body) ? BigInt(body) : undefined
    case 'b':
    case 'y': {
      const bytes = Buffer.from(body, 'base64')
      if (bytes.toString('base64') !== body) return undefined
      return tag === 'b' ? bytes : new Uint8Array(bytes)
    }
    case 'D':
      return Decimal.from(body)
    case 'C':
      return CalendarDate.from(body)
    case 'T':
      return TimeOfDay.from(body)
    case 'I':
      return Instant.from(body)
    default:
      return undefined
  }
}
