import type { SourceSchema } from '@millrace/core'
import type { SchemaDocument, SchemaType } from '../registry/registry.ts'
import type { ByteWriter } from '../rows/byte-writer.ts'

/** Reads the values that were written with one schema. */
export interface ValueReader {
  /** Describes what `read` gives. */
  readonly source: SourceSchema
  /** Reads all of `bytes` from `start`. For bytes that do not fit, it throws what completes "because ...". */
  read(bytes: Buffer, start: number): unknown
}

/** Writes values by one schema. */
export interface ValueWriter {
  /** The full name of the record or message, for a subject that is named after it. */
  readonly name: string | undefined
  /** Which of a Protobuf file's messages it writes a value as. It gives the same array for the same message. */
  indexesOf?(value: unknown, root: string): readonly number[]
  /** It throws `MR_VALUE`, with a path from `root`, for a value that the schema does not hold exactly. */
  write(out: ByteWriter, value: unknown, root: string): void
}

/** What differs between Avro, Protobuf and JSON Schema. `S` is a parsed schema, and a faulty one throws `MR_SCHEMA`. */
export interface SchemaLanguage<S> {
  /** What messages call the serde. */
  readonly call: string
  readonly type: SchemaType
  /** The schema that the serde was given, if any, with the files that came with it. */
  readonly given: (() => SchemaDocument) | undefined
  /** `isGiven` says that it is the user's own, which is checked more strictly than one that a registry has accepted. */
  parse(document: SchemaDocument, isGiven: boolean): S
  /** The names of the files that a schema's text imports. */
  importsOf?(text: string): readonly string[]
  /** `wanted` is the given schema. `indexes` are those of the record's schema id. */
  reader(written: S, wanted: S | undefined, indexes: readonly number[] | undefined): ValueReader
  writer(schema: S): ValueWriter
}
