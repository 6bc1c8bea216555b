import { basename, join } from 'node:path'
import { reasonOf } from '@millrace/core'
import { readProperties } from './properties.ts'
import type { Entries } from './read.ts'
import { readConfigText, refuseUndecoded } from './text.ts'

export type Environment = Readonly<Record<string, string | undefined>>

const VARIABLE = /\$\{([^}:]*):(?:([^}]*):)?([^}]*)\}/g

/** The names that workers usually give the providers. A config may declare others, as a worker does. */
const USUAL_CLASSES: Record<string, string> = {
  env: 'EnvVarConfigProvider',
  file: 'FileConfigProvider',
  directory: 'DirectoryConfigProvider',
  dir: 'DirectoryConfigProvider',
}

function lookUp(provider: string, path: string | undefined, key: string, entries: Entries, env: Environment): string {
  const className =
    entries.get(`config.providers.${provider}.class`)?.trim().split('.').at(-1) ?? USUAL_CLASSES[provider]
  if (className === USUAL_CLASSES.env) {
    if (Object.hasOwn(env, key) && env[key] !== undefined) return env[key]
    throw new Error(`the environment variable ${key} is not set`)
  }
  if (className !== USUAL_CLASSES.file && className !== USUAL_CLASSES.directory) {
    throw new Error(`the config provider "${provider}" is not supported. Use env, file or directory`)
  }
  if (!path) throw new Error(`the ${provider} provider needs a path and a key, with a colon between them`)
  if (className === USUAL_CLASSES.directory) {
    if (key !== basename(key)) throw new Error(`the ${provider} provider takes a file's bare name after its folder`)
    const text = readConfigText(join(path, key))
    refuseUndecoded(text.split('\n'), join(path, key), 1)
    // An editor ends the file with a line break, which is no part of a value inside a URL.
    return text.replace(/\r?\n$/, '')
  }
  const properties = readProperties(path)
  if (Object.hasOwn(properties, key)) return properties[key]!
  throw new Error(`${path} has no key "${key}"`)
}

/** Fills in the providers' variables. What they gave is returned too, so that no message shows it. */
export function resolveProviders(entries: Entries, env: Environment) {
  const provided: string[] = []
  const failures = new Map<string, string>()
  const resolved = new Map<string, string>()
  for (const [name, value] of entries) {
    const filled = value.replace(VARIABLE, (text, provider: string, path: string | undefined, key: string) => {
      try {
        provided.push(lookUp(provider, path, key, entries, env))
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
