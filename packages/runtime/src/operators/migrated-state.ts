// Brings stored values to their present version as they are read, so that a migration needs no pause.
import { MillraceError, type NodeOf, type Plan, reasonOf, type Store, show, snapshot } from '@millrace/core'
import type { OperatorState } from '../base/storage.ts'

type Entry = readonly unknown[]

/** An entry from before the first migration stands bare. */
type Stored = Entry | { readonly version: number; readonly entry: Entry }

const isBare = (stored: Stored): stored is Entry => Array.isArray(stored)

export const migrationsOf = ({ settings: { migrate = {} } }: Plan, operator: string) =>
  Object.hasOwn(migrate, operator) ? migrate[operator]! : []

/** The stores of an operator, as it is to see them. */
export type Stores = Pick<OperatorState, 'store' | 'committed' | 'committedRange'>

export function migratedStores(plan: Plan, node: NodeOf<'state'>, state: Stores): Stores {
  const migrations = migrationsOf(plan, node.name)
  const version = migrations.length
  if (version === 0) return state

  function present(store: string, key: string, stored: Stored): Entry {
    const [from, entry] = isBare(stored) ? [0, stored] : [stored.version, stored.entry]
    // An empty entry holds no value.
    if (from === version || entry.length === 0) return entry
    const at = node.valueAt!(store)!
    let value = snapshot(entry[at])
    for (let step = from; step < version; step++) {
      try {
        value = migrations[step]!(value, { store: store.replace(/^\w+:/, '') })
        if (value === undefined || value instanceof Promise) throw new Error('it must return the new value')
      } catch (cause) {
        const reason = `migration ${step + 1} of "${node.name}" failed for the key ${show(key)}: ${reasonOf(cause)}`
        throw new MillraceError('MR_MIGRATE', `${reason}. The stored value is unchanged; mend the function.`, { cause })
      }
    }
    return entry.with(at, value)
  }

  function migrated(name: string): Store<Entry> {
    const entries = state.store<Stored>(name)
    const set = (key: string, entry: Entry) => entries.set(key, { version, entry })
    function read(key: string, stored: Stored): Entry {
      if (!isBare(stored) && stored.version === version) return stored.entry
      const entry = present(name, key, stored)
      set(key, entry)
      return entry
    }
    return {
      set,
      get(key) {
        const stored = entries.get(key)
        return stored && read(key, stored)
      },
      delete: (key) => entries.delete(key),
      *range(from, to, options) {
        for (const [key, stored] of entries.range(from, to, options)) yield [key, read(key, stored)]
      },
    }
  }

  const holdsValues = (store: string) => node.valueAt!(store) !== undefined
  return {
    store: <V>(name: string) => (holdsValues(name) ? (migrated(name) as Store<V>) : state.store<V>(name)),
    *committedRange(store, from, to) {
      for (const [key, stored] of state.committedRange(store, from, to))
        yield [key, holdsValues(store) ? present(store, key, stored as Stored) : stored]
    },
    committed(store, key) {
      const stored = state.committed(store, key)
      return stored !== undefined && holdsValues(store) ? present(store, key, stored as Stored) : stored
    },
  }
}
