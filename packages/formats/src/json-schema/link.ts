// A JSON Schema as a graph, for those who derive types from it. Checking values is Ajv's work.
import { hasFields } from '../columns/column.ts'

/** The keywords that bear on types, with `precision` and `scale` from a schema's metadata. */
export interface JsonSchema {
  type?: string | string[]
  title?: string
  format?: string
  minimum?: number
  maximum?: number
  precision?: number
  scale?: number
  default?: unknown
  const?: unknown
  enum?: unknown[]
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
  items?: JsonSchema | boolean
  prefixItems?: unknown[]
  properties?: Record<string, JsonSchema>
  patternProperties?: object
  required?: string[]
  additionalProperties?: JsonSchema | boolean
  [keyword: string]: unknown
}

/** Relative names are resolved against this. Nothing is ever fetched from it. */
const ORIGIN = 'schema:/'

const resolved = (name: string, base: string) => (URL.canParse(name, base) ? new URL(name, base).href : name)
const withoutFragment = (uri: string) => uri.replace(/#.*/s, '')

/** The schemas of both, as `allOf` or a `$ref` with keywords beside it asks for. `own` wins where they differ. */
function merge(own: JsonSchema, other: JsonSchema): void {
  const properties = other.properties && { ...other.properties, ...own.properties }
  const required = Array.isArray(other.required) && [...other.required, ...(own.required ?? [])]
  Object.assign(own, { ...other, ...own }, properties && { properties }, required && { required })
}

/**
 * A copy in which each `$ref` is its target and each `allOf` is merged, so a recursive schema is cyclic. `imports`
 * has the other documents, by the names that refer to them. What cannot be resolved allows any value.
 */
export function linked(root: unknown, imports: Readonly<Record<string, unknown>> = {}): JsonSchema {
  const targets = new Map<string, unknown>()
  const isFourthDraft = String((root as JsonSchema)?.$schema).includes('draft-04')
  const bases = new Map<unknown, string>()

  function index(node: unknown, outer: string): void {
    if (typeof node !== 'object' || node === null) return
    const { $id, id, $anchor } = node as JsonSchema
    const own = [isFourthDraft ? id : $id].find((it) => typeof it === 'string') as string | undefined
    const base = own === undefined ? outer : withoutFragment(resolved(own, outer))
    if (own !== undefined) targets.set(resolved(own, outer).replace(/#$/, ''), node)
    if (typeof $anchor === 'string') targets.set(`${base}#${$anchor}`, node)
    bases.set(node, base)
    for (const inner of Object.values(node)) index(inner, base)
  }
  index(root, ORIGIN)
  const rootBase = bases.get(root) ?? ORIGIN
  targets.set(rootBase, root)
  for (const [name, document] of Object.entries(imports)) {
    targets.set(resolved(name, rootBase), document)
    index(document, resolved(name, rootBase))
  }

  function targetOf(ref: string, base: string): unknown {
    const uri = resolved(ref, base)
    const [, pointer] = /#\/(.*)/s.exec(uri) ?? []
    const document = targets.get(withoutFragment(uri)) ?? imports[withoutFragment(ref)]
    if (pointer === undefined) return targets.get(uri) ?? (/#./.test(uri) ? undefined : document)
    const steps = decodeURIComponent(pointer).split('/')
    const inside = (node: unknown, step: string) =>
      (node as JsonSchema)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')]
    return steps.reduce(inside, document)
  }

  const copies = new Map<unknown, JsonSchema>()
  function link(node: unknown): JsonSchema {
    if (!hasFields(node)) return {}
    if (copies.has(node)) return copies.get(node)!
    const { $ref, allOf, ...copy } = node as JsonSchema
    copies.set(node, copy)
    const parts = Array.isArray(allOf) ? [...allOf] : []
    if (typeof $ref === 'string') parts.push(targetOf($ref, bases.get(node)!))
    // A target that is still being linked has to be the very object, or the cycle would not close.
    if (parts.length === 1 && !['type', 'properties', 'scale', 'anyOf', 'oneOf'].some((key) => key in copy)) {
      return copies.set(node, link(parts[0])).get(node)!
    }
    for (const key of ['anyOf', 'oneOf'] as const) if (Array.isArray(copy[key])) copy[key] = copy[key].map(link)
    for (const key of ['items', 'additionalProperties'] as const) if (hasFields(copy[key])) copy[key] = link(copy[key])
    if (hasFields(copy.properties)) {
      copy.properties = Object.fromEntries(Object.entries(copy.properties).map(([name, it]) => [name, link(it)]))
    }
    for (const part of parts) merge(copy, link(part))
    return copy
  }
  return link(root)
}

const flattened = new WeakMap<JsonSchema, JsonSchema[]>()

/** Flattens a linked schema's unions and lists of types to schemas of one type each. It gives the same objects each time. */
export function alternativesOf(node: JsonSchema): JsonSchema[] {
  if (flattened.has(node)) return flattened.get(node)!
  // A union that contains itself allows anything, as far as types go.
  flattened.set(node, [{}])
  const { precision, scale, type, properties } = node
  const options = properties ? undefined : (node.anyOf ?? node.oneOf)
  let all = [node]
  if (Array.isArray(options) && options.some((option) => type === undefined || option.type !== undefined)) {
    all = [...new Set(options.flatMap(alternativesOf))]
    if (scale !== undefined) all = all.map((option) => ({ precision, scale, ...option }) as JsonSchema)
  } else if (Array.isArray(type)) all = type.map((one) => ({ ...node, type: one }))
  else if (type === undefined && properties) all = [{ ...node, type: 'object' }]
  return flattened.set(node, all).get(node)!
}
