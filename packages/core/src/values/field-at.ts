/** The field of an object or Map under `path`, or failing that, what the dots in `path` lead to. */
export function fieldAt(value: unknown, path: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined
  const at = (name: string) => {
    if (value instanceof Map) return value.get(name)
    return name in Object.prototype && !Object.hasOwn(value, name)
      ? undefined
      : (value as Record<string, unknown>)[name]
  }
  const whole = at(path)
  const dot = path.indexOf('.')
  return whole !== undefined || dot < 0 ? whole : fieldAt(at(path.slice(0, dot)), path.slice(dot + 1))
}
