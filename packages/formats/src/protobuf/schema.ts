// A Protobuf file as a graph of messages. A message that contains itself makes it cyclic.
import { MillraceError } from '@millrace/core'
import type { Type } from 'protobufjs'
import type { ScalarType } from '../columns/scalars.ts'

/** The column type of each scalar. No signed integer holds every `uint64`. */
export const SCALARS = {
  double: { kind: 'double' },
  float: { kind: 'float' },
  int32: { kind: 'int32' },
  sint32: { kind: 'int32' },
  sfixed32: { kind: 'int32' },
  uint32: { kind: 'int64' },
  fixed32: { kind: 'int64' },
  int64: { kind: 'int64' },
  sint64: { kind: 'int64' },
  sfixed64: { kind: 'int64' },
  uint64: { kind: 'decimal', precision: 20, scale: 0 },
  fixed64: { kind: 'decimal', precision: 20, scale: 0 },
  bool: { kind: 'boolean' },
  string: { kind: 'text' },
  bytes: { kind: 'bytes' },
} as const satisfies Record<string, ScalarType>

export interface ProtoScalar {
  readonly kind: 'scalar'
  readonly name: keyof typeof SCALARS
}

export interface ProtoEnum {
  readonly kind: 'enum'
  readonly name: string
  readonly values: ReadonlyMap<string, number>
  /** As in proto2: a number that has no name is not a value of it. */
  readonly closed: boolean
}

export interface ProtoMessage {
  readonly kind: 'message'
  /** With its package. */
  readonly name: string
  readonly fields: ProtoField[]
  /** The library's own type, which decodes and encodes. */
  readonly codec: Type
}

export type ProtoType = ProtoScalar | ProtoEnum | ProtoMessage

export interface ProtoField {
  readonly name: string
  /** The property of the library's messages. It differs from the name for an extension. */
  readonly property: string
  readonly number: number
  /** Of the field, or of its elements or its map's values. */
  readonly type: ProtoType
  /** An `'implicit'` field is absent when it is zero or empty. An `'optional'` one tells the two apart. */
  readonly label: 'implicit' | 'optional' | 'required' | 'repeated' | 'map'
  readonly keyType: ProtoScalar | undefined
  readonly oneof: string | undefined
  /** Whether an optional field declares a value to have when it is absent. */
  readonly hasDefault: boolean
  /** What Confluent's `field_meta` option says, such as a decimal's `scale`. */
  readonly params: Readonly<Record<string, string>>
}

export interface ProtoFile {
  /** The file's own messages, nested ones too, each with the indexes by which a record names it. */
  readonly messages: ReadonlyMap<ProtoMessage, readonly number[]>
  /** The messages at the top that no other contains. A topic's records are mostly of these. */
  readonly roots: readonly ProtoMessage[]
}

/** The `schema` of a `SourceSchema` of this kind. It is JSON, so that equal ones can be told. */
export interface ProtobufSource {
  readonly text: string
  readonly imports: readonly (readonly [name: string, text: string])[]
  readonly message: string
  /** The well-known types that stay plain messages. */
  readonly raw: readonly string[]
}

export const badProto = (reason: string, cause?: unknown): MillraceError =>
  new MillraceError('MR_SCHEMA', `The Protobuf schema is not valid: ${reason}.`, { cause })

/** The message of this name. The package, and any messages around it, may be left out if that leaves no doubt. */
export function messageNamed({ messages }: ProtoFile, name: string): ProtoMessage | undefined {
  const all = [...messages.keys()]
  const endings = all.filter((message) => message.name.endsWith(`.${name}`))
  return all.find((message) => message.name === name) ?? (endings.length === 1 ? endings[0] : undefined)
}
