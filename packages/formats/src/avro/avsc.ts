// How millrace's checks plug into avsc. Its types read and write by calling a "tap" and each other, through methods
// that its published types leave out, so the library is pinned exactly.
import { createRequire } from 'node:module'
import type * as Avsc from 'avsc'

/** One of avsc's types, or what stands in for one. `T` is the tap, which holds the bytes. */
export interface Codec<T> {
  _read(tap: T): unknown
  _write(tap: T, value: unknown): void
  createResolver(writer: Codec<T>): Pick<Codec<T>, '_read'>
}

const require = createRequire(import.meta.url)
let library: typeof Avsc | undefined

/** Loaded on first use, and at once, since options are checked when they are given. */
export function avsc(): typeof Avsc {
  library ??= require('avsc') as typeof Avsc
  return library
}

/** avsc's type for a schema, which may hold what `standIn` gave in the place of a type. */
export const codecOf = <T>(schema: unknown): Codec<T> => avsc().Type.forSchema(schema as never) as unknown as Codec<T>

/** What avsc takes for a type, and calls for one field of a record or for the items of an array. */
export const standIn = <M extends object>(methods: M): M =>
  Object.assign(Object.create(avsc().Type.prototype), { typeName: 'checked' }, methods)
