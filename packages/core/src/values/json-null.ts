import { inspect } from 'node:util'

/** The type of `jsonNull`. */
export class JsonNull {
  toJSON(): null {
    return null
  }

  [inspect.custom](): string {
    return 'jsonNull'
  }
}

/** JSON's `null` as the content of a JSON column, where JavaScript's `null` stands for SQL's NULL. */
export const jsonNull: JsonNull = Object.freeze(new JsonNull())
