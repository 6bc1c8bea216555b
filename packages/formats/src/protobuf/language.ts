// Protobuf on a topic. A file may define several messages for one topic, which are then the branches of a union.
import { BRANCH_FIELD, badValue, branchOf, MillraceError, markBranch, neededBranch } from '@millrace/core'
import { hasFields } from '../columns/column.ts'
import { sourceSchemaOf } from '../columns/declared.ts'
import { ambiguousBranch, Misfit } from '../misfit.ts'
import type { SchemaDocument } from '../registry/registry.ts'
import type { SchemaLanguage, ValueWriter } from '../serde/language.ts'
import { importsOf } from './load-files.ts'
import { parseProtoFile } from './parse.ts'
import { messageReader } from './read-message.ts'
import { readingMessage } from './resolution.ts'
import { messageNamed, type ProtobufSource, type ProtoFile, type ProtoMessage } from './schema.ts'
import { meaningOf, type ValueStyle } from './well-known.ts'
import { messageWriter } from './write-message.ts'

export interface ProtobufSchema extends ProtoFile {
  readonly document: SchemaDocument
}

export interface LanguageOptions extends ValueStyle {
  readonly given: SchemaDocument | undefined
  readonly message: string | undefined
}

const listed = (messages: Iterable<ProtoMessage>) =>
  Array.from(messages, ({ name }) => name)
    .slice(0, 20)
    .join(', ') || 'none'

/** The message that the option names, if it was given. */
function chosenIn(file: ProtoFile, name: string | undefined): ProtoMessage | undefined {
  const message = name === undefined ? undefined : messageNamed(file, name)
  if (message || (name === undefined && file.messages.size > 0)) return message
  const reason = `The Protobuf schema has no message${name === undefined ? '' : ` ${name}`}.`
  throw new MillraceError(
    'MR_SCHEMA',
    name === undefined ? reason : `${reason} It has ${listed(file.messages.keys())}.`,
  )
}

const soleRoot = ({ roots }: ProtoFile) => (roots.length === 1 ? roots[0] : undefined)

/** The message of records that do not name theirs. */
export function soleMessage(file: ProtoFile, name: string | undefined): ProtoMessage {
  const message = chosenIn(file, name) ?? soleRoot(file)
  if (message) return message
  throw new MillraceError('MR_SCHEMA', `The Protobuf schema has ${listed(file.roots)}. Name one in the option message.`)
}

function messageAt({ messages }: ProtoFile, indexes: readonly number[]): ProtoMessage {
  for (const [message, own] of messages) if (own.join() === indexes.join()) return message
  throw new MillraceError('MR_SCHEMA', `It has no message at the indexes ${indexes.join(', ')}.`)
}

/** Every field may be null, so a value could be taken for any message that shares a field's name with it. */
const resembles = (own: ProtoMessage, other: ProtoMessage) =>
  own.fields.length === 0 || own.fields.some(({ name }) => other.fields.some((field) => field.name === name))

export function protobufLanguage(options: LanguageOptions): SchemaLanguage<ProtobufSchema> {
  const { given, raw } = options
  return {
    call: 'protobuf',
    type: 'PROTOBUF',
    given: given && (() => given),
    importsOf,
    parse(document, isGiven) {
      const file = parseProtoFile(document)
      if (isGiven) chosenIn(file, options.message)
      return { ...file, document }
    },
    reader(written, wanted, indexes) {
      const file = wanted ?? written
      const chosen = chosenIn(file, options.message)
      const named = indexes && messageAt(written, indexes)
      let message = named ?? soleMessage(file, options.message)
      if (named && (wanted || chosen)) message = readingMessage(named, file, chosen)
      const { text, imports } = file.document
      const schema: ProtobufSource = { text, imports: [...imports], message: message.name, raw }
      const source = sourceSchemaOf('protobuf: schema', { kind: 'protobuf', schema })
      const read = messageReader(message, { ...options, dropsUnknown: wanted !== undefined })
      if (chosen || message === soleRoot(file) || meaningOf(message, options)) return { source, read }
      const needed = file.roots.some((other) => other !== message && resembles(message, other))
      return { source, read: (bytes, start) => markBranch(read(bytes, start) as object, message.name, needed) }
    },
    writer: (file) => fileWriter(file, chosenIn(file, options.message), options),
  }
}

/** Writes each value as the message that was chosen, or that it names, or else as the only one that it fits. */
function fileWriter(file: ProtoFile, chosen: ProtoMessage | undefined, style: ValueStyle): ValueWriter {
  const writers = new Map<ProtoMessage, (value: unknown) => Uint8Array>()
  function bytesOf(message: ProtoMessage, value: unknown): Uint8Array {
    if (!writers.has(message)) writers.set(message, messageWriter(message, style))
    if (!hasFields(value) || value[BRANCH_FIELD] === undefined) return writers.get(message)!(value)
    const { [BRANCH_FIELD]: _, ...fields } = value
    return writers.get(message)!(fields)
  }

  function fits(message: ProtoMessage, value: unknown): boolean {
    try {
      return Boolean(bytesOf(message, value))
    } catch (error) {
      if (error instanceof Misfit) return false
      throw error
    }
  }

  function messageFor(value: unknown): ProtoMessage {
    if (chosen) return chosen
    const spelled = hasFields(value) ? (neededBranch(value) ?? value[BRANCH_FIELD]) : undefined
    const name = spelled ?? branchOf(value)
    const named = typeof name === 'string' ? messageNamed(file, name) : undefined
    const message = named ?? soleRoot(file)
    if (message) return message
    const expected = `one of ${listed(file.roots)}`
    if (spelled !== undefined) throw Misfit.of((where) => badValue(`The branch of ${where}`, expected, spelled))
    const fitting = file.roots.filter((root) => fits(root, value))
    if (fitting.length === 1) return fitting[0]!
    const names = fitting.map(({ name }) => name)
    throw Misfit.of((where) => (names[0] ? ambiguousBranch(where, names, value) : badValue(where, expected, value)))
  }

  function explaining<T>(root: string, work: () => T): T {
    try {
      return work()
    } catch (error) {
      throw Misfit.explain(root, error)
    }
  }

  return {
    name: (chosen ?? soleRoot(file))?.name,
    indexesOf: (value, root) => explaining(root, () => file.messages.get(messageFor(value))!),
    write: (out, value, root) => out.raw(explaining(root, () => bytesOf(messageFor(value), value))),
  }
}
