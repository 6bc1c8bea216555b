import type { Headers } from '../record.ts'
import type { Payload } from './log.ts'

/** Which bytes a serde is working on. */
export interface SerdeContext {
  readonly topic: string
  readonly part: 'key' | 'value'
  /** In `decode`, the record's headers. It may be left out when there are none. */
  readonly headers?: Headers | undefined
  /** In `load`, the headers of each payload's record, in the order of the payloads. */
  readonly headersOfEach?: readonly Headers[] | undefined
}

/** A value's schema in its own language. `packages/formats` turns it into columns. */
export type SourceSchema =
  | { readonly kind: 'standard'; readonly schema: object }
  | { readonly kind: 'avro'; readonly schema: unknown }
  | { readonly kind: 'protobuf'; readonly schema: unknown }
  | { readonly kind: 'json'; readonly schema: unknown; readonly imports?: Readonly<Record<string, unknown>> }
  | { readonly kind: 'connect'; readonly schema: unknown }

/** @internal Names a value's schema in a few bytes, which mean the same in any process. */
export interface SchemaTags<T> {
  tagOf(value: T): Buffer | undefined
  /** Awaited before `schemaOf`. */
  load(tags: Iterable<Buffer>): Promise<void>
  schemaOf(tag: Buffer): SourceSchema | undefined
}

/** Turns keys or values into bytes and back. Null never reaches it. What it throws goes to `onError`. */
export interface Serde<T> {
  decode(bytes: Buffer, context: SerdeContext): T
  /** Text is written as UTF-8. */
  encode(value: T, context: SerdeContext): Payload
  /** The headers that go with what `encode` gave for this value. They are added to the record. */
  headersFor?(value: T, context: SerdeContext): Headers
  /** @internal Decodes `bytes[start, end)`, which saves a Buffer per record. */
  decodeRange?(bytes: Buffer, start: number, end: number, context: SerdeContext): T
  /**
   * Awaited before a batch is decoded, to fetch what `decode` will need. It fails only when that cannot be
   * fetched at all; what is wrong with one payload is for `decode` to throw.
   */
  load?(payloads: Iterable<Buffer>, context: SerdeContext): Promise<void>
  /** @internal The payload with what it needs of `context.headers` put into it, so that it decodes without them. */
  selfContained?(bytes: Buffer, context: SerdeContext): Buffer
  /**
   * @internal For a table whose records are changes to a row: the bytes to keep, given those that are kept (if any) and
   * the next record's (null for a tombstone). Null forgets the key, and `stored` itself leaves the row as it is.
   */
  merge?(stored: Buffer | undefined, next: Buffer | null, context: SerdeContext): Buffer | null
  /** Awaited at start for each topic that it will write, to register or check a schema. */
  open?(context: SerdeContext): Promise<void>
  /** The schema of a value that it decoded. Equal schemas are the same object, so that callers can cache by it. */
  schemaOf?(value: T): SourceSchema | undefined
  /** @internal For a serde whose `schemaOf` knows only the very values that it decoded. */
  readonly schemaTags?: SchemaTags<T> | undefined
  /** @internal The bytes are JSON that says exactly what the decoded value says, so a JSON sink may copy them. */
  readonly plainJson?: boolean
}
