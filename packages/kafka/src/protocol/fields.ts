import { readInt64, WireReader, WireWriter, writeInt64 } from './wire.ts'

/** One of the protocol's types. */
export interface Field<T> {
  read(from: WireReader): T
  write(to: WireWriter, value: T): void
}

export type ValueOf<F> = F extends Pick<Field<infer T>, 'read'> ? T : never
type Shape = Record<string, Field<unknown>>
type Values<S extends Shape> = { readonly [K in keyof S]: ValueOf<S[K]> }

const integer = (width: 1 | 2 | 4): Field<number> => ({
  read: (from) => from.bytes.readIntBE(from.take(width), width),
  write: (to, value) => to.int(value, width),
})

export const int8 = integer(1)
export const int16 = integer(2)
export const int32 = integer(4)

export const int64: Field<number> = {
  read: (from) => readInt64(from.bytes, from.take(8)),
  write(to, value) {
    const at = to.reserve(8)
    writeInt64(to.bytes, value, at)
  },
}

export const boolean: Field<boolean> = {
  read: (from) => int8.read(from) !== 0,
  write: (to, value) => to.int(value ? 1 : 0, 1),
}

/** In Base64 for URLs, as Kafka's tools print it. */
export const uuid: Field<string> = {
  read(from) {
    const at = from.take(16)
    return from.bytes.toString('base64url', at, at + 16)
  },
  write(to, value) {
    const at = to.reserve(16)
    to.bytes.write(value, at, 16, 'base64url')
  },
}

export const NO_UUID = 'A'.repeat(22)

/** A type that begins with its length, where -1 is null. */
function sized<T>(
  width: 2 | 4,
  read: (from: WireReader, length: number) => T,
  write: (to: WireWriter, value: T) => void,
): Field<T | null> {
  return {
    read(from) {
      const length = from.length(width)
      return length < 0 ? null : read(from, length)
    },
    write: (to, value) => (value === null ? to.length(-1, width) : write(to, value)),
  }
}

function required<T>(field: Field<T | null>): Field<T> {
  return {
    read(from) {
      const value = field.read(from)
      if (value === null) throw new RangeError('a required field is null')
      return value
    },
    write: field.write,
  }
}

export const nullableString = sized<string>(
  2,
  (from, length) => {
    const at = from.take(length)
    return from.bytes.toString('utf8', at, at + length)
  },
  (to, value) => {
    const length = Buffer.byteLength(value)
    to.length(length, 2)
    const at = to.reserve(length)
    to.bytes.write(value, at)
  },
)

export const nullableBytes = sized<Buffer>(
  4,
  (from, length) => {
    const at = from.take(length)
    return from.bytes.subarray(at, at + length)
  },
  (to, value) => {
    to.length(value.length, 4)
    to.raw(value)
  },
)

export const nullableArray = <T>(item: Field<T>) =>
  sized<readonly T[]>(
    4,
    (from, length) => {
      const items: T[] = []
      while (items.length < length) items.push(item.read(from))
      return items
    },
    (to, items) => {
      to.length(items.length, 4)
      for (const value of items) item.write(to, value)
    },
  )

export const string = required(nullableString)
export const bytes = required(nullableBytes)
export const array = <T>(item: Field<T>): Field<readonly T[]> => required(nullableArray(item))

export function struct<S extends Shape>(shape: S): Field<Values<S>> {
  const fields = Object.entries(shape).map(([name, field]) => ({ name, field }))
  return {
    read(from) {
      const value: Record<string, unknown> = {}
      for (const { name, field } of fields) value[name] = field.read(from)
      from.skipTags()
      return value as Values<S>
    },
    write(to, value) {
      for (const { name, field } of fields) field.write(to, value[name])
      if (to.flexible) to.int(0, 1)
    },
  }
}

/** An array of structures. */
export const list = <S extends Shape>(shape: S) => array(struct(shape))

/** The commonest shape: topics by name, each with its partitions. */
export const byTopic = <S extends Shape>(shape: S) =>
  list({ topic: string, partitions: list({ partition: int32, ...shape }) })

/** A field that only some versions have. The others read it as `absent`. */
export const between = <T>(least: number, most: number, field: Field<T>, absent: T): Field<T> => ({
  read: (from) => (from.version >= least && from.version <= most ? field.read(from) : absent),
  write(to, value) {
    if (to.version >= least && to.version <= most) field.write(to, value)
  },
})

export const since = <T>(least: number, field: Field<T>, absent: T): Field<T> => between(least, Infinity, field, absent)

export const API_VERSIONS_KEY = 18

interface ApiHead {
  readonly name: string
  readonly key: number
  /** The versions that we speak. A connection takes the highest that its broker has too. */
  readonly versions: readonly [least: number, most: number]
  readonly flexibleFrom?: number
}

/** One request. Its layout is in Kafka's protocol guide, under the same name. */
export interface Api<Request, Reply> extends Required<ApiHead> {
  readonly request: Field<Request>
  readonly reply: Pick<Field<Reply>, 'read'>
}

export function api<Q extends Shape, R extends Shape>(head: ApiHead, request: Q, reply: R): Api<Values<Q>, Values<R>> {
  return { flexibleFrom: Infinity, ...head, request: struct(request), reply: struct(reply) }
}

/** The request's body, after the tagged fields that end a flexible header. */
export function encodeRequest<Request>(api: Api<Request, unknown>, value: Request, version: number): Buffer[] {
  const to = new WireWriter(version >= api.flexibleFrom, version)
  if (to.flexible) to.int(0, 1)
  api.request.write(to, value)
  return to.finish()
}

/** Reads what follows the correlation id. Throws a RangeError if that is not exactly one such reply. */
export function decodeReply<Reply>(api: Api<unknown, Reply>, payload: Buffer, version = api.versions[1]): Reply {
  const from = new WireReader(payload, version >= api.flexibleFrom, version)
  // The reply to ApiVersions always has the old header, since a client cannot know yet what the broker speaks.
  if (api.key !== API_VERSIONS_KEY) from.skipTags()
  const value = api.reply.read(from)
  if (from.left > 0) throw new RangeError(`${from.left} bytes follow its end`)
  return value
}
