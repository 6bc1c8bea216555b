import { inspect } from 'node:util'
import type { Dialect } from '../database/dialect.ts'

/** What decides the form of a value, beyond its column's type. */
export interface ValueSetting {
  readonly dialect: Dialect['name']
  readonly timezone: string
  /** The column took its type from the values, so text stays text even where it looks like something else. */
  readonly inferred?: boolean
  /** The value is a record's key, which is text unless its topic says otherwise. */
  readonly isKey?: boolean
  /** A value may be of another type than its column, where nothing is lost. */
  readonly casts?: boolean
  /** A time that is finer than its column is rounded. */
  readonly roundTimes?: boolean
}

/** What a column takes, in words, and what turns such a value into a parameter. Any other gives undefined. */
export type Rule<T> = readonly [expected: string, convert: (value: unknown) => T | undefined]

/** JSON that is text already, which a JSON column takes as it is. */
export class JsonText {
  constructor(readonly text: string) {}

  [inspect.custom](): string {
    return this.text
  }
}

/** The value classes throw on what they cannot hold, and the column has the better message. */
export function attempt<T>(make: () => T): T | undefined {
  try {
    return make()
  } catch {
    return undefined
  }
}
