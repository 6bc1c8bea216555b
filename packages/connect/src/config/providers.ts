import { reasonOf } from '@millrace/core'
import { readProperties } from './properties.ts'
import type { Entries } from './read.ts'

export type Environment = Readonly<Record<string, string | undefined>>

const VARIABLE = /\$\{([^}:]*):(?:([^}]*):)?([^}]*)\}/g

function lookUp(provider: string, path: string | undefined, key: string, env: Environment): string {
  if (provider === 'env') {
    if (Object.hasOwn(env, key) && env[key] !== undefined) return env[key]
    throw new Error(`the environment variable ${key} is not set`)
  }
  if (provider !== 'file') throw new Error(`the config provider "${provider}" is not supported. Use env or file`)
  if (!path) throw new Error('the file provider needs a path and a key, with a colon between them')
  const properties = readProperties(path)
  if (Object.hasOwn(properties, key)) return properties[key]!
  throw new Error(`${path} has no key "${key}"`)
}

/** Fills in the `env` and `file` variables. What they gave is returned too, so that no message shows it. */
export function resolveProviders(entries: Entries, env: Environment) {
  const provided: string[] = []
  const failures = new Map<string, string>()
  const resolved = new Map<string, string>()
  for (const [name, value] of entries) {
    const filled = value.replace(VARIABLE, (text, provider: string, path: string | undefined, key: string) => {
      try {
        provided.push(lookUp(provider, path, key, env))
        return provided.at(-1)!
      } catch (error) {
        failures.set(name, reasonOf(error).replace(/\.?$/, '.'))
        return text
      }
    })
    resolved.set(name, filled)
  }
  return { resolved, provided, failures }
}
