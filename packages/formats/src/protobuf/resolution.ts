// Whether records of one version of a message can be read by another. Protobuf matches fields by number and trusts
// their types, so an `int32` that is read as an `sint32` would become another number with no error.
import { MillraceError } from '@millrace/core'
import { shortName } from '../avro/names.ts'
import { messageNamed, type ProtoField, type ProtoFile, type ProtoMessage, type ProtoType } from './schema.ts'

/** What else each type can be read as. A number that turns out too large fails its own record. */
const READ_AS: Record<string, string> = {
  int32: 'int64 enum',
  int64: 'int32 enum',
  uint32: 'uint64 int32 int64',
  uint64: 'uint32',
  sint32: 'sint64',
  sint64: 'sint32',
  bool: 'int32 int64 uint32 uint64',
  enum: 'int32 int64',
  string: 'bytes',
  bytes: 'string message',
  message: 'bytes',
}

const kindOf = (type: ProtoType) => (type.kind === 'scalar' ? type.name : type.kind)
const isReadable = (written: ProtoType, wanted: ProtoType) =>
  kindOf(written) === kindOf(wanted) || READ_AS[kindOf(written)]?.split(' ').includes(kindOf(wanted))

const spelled = ({ label, keyType, type }: ProtoField) =>
  keyType ? `map<${keyType.name}, ${type.name}>` : `${label === 'repeated' ? 'repeated ' : ''}${type.name}`

function fits(written: ProtoField, wanted: ProtoField): boolean {
  if (written.keyType || wanted.keyType) {
    if (!written.keyType || !wanted.keyType || !isReadable(written.keyType, wanted.keyType)) return false
  }
  return (written.label !== 'repeated' || wanted.label === 'repeated') && Boolean(isReadable(written.type, wanted.type))
}

/** The message of the given file that reads records of `written`. It throws `MR_SCHEMA` if there is none. */
export function readingMessage(written: ProtoMessage, file: ProtoFile, chosen: ProtoMessage | undefined): ProtoMessage {
  const wanted = chosen ?? messageNamed(file, written.name) ?? messageNamed(file, shortName(written.name))
  if (!wanted || shortName(wanted.name) !== shortName(written.name)) {
    const own = chosen ? `is ${chosen.name}` : 'has no such message'
    throw new MillraceError('MR_SCHEMA', `It is the message ${written.name}, and the schema to read it by ${own}.`)
  }
  const pairs = [[written, wanted] as const]
  const seen = new Set<string>()
  for (const [from, to] of pairs) {
    for (const field of to.fields) {
      const old = from.fields.find(({ number }) => number === field.number)
      if (old && !fits(old, field)) {
        const reason = `Its field ${from.name}.${old.name} is ${spelled(old)}, which cannot be read as ${spelled(field)}.`
        throw new MillraceError('MR_SCHEMA', reason)
      }
      if (old?.type.kind !== 'message' || field.type.kind !== 'message') continue
      const key = `${old.type.name} ${field.type.name}`
      if (!seen.has(key)) pairs.push([old.type, field.type])
      seen.add(key)
    }
  }
  return wanted
}
